"""`uno results`. What it needs is imported on use, so that `uno --help` stays quick."""

import json
from pathlib import Path
from typing import Any

import click

from uno_env._support.files import as_path
from uno_env.errors import printable

_WORDS = ("player", "played with")
_FIGURES = ("games", "wins", "95% interval", "fair share", "unfinished", "thinking", "hints")
_OPPONENTS_LISTED = 2


@click.command()
@click.argument("folder", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead.")
def results(folder: Path, as_json: bool) -> None:
    """Sum up a folder of recorded games: each player's win rate.

    It reads every record in FOLDER and below it, and prints a table for each set of rules. A game
    that is in several files counts once. Players of one name whose identities differ are numbered.

    "games" counts those that are over, and "wins" is the player's share of them. A player with
    several seats wins if any of them does, a tie splits the win, and a side that stalled a game
    loses it. The interval is Wilson's, allowing for games that share a deal. "fair share" is what
    the player's seats would win if all played equally well.

    "unfinished" counts the games that were left, in which the player's seat changed hands, or that
    another forfeited among three or more sides. They aren't in the win rate. "thinking" is a
    person's median time for a move, and "hints" is how many of their moves had one.
    """
    from uno_env.agents.arena.terminal import print_table
    from uno_env.agents.play.results import sum_up

    summary = sum_up(as_path(folder))
    for reason in summary["skipped"]:
        click.echo(f"Skipped {printable(reason)}", err=True)
    if duplicates := summary["duplicates"]:
        click.echo(
            f"Records that repeat another's game, which counts once: {duplicates:,}.", err=True
        )
    if as_json:
        click.echo(json.dumps(summary, indent=1))
        return
    for table in summary["tables"]:
        click.echo(f"Rules: {table['title']}.")
        print_table(_WORDS + _FIGURES, map(_cells, table["players"]), words=len(_WORDS))
        for player in table["players"]:
            if player["has_namesake"]:
                click.echo(printable(f"{player['name']} first plays in {player['first_record']}."))
        click.echo()


def _cells(player: dict[str, Any]) -> list[str]:
    from uno_env.agents.arena.terminal import span

    rate, seconds, hints = player["win_rate"], player["median_seconds"], player["hints"]
    others = player["opponents"]
    more = len(others) - _OPPONENTS_LISTED
    return [
        player["name"],
        ", ".join(others[:_OPPONENTS_LISTED]) + (f" and {more} more" if more > 0 else ""),
        f"{player['games']:,}",
        "" if rate is None else f"{rate:.1%}",
        "" if rate is None else span(player["interval"]),
        "" if rate is None else f"{player['fair_share']:.1%}",
        f"{player['unfinished']:,}",
        "" if seconds is None else f"{seconds:.1f} s",
        "" if hints is None else f"{hints:,}",
    ]
