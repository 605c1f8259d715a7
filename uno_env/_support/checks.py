"""Checks of users' arguments. Compiled code checks nothing, so it relies on these."""

import math
import secrets
import unicodedata
from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np

from uno_env.errors import UnoError, short_repr, unknown

MAX_SEED = 2**63 - 1


def is_whole(value: object) -> bool:
    """True for Python's and NumPy's integers, but not for booleans."""
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if is_whole(value) and low <= (number := int(value)) <= high:  # type: ignore[call-overload]
        return number
    raise UnoError(
        f"{name} must be a whole number from {low:,} to {high:,}, not {short_repr(value)}."
    )


def real_number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and low <= value <= high and math.isfinite(value):  # type: ignore[arg-type,operator]
        return float(value)  # type: ignore[arg-type]
    raise UnoError(f"{name} must be a number from {low:g} to {high:g}, not {short_repr(value)}.")


def flag(name: str, value: object) -> bool:
    """`value` as a bool, if it is one."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise UnoError(f"{name} must be true or false, not {short_repr(value)}.")


def plain_name(text: str) -> str:
    """A key or choice in its one spelling: lower case, with underscores."""
    return "_".join(text.lower().replace("-", " ").split())


def without_accents(text: str) -> str:
    """The text with `é` as `e`, and with other forms, such as full-width ones, as plain letters."""
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def choice(kind: str, value: object, valid: Iterable[str]) -> str:
    """The one of `valid` that `value` spells, in any letter case, with dashes or underscores."""
    if isinstance(value, str) and (name := plain_name(value)) in valid:
        return name
    raise UnoError(unknown(kind, value, valid))


def checked_seed(seed: object) -> int:
    """`seed` as an int, or a fresh one from the operating system for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
