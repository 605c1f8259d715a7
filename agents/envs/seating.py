"""Who sits where, and for how long: what the environments, the arena and the trainer share.

A table is some players in their seats. It stays together for a series of games, each on a fresh
deal. By default a series is one game. `SeatedGames` plays them. This file imports no numba.
"""

from collections.abc import Sequence
from typing import Any

from uno_env._support import checks
from uno_env.errors import UnoError
from uno_env.rules import Rules

SELF = "self"
MAX_SERIES = 100  # The arena's sums of squares must fit in 64 bits.


def is_self(agent: Any) -> bool:
    return isinstance(agent, str) and checks.plain_name(agent) == SELF


def checked_series(series: object, has_positions: bool) -> int:
    length = checks.whole_number("series", series, 1, MAX_SERIES)
    if length > 1 and has_positions:
        raise UnoError(
            "A series needs fresh deals, since its players could remember the hands of a position. "
            "Leave out --series or --positions."
        )
    return length


def require_teams(rule_sets: Sequence[Rules]) -> None:
    if not any(rules.teams for rules in rule_sets):
        raise UnoError("A partner needs rules with teams (--teams --players 4).")
