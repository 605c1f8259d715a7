"""Decisions that are kept beyond their rollout: the latest ones, or a fair sample of all."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices
from uno_env.train.league.rollout import ENDED, NO_ROW, OPEN, Batch, Rollout, Rows
from uno_env.train.transfer import to_device

MAX_KEPT = 2**24


class _Store(Rows):
    """It takes its shape from the first rollout. Each worker has its own, and none is saved."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self._is_allocated = capacity, False

    def _copy(self, rollout: Rollout, rows: Indices, places: Indices) -> None:
        """`places` are distinct."""
        if not self._is_allocated:
            widths = (each.shape[1] for each in (rollout.inputs, rollout.masks, rollout.memory))
            super().__init__(self.capacity, *widths, rollout.device)  # type: ignore[arg-type,call-arg]
            self._is_allocated = True
        for name in ("masks", "memory", "actions", "advice", "log_probs", "rewards", "lots"):
            getattr(self, name)[places] = getattr(rollout, name)[rows]
        sources, targets = to_device(self.device, rows, places)
        # On MPS, `index_copy_` is missing, or searches all the places for each number of the store.
        self.inputs[targets] = rollout.inputs.index_select(0, sources)


class Replay(_Store):
    """The latest decisions, each linked to its seat's next one. It holds two rollouts at least."""

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity)
        # A decision's number counts all that were added, and its row is that modulo the capacity.
        self._count = 0
        self._before_open: Indices = np.zeros(0, np.int64)

    def add(self, rollout: Rollout) -> None:
        """Call it with every rollout, as games go on from one to the next."""
        if not self._count:
            self.capacity = max(self.capacity, 2 * rollout.capacity)
            self._next, self._previous = np.full((2, self.capacity), OPEN)
        numbers = self._count + np.arange(rollout.size)
        rows, links = numbers % self.capacity, rollout.next_rows[: rollout.size]
        self._copy(rollout, np.arange(rollout.size), rows)
        self._next[rows] = np.where(links < 0, links, rows[links])
        # A decision that was open at the last rollout's end is among this one's first, once more.
        previous = np.full(rollout.size, NO_ROW)
        previous[: len(self._before_open)] = self._before_open
        previous[links[links >= 0]] = numbers[links >= 0]
        self._previous[rows] = previous
        self._before_open = previous[rollout.open_rows[rollout.open_rows != NO_ROW]]
        self._just_ended, self._count = rows[links == ENDED], self._count + rollout.size

    def sample(self, count: int, random: np.random.Generator, lots_below: float = 1) -> Indices:
        """Rows of decisions whose outcome is known, of seats with such a lot, if there are any."""
        rows = np.flatnonzero((self._next != OPEN) & (self.lots < lots_below))
        return random.choice(rows, count) if len(rows) else rows

    def of_ended_games(self, gamma: float) -> Indices:
        """The rows of the games that ended in the last rollout, with their `returns` filled in."""
        rows, found = self._just_ended, [self._just_ended]
        self.returns[rows] = self.rewards[rows]
        while len(rows):
            numbers = self._previous[rows]
            is_kept = numbers >= max(self._count - self.capacity, 0)
            later, rows = rows[is_kept], numbers[is_kept] % self.capacity
            self.returns[rows] = self.rewards[rows] + gamma * self.returns[later]
            found.append(rows)
        return np.concatenate(found)

    def transitions(
        self, parts: Sequence[Indices], steps: int, gamma: float
    ) -> Iterator[tuple[Batch, Batch, Tensor]]:
        """Each part's decisions, their seats' up to `steps` later, and the discounts on those.

        `returns` has the rewards in between. Where the game ended first, the discount is 0.
        """
        ahead = [self._look_ahead(rows, steps, gamma) for rows in parts]
        batches = self.batches(
            [each for rows, (later, _) in zip(parts, ahead, strict=True) for each in (rows, later)]
        )
        return zip(
            batches, batches, to_device(self.device, *(each for _, each in ahead)), strict=True
        )

    def _look_ahead(self, rows: Indices, steps: int, gamma: float) -> tuple[Indices, Floats]:
        later, returns = rows.copy(), np.zeros(len(rows), np.float32)
        discounts = np.ones_like(returns)
        for _ in range(steps):
            following = self._next[later]
            goes_on = following != OPEN
            returns += goes_on * discounts * self.rewards[later]
            discounts[goes_on] *= gamma * (following[goes_on] != ENDED)
            later[following >= 0] = following[following >= 0]
        self.returns[rows] = returns
        return later, discounts


class Reservoir(_Store):
    """A sample of the `offered` decisions (Vitter, 1985).

    It holds the nth with a chance in proportion to n ** `recency`, as far as its size allows.
    """

    def __init__(self, capacity: int, recency: float = 0) -> None:
        super().__init__(capacity)
        self.recency, self.offered, self._size = recency, 0, 0

    def __len__(self) -> int:
        return self._size

    def add(self, rollout: Rollout, rows: Indices, random: np.random.Generator) -> None:
        spans = (self.offered + 1 + np.arange(len(rows))) / (1 + self.recency)
        places = random.integers(np.maximum(spans.astype(np.int64), self.capacity))
        free = min(self.capacity - self._size, len(rows))
        places[:free] = self._size + np.arange(free)
        # Of the decisions that drew one place, the last takes it.
        taken, takers = np.unique(places[::-1], return_index=True)
        self._copy(rollout, rows[::-1][takers[taken < self.capacity]], taken[taken < self.capacity])
        self.offered, self._size = self.offered + len(rows), self._size + free

    def refill(self, rollout: Rollout, rows: Indices) -> None:
        """Put these decisions in the places of those that were lost when the run stopped."""
        rows = rows[: min(self.offered, self.capacity) - self._size]
        self._copy(rollout, rows, self._size + np.arange(len(rows)))
        self._size += len(rows)

    def sample(self, parts: int, size: int, random: np.random.Generator) -> list[Indices]:
        """Rows for so many batches, or for none while it is empty."""
        return list(random.integers(self._size, size=(parts, size))) if self._size else []
