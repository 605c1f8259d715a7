"""How each card looks, worked out from its fields. Pictures, pages and terminals all read this.

A card is `WIDTH` units wide and `HEIGHT` high, and its design is a list of marks.
"""

import functools
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from uno_env.cards import COLORS, NONE, Card, Catalog
from uno_env.cards.editions import BLANK_CARD, DARK_COLORS, DECKS
from uno_env.cards.words import is_unusual
from uno_env.render.glyphs import GLYPHS

WIDTH, HEIGHT = 100, 147
STRIP_TOP = 112  # From here down, a card of Flip shows its other face.
PAPER, INK = "#fffaf0", "#20232e"
_BLACK, _BLANK_GREY = "#0a0a10", "#d9d5cc"
_SAMPLES = {
    "classic": "red 7, yellow reverse, +4, green +2, blue skip",
    "flip": "red +1, yellow flip, wild draw color, pink +5, teal skip all",
    "no_mercy": "red discard all, wild roulette, wild +10, wild reverse +4, blue skip all",
    "all_wild": "wild skip two, wild swap, wild, wild target +2, wild reverse",
}
_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))


class Paint(NamedTuple):
    ground: str
    ink: str  # what can be read on `ground`
    deep: str  # what can be read on the colour's shape in the middle of a card
    terminal: tuple[int, int]  # ink and ground among the 256 colours, which themes leave alone
    key: str  # what names it on a keyboard


PAINTS = {
    "red": Paint("#d63a3f", PAPER, "#b0232b", (231, 160), "r"),
    "green": Paint("#1f9458", PAPER, "#11733f", (231, 28), "g"),
    "blue": Paint("#2469d0", PAPER, "#174fa8", (231, 26), "b"),
    "yellow": Paint("#f6bd27", INK, "#7d5600", (16, 220), "y"),
    "pink": Paint("#f573b4", _BLACK, PAPER, (16, 212), "p"),
    "teal": Paint("#0b8f96", PAPER, PAPER, (231, 30), "t"),
    "orange": Paint("#f5872a", _BLACK, PAPER, (16, 208), "o"),
    "purple": Paint("#8349d6", PAPER, PAPER, (231, 92), "u"),
}
WILD_PAINT = Paint(INK, PAPER, PAPER, (231, 238), "")
# Where a sign fits in each shape, if not in the middle at full size: how far down, and how large.
_ROOM_IN = {"red": (5, 36), "pink": (-3, 40), "teal": (5, 40), "orange": (2, 38), "purple": (0, 40)}


class Mark(NamedTuple):
    """One of `GLYPHS` with its radius, or else a text with its height, by its centre."""

    shape: str
    x: float
    y: float
    size: float
    ink: str
    is_turned: bool = False  # with the card, upside down


class Look(NamedTuple):
    name: str
    color: str | None
    words: str  # what it does; empty for a card that everybody knows
    ground: str
    border: str
    edge: str | None  # a fine line that sets a dark border off from the table
    full: tuple[Mark, ...]
    bold: tuple[Mark, ...]  # for a small card
    strip: tuple[Mark, ...] = ()  # for the foot of the card's other face


@functools.lru_cache(maxsize=64)
def looks_of(catalog: Catalog) -> tuple[dict[str, Look], ...]:
    """For each side, the look of each face by its name: colour by colour, and then the wilds."""
    built_in = {BLANK_CARD, *(card for side in DECKS[catalog.edition] for card in side.cards)}
    order = [card for side in DECKS[catalog.edition] for card in side.cards]
    sides = []
    for faces, colors in zip(catalog.faces, catalog.colors, strict=True):
        if catalog.is_two_sided:  # Its ids follow the light side.
            faces = tuple(sorted(faces, key=lambda f: (f.card.wild, f.color, order.index(f.card))))
        looks = {}
        for name, card, color in dict.fromkeys(faces):
            look = _look(name, card, None if color == NONE else colors[color], colors)
            looks[name] = look if card in built_in else _as_invented(look, card, colors)
        sides.append(looks)
    return tuple(sides)


def samples_of(catalog: Catalog) -> list[Look]:
    """Five cards that show what is special about a deck, the new cards first."""
    sides, built_in = looks_of(catalog), DECKS[catalog.edition][0].cards
    faces = {face.card: face.name for face in catalog.faces[0]}
    new = [name for card, name in faces.items() if card not in (*built_in, BLANK_CARD)]
    names = (*new, *_SAMPLES[catalog.edition].split(", "))
    found = (next((side[name] for side in sides if name in side), None) for name in names)
    return [look for look in found if look][:5]


def _signs_of(card: Card) -> list[str]:
    """A glyph or a short text for each thing that the card does, the weightiest first."""
    if card.is_number or card == BLANK_CARD:
        return [card.name[0].upper()]
    signs = [
        card.draw
        and {"to_color": "+?", "roulette": "roulette"}.get(f"{card.draw}", f"+{card.draw}"),
        card.target != "next" and card.target,
        card.skip and ("skip all" if card.skip == "all" else "skip"),
        card.skip not in (0, 1, "all") and f"x{card.skip}",
        card.reverse and "reverse",
        card.hands != "stay" and card.hands,
        card.discard_color and "discard",
        card.flips and "flip",
    ]
    return [str(sign) for sign in signs if sign] or ["W" if card.wild else _initials(card.name)]


def _look(name: str, card: Card, color: str | None, colors: Sequence[str]) -> Look:
    signs, is_dark = _signs_of(card), colors == DARK_COLORS
    ground, ink, deep, *_ = PAINTS.get(color or "", WILD_PAINT)
    if card == BLANK_CARD:
        ground, ink = _BLANK_GREY, INK
    corner = _signs(signs[:1], 18 if color else 19, 19, 26 if color else 25, ink)
    if color:
        drop, size = _ROOM_IN.get(color, (0, 42))
        shape = Mark(color, 50, 78.5, 33, _BLACK if is_dark else PAPER)
        middle = [shape, *_signs(signs, 50, 78.5 + drop, size, deep)]
        bold = [*_signs(signs, 50, 50, 78, ink), Mark(color, 50, 115, 19, ink)]
    else:
        corner += _signs(signs[1:2], 15, 38, 17, ink)
        if not colors:
            middle = [*_suits(colors, 50, 73.5, 37), *_signs(signs, 50, 73.5, 42, ink)]
        elif card.describe():
            size = 44 if signs[0] in GLYPHS else 54
            middle = [*_suits(colors, 50, 73.5, 24, 29), *_signs(signs, 50, 73.5, size, ink)]
        else:
            middle = _suits(colors, 50, 73.5, 31)
        bold = _signs(signs[:1], 50, 46, 66 if signs == ["W"] else 74, ink)
        bold += _signs(signs[1:2], 50, 106, 68, ink) or _suits(colors, 50, 108, 27)
    suits = [Mark(color, 72, 129.5, 9, ink)] if color else _suits(colors, 72, 129.5, 12)
    return Look(
        name,
        color,
        card.describe() if is_unusual(card) else "",
        ground,
        _BLACK if is_dark else PAPER,
        "#b9b3d1" if is_dark else None,
        full=(*corner, *(mark._replace(is_turned=True) for mark in corner), *middle),
        bold=tuple(bold),
        strip=(*_signs(signs[:1], 24, 128.5, 22, ink), *suits),
    )


def _as_invented(look: Look, card: Card, colors: Sequence[str]) -> Look:
    """Such a card bears its name, since another may have the same fields."""
    ink = PAINTS.get(look.color or "", WILD_PAINT).ink
    name = card.name.upper()
    lines = textwrap.wrap(name, max(10, len(name) // 2 + 2))
    if len(lines) > 2:
        lines = [name[: len(name) // 2], name[len(name) // 2 :]]
    size = min(20 if len(lines) == 1 else 13, 78 / max(map(_width, lines)))
    marks = [
        Mark(initials := _initials(card.name), 22, 19, min(22, 28 / _width(initials)), ink),
        *([Mark(look.color, 74, 25, 14, ink)] if look.color else _suits(colors, 74, 25, 17)),
        *_signs(_signs_of(card), 50, 76, 68, ink),
        Mark("label", 50, 123.5, 43, PAPER),
        *(
            Mark(line, 50, 123.5 + 1.05 * size * (row - (len(lines) - 1) / 2), size, INK)
            for row, line in enumerate(lines)
        ),
    ]
    words = ("It goes on anything. " * card.wild + card.describe()).strip() or "It has no effect."
    return look._replace(words=words, full=tuple(marks), bold=tuple(marks))


def _signs(signs: Sequence[str], x: float, y: float, size: float, ink: str) -> list[Mark]:
    """One sign of that size, or several smaller ones in rows."""
    if not signs:
        return []
    in_row = min(len(signs), 2 if len(signs) < 5 else 4)
    rows = math.ceil(len(signs) / in_row)
    size *= 1 if in_row == 1 else 1.2 / max(in_row, 1.45 * rows)
    marks = []
    for index, sign in enumerate(signs):
        row, column = divmod(index, in_row)
        across = x + 0.95 * size * (column - (min(in_row, len(signs) - row * in_row) - 1) / 2)
        down = y + 0.95 * size * (row - (rows - 1) / 2)
        share = 0.5 if sign in GLYPHS else 1 if len(sign) == 1 else min(0.76, 1.02 / _width(sign))
        marks.append(Mark(sign, across, down, share * size, ink))
        if sign in ("6", "9"):
            marks.append(Mark("underline", across, down, size / 2, ink))
    return marks


def _suits(colors: Sequence[str], x: float, y: float, reach: float, apart: float = 0) -> list[Mark]:
    """The mark of a wild card: the colours' shapes, or a ring if there is no colour to name."""
    if not colors:
        return [
            Mark(f"quarter {at}", x, y, reach, PAINTS[color].ground)
            for at, color in enumerate(COLORS)
        ]
    step = 0.55 * reach
    return [
        Mark(
            color, x + step * across, y + (apart or step) * down, 0.45 * reach, PAINTS[color].ground
        )
        for color, (across, down) in zip(colors, _CORNERS, strict=True)
    ]


def _initials(name: str) -> str:
    first, *others = [word for word in name.upper().split() if word != "WILD"] or ["W"]
    return first[0] + others[0][0] if others else first[: 3 if first[0] == "+" else 2]


def _width(text: str) -> float:
    """About how wide bold capitals are, in heights."""
    return sum(
        1 if letter in "MW" or unicodedata.east_asian_width(letter) in "WF" else
        0.72 if letter.isalpha() else 0.57
        for letter in text
    )  # fmt: skip


BACK = Look(
    "hidden card",
    None,
    "",
    "#28325a",
    PAPER,
    None,
    full=tuple(
        Mark(COLORS[(column + 2 * row) % 4], 18.5 + 21 * column, 16 + 23 * row, 6, "#4a578c")
        for row in range(6)
        for column in range(4)
    ),
    bold=tuple(mark._replace(ink="#56649e") for mark in _suits(COLORS, 50, 73.5, 28)),
)
