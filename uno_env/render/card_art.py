"""A card's look as a picture."""

import functools
from collections.abc import Iterable

from PIL import Image

from uno_env.render.glyphs import GLYPHS
from uno_env.render.looks import HEIGHT, PAINTS, STRIP_TOP, WIDTH, Look, Mark
from uno_env.render.pen import Pen

ASPECT = WIDTH / HEIGHT


@functools.lru_cache(maxsize=512)
def card_picture(look: Look, height: int, back: Look | None = None) -> Image.Image:
    """A face, with a strip of its `back` if it has one. The picture is shared: don't draw on it."""
    pen = Pen(WIDTH, HEIGHT, height / HEIGHT)
    _draw_frame(pen, look, 0)
    pen.turn_over()
    _draw_marks(pen, (mark for mark in look.full if mark.is_turned))
    pen.turn_over()
    _draw_marks(pen, (mark for mark in look.full if not mark.is_turned))
    if look.color:  # In a fanned hand, only this edge shows.
        pen.glyph(look.color, (18, 41.5), 6, PAINTS[look.color].ink)
    if back:
        _draw_frame(pen, back, STRIP_TOP)
        _draw_marks(pen, back.strip)
    return pen.finish()


def _draw_frame(pen: Pen, look: Look, top: float) -> None:
    pen.plate((0, top, WIDTH - 0.5, HEIGHT - 0.5), 11, look.border, look.edge or "#00000070", 1)
    pen.plate((4, top + 4, WIDTH - 4.5, HEIGHT - 4.5), 7.5, look.ground)


def _draw_marks(pen: Pen, marks: Iterable[Mark]) -> None:
    for shape, x, y, size, ink, _ in marks:
        (pen.glyph if shape in GLYPHS else pen.write)(shape, (x, y), size, ink)
