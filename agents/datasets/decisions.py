"""The arrays of a data set."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.rules import Rules


class Decisions(NamedTuple):
    """One row for each decision, game after game. The first seven are as in `RecordArrays`.

    - `hands[row, k, card]` counts the copies of one of `rules.card_names` in the hand `k` seats on
      in the direction of play, so `hands[row, 0]` is the acting seat's own. It is int8, or int16
      if the deck has over 127 copies of a card.
    - `probabilities` is the policy over `rules.actions` that the action was drawn from. An agent
      with no `probabilities(view)` gives its action 1.
    - `agents` is the acting agent's index among those given.
    - `seeds` deals the row's game again, as `Game(rules, seed)`.
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    seats: NDArray[np.int64]
    games: NDArray[np.int64]
    terminated: NDArray[np.bool_]
    hands: NDArray[np.int8 | np.int16]
    probabilities: NDArray[np.float32]
    agents: NDArray[np.int64]
    seeds: NDArray[np.int64]


def blank_decisions(rows: int, observation_shape: tuple[int, ...], rules: Rules) -> Decisions:
    actions, cards = len(rules.actions), len(rules.card_names)
    count = np.int8 if max(rules._copies) <= np.iinfo(np.int8).max else np.int16
    return Decisions(
        observations=np.empty((rows, *observation_shape), np.float32),
        masks=np.empty((rows, actions), np.bool_),
        actions=np.empty(rows, np.int64),
        returns=np.empty(rows, np.float32),
        seats=np.empty(rows, np.int64),
        games=np.empty(rows, np.int64),
        terminated=np.empty(rows, np.bool_),
        hands=np.empty((rows, rules.players, cards), count),
        probabilities=np.empty((rows, actions), np.float32),
        agents=np.empty(rows, np.int64),
        seeds=np.empty(rows, np.int64),
    )


def first_rows(decisions: Decisions, rows: int) -> Decisions:
    return Decisions._make(array[:rows] for array in decisions)
