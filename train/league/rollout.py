"""The learner's decisions, each linked to the next one of the same seat in the same game."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices
from uno_env.rules import Rules
from uno_env.train.transfer import CPU, to_device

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
    legal_places: Tensor  # in the flattened masks; finding them on a GPU would wait for it
    counts: list[int]

    def taken(self, by_action: Tensor) -> Tensor:
        """Of a number for each action, that of the action which was taken."""
        return by_action.gather(1, self.actions[:, None])[:, 0]

    def legal(self, by_action: Tensor) -> Tensor:
        """Of a number for each action, those of the legal ones, in one flat tensor."""
        return by_action.flatten().index_select(0, self.legal_places)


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


@kernel
def _link(
    games: Indices,
    seats: Indices,
    paid: NDArray[np.float64],
    first: int,
    open_rows: Indices,
    next_rows: Indices,
    rewards: Floats,
) -> int:
    """Complete each seat's open row, and open the rows from `first` on, unless that is ENDED.

    Returns how many were completed.
    """
    completed = 0
    for at in range(len(games)):
        earlier, row = open_rows[games[at], seats[at]], ENDED if first == ENDED else first + at
        if earlier != NO_ROW:
            next_rows[earlier], rewards[earlier] = row, paid[at]
            completed += 1
        open_rows[games[at], seats[at]] = max(row, NO_ROW)
    return completed


class Rows:
    """Decisions, with an array for each column. `inputs`, by far the widest, is on the device."""

    def __init__(
        self, capacity: int, columns: int, actions: int, memory_size: int, device: torch.device
    ) -> None:
        self.capacity, self.device = capacity, device
        # NumPy asks for huge pages, and takes memory only as it is used.
        self.inputs = torch.from_numpy(np.zeros((capacity, columns), np.float32)).to(device)
        self.masks = np.zeros((capacity, actions), np.bool_)
        self.memory = np.zeros((capacity, memory_size), np.float32)
        self.actions, self.advice = np.zeros((2, capacity), np.int64)
        self.log_probs, self.rewards = np.zeros((2, capacity), np.float32)
        self.advantages, self.returns = np.zeros((2, capacity), np.float32)
        self.lots = np.zeros(capacity)

    def batches(self, parts: Sequence[Indices]) -> Iterator[Batch]:
        """Each part's rows, or `sequences` of a rollout, as tensors. All go in one copy."""
        laid_out = list(map(self._lay_out, parts))
        tensors = iter(to_device(self.device, *chain(*(arrays for arrays, _ in laid_out))))
        for arrays, counts in laid_out:
            rows, *columns = islice(tensors, len(arrays))
            yield Batch(self.inputs.index_select(0, rows), *columns, counts)  # type: ignore[arg-type,call-arg]

    def batch(self, picks: Indices) -> Batch:
        return next(self.batches([picks]))

    def _lay_out(self, picks: Indices) -> tuple[list[NDArray[Any]], list[int]]:
        """The rows and then the other columns of a `Batch`, and its `counts`."""
        rows, counts = picks.flatten(), [len(picks)]
        if len(rows) > len(picks):
            lengths = (picks != NO_ROW).sum(1)
            by_step = picks[np.argsort(-lengths, kind="stable"), : lengths.max()].T
            rows, counts = by_step[by_step != NO_ROW], (by_step != NO_ROW).sum(1).tolist()
        masks, memory = self.masks.take(rows, 0), self.memory[rows[: counts[0]]]
        columns = (self.actions, self.log_probs, self.advantages, self.returns, self.advice)
        return [
            rows,
            masks,
            *(each[rows] for each in columns),
            memory,
            masks.ravel().nonzero()[0],
        ], counts


class Rollout(Rows):
    """A row for each decision, in the order in which they were made.

    A decision is complete once its seat has decided again or its game has ended. Only complete ones
    are learned from. The others stay for the next rollout. `rules` has those of each game.

    Within a series, a network with memory is shown each game's end, in a row whose only action is
    `pass`. That row is the first of the next game: returns stop before it, but `sequences` go on.
    """

    def __init__(
        self,
        target: int,
        rules: Sequence[Rules],
        seats: int,
        columns: int,
        memory_size: int,
        actions: int = 1,
        device: torch.device = CPU,
    ) -> None:
        games = len(rules)
        super().__init__(target + games * (seats + 1), columns, actions, memory_size, device)
        numbers = {each: number for number, each in enumerate(dict.fromkeys(rules))}
        self.rules, self._rule_sets = rules, np.array([numbers[each] for each in rules])
        self.next_rows, self.games = np.zeros((2, self.capacity), np.int64)
        self.values = np.zeros(self.capacity, np.float32)
        # For a seat's last decision of a game: the row in which it sees the end, if it does.
        self.end_rows = np.full(self.capacity, NO_ROW)
        self.size = self.complete = 0
        self.open_rows = np.full((games, seats), NO_ROW)

    def add(self, games: Indices, seats: Indices, rewards: ArrayLike) -> slice:
        """New rows for these seats' decisions. `rewards` were paid since their last ones."""
        rows = slice(self.size, self.size + len(games))
        self._link(games, seats, rewards, rows.start)
        self.games[rows], self.next_rows[rows], self.size = games, OPEN, rows.stop
        return rows

    def end(self, games: Indices, seats: Indices, rewards: ArrayLike) -> Indices:
        """Complete the open decisions of seats whose games have ended. Returns their rows."""
        rows = self.open_rows[games, seats]
        self._link(games, seats, rewards, ENDED)
        return rows

    def _link(self, games: Indices, seats: Indices, rewards: ArrayLike, first: int) -> None:
        given = (
            np.ascontiguousarray(games),
            np.ascontiguousarray(seats),
            np.asarray(rewards, float),
        )
        self.complete += _link(*given, first, self.open_rows, self.next_rows, self.rewards)

    def complete_rows(self) -> Indices:
        return np.flatnonzero(self.next_rows[: self.size] != OPEN)

    def complete_choices(self) -> Indices:
        """The complete rows, but for those that only show the end of a game."""
        rows = self.complete_rows()
        return rows[self.masks[rows].sum(axis=1) != 1]

    def drop_complete_rows(self) -> None:
        """Begin the next rollout, with the open decisions in its first rows."""
        is_open = self.open_rows != NO_ROW
        rows = self.open_rows[is_open]
        self.size, self.complete = len(rows), 0
        self.inputs[: self.size] = self.inputs.index_select(0, *to_device(self.device, rows))
        kept = (self.masks, self.memory, self.actions, self.advice, self.next_rows)
        for column in (*kept, self.games, self.lots, self.log_probs, self.values):
            column[: self.size] = column[rows]
        self.open_rows[is_open], self.end_rows[:] = np.arange(self.size), NO_ROW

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
        if not self._rule_sets.any():
            return
        rows = self.complete_rows()
        advantages, groups = self.advantages[rows], self._rule_sets[self.games[rows]]
        # A little of the overall variance keeps a rule set with few decisions from blowing up.
        overall = np.square(advantages).mean() + np.finfo(np.float32).tiny
        variances = (np.bincount(groups, np.square(advantages)) + overall) / (
            np.bincount(groups) + 1
        )
        self.advantages[rows] = advantages * np.sqrt(overall / variances[groups])

    def sequences(self, length: int) -> Indices:
        """Each seat's complete rows at one table, in pieces of `length` padded with NO_ROW."""
        rows = self.complete_rows()
        if length == 1:
            return rows[:, None]
        # NO_ROW indexes the last entry, so padding is followed by padding.
        following = np.full(self.size + 1, NO_ROW)
        links = np.where(self.next_rows == ENDED, self.end_rows, self.next_rows)
        linked = rows[np.isin(links[rows], rows)]
        following[linked] = links[linked]
        pieces, current = [], np.setdiff1d(rows, following)
        while len(current):
            pieces.append(piece := np.empty((len(current), length), np.int64))
            for step in range(length):
                piece[:, step], current = current, following[current]
            current = current[current != NO_ROW]
        return np.concatenate(pieces)
