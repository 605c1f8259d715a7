"""`uno play`. What it needs is imported on use, so that `uno --help` stays quick."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from uno_env._support import checks
from uno_env._support.files import as_path
from uno_env.cards import MAX_PLAYERS
from uno_env.cli.flags import COUNT, overwrite_flag, rule_flags
from uno_env.cli.output_file import OutputFile
from uno_env.errors import UnoError, printable, require_extra
from uno_env.rules import Rules

if TYPE_CHECKING:
    from uno_env.agents.play.terminal_game import TerminalGame

# What the page offers when --against names nobody. The first who can play the cards is its default.
_USUAL_OPPONENTS = [
    *("champion", "generalist", "search", "heuristic", "greedy", "random"),
    "styled:style=10:name=casual",  # It forgets to call UNO, so a person can try a catch.
]
_DEFAULT_PLAYER = "[default: champion, or generalist where it can't play]"
_USUAL_FOLDER = Path("runs", "games")
_EXIT_AFTER_CTRL_C = 130


def _count_seats(context: click.Context, parameter: click.Parameter, given: Any) -> Any:
    """Let the people and the opponents set the table's size, unless `--players` does."""
    from uno_env.agents.naming import listed

    if parameter.name == "against":
        given = listed(given) if given else []
    elif given is not None:
        checks.whole_number("--humans", given, 1, MAX_PLAYERS)
    known = {**context.params, parameter.name: given}
    opponents, people = known.get("against"), known.get("humans")
    people = people if isinstance(people, int) else 1
    named = len(opponents) if isinstance(opponents, list) else 0
    context.default_map = {"players": str(people + (named or (people < MAX_PLAYERS)))}
    return given


@click.command()
@click.option(
    "--against",
    multiple=True,
    metavar="AGENT,...",
    callback=_count_seats,
    is_eager=True,
    help="Who fills the other seats, in order. They set the table size, or with --players take the "
    f"seats in turn.  {_DEFAULT_PLAYER}",
)
@click.option("--seat", type=COUNT, default=0, help="Your seat.  [default: 0]")
@click.option(
    "--seed", type=COUNT, help="The same seed deals the same cards. With --web, once in a folder."
)
@click.option("--hint", metavar="AGENT", help=f"Who gives hints, or none.  {_DEFAULT_PLAYER}")
@click.option(
    "--record",
    type=Path,
    metavar="PATH",
    help=f"The file to save the game in. With --web, a folder.  [default there: {_USUAL_FOLDER}]",
)
@overwrite_flag
@click.option("--blind", is_flag=True, help="Hide the opponents' names, the seed and the hints.")
@click.option("--web", is_flag=True, help="Play in a browser.")
@click.option(
    "--humans",
    type=COUNT,
    metavar="N",
    callback=_count_seats,
    is_eager=True,
    help="With --web: seat this many people, each with a secret link.",
)
@click.option("--port", type=COUNT, metavar="N", help="With --web.  [default: 8765, or a free one]")
@click.option("--host", metavar="ADDRESS", help="With --web.  [default: 127.0.0.1]")
@click.option("--no-browser", is_flag=True, help="With --web: only print the address.")
@rule_flags
def play(
    rules: Rules,
    against: list[str],
    seat: int,
    seed: int | None,
    hint: str | None,
    record: Path | None,
    overwrite: bool,
    blind: bool,
    web: bool,
    humans: int | None,
    port: int | None,
    host: str | None,
    no_browser: bool,
) -> int:
    """Play against agents, in the terminal or a browser."""
    from uno_env.agents.arena.entrants import Entrant
    from uno_env.agents.naming import default_player, read_spec
    from uno_env.agents.play.seating import check_can_play

    if web:
        require_extra("web", "uno play --web", "starlette", "uvicorn", "websockets")
    elif no_browser or (humans, port, host) != (None, None, None):
        raise UnoError("--humans, --port, --host and --no-browser are for the browser. Add --web.")
    people = humans or 1
    if (needed := people + len(against)) > rules.players:
        who = f"{people} people" * (people > 1), f"{len(against)} opponents" * bool(against)
        raise UnoError(f"{' and '.join(filter(None, who))} need --players {needed} or more.")
    seat = checks.whole_number("--seat", seat, 0, rules.players - 1)
    seed = None if seed is None else checks.checked_seed(seed)
    # An agent may call `os.chdir`, so relative paths get their meaning before any is loaded.
    folder = as_path(record or _USUAL_FOLDER).absolute()
    file = OutputFile(record, overwrite) if record and not web else None
    usual = _USUAL_OPPONENTS if web else [default_player(rules)]
    specs = {text: read_spec(text) for text in against or usual}
    # The page may choose other cards, so there an adviser who can't play these still has a use.
    adviser = usual[0] if hint is None else hint
    hints = None if blind or adviser.lower() == "none" else Entrant.of(adviser)
    entrants = {text: Entrant.of(spec) for text, spec in specs.items()}
    for entrant in entrants.values():
        _ = entrant.identity  # It is read now, since a file may be edited before the first deal.
    seated = itertools.cycle(against or [default_player(rules)])
    in_turn = list(itertools.islice(seated, rules.players - people))
    for named in filter(None, [*(entrants[text] for text in against), hints if hint else None]):
        check_can_play(named, rules)

    if web:
        from uno_env.agents.play.web.server import serve
        from uno_env.agents.play.web.setup import ServerOptions, Setup

        setup = Setup(rules, [list(entrants).index(text) for text in in_turn])
        options = ServerOptions(setup, list(entrants.values()), hints, seat, seed, blind, folder)
        try:
            serve(options, humans, host, port, opens_browser=not no_browser)
        except KeyboardInterrupt:
            return _EXIT_AFTER_CTRL_C
        return 0

    from uno_env.agents.play.terminal_game import TerminalGame

    opponents = {
        (seat + distance) % rules.players: entrants[text].under(rules)
        for distance, text in enumerate(in_turn, 1)
    }
    hints = hints and hints.under(rules)
    game = TerminalGame(rules, checks.checked_seed(seed), seat, opponents, hints, blind)
    return _play_in_terminal(game, file)


def _play_in_terminal(game: "TerminalGame", file: OutputFile | None) -> int:
    def save_progress() -> None:
        # A pipe can't be rewritten, so it gets the game once, at the end.
        if file and (file.path.is_file() or not file.path.exists()):
            game.record().save(file.path)

    try:
        game.run(save_progress)
    except KeyboardInterrupt:
        _say_if_possible("\nYou left the game.")
        return _EXIT_AFTER_CTRL_C
    finally:
        if file:
            game.record().save(file.path)
            _say_if_possible(f"Saved the game as {printable(str(file))}.")
    return 0


def _say_if_possible(text: str) -> None:
    with suppress(OSError):  # After a hang-up there is no terminal to write to.
        click.echo(text)
