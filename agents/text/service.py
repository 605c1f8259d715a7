"""Calling a service that may fail for a while, and keeping its key out of what we write."""

import logging
import os
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TypeVar

from uno_env._support.faults import describe
from uno_env.agents.external.asking import ServiceError
from uno_env.errors import UnoError, printable

T = TypeVar("T")

KEY_VARIABLE = "OPENAI_API_KEY"
_KEY_START = 8  # letters
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 10.0
_FEWEST_TRIES = 3  # A hang may use up all patience by itself.
_SECONDS_BETWEEN_WARNINGS = 30.0
# Waiting doesn't mend these. Any other may come from reading an error's JSON, or null content.
_MISTAKES = (ArithmeticError, ImportError, NameError, UnoError)
_PASSING_STATUSES = (408, 409, 425, 429)

_jitter = random.SystemRandom()  # The global generator is seeded for the game.
_logger = logging.getLogger("uno_env")
_warned_at = -_SECONDS_BETWEEN_WARNINGS


def without_key(text: str) -> str:
    """A server may quote the key, whole or with its middle masked."""
    start = os.environ.get(KEY_VARIABLE, "").strip()[:_KEY_START]
    # A short word or number, such as "none", stands in where a server needs no key.
    if len(start) < _KEY_START and re.fullmatch(r"[A-Za-z]*|\d*|.{,3}", start):
        return text
    return re.sub(rf"{re.escape(start)}\S*", "[the key]", text, flags=re.IGNORECASE)


def patiently(call: Callable[[], T], name: str, patience: float) -> T:
    """The call's result. Failures are retried, ever more slowly, for `patience` seconds."""
    failing_since, wait = None, _FIRST_WAIT
    for tries in count(1):
        try:
            return call()
        except _MISTAKES:
            raise
        except Exception as error:
            reason, is_final, asked = without_key(describe(error)), _is_final(error), _asked(error)
        failing_since = failing_since or time.monotonic()
        left = failing_since + patience - time.monotonic()
        if is_final or asked > patience or (left <= 0 and tries >= _FEWEST_TRIES):
            break
        _warn(f"The service of {name} failed, and is tried again for {patience:g} s: {reason}.")
        time.sleep(max(min(wait * _jitter.uniform(0.5, 1), left), asked))
        wait = min(2 * wait, _LONGEST_WAIT)
    # The exception itself is left behind, as it may hold the key.
    raise ServiceError(f"The service of {name} failed{f' {tries} times' * (tries > 1)}: {reason}.")


def _is_final(error: Exception) -> bool:
    """Whether the server refused the request itself, as for a wrong key or an unknown model."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return isinstance(status, int) and 300 <= status < 500 and status not in _PASSING_STATUSES


def _asked(error: Exception) -> float:
    """The seconds that the server asked us to wait."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        return max(0.0, float(error.response.headers["retry-after"]))  # type: ignore[attr-defined]
    return 0.0


def _warn(message: str) -> None:
    """Many workers meet one outage."""
    global _warned_at
    if time.monotonic() - _warned_at >= _SECONDS_BETWEEN_WARNINGS:
        _warned_at = time.monotonic()
        _logger.warning(printable(message))
