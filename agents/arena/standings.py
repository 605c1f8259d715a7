"""The result of a tournament."""

from dataclasses import dataclass, field
from typing import Any

from uno_env.agents.arena.results import stored
from uno_env.rules import Rules
from uno_env.stored import formats

__all__ = ["Matchup", "Standing", "TournamentResult"]


@dataclass(frozen=True)
class Matchup:
    """The first agent's share of the games that either of two won while both were at the table."""

    share: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Standing:
    """One agent's line of the leaderboard, with 95% intervals. `games` counts each side it held.

    `habits` has `draws` and `wilds_held` for each turn, `bluffs` for each +4 and `challenges` for
    each chance, or None where there was no occasion. `beats` is by the other agent's name.
    `stalled` counts the truncated games that it dragged out by refusing to play. At a table of
    three sides or more, a game that another agent forfeited or stalled isn't among its `games`, and
    `win_rate` is None if that leaves none. `identity` says exactly who played, whatever its name.
    """

    name: str
    rating: float
    rating_interval: tuple[float, float]
    games: int
    win_rate: float | None
    interval: tuple[float, float]
    mean_points: float
    truncated: int
    forfeits: int
    first_fault: str | None
    beats: dict[str, Matchup]
    habits: dict[str, float | None]
    counters: dict[str, int]
    seconds_a_move: float | None = field(compare=False, metadata={"is_timing": True})
    stalled: int = 0
    identity: str = field(default="", compare=False)


@dataclass(frozen=True)
class TournamentResult:
    """`standings` has the best rating first. The rating of `anchor` is 0.

    `positions` is how many starting positions there were.
    """

    rules: Rules
    seed: int
    games: int
    truncated: int
    fair_share: float
    anchor: str
    standings: list[Standing]
    positions: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON. Timings are left out, so that a seed gives one result."""
        return stored(formats.TOURNAMENT, self)

    def _repr_html_(self) -> str:
        """The report, in a notebook."""
        from uno_env.agents.arena.report import embedded_report

        return embedded_report(self)
