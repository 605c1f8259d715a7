"""A recorded game in the terminal."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import click

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Advice
from uno_env.agents.play.replay.steps import advice_by_move, numbered, replay_steps
from uno_env.agents.play.table.narrator import Step
from uno_env.agents.play.terminal_game import wants_color
from uno_env.errors import printable
from uno_env.record.record import Record
from uno_env.render.scene import labels, scene_of
from uno_env.render.text import WIDTH, describe_table

_KEYS = "n, p or arrows: step   f, l: first, last   {}q: quit"
_VIEW_KEYS = "0-9: a seat's view   a: all   "
# Letters, then the codes of the arrow, Home and End keys on Unix and on Windows.
_NEXT = ("n", " ", "\r", "\n", "\x1b[C", "\x1bOC", "\xe0M")
_BACK = ("p", "b", "\x7f", "\x1b[D", "\x1bOD", "\xe0K")
_FIRST = ("f", "\x1b[H", "\x1bOH", "\x1b[1~", "\xe0G")
_LAST = ("l", "\x1b[F", "\x1bOF", "\x1b[4~", "\xe0O")
_QUIT = ("q", "Q", "\x1b")
_ONE_KEY = re.compile(r"\x1b[\[O][\d;]*[A-Z~]|\xe0?.", re.DOTALL)  # One read may bring several.


class _Replay:
    """A record as text. Advice is worked out only as far as it is asked for."""

    def __init__(self, record: Record, network: Entrant | None, seat: int | None) -> None:
        self._record, self._network, self._moves = record, network, record.moves
        self._names = labels(record.names, record.rules.players)
        self._advice: list[Advice | None] = []
        self._coming_advice = advice_by_move(record, network, seat)

    def steps(self, seat: int | None) -> Iterator[Step]:
        return replay_steps(self._record, seat, self._names)

    def advice_on(self, move: int) -> str:
        """The network's view of a choice, or an empty string if there is none."""
        self._advice += islice(self._coming_advice, max(move + 1 - len(self._advice), 0))
        advice = self._advice[move]
        if self._network and advice and len(advice.probabilities) > 1:
            return f"{printable(self._network.name)}: {advice}"
        return ""

    def table(self, step: Step) -> str:
        return describe_table(scene_of(step.table, self._record.names), wants_color())

    def screen(self, step: Step, seat: int | None, *, looks_ahead: bool = False) -> str:
        lines = [" ".join(step.lines), *step.tally, step.status]
        is_open = step.actor is not None and seat in (None, step.actor)
        if looks_ahead and is_open and step.moves_made < len(self._moves):
            move = self._moves[step.moves_made]
            lines.append(self.advice_on(step.moves_made))
            if seat in (None, move.seat):
                lines.append(f"Next, {self._names[move.seat]}: {move.name}")
        wrapped = (textwrap.fill(line, WIDTH) for line in lines if line)
        return "\n".join([self.table(step), "", *wrapped])


def step_through(record: Record, network: Entrant | None, seat: int | None) -> None:
    """Show one position at a time, until `q`, Ctrl-C or Ctrl-D. A `seat` is the only view."""
    replay = _Replay(record, network, seat)
    every_view = {"a": None} | {str(each): each for each in range(record.rules.players)}
    seats = every_view if seat is None else {}
    keys = _KEYS.format(_VIEW_KEYS if seats else "")
    index, steps = 0, list(replay.steps(seat))
    with suppress(KeyboardInterrupt, EOFError):
        while True:
            # A seat doesn't know how long the game will last.
            length = f" of {len(record.moves)}" if seat is None else ""
            *_, (number, _) = numbered(steps[: index + 1])
            screen = replay.screen(steps[index], seat, looks_ahead=True)
            click.clear()
            click.echo(f"Move {number}{length}\n\n{screen}\n\n{keys}")
            for key in _ONE_KEY.findall(click.getchar() or "q"):
                if key in _QUIT:
                    return
                if key in seats:
                    seat, shown = seats[key], steps[index]
                    steps = list(replay.steps(seat))
                    index = sum(_position(step) <= _position(shown) for step in steps) - 1
                last = len(steps) - 1
                index += (key in _NEXT) - (key in _BACK)
                index = 0 if key in _FIRST else last if key in _LAST else min(max(index, 0), last)


def print_all(record: Record, network: Entrant | None, seat: int | None) -> None:
    """The first position, every move with the network's view of it, and the last position."""
    replay = _Replay(record, network, seat)
    steps = numbered(replay.steps(seat))
    last_number, step = next(steps)
    click.echo(f"Rules: {record.rules}\n\n{replay.screen(step, seat)}\n")
    for number, step in steps:
        label, last_number = "" if number == last_number else f"{number}.", number
        click.echo(f"{label:>5} {' '.join(step.lines)}")
        if step.own_move is not None and (advice := replay.advice_on(step.own_move)):
            click.echo(f"        ({advice})")
        if step.ends_round and not step.table.is_over:
            click.echo("\n".join(["", replay.table(step), "", *step.tally, ""]))
    click.echo(f"\n{replay.screen(step, seat)}")


def _position(step: Step) -> tuple[int, bool]:
    """Where a step lies in the game. A round's end comes before the deal of the same move."""
    return step.moves_made, not step.ends_round
