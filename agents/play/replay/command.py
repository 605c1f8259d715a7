"""`uno replay`. What it needs is imported on use, so that `uno --help` stays quick."""

import sys
from pathlib import Path

import click

from uno_env._support import checks
from uno_env._support.files import as_path, write_atomically
from uno_env.cli.flags import COUNT, overwrite_flag
from uno_env.cli.output_file import OutputFile
from uno_env.errors import UnoError, printable


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--html", type=Path, metavar="PAGE", help="Write one self-contained web page instead."
)
@overwrite_flag
@click.option("--seat", type=COUNT, help="Show only what this seat saw.")
@click.option(
    "--network",
    metavar="AGENT",
    help="Whose move probabilities to show, with the chance to win, or none.  "
    "[default: champion, or generalist where it can't play]",
)
@click.option("--review", is_flag=True, help="Put the cost of each of --seat's moves in the page.")
def replay(
    file: Path,
    html: Path | None,
    overwrite: bool,
    seat: int | None,
    network: str | None,
    review: bool,
) -> None:
    """Step through a recorded game, or write it as a web page."""
    from uno_env.agents.arena.entrants import Entrant
    from uno_env.agents.external.asking import has_probabilities
    from uno_env.agents.naming import default_player
    from uno_env.agents.play.replay import page, terminal
    from uno_env.agents.play.review import review_game
    from uno_env.agents.play.seating import check_can_play
    from uno_env.record.record import Record

    record = Record.load(file)
    if seat is not None:
        checks.whole_number("--seat", seat, 0, record.rules.players - 1)
    if review and (html is None or seat is None):
        raise UnoError("--review needs --html and --seat. For the terminal, run uno review.")
    target = html and OutputFile(html, overwrite)
    if target and target.is_same_as(as_path(file)):
        raise UnoError(f"{html}: That is the record itself. Give --html another name.")
    network = default_player(record.rules) if network is None else network
    adviser = None if network.lower() == "none" else Entrant.of(network).under(record.rules)
    if adviser:
        check_can_play(adviser, record.rules)
    if adviser and not has_probabilities(adviser.agent):
        raise UnoError(f"{network!r} has no probabilities. Give --network a trained one, or none.")

    if target:
        page.check_length(record)
        costs = review_game(record, seat) if review and seat is not None else None
        text = page.write_page(record, adviser, seat, costs)
        write_atomically(target.path, text)
        click.echo(f"Wrote {printable(str(target))}.")
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        terminal.step_through(record, adviser, seat)
    else:
        terminal.print_all(record, adviser, seat)
