"""What each legal move is worth, as the chance of winning after it."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from uno_env._support import checks
from uno_env.agents.base import choices_in, name_of
from uno_env.agents.envs.seated_games import RESUME
from uno_env.agents.loading import load, under
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.search.match_playouts import MatchPlayouts
from uno_env.agents.search.playouts import (
    CAPACITY,
    LIKELY,
    UNIFORM,
    Numbers,
    Playouts,
    can_play_out,
)
from uno_env.errors import UnoError
from uno_env.game.game import View
from uno_env.rules import Rules

MAX_PLAYOUTS = 1_000_000
# A match has about ten times as many moves to review.
_PLAYOUTS_IN_A_ROUND, _PLAYOUTS_IN_A_MATCH = 10_000, 1000
# `win_chance` plays on until its standard error is this small, a third of 3 points.
_ERROR_OF_A_CHANCE, _PLAYOUTS_AT_A_TIME = 0.01, 256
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

    A tie splits the win, a truncated game is nobody's, and the game's `reward` has no part. A
    network as `policy` needs a built-in encoding and no memory, and takes many times as long.
    """
    choices_in(view)
    valuer = MoveValuer(view.rules, playouts, policy, belief)
    tally = Tally(view, checks.checked_seed(seed))
    valuer.add(tally, valuer.playouts)
    return tally.values()


def win_chance(view: View) -> float:
    """The chance that the seat to act wins if the heuristic plays every seat from here on."""
    choices_in(view)
    valuer = MoveValuer(view.rules, None, "heuristic", "likely", _PLAYOUTS_AT_A_TIME)
    tally = Tally(view, 0, [RESUME])
    while not tally.playouts or tally.estimate(np.ones((1, 1)))[1].item() > _ERROR_OF_A_CHANCE:
        valuer.add(tally, _PLAYOUTS_AT_A_TIME)
    return tally.estimate(np.ones((1, 1)))[0].item()


class Tally:
    """What the playouts of one view have given so far, for each action: by default the legal ones.

    It keeps sums and not results, so that a long game's review takes little memory.
    """

    def __init__(self, view: View, seed: int, actions: Sequence[int] | None = None) -> None:
        self.view, self.seed, self.playouts = view, seed, 0
        self.actions = np.array(actions or view.legal_actions, np.int64)
        self._sums = np.zeros(len(self.actions))
        self._products = np.zeros((len(self.actions), len(self.actions)))

    def add(self, wins: Numbers) -> None:
        self.playouts += len(wins)
        self._sums += wins.sum(axis=0)
        self._products += np.einsum("da,db->ab", wins, wins)

    def estimate(self, weights: Numbers) -> tuple[Numbers, Numbers]:
        """For each row of weights, the weighted sum of the actions' wins: its mean and its error.

        The added 1 keeps a few playouts that happen to agree from looking certain.
        """
        means = weights @ self._sums / self.playouts
        squares = (weights @ self._products * weights).sum(axis=1) - self.playouts * means**2
        return means, np.sqrt(squares + weights.any(axis=1)) / self.playouts

    def values(self) -> dict[str, MoveValue]:
        means, errors = self.estimate(np.eye(len(self.actions)))
        names = self.view.rules.actions
        return {
            names[action]: MoveValue(mean, (max(mean - reach, 0.0), min(mean + reach, 1.0)))
            for action, mean, reach in zip(
                self.actions, means.tolist(), (_Z_95 * errors).tolist(), strict=True
            )
        }


class MoveValuer:
    """The checked options of `move_values`, ready for many views under the same rules."""

    def __init__(
        self, rules: Rules, playouts: int | None, policy: Any, belief: str, size: int = CAPACITY
    ) -> None:
        if playouts is None:
            playouts = _PLAYOUTS_IN_A_ROUND if rules.scoring == "none" else _PLAYOUTS_IN_A_MATCH
        self.playouts = checks.whole_number("playouts", playouts, 2, MAX_PLAYOUTS)
        self._dealing = _BELIEFS[checks.choice("belief", belief, _BELIEFS)]
        self.policy = under(load(policy), [rules])
        if not can_play_out(self.policy):
            raise UnoError(
                f"{name_of(self.policy)!r} can't take over thousands of games in their middle. "
                "As the policy, give a scripted agent such as heuristic, or a network that has a "
                "built-in encoding and no memory."
            )
        self._games: Playouts
        if rules.scoring != "none" and isinstance(self.policy, ScriptedAgent):
            self._games = MatchPlayouts(rules, self.policy, self.playouts, size)
        else:
            self._games = Playouts(rules, [self.policy], [0] * rules.players, size)

    def add(self, tally: Tally, playouts: int) -> None:
        """Play out that many more deals. They are numbered, so it is all one in how many steps."""
        view, deals = tally.view, range(tally.playouts, tally.playouts + playouts)
        tally.add(
            self._games.wins(
                view._states, tally.actions, self._dealing, tally.seed, deals, view.seat
            )
        )
