"""The arrays of a data set."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NUM_ACTIONS, NUM_CARDS


class Decisions(NamedTuple):
    """One row for each decision, game after game. The first seven are as in `RecordArrays`.

    `hands[row, k, card]` counts the copies of a card that the seat `k` places on in the direction
    of play truly held, so `hands[row, 0]` is the acting seat's own. `probabilities` is the policy
    that the action was drawn from, and `agents` the acting agent's index among those given.
    `Game(rules, seeds[row])` deals the row's game again.
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    seats: NDArray[np.int64]
    games: NDArray[np.int64]
    terminated: NDArray[np.bool_]
    hands: NDArray[np.int8]
    probabilities: NDArray[np.float32]
    agents: NDArray[np.int64]
    seeds: NDArray[np.int64]


def blank_decisions(rows: int, observation_shape: tuple[int, ...], players: int) -> Decisions:
    return Decisions(
        observations=np.empty((rows, *observation_shape), np.float32),
        masks=np.empty((rows, NUM_ACTIONS), np.bool_),
        actions=np.empty(rows, np.int64),
        returns=np.empty(rows, np.float32),
        seats=np.empty(rows, np.int64),
        games=np.empty(rows, np.int64),
        terminated=np.empty(rows, np.bool_),
        hands=np.empty((rows, players, NUM_CARDS), np.int8),
        probabilities=np.empty((rows, NUM_ACTIONS), np.float32),
        agents=np.empty(rows, np.int64),
        seeds=np.empty(rows, np.int64),
    )


def first_rows(decisions: Decisions, rows: int) -> Decisions:
    return Decisions._make(array[:rows] for array in decisions)
