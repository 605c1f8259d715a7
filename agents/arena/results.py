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
    """How an agent's win rate changes while a table stays together.

    `by_game` has the rate in the first game of a series, in the second, and so on, each as a
    `value` and an `interval`. `gain` is the last one less the first. Intervals are at 95%.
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

    - `interval` holds the true `win_rate` 95% of the time. `fair_share` is the rate among equals.
    - `mean_points` is its mean score. `truncated` counts those `games` that reached `max_steps`.
    - `mean_moves` is the games' mean length, in the moves of all players, forced ones too. A match
      is one game. It is None if some games are from an old log that doesn't have their lengths.
    - `identities` says exactly who played: the agent, its opponents and any partners.
    - `counters` sums the agent's own `counters` dict, and `other_counters` the others', by name.
    - `stalled` and `others_stalled` count the truncated games that each dragged out.
    - `partner` names the partner or, with commas between, several. `by_partner` then has the win
      rate with each, as a `value` and an `interval`.
    - `to_act`, with positions, is for the games in which the agent moved first. It has their
      `win_rate` and `interval`, and `win_rates` by position.
    - `luck_reduced` is a second estimate of the win rate, if `reduce_luck` asked for it.
    - `series` is there if tables stayed together, and `move_quality` for a language model.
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
    """Two agents' results against the same opponents.

    `difference` is the first win rate less the second, and `interval` its 95% interval.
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
