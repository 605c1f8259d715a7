"""Who sits where, and for how long: what the environments, the arena and the trainer share.

A table is some players in their seats. It stays together for a series of games, each on a fresh
deal. By default a series is one game.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._support import checks
from uno_env.cards import MAX_PLAYERS
from uno_env.engine.chance import seat_seed
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices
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


@kernel
def _advance(seeds: Indices, steps: Indices) -> None:
    for row in range(len(seeds)):
        for _ in range(steps[row]):
            seeds[row] = seat_seed(seeds[row], MAX_PLAYERS + 1)  # No seat has this stream.


def later_seeds(seeds: Indices, steps: Indices | int = 1) -> Indices:
    """The seeds of the games that come so many `steps` after these in their series."""
    later = seeds.copy()
    _advance(later, np.full(len(seeds), steps, np.int64))
    return later
