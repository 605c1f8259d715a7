"""One person's game in the terminal: what they are told, and how their typing is read."""

import functools
import itertools
import os
import sys
from collections import Counter
from collections.abc import Sequence

import click

from uno_env.agents.base import Agent, name_of
from uno_env.agents.external.asking import ask_agent, reset_agent
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.play.advice import advise
from uno_env.cards import ACTION_NAMES, CARD_NAMES, WILD, action_id, card_id
from uno_env.engine.chance import seat_seed
from uno_env.errors import UnoError, printable, short_repr
from uno_env.game import words
from uno_env.game.game import Game
from uno_env.game.view import View
from uno_env.render.scene import labels, scene_of
from uno_env.render.text import describe_table, flow
from uno_env.rules import Rules

_HELP = """\
Type a move's number or its name: red 5, r5, blue skip, wild blue, +4 red, draw.
Or type hint, rules, help or quit."""
_LONGEST_LINE = 1000


def wants_color() -> bool:
    """False under the NO_COLOR convention. Off a terminal, click drops the colours itself."""
    return not os.environ.get("NO_COLOR")


class TerminalGame:
    """A person in one seat, and agents in the others."""

    def __init__(
        self, rules: Rules, seed: int, seat: int, opponents: Sequence[str], adviser: str
    ) -> None:
        self.game = Game(rules, seed)
        self._seed, self._seat = seed, seat
        self._adviser = functools.cache(lambda: _seated(adviser, seat_seed(seed, seat)))
        others = [(seat + distance) % rules.players for distance in range(1, rules.players)]
        self._agents = {
            other: _seated(opponent, seat_seed(seed, other))
            for other, opponent in zip(others, itertools.cycle(opponents))
        }
        self.names = [
            name_of(self._agents[other]) if other != seat else words.YOU
            for other in range(rules.players)
        ]
        self._labels = labels(self.names, rules.players)

    def run(self) -> None:
        """Play until the game is over or the person leaves."""
        game = self.game
        click.echo(f"Rules: {game.rules}. Seed: {self._seed}.\n{_HELP}\n")
        click.echo("\n".join(words.account(game.events, self._labels)))
        while not game.is_over:
            view = game.view(game.current_player)
            if view.seat != self._seat:
                self._step(ask_agent(self._agents[view.seat], view))
            elif (action := self._ask(view)) is not None:
                click.echo()
                self._step(action)
            else:
                click.echo("You left the game.")
                return
        self._show(game)

    def _show(self, table: Game | View) -> None:
        scene = scene_of(table, self.names)
        click.echo(f"\n{describe_table(scene, wants_color())}\n\n{scene.status}")

    def _step(self, action: int) -> None:
        """Take an action, and tell the person as much as their seat would see."""
        game, held = self.game, Counter(self.game.hand(self._seat))
        game.step(action)
        events = game.last_events
        dealt_again = any(event.kind == "deal" for event in events)
        for event, line in zip(events, words.account(events, self._labels), strict=True):
            if event.kind == "deal":
                totals = zip(self._labels, game.scores, strict=True)
                click.echo(f"Scores: {', '.join(f'{name} {score}' for name, score in totals)}.\n")
            if event.seat == self._seat and event.kind in ("draw", "penalty") and not dealt_again:
                taken = ", ".join((Counter(game.hand(self._seat)) - held).elements())
                line = f"{line[:-1]}: {taken}." if taken else line
            click.echo(line)

    def _ask(self, view: View) -> int | None:
        """The person's action, or None if they leave."""
        self._show(view)
        click.echo("\n".join(flow("   ", [f"{line}  " for line in words.menu(view, self._labels)])))
        while True:
            typed = _read_line(
                "Your move (or Enter): " if len(view.legal_actions) == 1 else "Your move: "
            )
            if typed in (None, "quit", "q", "exit"):
                return None
            try:
                if typed in ("hint", "h"):
                    click.echo(self._hint(view))
                elif typed in ("rules", "help", "?"):
                    click.echo(view.rules.describe() if typed == "rules" else _HELP)
                else:
                    return read_typed(typed, view.legal_actions)
            except UnoError as error:
                click.echo(printable(str(error)))

    def _hint(self, view: View) -> str:
        adviser = self._adviser()
        name = printable(name_of(adviser))
        if isinstance(adviser, NetworkAgent):
            return f"{name} suggests: {advise(adviser, view)}"
        return f"{name} suggests: {ACTION_NAMES[ask_agent(adviser, view)]}."


def read_typed(typed: str, legal: Sequence[int]) -> int:
    """The legal action that a person means by a name, a number from the list, or Enter."""
    if not typed and len(legal) == 1:
        return legal[0]
    choose = f"Type a number from 1 to {len(legal)}, a move's name, or help."
    if (number := typed.rstrip(".)")).isdecimal():
        if not 1 <= int(number) <= len(legal):
            raise UnoError(f"There is no move {short_repr(int(number))}. {choose}")
        return legal[int(number) - 1]
    try:
        action = action_id(typed)
    except UnoError:
        raise UnoError(
            _lacks_color(typed) or f"{short_repr(typed)} isn't a move. {choose}"
        ) from None
    if action not in legal:
        raise UnoError(f"{ACTION_NAMES[action]!r} isn't allowed now. {choose}")
    return action


def _lacks_color(typed: str) -> str | None:
    try:
        card = card_id(typed)
    except UnoError:
        return None
    return f"Name a colour too, as in '{CARD_NAMES[card]} blue'." if card >= WILD else None


def _read_line(prompt: str) -> str | None:
    """A line in lower case, or None at the end of input. Stray bytes are a typing mistake."""
    click.echo(prompt, nl=False)
    line = sys.stdin.buffer.readline(_LONGEST_LINE) if sys.stdin else b""
    if not line:
        click.echo()
        return None
    return line.decode(errors="replace").strip().lower()


def _seated(specification: str, seed: int) -> Agent:
    agent = load(specification, seed)
    reset_agent(agent, seed)
    return agent
