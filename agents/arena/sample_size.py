"""How many games an experiment is to play, and warnings when they are few."""

import logging
import math
from typing import NamedTuple, Self

from uno_env._support import checks
from uno_env.agents.arena.played_games import count_games
from uno_env.agents.arena.schedule import MAX_GAMES, Schedule
from uno_env.agents.arena.statistics import Z_95, half_width, wilson
from uno_env.agents.envs.seating import checked_series
from uno_env.agents.search import luck
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError

DEFAULT_GAMES, DEFAULT_GAMES_WITH_LESS_LUCK = 10_000, 1000
DEFAULT_GAMES_OF_A_LANGUAGE_MODEL = 100
FINEST_PRECISION, COARSEST_PRECISION = 1e-4, 0.25
_WIDE_ENOUGH_TO_MENTION = 0.025

_logger = logging.getLogger("uno_env")


class SampleSize(NamedTuple):
    """An evaluation's, which is checked before any agent is loaded.

    `games` is the most for each candidate, or None for about the `usual` number.
    """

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


def mention_width(what: str, games: int, rate: float, variance: float = 1) -> None:
    """Say before play starts that so few games will leave a wide interval.

    `variance` is that of `what`, as a multiple of the variance of a rate over so many games.
    """
    if (reach := half_width(wilson(rate, games)) * math.sqrt(variance)) > _WIDE_ENOUGH_TO_MENTION:
        needed = round(Z_95**2 * rate * (1 - rate) * variance / 0.01**2, -2)
        _logger.info(
            f"With {count_games(games)}, {what} will be known to about "
            f"±{min(100 * reach, 100):.0f} points. ±1 takes about {needed:,.0f}."
        )


def mention_unplayed_positions(schedule: Schedule, games_a_lineup: int) -> None:
    if games_a_lineup < schedule.games_a_pass and (count := len(schedule.positions.listed)):
        played = math.ceil(games_a_lineup / schedule.rotations)
        _logger.warning(
            f"So few games start from only {played:,} of the {count:,} positions. "
            f"All of them take {schedule.games_a_pass / games_a_lineup:,.1f} times as many."
        )


def rounded_up(number: float, step: int) -> int:
    return math.ceil(number / step) * step


def check_total(games: int) -> None:
    if games > MAX_GAMES:
        raise UnoError(f"That makes {games:,} games, and the limit is {MAX_GAMES:,}. Lower games.")
