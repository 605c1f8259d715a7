"""`uno agent`: any agent as a program that other engines can ask for moves."""

import sys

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
        protocol.warm_up(player, "official")
        for answer in protocol.answers(player, sys.stdin.buffer):
            print(answer, file=results, flush=True)
