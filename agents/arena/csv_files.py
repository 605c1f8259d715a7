"""A tournament as CSV files, in which names stay text."""

import csv
import io
from collections.abc import Iterable, Sequence

from uno_env.agents.arena.standings import CrossPlay, TournamentResult
from uno_env.errors import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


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
    return marked_as_utf8(file.getvalue())


def marked_as_utf8(text: str) -> str:
    """Without a byte-order mark, Excel takes a CSV file for one in the machine's own code page.

    Plain ASCII needs none, and a script that reads it needn't expect one.
    """
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"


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


def cross_play_csv(matrix: CrossPlay) -> str:
    rows = (
        [name, partner, matrix.games, rate.value, *rate.interval]
        for name, row in matrix.pairs.items()
        for partner, rate in row.items()
    )
    return to_csv(["agent", "partner", "games", "win_rate", "win_rate_low", "win_rate_high"], rows)
