"""The learner's decisions, each linked to the next one of the same seat in the same game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices
from uno_env.rules import Rules

# In `next_rows`: the seat hasn't decided again yet, or its game has ended.
OPEN, ENDED = -1, -2
NO_ROW = -1


class Batch(NamedTuple):
    """A minibatch of sequences: the first decision of each, then the second of each, and so on.

    The longest sequences come first, and `counts` tells how many reach each step. Without memory,
    a sequence is one decision.
    """

    inputs: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor  # of the actions, when they were chosen
    advantages: Tensor
    returns: Tensor
    advice: Tensor  # the teacher's actions
    memory: Tensor  # at the start of each sequence
    counts: list[int]

    def taken(self, by_action: Tensor) -> Tensor:
        """Of a number for each action, that of the action which was taken."""
        return by_action.gather(1, self.actions[:, None])[:, 0]

    def legal(self, by_action: Tensor) -> Tensor:
        """Of a number for each action, those of the legal ones, in one flat tensor."""
        return by_action.flatten().index_select(0, self.masks.flatten().nonzero()[:, 0])


class OpenChoices(NamedTuple):
    """Decisions about to be made. A seat keeps its lot, a random number below 1, for a game."""

    inputs: Floats
    masks: NDArray[np.bool_]
    memory: Floats
    lots: NDArray[np.float64]

    def pick(self, rows: Indices) -> "OpenChoices":
        return OpenChoices(self.inputs[rows], self.masks[rows], self.memory[rows], self.lots[rows])


@kernel
def _estimate_advantages(
    next_rows: Indices,
    rewards: Floats,
    values: Floats,
    gamma: float,
    lambdas: NDArray[np.float64],
    out: Floats,
) -> None:
    for row in range(len(out) - 1, -1, -1):
        following = next_rows[row]
        if following == OPEN:
            out[row] = 0
        elif following == ENDED:
            out[row] = rewards[row] - values[row]
        else:
            future = values[following] + lambdas[row] * out[following]
            out[row] = rewards[row] + gamma * future - values[row]


class Rows:
    """Decisions, with an array for each column."""

    def __init__(self, capacity: int, columns: int, actions: int, memory_size: int) -> None:
        self.capacity = capacity
        self.inputs = np.zeros((capacity, columns), np.float32)
        self.masks = np.zeros((capacity, actions), np.bool_)
        self.memory = np.zeros((capacity, memory_size), np.float32)
        self.actions, self.advice = np.zeros((2, capacity), np.int64)
        self.log_probs, self.rewards = np.zeros((2, capacity), np.float32)
        self.advantages, self.returns = np.zeros((2, capacity), np.float32)

    def batch(self, picks: Indices, device: torch.device) -> Batch:
        """These rows, or these of a rollout's `sequences`, as tensors."""

        def tensor(array: NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(device)

        sequences = picks.reshape(len(picks), -1)
        lengths = (sequences != NO_ROW).sum(1)
        by_step = sequences[np.argsort(-lengths, kind="stable"), : lengths.max()].T
        rows = by_step[by_step != NO_ROW]
        return Batch(
            inputs=tensor(self.inputs.take(rows, 0)),
            masks=tensor(self.masks.take(rows, 0)),
            actions=tensor(self.actions[rows]),
            log_probs=tensor(self.log_probs[rows]),
            advantages=tensor(self.advantages[rows]),
            returns=tensor(self.returns[rows]),
            advice=tensor(self.advice[rows]),
            memory=tensor(self.memory[by_step[0]]),
            counts=(by_step != NO_ROW).sum(1).tolist(),
        )


class Rollout(Rows):
    """A row for each decision, in the order in which they were made.

    A decision is complete once its seat has decided again or its game has ended. Only complete ones
    are learned from. The others stay for the next rollout. `rules` has those of each game.
    """

    def __init__(
        self,
        target: int,
        rules: Sequence[Rules],
        seats: int,
        columns: int,
        memory_size: int,
        actions: int = 1,
    ) -> None:
        games = len(rules)
        super().__init__(target + games * (seats + 1), columns, actions, memory_size)
        numbers = {each: number for number, each in enumerate(dict.fromkeys(rules))}
        self.rules, self._rule_sets = rules, np.array([numbers[each] for each in rules])
        self.next_rows, self.games = np.zeros((2, self.capacity), np.int64)
        self.values, self.lots = np.zeros(self.capacity, np.float32), np.zeros(self.capacity)
        self.size = self.complete = 0
        self.open_rows = np.full((games, seats), NO_ROW)

    def add(self, games: Indices, seats: Indices, rewards: Floats) -> slice:
        """New rows for these seats' decisions. `rewards` were paid since their last ones."""
        rows = slice(self.size, self.size + len(games))
        new, earlier = np.arange(rows.start, rows.stop), self.open_rows[games, seats]
        has_earlier = earlier != NO_ROW
        self._complete(earlier[has_earlier], new[has_earlier], rewards[has_earlier])
        self.open_rows[games, seats], self.next_rows[rows] = new, OPEN
        self.games[rows], self.size = games, rows.stop
        return rows

    def end(self, games: Indices, seats: Indices, rewards: Floats) -> Indices:
        """Complete the open decisions of seats whose games have ended. Returns their rows."""
        rows = self.open_rows[games, seats]
        self._complete(rows, ENDED, rewards)
        self.open_rows[games, seats] = NO_ROW
        return rows

    def _complete(self, rows: Indices, next_rows: Indices | int, rewards: Floats) -> None:
        self.next_rows[rows], self.rewards[rows] = next_rows, rewards
        self.complete += len(rows)

    def complete_rows(self) -> Indices:
        return np.flatnonzero(self.next_rows[: self.size] != OPEN)

    def drop_complete_rows(self) -> None:
        """Begin the next rollout, with the open decisions in its first rows."""
        is_open = self.open_rows != NO_ROW
        rows = self.open_rows[is_open]
        self.size, self.complete = len(rows), 0
        kept = (self.inputs, self.masks, self.memory, self.actions, self.advice, self.next_rows)
        for column in (*kept, self.games, self.lots, self.log_probs, self.values):
            column[: self.size] = column[rows]
        self.open_rows[is_open] = np.arange(self.size)

    def estimate_advantages(self, gamma: float, gae_lambda: ArrayLike) -> None:
        """Generalised advantage estimation, along each seat's own decisions.

        `gae_lambda` is one number, or one for each game.
        """
        by_game = np.full(len(self.open_rows), gae_lambda, np.float64)
        out, lambdas = self.advantages[: self.size], by_game[self.games[: self.size]]
        _estimate_advantages(self.next_rows, self.rewards, self.values, gamma, lambdas, out)
        self.returns[: self.size] = out + self.values[: self.size]

    def balance_advantages(self) -> None:
        """Give the advantages of every rule set one spread.

        A move changes the odds of a match, or of a large table, far less than those of a duel.
        Unbalanced, such games would be learned last, and the entropy bonus would blur their policy.
        """
        rows = self.complete_rows()
        advantages, groups = self.advantages[rows], self._rule_sets[self.games[rows]]
        # A little of the overall variance keeps a rule set with few decisions from blowing up.
        overall = np.square(advantages).mean() + np.finfo(np.float32).tiny
        variances = (np.bincount(groups, np.square(advantages)) + overall) / (
            np.bincount(groups) + 1
        )
        self.advantages[rows] = advantages * np.sqrt(overall / variances[groups])

    def sequences(self, length: int) -> Indices:
        """Each seat's complete decisions in one game, in pieces of `length` padded with NO_ROW."""
        rows = self.complete_rows()
        if length == 1:
            return rows[:, None]
        # NO_ROW indexes the last entry, so padding is followed by padding.
        following = np.full(self.size + 1, NO_ROW)
        linked = rows[np.isin(self.next_rows[rows], rows)]
        following[linked] = self.next_rows[linked]
        pieces, current = [], np.setdiff1d(rows, following)
        while len(current):
            pieces.append(piece := np.empty((len(current), length), np.int64))
            for step in range(length):
                piece[:, step], current = current, following[current]
            current = current[current != NO_ROW]
        return np.concatenate(pieces)
