"""`uno replay`. What it needs is imported on use, so that `uno --help` stays quick."""

import sys
from pathlib import Path

import click

from uno_env._support import checks
from uno_env._support.files import write_atomically
from uno_env.cli.flags import COUNT
from uno_env.errors import UnoError, printable


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--html", type=Path, metavar="PAGE", help="Write one self-contained web page instead."
)
@click.option("--seat", type=COUNT, help="Start with all hands hidden but this seat's.")
@click.option(
    "--network",
    default="champion",
    metavar="AGENT",
    help="Whose move probabilities and win estimate to show, or none.  [default: champion]",
)
def replay(file: Path, html: Path | None, seat: int | None, network: str) -> None:
    """Step through a recorded game, or write it as a web page."""
    from uno_env.agents.loading import load
    from uno_env.agents.neural.agent import NetworkAgent
    from uno_env.agents.play.replay import page, terminal
    from uno_env.record.record import Record

    if file.is_dir():
        example = min(file.glob("**/game-*.json"), default=file / "game.json")
        raise UnoError(f"{file}: This is a folder. Give one record, such as {example}.")
    record = Record.load(file)
    if seat is not None:
        checks.whole_number("--seat", seat, 0, record.rules.players - 1)
    adviser = None if network.lower() == "none" else load(network)
    if not isinstance(adviser, NetworkAgent | None):
        raise UnoError(f"{network!r} has no probabilities. Give --network a trained one, or none.")

    if html:
        if html.exists() and html.samefile(file):
            raise UnoError(f"{html}: That is the record itself. Give --html another name.")
        write_atomically(html, page.write_page(record, adviser, seat))
        click.echo(f"Wrote {printable(str(html))}.")
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        terminal.step_through(record, adviser, seat)
    else:
        terminal.print_all(record, adviser, seat)
