"""The table as text: plain ASCII, with terminal colours if they are asked for."""

import textwrap
from collections.abc import Sequence

import click

from uno_env._support import checks
from uno_env.cards import ACTION_NAMES, COLORS
from uno_env.game.public_state import PublicState
from uno_env.game.words import count_cards
from uno_env.render.scene import Scene, scene_of

WIDTH = 80
_INDENT = "    "
# Text and background colours in the 256-colour palette, which terminal themes leave alone.
_PAINTS = dict(zip(COLORS, [(231, 160), (231, 28), (231, 26), (16, 220)], strict=True))
_WILD_PAINT = (231, 238)


def render_text(
    table: PublicState, color: bool = False, *, names: Sequence[str] | None = None
) -> str:
    """A `Game` with every hand open, or a `View`, in lines of 80 columns.

    `color` adds terminal colours. The text says the same without them.
    """
    scene = scene_of(table, names)
    lines = [describe_table(scene, checks.flag("color", color)), ""]
    lines += textwrap.wrap(scene.latest, WIDTH)
    lines += textwrap.wrap(scene.status, WIDTH)
    if scene.legal:
        lines += flow("Legal:", [f"[{ACTION_NAMES[action]}]" for action in scene.legal])
    return "\n".join(lines)


def describe_table(scene: Scene, color: bool) -> str:
    """The piles and the hands."""
    table = scene.table
    way = "clockwise (down this list)" if table.direction == 1 else "anticlockwise (up this list)"
    in_force = paint(table.color, color) if table.color else "not named yet"
    lines = [
        f"Top card: {paint(f'[{table.top_card}]', color)}   Colour: {in_force}"
        + (f"   Penalty waiting: {count_cards(table.penalty)}" if table.penalty else ""),
        f"Direction: {way}   Draw pile: {count_cards(table.draw_pile_size)}",
        "",
    ]
    for player in scene.players:
        cards = [paint(f"[{card}]", color) for card in player.shown]
        cards += textwrap.wrap("[]" * player.hidden, WIDTH // 2)
        heading = f"{'>' if player.is_acting else ' '} {player.name} ({', '.join(player.notes)})"
        lines += flow(heading, cards)
    return "\n".join(lines)


def paint(text: str, color: bool) -> str:
    """Text about a card, on the colour that it names, or else on that of the wild cards."""
    ink, ground = next((_PAINTS[name] for name in COLORS if name in text), _WILD_PAINT)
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
