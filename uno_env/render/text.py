"""The table as text: plain ASCII, with terminal colours if they are asked for."""

import textwrap
from collections.abc import Sequence

import click

from uno_env._support import checks
from uno_env.game.public_state import PublicState
from uno_env.game.words import count_cards
from uno_env.render.looks import PAINTS, WILD_PAINT
from uno_env.render.scene import Scene, Seen, look_of, pile_top, scene_of

WIDTH = 80
_INDENT = "    "


def render_text(
    table: PublicState, color: bool = False, *, names: Sequence[str] | None = None
) -> str:
    """A `Game` with every hand open, or a `View`, in lines of 80 columns.

    `color` adds terminal colours. The text says the same without them. A card of Flip reads
    `[red 1|pink 3]`, with the face in play first, or `?` if that is hidden.
    """
    scene = scene_of(table, names)
    lines = [describe_table(scene, checks.flag("color", color)), ""]
    lines += textwrap.wrap(scene.latest, WIDTH)
    lines += textwrap.wrap(scene.status, WIDTH)
    if scene.legal:
        lines += flow("Legal:", [f"[{table.rules.actions[action]}]" for action in scene.legal])
    return "\n".join(lines)


def describe_table(scene: Scene, color: bool) -> str:
    """The piles and the hands."""
    table = scene.table
    way = "clockwise (down this list)" if table.direction == 1 else "anticlockwise (up this list)"
    top = f"Top card: {_card(Seen(look_of(table, table.top_card), None), color)}"
    if table._catalog.colors[0]:
        in_force = _paint(table.color, table.color, color) if table.color else "not named yet"
        top += f"   Colour: {in_force}"
    waiting = [f"  Penalty waiting: {count_cards(table.penalty)}"] if table.penalty else []
    lines = [
        *flow(top, waiting),
        f"Direction: {way}   Draw pile: {count_cards(table.draw_pile_size)}",
    ]
    if table._catalog.is_two_sided:
        coming = f"   Next to draw: {_card(pile_top(table), color)}" if table.pile_back else ""
        lines.append(f"Side: {table.side}, with cards as [face|back]{coming}")
    lines.append("")
    for player in scene.players:
        cards = [_card(card, color) for card in player.cards if any(card)]
        cards += textwrap.wrap("[]" * (len(player.cards) - len(cards)), WIDTH // 2)
        heading = f"{'>' if player.is_acting else ' '} {player.name} ({', '.join(player.notes)})"
        lines += flow(heading, cards)
    return "\n".join(lines)


def _card(card: Seen, color: bool) -> str:
    face, back = card
    name, paint = (face.name, face.color) if face else ("?", None)
    if back is None:
        return _paint(f"[{name}]", paint, color)
    return _paint(f"[{name}|", paint, color) + _paint(f"{back.name}]", back.color, color)


def _paint(text: str, paint: str | None, color: bool) -> str:
    ink, ground = PAINTS.get(paint or "", WILD_PAINT).terminal
    return click.style(text, fg=ink, bg=ground, bold=True) if color else text


def flow(heading: str, items: Sequence[str]) -> list[str]:
    """Lines that hold the items after the heading, and never break inside one."""
    lines = [heading]
    for item in items:
        if len(click.unstyle(f"{lines[-1]} {item}")) <= WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(_INDENT + item)
    return lines
