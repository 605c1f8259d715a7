"""The results of an evaluation and of a comparison, and any result as plain data."""

from dataclasses import dataclass, field, fields
from typing import Any

from uno_env import __version__
from uno_env.agents.arena.move_quality import MoveQuality
from uno_env.agents.arena.played_games import count_games
from uno_env.agents.search.luck import WinRate
from uno_env.rules import Rules
from uno_env.stored import formats

RESULT_NAME = "results.json"


def stored(format: formats.Format, result: Any) -> dict[str, Any]:
    """A result's fields as plain data, under its format and the library's version."""
    return format.header | {"library_version": __version__} | _plain(result)


def _plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_dict()
    if isinstance(value, WinRate):
        return _plain(value._asdict())
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        kept = (each.name for each in fields(value) if not each.metadata.get("is_timing"))
        return {name: _plain(getattr(value, name)) for name in kept}
    return value


def percent(rate: float, interval: tuple[float, float]) -> str:
    return f"{rate:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"


def points(difference: float, interval: tuple[float, float], unit: str = "") -> str:
    low, high = (f"{100 * end:+.1f}" for end in interval)
    return f"{100 * difference:+.1f}{unit} ({low} to {high})"


def quality_words(quality: MoveQuality) -> str:
    return (
        f"its moves cost {percent(quality.cost, quality.cost_interval)} of the chance to win, "
        f"and {percent(quality.best, quality.best_interval)} are the best"
    )


@dataclass(frozen=True)
class PositionResults:
    """How the agent fared in the games in which it had the position's first move.

    `win_rates` has an entry for each position, which is None where it played no such game.
    """

    win_rate: float
    interval: tuple[float, float]
    win_rates: list[float | None]


@dataclass(frozen=True)
class SeriesResults:
    """`by_game` has the win rate in the first game of a series, in the second, and so on.

    `gain` is the last one less the first, and `gain_interval` its 95% interval.
    """

    by_game: list[WinRate]
    gain: float
    gain_interval: tuple[float, float]


def gain_words(series: SeriesResults) -> str:
    gain = points(series.gain, series.gain_interval, " points")
    return f"from the first game of a series to the last, it gains {gain}"


@dataclass(frozen=True)
class Result:
    """How an agent fared. A tie splits the win, and a truncated game is lost by who stalled it.

    `interval` holds the true win rate 95% of the time, and `fair_share` is the rate among equals.
    `counters` sums the agent's own `counters` dict, and `other_counters` the others', by name.
    Likewise, `stalled` and `others_stalled` count the truncated games that each one dragged out by
    refusing to play. `to_act` is there if the games started from positions, and `luck_reduced`,
    a second estimate of the win rate, if `reduce_luck` asked for it. `identities` says exactly who
    played, whatever their names: the agent, those it played against, and any partner.
    `mean_moves` is the games' mean length, in the moves of all players. A match is one game. It is
    None if some of the games are from a log that doesn't have their lengths. A language model
    has a `move_quality`. `series` is there if tables stayed together. With several partners,
    `partner` lists them, with commas between, and `by_partner` has the win rate with each.
    """

    agent: str
    against: list[str]
    partner: str | None
    rules: Rules
    seed: int
    games: int
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    mean_points: float
    truncated: int
    counters: dict[str, int] = field(default_factory=dict)
    other_counters: dict[str, dict[str, int]] = field(default_factory=dict)
    stalled: int = 0
    others_stalled: dict[str, int] = field(default_factory=dict)
    to_act: PositionResults | None = None
    luck_reduced: WinRate | None = None
    identities: list[str] = field(default_factory=list, compare=False)
    mean_moves: float | None = None
    move_quality: MoveQuality | None = None
    series: SeriesResults | None = None
    by_partner: dict[str, WinRate] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored(formats.EVALUATION, self)

    def __str__(self) -> str:
        return (
            f"{self.agent} wins {percent(self.win_rate, self.interval)} of "
            f"{count_games(self.games)} against {', '.join(self.against)} ({self.rules})"
            + (f"; with less luck, {percent(*self.luck_reduced)}" if self.luck_reduced else "")
            + (f"; {gain_words(self.series)}" if self.series else "")
            + (f"; {quality_words(self.move_quality)}" if self.move_quality else "")
        )


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first win rate less the second, and `interval` its 95% interval.

    `luck_reduced` is a second estimate of the difference, if `reduce_luck` asked for it.
    """

    first: Result
    second: Result
    difference: float
    interval: tuple[float, float]
    luck_reduced: WinRate | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored(formats.COMPARISON, self)

    def __str__(self) -> str:
        return (
            f"{self.first.agent} less {self.second.agent}: "
            f"{points(self.difference, self.interval, ' points of win rate')} "
            f"over {count_games(self.first.games)} each"
            + (f"; with less luck, {points(*self.luck_reduced)}" if self.luck_reduced else "")
        )
