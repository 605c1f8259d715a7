"""The result of a tournament, and its report: one HTML page, in which names stay text."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

from uno_env import __version__
from uno_env.agents.arena.faults import REPLAY
from uno_env.agents.arena.move_quality import MoveQuality
from uno_env.agents.arena.results import SeriesResults, points, stored
from uno_env.agents.search.luck import WinRate
from uno_env.errors import printable
from uno_env.rules import Rules
from uno_env.stored import formats

REPORT_NAME = "report.html"


@dataclass(frozen=True)
class Matchup:
    """The first agent's share of the games that either of two won while both were at the table."""

    share: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Standing:
    """One agent's line of the leaderboard, with 95% intervals.

    - `games` counts each side that it held. With three sides or more, a game that another agent
      forfeited or stalled is left out, and `rating` and `win_rate` are None if that leaves none.
    - `beats` has a `Matchup` for each other agent's name. A game that one of the two forfeited or
      stalled is a win for the other, shared with any further sides.
    - `stalled` counts the truncated games that it dragged out by refusing to play.
    - `habits` has the share of its turns on which it `draws`, the `wilds_held` at a turn, the share
      of its wild penalties that are `bluffs`, and of its chances on which it `challenges`. Each is
      None without an occasion.
    - `identity` says exactly who played, whatever its name.
    - `counters`, `series` and `move_quality` are as in a `Result`.
    """

    name: str
    rating: float | None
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
    move_quality: MoveQuality | None = None
    series: SeriesResults | None = None


@dataclass(frozen=True)
class CrossPlay:
    """How every two agents fare as partners, against each of the agents in turn.

    `pairs[a][b]` is their win rate over `games` games, as a `value` and an `interval`.
    `with_others` has each agent's with any partner but itself. `offences` counts the games that
    each one forfeited or stalled, which its side lost.
    """

    games: int
    pairs: dict[str, dict[str, WinRate]]
    with_others: dict[str, WinRate]
    offences: dict[str, int]


@dataclass(frozen=True)
class TournamentResult:
    """A tournament's `standings`, with the best rating first. A notebook shows it as the report.

    The rating of `anchor` is 0. `positions` is how many starting positions there were.
    `mean_moves` is as in a `Result`. `cross_play` is there if it was asked for.
    """

    rules: Rules
    seed: int
    games: int
    truncated: int
    fair_share: float
    anchor: str
    standings: list[Standing]
    positions: int = 0
    mean_moves: float | None = None
    cross_play: CrossPlay | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON. Timings are left out, so that a seed gives one result."""
        return stored(formats.TOURNAMENT, self)

    def _repr_html_(self) -> str:
        """The report, in a frame that keeps its styles out of the notebook around it."""
        page = escape(html_report(self))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'


def signed(rating: float | None) -> str:
    if rating is None:
        return "–"
    return f"{round(rating):+}" if round(rating) else "0"


def rating_span(standing: Standing, anchor: str) -> str:
    return (
        "anchor" if standing.name == anchor else " to ".join(map(signed, standing.rating_interval))
    )


def unrated(result: TournamentResult) -> str:
    """Why some agents have no rating, if that is so."""
    if not (names := [one.name for one in result.standings if one.rating is None]):
        return ""
    offenders = [one.name for one in result.standings if one.forfeits or one.stalled]
    return (
        f"No game of {', '.join(names)} was played out. "
        f"Hold the tournament again without {', '.join(offenders)}."
    )


def wins(standing: Standing) -> str:
    return "–" if standing.win_rate is None else f"{standing.win_rate:.1%}"


def starts(result: TournamentResult) -> str:
    plural = "s" * (result.positions > 1)
    return f", from {result.positions:,} starting position{plural}" if result.positions else ""


def length(result: TournamentResult) -> str:
    moves = result.mean_moves
    return "" if moves is None else f" A game takes {moves:,.1f} moves on average."


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs")]
    size, unit = next((each for each in units if seconds >= each[0]), units[-1])
    return f"{seconds / size:,.{2 if seconds < size * 10 else 0}f} {unit}"


def html_report(result: TournamentResult) -> str:
    import jinja2  # The terminal's tables need this module too, and needn't wait for that.

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {each.__name__: each for each in (signed, rating_span, wins, starts, unrated)}
    pages.filters |= {
        "duration": _duration,
        "mean_length": length,
        "shown": format,
        "points": points,
    }
    return pages.get_template(REPORT_NAME).render(result=result, version=__version__, replay=REPLAY)
