"""Rates with intervals, where the games of one deal are not independent of each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices

Z_95 = 1.959963984540054
# As much variation as two deals that were won and lost outright. Without it, a few deals that
# happen to agree would give an interval of no width.
_DOUBT = 0.5


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]


@kernel
def _accumulate(
    deals: Indices,
    groups: Indices,
    rows: Indices,
    last_deal: int,
    so_far: Indices,
    counts: Indices,
    sums: Indices,
    products: Indices,
) -> None:
    size = len(so_far)
    for game in range(len(deals)):
        group = groups[game]
        if deals[game] != last_deal:
            last_deal = deals[game]
            counts[group] += 1
            for i in range(size):
                so_far[i] = 0
        for i in range(size):
            after = so_far[i] + rows[game, i]
            for j in range(size):
                products[group, i, j] += after * (so_far[j] + rows[game, j]) - so_far[i] * so_far[j]
        for i in range(size):
            so_far[i] += rows[game, i]
            sums[group, i] += rows[game, i]


class DealSums:
    """For each group of deals, the sums and products of a vector that is summed over each deal.

    They are whole numbers of a fixed size, so results don't depend on how the games arrive, and
    memory doesn't depend on how many there are.
    """

    def __init__(self, groups: int, size: int) -> None:
        self.deals = np.zeros(groups, np.int64)
        self.sums = np.zeros((groups, size), np.int64)
        self.products = np.zeros((groups, size, size), np.int64)
        self._last_deal, self._so_far = -1, np.zeros(size, np.int64)

    def add(self, deals: Indices, groups: Indices, rows: Indices) -> None:
        """Take the next games, in order. A deal may go on from the last call."""
        totals = (self.deals, self.sums, self.products)
        _accumulate(deals, groups, rows, self._last_deal, self._so_far, *totals)
        self._last_deal = int(deals[-1])

    def rate(self, part: ArrayLike, whole: ArrayLike) -> Estimate | None:
        """The ratio of two weighted sums of the vector, with weights for each group or for all.

        The interval is Wilson's, for as many independent games as the deals' variation is worth.
        """
        part, whole = (
            np.broadcast_to(np.asarray(w, float), self.sums.shape) for w in (part, whole)
        )
        totals = (whole * self.sums).sum(axis=1)
        if not (total := totals.sum()):
            return None
        rate = float((part * self.sums).sum() / total)
        residual = part - rate * whole
        squares = np.einsum("gi,gij,gj->g", residual, self.products, residual)
        # The groups were chosen, not drawn, so differences between them aren't chance.
        between = (residual * self.sums).sum(axis=1) ** 2 / np.maximum(self.deals, 1)
        within = (squares - between) * self.deals / np.maximum(self.deals - 1, 1)
        deals = int(self.deals[totals > 0].sum())
        variation = np.where(self.deals > 1, within, squares).sum() * (deals / total) ** 2
        relative = (max(variation, 0) + _DOUBT) / (deals * rate * (1 - rate) + _DOUBT)
        return Estimate(rate, wilson(rate, float(deals / relative)))

    def difference(self) -> Estimate | None:
        """The first rate less the second, for a vector of two rates' wins and then their games."""
        # The first one's wins and the second one's losses are a rate of (1 + difference) / 2.
        if (estimate := self.rate([1, -1, 0, 1], [0, 0, 1, 1])) is None:
            return None
        rate, (low, high) = estimate
        return Estimate(2 * rate - 1, (2 * low - 1, 2 * high - 1))


def wilson(rate: float, games: float) -> tuple[float, float]:
    """The 95% score interval for a rate over independent games."""
    pull = Z_95**2 / games
    middle = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(middle - reach, rate)), min(1.0, max(middle + reach, rate))


def half_width(interval: tuple[float, float]) -> float:
    return (interval[1] - interval[0]) / 2


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, whose distances to each bound add in quadrature."""
    mean = sum(each.value for each in estimates) / len(estimates)
    below, above = (
        math.hypot(*(each.interval[end] - each.value for each in estimates)) / len(estimates)
        for end in (0, 1)
    )
    return Estimate(mean, (mean - below, mean + above))
