"""The built-in decks, as data."""

from typing import NamedTuple

from uno_env.cards.card import Card, FlipCard

CLASSIC = "classic"
COLORS = ("red", "green", "blue", "yellow")
"""The colours in the order of every encoding: red, green, blue, yellow."""
DARK_COLORS = ("pink", "teal", "orange", "purple")
SIDES = ("light", "dark")

MAX_BLANKS = 4
BLANK_CARD = Card("blank", wild=True, copies=MAX_BLANKS, points=40)


class Side(NamedTuple):
    """The cards of a deck, or of one side of a two-sided deck."""

    colors: tuple[str, ...]
    cards: tuple[Card, ...]


def _numbers(first: int, copies: int) -> list[Card]:
    return [Card(str(number), copies=copies, points=number) for number in range(first, 10)]


_CLASSIC = (
    Card("0", points=0),
    *_numbers(1, copies=2),
    Card("skip", copies=2, skip=1),
    Card("reverse", copies=2, reverse=True),
    Card("+2", copies=2, draw=2),
    Card("wild", wild=True, copies=4),
    Card("+4", wild=True, copies=4, draw=4),
)
_LIGHT = (
    *_numbers(1, copies=2),
    Card("+1", copies=2, points=10, draw=1),
    Card("skip", copies=2, skip=1),
    Card("reverse", copies=2, reverse=True),
    FlipCard("flip", copies=2),
    Card("wild", wild=True, copies=4, points=40),
    Card("wild +2", wild=True, copies=4, draw=2),
)
_DARK = (
    *_numbers(1, copies=2),
    Card("+5", copies=2, draw=5),
    Card("skip all", copies=2, points=30, skip="all"),
    Card("reverse", copies=2, reverse=True),
    FlipCard("flip", copies=2),
    Card("wild", wild=True, copies=4, points=40),
    Card("wild draw color", wild=True, copies=4, points=60, draw="to_color"),
)
_NO_MERCY = (
    *_numbers(0, copies=2),
    Card("skip", copies=3, skip=1),
    Card("reverse", copies=3, reverse=True),
    Card("+2", copies=3, draw=2),
    Card("+4", copies=2, draw=4),
    Card("skip all", copies=2, skip="all"),
    Card("discard all", copies=3, discard_color=True),
    Card("wild reverse +4", wild=True, copies=8, reverse=True, draw=4),
    Card("wild +6", wild=True, copies=4, draw=6),
    Card("wild +10", wild=True, copies=4, draw=10),
    Card("wild roulette", wild=True, copies=8, draw="roulette"),
)
_ALL_WILD = (
    Card("wild", wild=True, copies=54, points=20),
    Card("wild reverse", wild=True, copies=14, reverse=True),
    Card("wild skip", wild=True, copies=14, skip=1),
    Card("wild skip two", wild=True, copies=6, skip=2),
    Card("wild +2", wild=True, copies=10, draw=2),
    Card("wild +4", wild=True, copies=6, draw=4),
    Card("wild target +2", wild=True, copies=4, draw=2, target="chosen"),
    Card("wild swap", wild=True, copies=4, hands="swap"),
)

# Ids follow from the order here, and stored weights and arrays hold ids, so it never changes.
DECKS = {
    CLASSIC: (Side(COLORS, _CLASSIC),),
    "flip": (Side(COLORS, _LIGHT), Side(DARK_COLORS, _DARK)),
    "no_mercy": (Side(COLORS, _NO_MERCY),),
    "all_wild": (Side((), _ALL_WILD),),
}

# The dark faces of each light card's copies in Flip. Mattel prints no such table: this is one
# owner's count of a box (BoardGameGeek thread 2731732).
FLIP_BACKS = {
    "red 1": ("pink 3", "purple 2"),
    "red 2": ("orange reverse", "purple +5"),
    "red 3": ("pink 7", "wild draw color"),
    "red 4": ("orange flip", "purple +5"),
    "red 5": ("pink 2", "teal 5"),
    "red 6": ("orange 9", "pink skip all"),
    "red 7": ("orange 1", "purple 5"),
    "red 8": ("purple reverse", "teal 7"),
    "red 9": ("purple 5", "teal reverse"),
    "red +1": ("pink 3", "pink 4"),
    "red skip": ("orange +5", "wild"),
    "red reverse": ("purple 3", "teal 7"),
    "red flip": ("pink 8", "purple 3"),
    "green 1": ("orange 5", "orange flip"),
    "green 2": ("teal +5", "teal skip all"),
    "green 3": ("pink flip", "purple 2"),
    "green 4": ("pink 8", "teal 9"),
    "green 5": ("orange 7", "teal 4"),
    "green 6": ("pink 5", "wild draw color"),
    "green 7": ("orange 6", "teal 2"),
    "green 8": ("pink reverse", "teal 9"),
    "green 9": ("orange +5", "pink reverse"),
    "green +1": ("orange 6", "teal 6"),
    "green skip": ("orange 9", "purple 4"),
    "green reverse": ("orange 1", "pink 7"),
    "green flip": ("teal 3", "wild draw color"),
    "blue 1": ("purple skip all", "purple skip all"),
    "blue 2": ("orange 8", "pink 6"),
    "blue 3": ("purple 8", "teal 2"),
    "blue 4": ("purple 1", "teal +5"),
    "blue 5": ("orange reverse", "pink 9"),
    "blue 6": ("purple reverse", "teal skip all"),
    "blue 7": ("orange 3", "orange skip all"),
    "blue 8": ("teal 4", "teal reverse"),
    "blue 9": ("orange 5", "purple flip"),
    "blue +1": ("pink 6", "teal 6"),
    "blue skip": ("pink 9", "teal 1"),
    "blue reverse": ("orange 4", "wild"),
    "blue flip": ("purple 6", "purple 7"),
    "yellow 1": ("pink skip all", "wild"),
    "yellow 2": ("teal 1", "teal 8"),
    "yellow 3": ("pink +5", "purple 1"),
    "yellow 4": ("pink +5", "purple flip"),
    "yellow 5": ("purple 9", "teal 8"),
    "yellow 6": ("orange skip all", "wild draw color"),
    "yellow 7": ("orange 2", "purple 6"),
    "yellow 8": ("orange 2", "pink 1"),
    "yellow 9": ("purple 4", "teal 5"),
    "yellow +1": ("pink 1", "purple 8"),
    "yellow skip": ("orange 3", "teal flip"),
    "yellow reverse": ("teal flip", "wild"),
    "yellow flip": ("orange 8", "pink 4"),
    "wild": ("pink 5", "pink flip", "purple 7", "teal 3"),
    "wild +2": ("orange 4", "orange 7", "pink 2", "purple 9"),
}
