"""How many games an evaluation is to play. It is checked before any agent is loaded."""

from typing import NamedTuple, Self

from uno_env._support import checks
from uno_env.agents.arena.schedule import MAX_GAMES
from uno_env.agents.envs.seating import checked_series
from uno_env.agents.search import luck
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError

DEFAULT_GAMES, DEFAULT_GAMES_WITH_LESS_LUCK = 10_000, 1000
DEFAULT_GAMES_OF_A_LANGUAGE_MODEL = 100
FINEST_PRECISION, COARSEST_PRECISION = 1e-4, 0.25


class SampleSize(NamedTuple):
    """`games` is the most for each candidate, or None for about the `usual` number."""

    games: int | None
    precision: float | None = None
    reduce_luck: bool = False

    @classmethod
    def checked(
        cls,
        games: int | None,
        precision: float | None,
        reduce_luck: bool,
        candidates: int,
        positions: PositionsLike,
        series: int,
    ) -> Self:
        if checks.flag("reduce_luck", reduce_luck) and positions is not None:
            raise UnoError(
                "A position's draw pile may not be in random order, so taking its luck out could "
                "bring a bias. Leave out --reduce-luck or --positions."
            )
        if checked_series(series, positions is not None) > 1 and reduce_luck:
            raise UnoError(
                "The luck is taken out of each game by itself, which is wrong for players who "
                "remember earlier ones. Leave out --reduce-luck or --series."
            )
        limit = (luck.MAX_GAMES if reduce_luck else MAX_GAMES) // candidates
        if games is not None:
            games = checks.whole_number("games", games, 1, limit)
        if precision is not None:
            label = "precision, a fraction such as 0.01 for ±1 point,"
            precision = checks.real_number(label, precision, FINEST_PRECISION, COARSEST_PRECISION)
            games = games or limit
        return cls(games, precision, reduce_luck)

    def usual(self, is_dear: bool) -> int:
        if is_dear:
            return DEFAULT_GAMES_OF_A_LANGUAGE_MODEL
        return DEFAULT_GAMES_WITH_LESS_LUCK if self.reduce_luck else DEFAULT_GAMES
