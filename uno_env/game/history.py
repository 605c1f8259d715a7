"""One seat's history: its part of the game's log, and that part as dicts and as text."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from uno_env.cards import NONE, Catalog
from uno_env.cards.editions import SIDES
from uno_env.engine import log as notes
from uno_env.engine.log import COUNTERS, GAME_NUMBER, HOLDER, NOTE, SIZE, Log
from uno_env.engine.single import look
from uno_env.engine.state import States
from uno_env.events import card_in, event_reader, kind_in, seat_in, side_in, value_in

# One step of a history: an event as a dict, with what the seat alone saw of it, or else the seat's
# own `pass`, or a starting `position`. In the log it takes up one entry or several.
Item = dict[str, Any]
# A seat's entries of one log, how many they are, how far it has read, and in which game.
SeatPart = tuple[Log, int, int, int]
# Views share these arrays, which are only appended to, so a view costs the same at any length.
SeatLogs = dict[int, SeatPart]

DRAWS = ("draw", "penalty", "fine", "reveal")

_FIRST_CAPACITY = 256
_NOTHING_READ = (np.empty(0, np.int32), 0, 0, -1)


def hide_and_read(
    states: States, seat: int, log: Log, stop: int, parts: SeatLogs
) -> tuple[Log, int]:
    """Erase from `states` what the seat can't know. Return its entries and their number."""
    part = parts.get(seat, _NOTHING_READ)
    size, read = look(states, seat, log, stop, *part)
    if size < 0:
        part = _with_room(log, log.item(SIZE) if stop == NONE else stop, *part)
        size, read = look(states, seat, log, stop, *part)
    parts[seat] = part[0], size, read, part[3]
    return part[0], size


def _with_room(log: Log, stop: int, seen: Log, size: int, read: int, game: int) -> SeatPart:
    """The part in a larger array. It starts afresh in a new game, or if it lost its place."""
    oldest = max(stop - (len(log) - COUNTERS), 0)
    if game != log.item(GAME_NUMBER) or not oldest <= read <= stop:
        size, read = 0, oldest
    larger = np.zeros(max(2 * (size + stop - read), _FIRST_CAPACITY), np.int32)
    larger[:size] = seen[:size]
    return larger, size, read, log.item(GAME_NUMBER)


def _note_kind(entry: int) -> int | None:
    return kind_in(entry) if entry & NOTE else None


def is_complete(seen: Log) -> bool:
    """Whether a seat's entries go back to the start of the game, and hold all its own cards."""
    return len(seen) > 0 and _note_kind(seen.item(0)) == notes.START


@functools.cache
def _ends_item(packed: int) -> bool:
    return _note_kind(packed) in (None, notes.PASSED, notes.POSITION)


def _groups(seen: Log) -> Iterator[tuple[int, ...]]:
    """The entries of each item."""
    group = []
    for packed in seen.tolist():
        group.append(packed)
        if _ends_item(packed):
            yield tuple(group)
            group = []


def _item(group: tuple[int, ...], catalog: Catalog) -> Item:
    values = defaultdict(list)
    for packed in group:
        values[_note_kind(packed)].append(value_in(packed))
    if notes.PASSED in values:
        return {"kind": "pass", "seat": seat_in(group[-1])}
    if notes.POSITION in values:
        side = sum(values.get(notes.SIDE, ()))
        item = _position(values, catalog, side)
    else:
        side, item = side_in(group[-1]), dict(event_parts(group[-1], catalog))
    shown = values[notes.DISCARD] if item["kind"] == "discard" else values[notes.SHOWN]
    if cards := values[notes.HELD] or values[notes.DREW] or shown:
        item["cards"] = [catalog.cards[card] for card in cards]
    if notes.SCORE in values:
        item["scores"] = values[notes.SCORE]
    if notes.ENDS_TURN in values:
        item["ends_turn"] = True
    return item | _idle_faces(item, values, catalog, side) if catalog.is_two_sided else item


def _position(values: dict[Any, list[int]], catalog: Catalog, side: int) -> Item:
    *discards, top = (catalog.cards[card] for card in values[notes.DISCARD])
    colors = catalog.colors[side]
    return {
        "kind": "position",
        "seat": values[notes.POSITION][0],
        "card": top,
        **({"color": colors[values[notes.COLOR][0]]} if colors else {}),
        **({"side": SIDES[side]} if catalog.is_two_sided else {}),
        "direction": 1 if values[notes.CLOCKWISE][0] else -1,
        "hand_sizes": values[notes.HAND_SIZE],
        "discards": discards,
    }


def _idle_faces(item: Item, values: dict[Any, list[int]], catalog: Catalog, side: int) -> Item:
    """What everybody saw of two-sided cards."""

    def by_seat(kind: int, names: tuple[str, ...]) -> list[list[str]]:
        seats: list[list[str]] = [[] for _ in range(max(values[kind]) // HOLDER + 1)]
        for holder, card in (divmod(value, HOLDER) for value in values[kind]):
            seats[holder].append(names[card])
        return seats

    backs = catalog.face_names[1 - side]
    seen: Item = {}
    if notes.BACK in values:
        each = by_seat(notes.BACK, backs)
        seen["backs"] = each[-1] if item["kind"] in DRAWS else each
    if notes.SEEN in values:
        seen["hands"] = by_seat(notes.SEEN, catalog.cards)
    if notes.PILE_BACK in values:
        seen["pile_back"] = backs[values[notes.PILE_BACK][0]]
    return seen


@functools.lru_cache(maxsize=2**16)
def event_parts(packed: int, catalog: Catalog) -> Item:
    """The parts that an event has, with its card's whole name. The dict must not be changed."""
    parts = event_reader(catalog)(packed)._asdict()
    parts["card"] = parts["card"] and catalog.cards[card_in(packed)]
    return {name: value for name, value in parts.items() if value is not None}


def draws_in(seen: Log, catalog: Catalog, seat: int) -> list[str]:
    own = (item for item in items_in(seen, catalog) if item.get("seat") == seat)
    return [card for item in own if item["kind"] in DRAWS for card in item.get("cards", ())]


def items_in(seen: Log, catalog: Catalog) -> list[Item]:
    """A seat's part of the log as dicts."""
    return [
        _item(group, catalog) if group[0] & NOTE else dict(event_parts(group[0], catalog))
        for group in _groups(seen)
    ]


@functools.lru_cache(maxsize=2**16)
def _line(group: tuple[int, ...], catalog: Catalog) -> str:
    item = _item(group, catalog)
    kind = item.pop("kind")
    if kind in (*DRAWS, "color"):  # These only repeat the top card.
        del item["card"]
    if kind != "color" and not _is_wild(item, group[-1], catalog):
        item.pop("color", None)
    words = [str(item.pop("seat"))] if "seat" in item else []
    words += [kind, *(item.pop(key) for key in ("card", "color") if key in item)]
    for key, value in item.items():
        text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
        words.append(f"{key}={text}")
    return " ".join(words)


def _is_wild(item: Item, last: int, catalog: Catalog) -> bool:
    side = SIDES.index(item.get("side", "light")) if last & NOTE else side_in(last)
    return "card" in item and catalog.faces[side][catalog.card_id(item["card"])].card.wild


def lines_in(seen: Log, catalog: Catalog) -> list[str]:
    """A line for each item. Stored strategies are keyed on this text, so it must never change."""
    return [_line(group, catalog) for group in _groups(seen)]
