"""The markers in the middle of the table. Each picture is shared: don't draw on it."""

import functools

from PIL import Image

from uno_env.game.words import count_cards
from uno_env.render.glyphs import arrow, on_circle
from uno_env.render.looks import INK, PAINTS, PAPER
from uno_env.render.pen import Pen

PLATE, MUTED = "#0c1a21", "#a9c3c6"
_RING_RADIUS = 118


@functools.cache
def direction_ring(direction: int, color: str | None) -> Image.Image:
    middle = _RING_RADIUS + 16
    pen = Pen(2 * middle, 2 * middle)
    for start in range(20, 360, 90):
        arc = [on_circle((middle, middle), _RING_RADIUS, start + turn) for turn in range(0, 63, 2)]
        pen.stroke(arrow(8, *arc[::direction]), PAINTS[color].ground if color else MUTED)
    return pen.finish()


@functools.cache
def color_badge(color: str | None) -> Image.Image:
    pen = Pen(128, 116)
    pen.plate((0, 0, 127, 115), 16, PLATE)
    if color:
        pen.glyph(color, (64, 44), 28, PAINTS[color].ground)
    else:
        pen.write("?", (64, 44), 56, MUTED)
    pen.write((color or "no colour").upper(), (64, 94), 17, PAPER)
    return pen.finish()


@functools.cache
def penalty_badge(cards: int) -> Image.Image:
    pen = Pen(128, 72)
    pen.plate((0, 0, 127, 71), 16, PAPER)
    pen.write("PENALTY", (64, 21), 15, PAINTS["red"].ground)
    pen.write(count_cards(cards), (64, 47), 25, INK)
    return pen.finish()
