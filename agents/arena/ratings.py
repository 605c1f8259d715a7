"""Ratings from who won at which table.

The model is Bradley and Terry's, and Luce's for larger tables: each side wins in proportion to its
strength. Ratings are on Elo's scale, where 400 points is a factor of ten in strength.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from uno_env.agents.arena.statistics import Z_95, Estimate
from uno_env.envs.pool import Indices

Reals = NDArray[np.float64]

_ELO = 400 / math.log(10)
# Each entrant is granted this many wins against all others, which keeps every rating finite.
_GRANTED_WINS = 0.5
# The variance that the model predicts counts as this many deals beside the variance observed.
_DEALS_OF_TRUST = 10


def fit_ratings(
    lineups: Indices, wins: Reals, products: Reals, deals: int, anchor: int
) -> list[Estimate]:
    """Each entrant's rating, with the anchor's at 0.

    `wins[lineup, side]` goes with the entrant `lineups[lineup, side]`. `products[lineup]` sums,
    over deals, the outer product of a deal's wins, which lets the interval respect shared deals.
    """
    count, decided = int(lineups.max()) + 1, wins.sum(axis=1)
    free = np.arange(count) != anchor

    def strengths(parameters: Reals) -> Reals:
        return np.insert(parameters, anchor, 0.0)

    def by_entrant(by_side: Reals) -> Reals:
        total = np.zeros((count, count))
        np.add.at(total, (lineups[:, :, None], lineups[:, None, :]), by_side)
        return total[free][:, free]

    def loss(parameters: Reals) -> tuple[float, Reals]:
        everyone = special.log_softmax(strengths(parameters))
        logs = special.log_softmax(everyone[lineups], axis=1)
        surprise = (decided[:, None] * np.exp(logs) - wins).ravel()
        slope = np.bincount(lineups.ravel(), surprise) + _GRANTED_WINS * (
            count * np.exp(everyone) - 1
        )
        return -(wins * logs).sum() - _GRANTED_WINS * everyone.sum(), slope[free]

    def curvatures(parameters: Reals) -> tuple[Reals, Reals]:
        """That of the games, and that of the granted wins."""
        everyone = special.softmax(strengths(parameters))
        chances = special.softmax(strengths(parameters)[lineups], axis=1)
        granted = _GRANTED_WINS * count * _covariance(everyone)
        return by_entrant(decided[:, None, None] * _covariance(chances)), granted[free][:, free]

    best = optimize.minimize(
        loss, np.zeros(count - 1), jac=True, hess=lambda x: sum(curvatures(x)), method="trust-exact"
    ).x

    # The sandwich estimate, with each deal's surprise (its wins less those expected) as one unit.
    predicted, granted = curvatures(best)
    chances = special.softmax(strengths(best)[lineups], axis=1)
    to_surprise = np.eye(lineups.shape[1]) - chances[:, :, None]
    observed = by_entrant(to_surprise @ products @ to_surprise.transpose(0, 2, 1))
    trust = _DEALS_OF_TRUST / (_DEALS_OF_TRUST + deals / count)
    inverse = np.linalg.inv(predicted + granted)
    covariance = inverse @ (trust * predicted + (1 - trust) * observed + granted) @ inverse
    reaches = _ELO * Z_95 * strengths(np.sqrt(np.diag(covariance)))
    return [
        Estimate(rating, (rating - reach, rating + reach))
        for rating, reach in zip((_ELO * strengths(best)).tolist(), reaches.tolist(), strict=True)
    ]


def _covariance(chances: Reals) -> Reals:
    """Of which side wins one game."""
    return chances[..., None] * (np.eye(chances.shape[-1]) - chances[..., None, :])
