"""How good a language model's moves are. Each game has many, so a few games tell much."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from uno_env.agents.arena.statistics import wilson
from uno_env.agents.search.move_values import move_values
from uno_env.agents.text.agent import Exchange
from uno_env.engine.chance import game_seed
from uno_env.game.game import View

# These bound the time that rating takes. Of more games, the win rate tells enough.
RATED_GAMES = 200  # of each lineup
_MOST_MOVES = 30  # of a seat in a game
PLAYOUTS = 1000


class RatedMoves(NamedTuple):
    """Sums over an entrant's `moves` in a game, beside those of choosing uniformly at each."""

    game: int
    entrant: int
    moves: int
    cost: float
    best: float
    uniform_cost: float
    uniform_best: float


@dataclass(frozen=True)
class MoveQuality:
    """A language model's rated `moves`, with 95% intervals.

    `cost` is the mean chance of winning that a move gave up, and `best` the share of the moves
    that had the highest value. `uniform_cost` and `uniform_best` are for a uniform choice among
    the legal moves of the same positions. A forfeit or a fallback is no move of the model's.

    Half of the playouts pick the best move and the other half value it, so one move's cost can be
    below zero. The intervals take the game as the unit of chance.
    """

    moves: int
    cost: float
    cost_interval: tuple[float, float]
    best: float
    best_interval: tuple[float, float]
    uniform_cost: float
    uniform_best: float


def rate_moves(game: int, entrant: int, exchanges: Sequence[Exchange]) -> RatedMoves:
    """Rate the moves that one seat's model chose. Its views are all that is used."""
    chosen = [(each.view, each.action) for each in exchanges if each.action is not None]
    chosen = chosen[:: math.ceil(len(chosen) / _MOST_MOVES) or 1]
    sums = np.zeros(4)
    for number, (view, action) in enumerate(chosen):
        # The highest of several estimates is too high. So half of the deals pick the best move,
        # and the other half say what it is worth.
        one, other = (_values(view, game_seed(game, number, half)) for half in (0, 1))
        values, own = (one + other) / 2, view.legal_actions.index(action)
        costs = (one[other.argmax()] + other[one.argmax()]) / 2 - values
        are_best = values == values.max()
        sums += costs[own], are_best[own], costs.mean(), are_best.mean()
    return RatedMoves(game, entrant, len(chosen), *sums.round(6).tolist())


def _values(view: View, seed: int) -> NDArray[np.float64]:
    values = move_values(view, seed, playouts=PLAYOUTS // 2)
    return np.array([each.value for each in values.values()])


def move_quality(rated: Sequence[RatedMoves], entrant: int) -> MoveQuality | None:
    """The entrant's, if it has rated moves. Those of one game aren't independent."""
    by_game: dict[int, NDArray[np.float64]] = {}
    for game, mover, *sums in rated:
        if mover == entrant and sums[0]:
            by_game[game] = by_game.get(game, 0) + np.array(sums, float)
    if not by_game:
        return None
    games = np.array(list(by_game.values()))
    moves = games[:, 0].sum()
    cost, best, *uniform = means = (games[:, 1:].sum(axis=0) / moves).tolist()
    cost_interval, independent = (-1.0, 1.0), 1.0
    if (count := len(games)) > 1:
        residuals = games[:, 1:] - games[:, :1] * means
        variances = (residuals**2).sum(axis=0) * count / (count - 1) / moves**2
        reach = float(stdtrit(count - 1, 0.975)) * math.sqrt(variances[0])
        cost_interval = max(cost - reach, -1.0), min(cost + reach, 1.0)
        independent = min(best * (1 - best) / variances[1], moves) if variances[1] else moves
    return MoveQuality(
        int(moves), cost, cost_interval, best, wilson(best, float(independent)), *uniform
    )
