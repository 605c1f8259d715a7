"""A tournament as CSV files and as one HTML page, in which names stay text."""

import csv
import io
from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from uno_env import __version__
from uno_env.agents.arena.faults import REPLAY
from uno_env.agents.arena.standings import Standing, TournamentResult
from uno_env.errors import printable

REPORT_NAME = "report.html"
_FORMULA_STARTS = ("=", "+", "-", "@")
_FULL_COLOR_AT = 0.25  # away from an even share


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return "'" * value.lstrip().startswith(_FORMULA_STARTS) + printable(value)

    file = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons can't find a formula inside a name.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(cell, row) for row in [header, *rows])
    return file.getvalue()


def leaderboard_csv(result: TournamentResult) -> str:
    header = ["agent", "rating", "rating_low", "rating_high", "games", "win_rate", "win_rate_low"]
    header += ["win_rate_high", "mean_points", "truncated", "forfeits", *result.standings[0].habits]
    header += ["stalled", "identity"]
    rows = (
        [
            *(one.name, one.rating, *one.rating_interval, one.games, one.win_rate, *one.interval),
            *(one.mean_points, one.truncated, one.forfeits, *one.habits.values(), one.stalled),
            one.identity,
        ]
        for one in result.standings
    )
    return to_csv(header, rows)


def head_to_head_csv(result: TournamentResult) -> str:
    rows = (
        [one.name, other, matchup.share, *matchup.interval]
        for one in result.standings
        for other, matchup in one.beats.items()
    )
    return to_csv(["agent", "opponent", "share", "share_low", "share_high"], rows)


def signed(rating: float) -> str:
    return f"{round(rating):+}" if round(rating) else "0"


def rating_span(standing: Standing, anchor: str) -> str:
    return (
        "anchor" if standing.name == anchor else " to ".join(map(signed, standing.rating_interval))
    )


def wins(standing: Standing) -> str:
    return "–" if standing.win_rate is None else f"{standing.win_rate:.1%}"


def starts(result: TournamentResult) -> str:
    plural = "s" * (result.positions > 1)
    return f", from {result.positions:,} starting position{plural}" if result.positions else ""


def embedded_report(result: TournamentResult) -> str:
    """The report in a frame, so that its styles stay out of the page around it."""
    page = escape(html_report(result))
    return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'


def html_report(result: TournamentResult) -> str:
    style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>UNO tournament: {_text(result.rules)}</title>
<style>{style}</style>
<h1>UNO tournament</h1>
<p>{len(result.standings)} agents played {result.games:,} games under <b>{_text(result.rules)}</b>,
with seed {result.seed}{starts(result)}. Truncated games: {result.truncated:,}.
All intervals are at 95%.</p>
<details><summary>The rules in words</summary><p>{escape(result.rules.describe())}</p></details>
<h2>Leaderboard</h2>
<p>Ratings are on Elo's scale, with {_text(result.anchor)} at 0: a lead of 100 points wins 64% of
two-player games. A fair share of wins is {result.fair_share:.1%}.</p>
{_leaderboard(result)}
{_offences(result)}
<h2>Who beats whom</h2>
<p>The row's share of the games that the row or the column won while both were at the table.
It is in bold where its interval leaves out 50%.</p>
{_heat_map(result.standings)}
<h2>How they play</h2>
{_habits(result.standings)}
{_faults(result.standings)}
{_players(result.standings)}
<footer>Made by uno-env {__version__}.</footer>
</html>
"""


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _table(name: str, headers: Iterable[str], rows: Iterable[tuple[str, str]]) -> str:
    """Each row is an agent's name, and its cells as HTML."""
    head = "".join(f'<th scope="col">{_text(header)}</th>' for header in ["agent", *headers])
    body = "\n".join(f'<tr><th scope="row">{_text(agent)}</th>{row}</tr>' for agent, row in rows)
    return f'<div class="scroll"><table id="{name}">\n<tr>{head}</tr>\n{body}\n</table></div>'


def _cells(*values: str) -> str:
    return "".join(f"<td>{value}</td>" for value in values)


def _leaderboard(result: TournamentResult) -> str:
    ends = [end for one in result.standings for end in one.rating_interval]

    def at(rating: float) -> float:
        return 100 * (rating - min(ends)) / (max(ends) - min(ends))

    def cells(one: Standing) -> str:
        low, high = map(at, one.rating_interval)
        plot = (
            f'<div class="plot"><i class="zero" style="left:{at(0):.1f}%"></i>'
            f'<i class="span" style="left:{low:.1f}%;width:{high - low:.1f}%"></i>'
            f'<i class="dot" style="left:{at(one.rating):.1f}%"></i></div>'
        )
        return _cells(
            f"<b>{signed(one.rating)}</b><small>{rating_span(one, result.anchor)}</small>",
            plot,
            f"{wins(one)}<small>{one.interval[0]:.1%} to {one.interval[1]:.1%}</small>",
            f"{one.mean_points:.1f}",
            f"{one.games:,}",
            *(
                f"<mark>{n:,}</mark>" if n else "0"
                for n in (one.truncated, one.stalled, one.forfeits)
            ),
        )

    headers = ["rating", "", "wins", "mean points", "games", "truncated", "stalled", "forfeits"]
    return _table("leaderboard", headers, ((one.name, cells(one)) for one in result.standings))


def _offences(result: TournamentResult) -> str:
    if not (result.truncated or any(one.forfeits for one in result.standings)):
        return ""
    return (
        "<p>A truncated game reached <code>max_steps</code>. An agent stalled it if it kept "
        "drawing or passing when it could have played. An agent loses each game that it stalled or "
        "forfeited, and no other agent's rating depends on that game.</p>"
    )


def _heat_map(standings: list[Standing]) -> str:
    def cell(one: Standing, other: str) -> str:
        if (matchup := one.beats.get(other)) is None:
            return "<td></td>"
        (low, high), lead = matchup.interval, matchup.share - 0.5
        depth = 0.6 * min(abs(lead) / _FULL_COLOR_AT, 1) ** 0.7
        color = f"rgb(var(--{'ahead' if lead > 0 else 'behind'}) / {depth:.2f})"
        share = f"{matchup.share:.1%}" if low <= 0.5 <= high else f"<b>{matchup.share:.1%}</b>"
        span = f"{100 * low:.1f} to {100 * high:.1f}"
        return f'<td style="background:{color}">{share}<small>{span}</small></td>'

    names = [one.name for one in standings]
    rows = ((one.name, "".join(cell(one, name) for name in names)) for one in standings)
    return _table("heat-map", names, rows)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs")]
    size, unit = next((each for each in units if seconds >= each[0]), units[-1])
    return f"{seconds / size:,.{2 if seconds < size * 10 else 0}f} {unit}"


def _habits(standings: list[Standing]) -> str:
    headers = {
        "draws": "turns spent drawing",
        "wilds_held": "wilds held at a turn",
        "bluffs": "+4s that are bluffs",
        "challenges": "+4s challenged",
    }
    counted = sorted({key for one in standings for key in one.counters})

    def cells(one: Standing) -> str:
        rates = (
            "–" if rate is None else format(rate, ".2f" if key == "wilds_held" else ".1%")
            for key, rate in one.habits.items()
        )
        counts = (f"{one.counters[key]:,}" if key in one.counters else "–" for key in counted)
        return _cells(*rates, _duration(one.seconds_a_move), *counts)

    columns = [*(headers[key] for key in standings[0].habits), "time a move", *counted]
    return _table("habits", columns, ((one.name, cells(one)) for one in standings))


def _players(standings: list[Standing]) -> str:
    named = [one for one in standings if one.identity != one.name]
    items = "".join(f"<dt>{_text(one.name)}</dt><dd>{_text(one.identity)}</dd>" for one in named)
    return f"<h2>The exact players</h2>\n<dl>{items}</dl>" if items else ""


def _faults(standings: list[Standing]) -> str:
    def item(fault: str) -> str:
        account, _, command = fault.rpartition(REPLAY)
        return f"<li>{_text(account)}{REPLAY}<pre>{_text(command)}</pre></li>"

    items = "".join(item(one.first_fault) for one in standings if one.first_fault)
    return f"<h2>Each agent's first fault</h2>\n<ul>{items}</ul>" if items else ""
