"""The deck's design. Each colour has a shape too, so cards can be told apart in grey."""

import functools

from PIL import Image

from uno_env.cards import COLORS
from uno_env.render.pen import Pen, Point, on_circle

BACK = "back"
ASPECT = 0.68  # width over height

PAINT = dict(zip(COLORS, ("#d63a3f", "#1f9458", "#2469d0", "#f6bd27"), strict=True))
PAPER, INK = "#fffaf0", "#20232e"
_DEEP = dict(zip(COLORS, ("#b0232b", "#11733f", "#174fa8", "#7d5600"), strict=True))
_NAVY, _PALE_NAVY, _BLANK_GREY = "#28325a", "#4a578c", "#d9d5cc"

# A card is drawn in units of a hundredth of its width.
_WIDTH, _HEIGHT = 100, 100 / ASPECT
_MIDDLE = (_WIDTH / 2, _HEIGHT / 2)


@functools.lru_cache(maxsize=512)
def card_picture(card: str, height: int) -> Image.Image:
    """A card by its name, or `BACK`. The picture is shared: don't draw on it."""
    pen = Pen(_WIDTH, _HEIGHT, height / _HEIGHT)
    pen.plate((0, 0, _WIDTH - 0.5, _HEIGHT - 0.5), 11, PAPER, "#00000070", 1)
    color, _, face = card.partition(" ")
    ground = PAINT.get(color) or {BACK: _NAVY, "blank": _BLANK_GREY}.get(card, INK)
    pen.plate((4, 4, _WIDTH - 4.5, _HEIGHT - 4.5), 7.5, ground)
    if card == BACK:
        _draw_back(pen)
    elif face:
        _draw_colored(pen, color, face)
    else:
        _draw_wild(pen, card)
    return pen.finish()


def draw_suit(pen: Pen, color: str, center: Point, radius: float, fill: str) -> None:
    """The colour's shape: a red triangle, a green square, a blue circle or a yellow diamond."""
    if color == "blue":
        pen.disc(center, 0.92 * radius, fill)
        return
    x, y = center
    corners, first, reach, drop = {
        "red": (3, -90, 1.08, 0.2),
        "green": (4, 45, 0.98, 0),
        "yellow": (4, 0, 0.98, 0),
    }[color]
    angles = (first + 360 * corner / corners for corner in range(corners))
    points = [on_circle((x, y + drop * radius), reach * radius, angle) for angle in angles]
    pen.polygon(points, 0.13 * radius, fill)


def _draw_face(pen: Pen, face: str, center: Point, size: float, ink: str) -> None:
    x, y = center
    if face == "skip":
        radius = 0.33 * size
        pen.line([on_circle(center, radius, angle) for angle in range(0, 361, 10)], size / 8, ink)
        pen.line([on_circle(center, radius, angle) for angle in (135, 315)], size / 8, ink)
    elif face == "reverse":
        for way in (1, -1):
            tail, head = x - way * 0.33 * size, x + way * 0.2 * size
            level = y - way * 0.19 * size
            pen.arrow([(tail, level), (head, level)], size / 7.5, ink)
    else:
        pen.write(center, face, size * (1 if len(face) == 1 else 0.76), ink)
        if face in ("6", "9"):
            bar = y + 0.48 * size
            pen.line([(x - 0.19 * size, bar), (x + 0.19 * size, bar)], size / 15, ink)


def _draw_colored(pen: Pen, color: str, face: str) -> None:
    ink = INK if color == "yellow" else PAPER
    for _ in range(2):
        _draw_face(pen, face, (18, 19), 26, ink)
        pen.turn_over()
    draw_suit(pen, color, (18, 41.5), 6, ink)
    x, y = _MIDDLE[0], _MIDDLE[1] + 5
    draw_suit(pen, color, (x, y), 33, PAPER)
    # A triangle's room is near its base.
    center, size = ((x, y + 5), 36) if color == "red" else ((x, y), 42)
    _draw_face(pen, face, center, size, _DEEP[color])


def _draw_wild(pen: Pen, card: str) -> None:
    ink = INK if card == "blank" else PAPER
    for _ in range(2):
        _draw_face(pen, {"wild": "W", "blank": "B"}.get(card, card), (19, 19), 25, ink)
        pen.turn_over()
    x, y = _MIDDLE
    apart, radius = (29, 10.5) if card == "+4" else (17, 14)
    for color, (across, down) in zip(COLORS, ((-1, -1), (1, -1), (1, 1), (-1, 1)), strict=True):
        draw_suit(pen, color, (x + (radius + 3) * across, y + apart * down), radius, PAINT[color])
    if card == "+4":
        _draw_face(pen, card, _MIDDLE, 54, ink)


def _draw_back(pen: Pen) -> None:
    for row in range(6):
        for column in range(4):
            center = 18.5 + 21 * column, _MIDDLE[1] + 23 * (row - 2.5)
            draw_suit(pen, COLORS[(column + 2 * row) % 4], center, 6, _PALE_NAVY)
