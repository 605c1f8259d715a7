"""`uno agent`: any agent as a program that other engines can ask for moves."""

import sys
from contextlib import suppress

import click

from uno_env.agents.arena.commands import AGENTS_HELP
from uno_env.agents.external.output import results_only


@click.command(epilog=AGENTS_HELP)
@click.argument("name", metavar="AGENT")
def agent(name: str) -> None:
    """Answer JSON lines on standard input with an agent's moves.

    The messages are start, act and end, as an exec:COMMAND gets them. docs/protocol.md has them.
    One that can't be used is answered with {"error": TEXT}, and the command goes on.
    """
    from uno_env.agents.external import protocol
    from uno_env.agents.loading import load

    with results_only() as results:
        player = load(name)
        _warm_up(player)
        for answer in protocol.answers(player, sys.stdin.buffer):
            print(answer, file=results, flush=True)


def _warm_up(player: object) -> None:
    """Load the compiled code now, since the clock starts once the first question has been read."""
    from uno_env import Game, UnoError, View
    from uno_env.agents.base import SeededAgent

    game = Game.from_position("official", [["red 1", "red 2", "wild"], ["blue 1"]], "red 7")
    view = View.from_dict(game.view(0).to_dict())
    # A user's own class may count or remember the move. Ours forget it at their next reset.
    if isinstance(player, SeededAgent) and type(player).__module__.startswith("uno_env."):
        with suppress(UnoError):  # It may play only other rules.
            player.act(view)  # type: ignore[attr-defined]
