"""The table from which the engine reads what each card is and does, for the side in play.

A wide state carries its own table. A classic state has none, and reads a constant one, so the same
code compiles to the plain constants of the classic deck.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import CLASSIC_CATALOG, NONE, NUM_COLORS, Card, Catalog
from uno_env.cards.editions import BLANK_CARD
from uno_env.engine.compiler.intrinsics import field_or
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.compiler.wide_bits import WIDE_BITS, as_field

Faces = Any  # one record of a table, as compiled code sees it

NUMBERS = 10  # A number's symbol is the number, and the other symbols follow.
TO_COLOR = -1  # in `draws`: until the colour in force comes
SKIP_ALL = 9
_LAST_BIT = 63
TARGETS = ("next", "chosen", "others")
NEXT, CHOSEN, OTHERS = range(len(TARGETS))
HAND_MOVES = ("stay", "swap", "pass", "shuffle")
HANDS_STAY, HANDS_SWAP, HANDS_PASS, HANDS_SHUFFLE = range(len(HAND_MOVES))


class Room(NamedTuple):
    """How much a layout holds."""

    cards: int  # kinds of card
    symbols: int
    actions: int
    sets: np.dtype[Any]


CLASSIC_ROOM = Room(len(CLASSIC_CATALOG.cards), 16, len(CLASSIC_CATALOG.actions), np.dtype("i8"))
WIDE_ROOM = Room(126, 36, 168, WIDE_BITS)

_SETS: dict[str, Callable[[Card], object]] = {
    "wild": lambda card: card.wild,
    "numbers": lambda card: card.is_number,
    "openers": lambda card: card.can_open,
    "penalties": lambda card: card.is_penalty,
    "stackable": lambda card: card.is_penalty and card.draw != "to_color",
    "wild_penalties": lambda card: card.is_penalty and card.wild,
    "dealing": lambda card: card.target != "next",  # Their cards are dealt at once.
    "roulettes": lambda card: card.draw == "roulette",
    "acting": lambda card: card.draw or card.skip or card.reverse or card.flips,
    "reversing": lambda card: card.reverse,
    "moving_hands": lambda card: card.hands != "stay",
    "discarding": lambda card: card.discard_color,
    "flipping": lambda card: card.flips,
}
_BY_CARD: dict[str, Callable[[Card], Any]] = {
    "points": lambda card: card.points,
    "draws": lambda card: TO_COLOR if isinstance(card.draw, str) else card.draw,
    "target": lambda card: TARGETS.index(card.target),
    "skips": lambda card: SKIP_ALL if card.skip == "all" else card.skip,
    "hands": lambda card: HAND_MOVES.index(card.hands),
}


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields), align=True)), align=True)


def faces_dtype(room: Room) -> np.dtype[Any]:
    return record(
        ("one", room.sets),  # 1, in the width of a set
        *((name, room.sets) for name in _SETS),
        ("naming", room.sets),  # the cards whose player names a colour
        ("of_color", room.sets, NUM_COLORS + 1),  # The last is empty, and is read for NONE.
        ("of_symbol", room.sets, room.symbols),
        ("is_two_sided", "?"),
        ("has_classic_ids", "?"),
        *((name, "i2") for name in ("cards", "actions", "blank")),  # two counts, and an id or NONE
        # Ids of actions. `pass`, `challenge`, `uno` and `catch` follow `draw`.
        *((name, "i2") for name in ("draw", "first_color", "first_swap", "first_target")),
        *((name, "i1", room.cards) for name in ("color", "symbol", *_BY_CARD)),
        # A face goes by the lowest card that has it. `back` is the card's face on the idle side.
        *((name, "i1", room.cards) for name in ("face", "back")),
        ("precedence", "i1", room.cards),  # Of cards with one face, the highest is played.
        ("card_played", "i1", room.actions),  # the face, or NONE
        ("color_after", "i1", room.actions),
        ("bit", "i1", room.actions),  # its place in a set of faces, or else of options
        ("color_bit", "i1", room.actions),  # `color_after` as a set
        ("action_of", "i2", (room.cards, NUM_COLORS)),  # The colour matters for `naming` alone.
        ("first_entry", "i2", room.cards + 1),  # see knowledge.py
    )


def faces_table(catalog: Catalog, copies: Sequence[int], room: Room) -> NDArray[Any]:
    """A record for each side. `copies` is the most that a state may have of each card."""
    table = np.zeros(len(catalog.faces), faces_dtype(room))
    for side, row in enumerate(table):
        _fill_cards(row, catalog, side, room)
        _fill_actions(row, catalog, side)
        row["first_entry"][1 : len(copies) + 1] = np.cumsum(copies)
    return table


def _fill_cards(row: Any, catalog: Catalog, side: int, room: Room) -> None:
    faces, backs = catalog.faces[side], catalog.faces[side - 1]
    count, cards = len(faces), [face.card for face in faces]
    others = [card for card in dict.fromkeys(cards) if not card.is_number]
    others.sort(key=lambda card: card.wild)
    symbols = [int(card.name) if card.is_number else NUMBERS + others.index(card) for card in cards]

    def set_of(members: Any) -> Any:
        return as_field(sum(1 << card for card, is_in in enumerate(members) if is_in), room.sets)

    row["one"] = set_of([True])
    for name, test in _SETS.items():
        row[name] = set_of(map(test, cards))
    row["naming"] = set_of(len(catalog.plays(face, side)) > 1 for face in faces)
    for color in range(NUM_COLORS):
        row["of_color"][color] = set_of(face.color == color for face in faces)
    for symbol in set(symbols):
        row["of_symbol"][symbol] = set_of(each == symbol for each in symbols)

    row["is_two_sided"], row["cards"] = catalog.is_two_sided, count
    row["has_classic_ids"] = catalog is CLASSIC_CATALOG
    row["blank"] = cards.index(BLANK_CARD) if BLANK_CARD in cards else NONE
    for name, value in _BY_CARD.items():
        row[name][:count] = list(map(value, cards))
    row["color"][:count], row["symbol"][:count] = [face.color for face in faces], symbols
    row["face"][:count] = list(map(faces.index, faces))
    row["back"][:count] = list(map(backs.index, backs))
    best_first = sorted(range(count), key=lambda card: (-backs[card].card.points, backs[card].name))  # type: ignore[operator]
    row["precedence"][best_first] = range(count, 0, -1)


def _fill_actions(row: Any, catalog: Catalog, side: int) -> None:
    ids, colors = catalog.action_ids, catalog.colors[side]
    row["actions"], row["draw"], row["first_swap"] = len(ids), ids["draw"], ids["swap 1"]
    row["first_target"] = ids.get("target 1", len(ids))
    row["first_color"] = ids[f"color {colors[0]}"] if colors else len(ids)
    row["card_played"] = row["color_after"] = NONE
    row["color_after"][row["first_color"] :][: len(colors)] = range(len(colors))
    for card, face in enumerate(catalog.faces[side]):
        plays = [ids[name] for name in catalog.plays(face, side)]
        row["action_of"][card] = plays
        row["card_played"][plays] = row["face"][card]
        row["color_after"][plays] = range(len(plays)) if len(plays) > 1 else face.color
    # The actions of the idle side get the last bit of the options, which is never set.
    options = np.arange(len(row["bit"])) - row["draw"]
    options[(options < 0) | (options > _LAST_BIT)] = _LAST_BIT
    row["bit"] = np.where(row["card_played"] == NONE, options, row["card_played"])
    row["color_bit"] = 1 << (row["color_after"] + 1) >> 1


CLASSIC_FACES = faces_table(CLASSIC_CATALOG, CLASSIC_CATALOG.box, CLASSIC_ROOM)


@compiled
def faces_of(state: Any) -> Faces:
    sides = field_or(state, "faces", CLASSIC_FACES)
    return sides[state.side & (len(sides) - 1)]


def faces_in(states: NDArray[Any]) -> Any:
    """`faces_of` for Python, which holds a game as an array of one."""
    has_its_own = "faces" in (states.dtype.names or ())
    return states["faces"][0, states["side"][0]] if has_its_own else CLASSIC_FACES[0]
