"""A recorded game in the terminal."""

import re
import textwrap
from contextlib import suppress

import click

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.play.replay.moments import Moment, moment_at, moments
from uno_env.agents.play.terminal_game import wants_color
from uno_env.errors import printable
from uno_env.record.record import Record
from uno_env.render.scene import labels, scene_of
from uno_env.render.text import WIDTH, describe_table

_KEYS = "n, p or arrows: step   f, l: first, last   0-9: a seat's view   a: all   q: quit"
# Letters, then the codes of the arrow, Home and End keys on Unix and on Windows.
_NEXT = ("n", " ", "\r", "\n", "\x1b[C", "\x1bOC", "\xe0M")
_BACK = ("p", "b", "\x7f", "\x1b[D", "\x1bOD", "\xe0K")
_FIRST = ("f", "\x1b[H", "\x1bOH", "\x1b[1~", "\xe0G")
_LAST = ("l", "\x1b[F", "\x1bOF", "\x1b[4~", "\xe0O")
_QUIT = ("q", "Q", "\x1b")
_ONE_KEY = re.compile(r"\x1b[\[O][\d;]*[A-Z~]|\xe0?.", re.DOTALL)  # one read may bring several


def step_through(record: Record, network: NetworkAgent | None, seat: int | None) -> None:
    """Show one position at a time, until `q`, Ctrl-C or Ctrl-D."""
    index, last = 0, len(record.moves)
    seats = {"a": None} | {str(each): each for each in range(record.rules.players)}
    with suppress(KeyboardInterrupt, EOFError):
        while True:
            screen = _screen(record, moment_at(record, index), network, seat)
            click.clear()
            click.echo(f"Move {index} of {last}\n\n{screen}\n\n{_KEYS}")
            for key in _ONE_KEY.findall(click.getchar() or "q"):
                if key in _QUIT:
                    return
                seat = seats.get(key, seat)
                index += (key in _NEXT) - (key in _BACK)
                index = 0 if key in _FIRST else last if key in _LAST else min(max(index, 0), last)


def print_all(record: Record, network: NetworkAgent | None, seat: int | None) -> None:
    """The first position, every move with the network's view of it, and the last position."""
    names = labels(record.names, record.rules.players)
    click.echo(f"Rules: {record.rules}\n\n{_screen(record, moment_at(record, 0), None, seat)}\n")
    advice = None
    for index, moment in enumerate(moments(record)):
        if index and (account := moment.account(names)):
            click.echo(f"{index:4}. {account}")
            if network and advice and len(advice.probabilities) > 1:
                click.echo(f"        ({printable(network.name)}: {advice})")
        advice = moment.advice(network) if seat in (None, moment.game.current_player) else None
    click.echo(f"\n{_screen(record, moment, None, seat)}")


def _screen(record: Record, moment: Moment, network: NetworkAgent | None, seat: int | None) -> str:
    game, move = moment
    scene = scene_of(game if seat is None else game.view(seat), record.names)
    names = [player.name for player in scene.players]
    lines = [moment.account(names), scene.status]
    if seat in (None, game.current_player):
        if network and (advice := moment.advice(network)):
            lines.append(f"{printable(network.name)}: {advice}")
        if move:
            lines.append(f"Next, {names[move.seat]}: {move.name}")
    wrapped = (textwrap.fill(line, WIDTH) for line in lines if line)
    return "\n".join([describe_table(scene, wants_color()), "", *wrapped])
