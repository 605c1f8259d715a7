"""What each legal move is worth, as the chance of winning after it."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from uno_env._support import checks
from uno_env.agents.base import choices_in, name_of
from uno_env.agents.loading import load
from uno_env.agents.search.playouts import LIKELY, UNIFORM, Numbers, Playouts, can_play_out
from uno_env.cards import ACTION_NAMES
from uno_env.errors import UnoError
from uno_env.game.game import View
from uno_env.rules import Rules

MAX_PLAYOUTS = 1_000_000
# A playout runs to the end of a match, which takes about ten times as long as a round.
_PLAYOUTS_IN_A_ROUND, _PLAYOUTS_IN_A_MATCH = 10_000, 1000
_Z_95 = NormalDist().inv_cdf(0.975)
_BELIEFS = {"likely": LIKELY, "uniform": UNIFORM}


class MoveValue(NamedTuple):
    """The seat's chance of winning after a move, and its 95% interval."""

    value: float
    interval: tuple[float, float]


def move_values(
    view: View,
    seed: int | None = 0,
    *,
    playouts: int | None = None,
    policy: Any = "heuristic",
    belief: str = "likely",
) -> dict[str, MoveValue]:
    """Each legal move's chance of winning, by name, from nothing but the view.

    The hidden cards are dealt `playouts` times (10,000, or 1,000 in a match). In each deal every
    move is made, and `policy`, a scripted agent or a network, plays all seats to the game's end.
    `belief` is `likely`, for deals that follow what the others' play gave away, or `uniform`.
    The interval covers the sampling alone: another policy or belief gives other values.
    """
    choices_in(view)
    valuer = MoveValuer(view.rules, playouts, policy, belief)
    return values_by_name(view, valuer.wins(view, checks.checked_seed(seed)))


class MoveValuer:
    """The checked options of `move_values`, ready for many views under the same rules."""

    def __init__(self, rules: Rules, playouts: int | None, policy: Any, belief: str) -> None:
        if playouts is None:
            playouts = _PLAYOUTS_IN_A_ROUND if rules.scoring == "none" else _PLAYOUTS_IN_A_MATCH
        self.playouts = checks.whole_number("playouts", playouts, 2, MAX_PLAYOUTS)
        self._dealing = _BELIEFS[checks.choice("belief", belief, _BELIEFS)]
        self.policy = load(policy)
        if not can_play_out(self.policy):
            raise UnoError(
                f"{name_of(self.policy)!r} can't take over thousands of games in their middle. "
                "As the policy, give a scripted agent such as heuristic, or a network that has a "
                "built-in encoding and no memory."
            )
        self._games = Playouts(rules, [self.policy], [0] * rules.players)

    def wins(self, view: View, seed: int) -> Numbers:
        """The seat's share of the win in each playout: deals × legal actions."""
        actions = np.array(choices_in(view), np.int64)
        return self._games.wins(
            view._states, actions, self._dealing, seed, self.playouts, view.seat
        )


def standard_errors(samples: Numbers) -> Numbers:
    """The standard error of each column's mean, for wins or differences between wins.

    The added 1 keeps a few playouts that happen to agree from looking certain.
    """
    squares = ((samples - samples.mean(axis=0)) ** 2).sum(axis=0)
    return np.sqrt(squares + 1) / len(samples)


def values_by_name(view: View, wins: Numbers) -> dict[str, MoveValue]:
    means, reaches = wins.mean(axis=0).tolist(), (_Z_95 * standard_errors(wins)).tolist()
    return {
        ACTION_NAMES[action]: MoveValue(mean, (max(mean - reach, 0.0), min(mean + reach, 1.0)))
        for action, mean, reach in zip(view.legal_actions, means, reaches, strict=True)
    }
