"""One person's game in the terminal: what they are told, and how their typing is read."""

import os
import sys
import textwrap
from collections.abc import Callable, Mapping

import click

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import hidden_seed
from uno_env.agents.external.asking import ask_agent
from uno_env.agents.play.advice import Adviser
from uno_env.agents.play.seating import identity_of, names_seen_from, seat_agents, tell_result
from uno_env.agents.play.table.narrator import Narrator
from uno_env.errors import UnoError, printable, short_repr
from uno_env.game import words
from uno_env.game.game import Game, View
from uno_env.game.record_format import Move
from uno_env.record.record import Record
from uno_env.render.scene import scene_of
from uno_env.render.text import WIDTH, describe_table, flow
from uno_env.rules import Rules

_HELP = "Type a move's number or its name: {}, draw.\nOr type hint, rules, help or quit."
_EXAMPLES = ("red 5", "blue skip", "wild blue", "+4 red", "wild", "wild skip")
_LONGEST_LINE = 1000


def wants_color() -> bool:
    """False under the NO_COLOR convention. Off a terminal, click drops the colours itself."""
    return not os.environ.get("NO_COLOR")


class TerminalGame:
    """A person in one seat, and agents in the others."""

    def __init__(
        self,
        rules: Rules,
        seed: int,
        seat: int,
        opponents: Mapping[int, Entrant],
        hints: Entrant | None,
        blind: bool,
    ) -> None:
        self.game = Game(rules, seed)
        self.names = [
            words.YOU if other == seat else opponents[other].name for other in range(rules.players)
        ]
        self._identities = [
            words.YOU if other == seat else identity_of(opponents[other])
            for other in range(rules.players)
        ]
        self._seat, self._agents = seat, seat_agents(opponents, seed)
        self._adviser = Adviser(hints, hidden_seed(seed, seat)) if hints else None
        self._labels = names_seen_from(seat, self.names, rules, blind)
        self._narrator = Narrator(seat, self._labels)
        self._heading = f"Rules: {rules}." + ("" if blind else f" Seed: {seed}.")
        examples = ", ".join(name for name in _EXAMPLES if name in rules.actions)
        self._help = _HELP.format(examples.replace("red 5", "red 5, r5"))

    def run(self, save: Callable[[], None]) -> None:
        """Play until the game is over or the person leaves. Call `save` before each question."""
        game = self.game
        click.echo(f"{self._heading}\n{self._help}\n")
        click.echo("\n".join(self._narrator.begin(game).lines))
        while not game.is_over:
            view = game.view(game.current_player)
            if view.seat != self._seat:
                self._step(ask_agent(self._agents[view.seat], view))
                continue
            save()
            if (action := self._ask(view)) is None:
                click.echo("You left the game.")
                return
            click.echo()
            self._step(action)
        tell_result(self._agents, game)

    def record(self) -> Record:
        return Record.from_game(self.game, self.names, self._identities)

    def _show(self, table: Game | View, status: str = "") -> None:
        scene = scene_of(table, self._labels)
        click.echo(f"\n{describe_table(scene, wants_color())}\n\n{status or scene.status}")

    def _step(self, action: int) -> None:
        """Take an action, and tell the person as much as their seat would see."""
        before = self.game.copy()
        self.game.step(action)
        move = Move(before.current_player, before.rules.actions[action])
        for step in self._narrator.follow(before, move, self.game):
            for line in step.lines + step.tally:
                click.echo(line)
            if step.ends_round or step.table.is_over:
                self._show(step.table, step.status if step.table.is_over else f"{step.status}\n")

    def _ask(self, view: View) -> int | None:
        """The person's action, or None if they leave."""
        self._show(view)
        moves = (textwrap.wrap(line, WIDTH - 6) for line in words.menu(view, self._labels))
        click.echo("\n".join(flow("   ", [f"{part}  " for parts in moves for part in parts])))
        hint = ""
        while True:
            typed = _read_line(
                "Your move (or Enter): " if len(view.legal_actions) == 1 else "Your move: "
            )
            if typed is None or typed in ("quit", "q", "exit"):
                return None
            try:
                if typed in ("hint", "h"):
                    click.echo(hint := hint or self._hint(view))
                elif typed in ("rules", "help", "?"):
                    click.echo(view.rules.describe() if typed == "rules" else self._help)
                else:
                    action = read_typed(typed, view)
                    if self._adviser and not hint:
                        self._adviser.skip(view)
                    return action
            except UnoError as error:
                click.echo(printable(str(error)))

    def _hint(self, view: View) -> str:
        if self._adviser is None:
            return "This game has no hints."
        return self._adviser.suggestion(self._adviser.advise(view), view.rules, {})


def read_typed(typed: str, view: View) -> int:
    """The legal action that a person means by a name, a number from the list, or Enter."""
    legal = view.legal_actions
    if not typed and len(legal) == 1:
        return legal[0]
    choose = f"Type a number from 1 to {len(legal)}, a move's name, or help."
    if (number := typed.rstrip(".)")).isdecimal():
        if not 1 <= int(number) <= len(legal):
            raise UnoError(f"There is no move {short_repr(int(number))}. {choose}")
        return legal[int(number) - 1]
    if (action := view._catalog.find_action(typed)) is None:
        raise UnoError(_lacks_color(typed, view) or f"{short_repr(typed)} isn't a move. {choose}")
    if action not in legal:
        raise UnoError(f"{view.rules.actions[action]!r} isn't allowed now. {choose}")
    return action


def _lacks_color(typed: str, view: View) -> str | None:
    catalog, side = view._catalog, view._side
    for card in catalog.cards_named(typed, side):
        if len(plays := catalog.plays(catalog.faces[side][card], side)) > 1:
            return f"Name a colour too, as in {plays[2]!r}."
    return None


def _read_line(prompt: str) -> str | None:
    """A line in lower case, or None at the end of input. Stray bytes are a typing mistake."""
    click.echo(prompt, nl=False)
    line = sys.stdin.buffer.readline(_LONGEST_LINE) if sys.stdin else b""
    if not line:
        click.echo()
        return None
    return line.decode(errors="replace").strip().lower()
