"""The markers in the middle of the table. Each picture is shared: don't draw on it."""

import functools

from PIL import Image

from uno_env.game.words import count_cards
from uno_env.render.card_art import INK, PAINT, PAPER, draw_suit
from uno_env.render.pen import Pen, on_circle

PLATE, MUTED = "#0c1a21", "#a9c3c6"
_RING_RADIUS = 118


@functools.cache
def direction_ring(direction: int, color: str | None) -> Image.Image:
    middle = _RING_RADIUS + 16
    pen = Pen(2 * middle, 2 * middle)
    for start in range(20, 360, 90):
        arc = [on_circle((middle, middle), _RING_RADIUS, start + turn) for turn in range(0, 63, 2)]
        pen.arrow(arc[::direction], 8, PAINT.get(color or "", MUTED))
    return pen.finish()


@functools.cache
def color_badge(color: str | None) -> Image.Image:
    pen = Pen(128, 116)
    pen.plate((0, 0, 127, 115), 16, PLATE)
    if color:
        draw_suit(pen, color, (64, 44), 28, PAINT[color])
    else:
        pen.write((64, 44), "?", 56, MUTED)
    pen.write((64, 94), (color or "no colour").upper(), 17, PAPER)
    return pen.finish()


@functools.cache
def penalty_badge(cards: int) -> Image.Image:
    pen = Pen(128, 72)
    pen.plate((0, 0, 127, 71), 16, PAPER)
    pen.write((64, 21), "PENALTY", 15, PAINT["red"])
    pen.write((64, 47), count_cards(cards), 25, INK)
    return pen.finish()
