"""`uno play`. What it needs is imported on use, so that `uno --help` stays quick."""

from pathlib import Path

import click

from uno_env._support import checks
from uno_env.cli.flags import COUNT, rule_flags
from uno_env.errors import UnoError, printable
from uno_env.rules import Rules

_INTERRUPTED = 130


def _count_seats(context: click.Context, _: object, given: tuple[str, ...]) -> list[str]:
    """The opponents, whose number sets the table's size unless `--players` does."""
    from uno_env.agents.loading import listed

    against = listed(given)
    context.default_map = {"players": str(len(against) + 1)}
    return against


@click.command()
@click.option(
    "--against",
    multiple=True,
    default=["champion"],
    metavar="AGENT,...",
    callback=_count_seats,
    is_eager=True,
    help="Who fills the other seats, in order.  [default: champion]",
)
@click.option("--seat", type=COUNT, default=0, help="Your seat.  [default: 0]")
@click.option("--seed", type=COUNT, help="The same seed deals the same cards.")
@click.option(
    "--hint", default="champion", metavar="AGENT", help="Who gives hints.  [default: champion]"
)
@click.option("--record", type=Path, metavar="FILE", help="Save the game, even if you leave early.")
@rule_flags
def play(
    rules: Rules,
    against: list[str],
    seat: int,
    seed: int | None,
    hint: str,
    record: Path | None,
) -> int:
    """Play a game against agents in the terminal."""
    from uno_env.agents.play.terminal_game import TerminalGame
    from uno_env.record.record import Record

    if len(against) >= rules.players:
        raise UnoError(f"{len(against)} opponents need --players {len(against) + 1} or more.")
    seat = checks.whole_number("--seat", seat, 0, rules.players - 1)
    if record and (record.is_dir() or not record.parent.is_dir()):
        raise UnoError(f"{record}: --record needs a file's name, in a folder that exists.")

    sitting = TerminalGame(rules, checks.checked_seed(seed), seat, against, hint)
    try:
        sitting.run()
    except KeyboardInterrupt:
        click.echo("\nYou left the game.")
        return _INTERRUPTED
    finally:
        if record:
            Record.from_game(sitting.game, sitting.names).save(record)
            click.echo(f"Saved the game as {printable(str(record))}.")
    return 0
