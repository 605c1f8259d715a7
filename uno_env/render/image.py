"""The table as a picture."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from uno_env.game.public_state import PublicState
from uno_env.render.card_art import ASPECT, card_picture
from uno_env.render.glyphs import Point
from uno_env.render.looks import BACK, INK, PAPER, Look
from uno_env.render.pen import Box, Pen, font, in_typeface
from uno_env.render.scene import Player, Scene, Seen, look_of, pile_top, scene_of, seats_by_side
from uno_env.render.tokens import MUTED, PLATE, color_badge, direction_ring, penalty_badge

FRAME_SIZE = (1280, 720)
"""The size of every picture: 1280 by 720 pixels. Video codecs want multiples of 16."""

_WIDTH, _HEIGHT = FRAME_SIZE
_MARGIN, _SIDE_WIDTH, _PLATE_HEIGHT = 16, 300, 30
_TOP_ROW, _SIDE_ROWS, _NEAR_ROW = (14, 172), (186, 502), (516, 710)
_CENTER = (_WIDTH // 2, 318)
_PILE_HEIGHT = 132
_FELTS = {"light": ((38, 78, 84), (14, 30, 38)), "dark": ((72, 52, 104), (24, 16, 40))}
_LEAST_STEP = 0.31  # of a card's width: what must show for its corner to be read


def render_image(table: PublicState, *, names: Sequence[str] | None = None) -> Image.Image:
    """A `Game` with every hand open, or a `View` from its seat, as an RGB image of `FRAME_SIZE`.

    It uses no system font, so `names` lose their accents, and letters of other alphabets become
    `?`.
    """
    scene = scene_of(table, names)
    image = _felt(table.side).copy()
    count = len(scene.players)
    for step, box in enumerate(_seat_boxes(count)):
        _draw_player(image, scene.players[(scene.nearest + step) % count], box)
    _draw_center(image, scene)
    return image


def _seat_boxes(players: int) -> list[Box]:
    """The room for each player, clockwise from the nearest."""
    side, far = seats_by_side(players)
    top, bottom = _SIDE_ROWS
    height, width = (bottom - top) / 2, (_WIDTH - _MARGIN) / far
    rows = [top + height * (row + (2 - side) / 2) for row in range(side)]
    right = _WIDTH - _MARGIN
    return [
        (_MARGIN, _NEAR_ROW[0], right, _NEAR_ROW[1]),
        *((_MARGIN, y, _MARGIN + _SIDE_WIDTH, y + height - 8) for y in reversed(rows)),
        *((_MARGIN + width * i, _TOP_ROW[0], width * (i + 1), _TOP_ROW[1]) for i in range(far)),
        *((right - _SIDE_WIDTH, y, right, y + height - 8) for y in rows),
    ]


def _draw_player(image: Image.Image, player: Player, box: Box) -> None:
    left, top, right, bottom = box
    notes = ", ".join(player.notes)
    plate = _name_plate(player.name, notes, player.is_acting, int(right - left))
    _put(image, plate, ((left + right) / 2, top + _PLATE_HEIGHT / 2))
    cards = sorted(player.cards, key=lambda card: card.face is not None)
    _draw_hand(image, cards, (left, top + _PLATE_HEIGHT + 8, right, bottom))


def _draw_hand(image: Image.Image, cards: list[Seen], box: Box) -> None:
    """Fan the cards out, in more rows of smaller cards if their corners wouldn't show."""
    left, top, right, bottom = box
    room = bottom - top
    for rows, share in ((1, 1.0), (1, 0.84), (2, 0.68), (3, 0.52), (4, 0.42)):
        height, in_row = int(room * share), math.ceil(len(cards) / rows)
        width = height * ASPECT
        step = min(1.06 * width, (right - left - width) / max(in_row - 1, 1))
        if step >= _LEAST_STEP * width:
            break
    drop = (room - height) / max(rows - 1, 1)
    for index, card in enumerate(cards):
        row, column = divmod(index, in_row)
        x = (left + right) / 2 + step * (column - (in_row - 1) / 2)
        _put(image, _picture(card, height), (x, top + height / 2 + drop * row))


def _picture(card: Seen, height: int) -> Image.Image:
    return card_picture(card.face or card.back or BACK, height, card.face and card.back)


def _draw_center(image: Image.Image, scene: Scene) -> None:
    table, (x, y) = scene.table, _CENTER
    _put(image, direction_ring(table.direction, table.color), _CENTER)
    under = table.discards[-2:]
    for card, tilt in zip(under, (-13, 11), strict=False):
        _put(image, _tilted(look_of(table, card), tilt), _CENTER)
    _put(image, card_picture(look_of(table, table.top_card), _PILE_HEIGHT), _CENTER)

    pile = _picture(pile_top(table), _PILE_HEIGHT)
    for layer in range(min(math.ceil(table.draw_pile_size / 16), 5)):
        _put(image, pile, (x - 218 - 2 * layer, y - 8 - 2 * layer))
    _write(image, (x - 222, y + 78), f"{table.draw_pile_size} to draw", 17, MUTED)

    if table._catalog.colors[0]:
        _put(image, color_badge(table.color), (x + 222, y - (42 if table.penalty else 0)))
    if table.penalty:
        _put(image, penalty_badge(table.penalty), (x + 222, y + 62))
    _write(image, (x, 469), scene.latest, 16, MUTED)
    _write(image, (x, 494), scene.status, 20, PAPER)


def _put(image: Image.Image, piece: Image.Image, center: Point) -> None:
    corner = round(center[0] - piece.width / 2), round(center[1] - piece.height / 2)
    image.paste(piece, corner, piece)


def _write(image: Image.Image, center: Point, text: str, size: int, fill: str) -> None:
    room = _WIDTH - 2 * (_SIDE_WIDTH + 2 * _MARGIN)
    ImageDraw.Draw(image).text(center, _fitted(text, size, room), fill, font(size), "mm")


def _fitted(text: str, size: int, room: float) -> str:
    """The text in the letters that the typeface has, cut short if it is too wide."""
    text = in_typeface(text)
    while len(text) > 4 and font(size).getlength(text) > room:
        text = text[:-4] + "..."
    return text


@functools.cache
def _felt(side: str) -> Image.Image:
    y, x = np.ogrid[:_HEIGHT, :_WIDTH]
    distance = np.hypot((x - _CENTER[0]) / _WIDTH, (y - _CENTER[1]) / _HEIGHT * 0.8)
    shade = np.minimum(distance / 0.68, 1)[..., None] ** 1.5
    center, edge = _FELTS[side]
    return Image.fromarray(((1 - shade) * center + shade * edge).astype(np.uint8))


@functools.lru_cache(maxsize=256)
def _name_plate(name: str, notes: str, is_acting: bool, room: int) -> Image.Image:
    padding, gap, name_size = 12, 8, 17
    notes_size = 15 if font(15).getlength(notes) < room / 2 else 12
    notes_width = font(notes_size).getlength(notes)
    name = _fitted(name, name_size, room - notes_width - gap - 2 * padding)
    width = math.ceil(font(name_size).getlength(name) + gap + notes_width) + 2 * padding
    pen = Pen(width, _PLATE_HEIGHT)
    pen.plate((0, 0, width - 1, _PLATE_HEIGHT - 1), 14, PAPER if is_acting else PLATE)
    plate = pen.finish()
    draw, baseline = ImageDraw.Draw(plate), _PLATE_HEIGHT - 10
    draw.text((padding, baseline), name, INK if is_acting else PAPER, font(name_size), "ls")
    end = (width - padding, baseline)
    draw.text(end, notes, INK if is_acting else MUTED, font(notes_size), "rs")
    return plate


@functools.lru_cache(maxsize=256)
def _tilted(card: Look, degrees: int) -> Image.Image:
    large = card_picture(card, 2 * _PILE_HEIGHT)
    return large.rotate(degrees, Image.Resampling.BICUBIC, expand=True).reduce(2)
