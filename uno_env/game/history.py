"""One seat's history: its part of the game's log, and that part as dicts and as text."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from uno_env.cards import CARD_NAMES, COLORS, NONE, WILD_NAMES
from uno_env.engine import log as notes
from uno_env.engine.log import COUNTERS, GAME_NUMBER, NOTE, SIZE, Log
from uno_env.engine.single import look
from uno_env.engine.state import States
from uno_env.events import CARD_BIT, END_BIT, KIND_BIT, SEAT_BIT, event_part, unpack_event

# One step of a history: an event as a dict, with what the seat alone saw of it, or else the seat's
# own `pass`, or a starting `position`. In the log it takes up one entry or several.
Item = dict[str, Any]
# A seat's entries of one log, how many they are, how far it has read, and in which game.
SeatPart = tuple[Log, int, int, int]
# Views share these arrays, which are only appended to, so a view costs the same at any length.
SeatLogs = dict[int, SeatPart]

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
    return event_part(entry, KIND_BIT, SEAT_BIT) if entry & NOTE else None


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


def _item(group: tuple[int, ...]) -> Item:
    values = defaultdict(list)
    for packed in group:
        values[_note_kind(packed)].append(event_part(packed, CARD_BIT, END_BIT))
    if notes.PASSED in values:
        return {"kind": "pass", "seat": event_part(group[-1], SEAT_BIT, CARD_BIT)}
    if notes.POSITION in values:
        *discards, top = (CARD_NAMES[card] for card in values[notes.DISCARD])
        item = {
            "kind": "position",
            "seat": values[notes.POSITION][0],
            "card": top,
            "color": COLORS[values[notes.COLOR][0]],
            "direction": 1 if values[notes.CLOCKWISE][0] else -1,
            "hand_sizes": values[notes.HAND_SIZE],
            "discards": discards,
        }
    else:
        item = dict(event_parts(group[-1]))
    if cards := values[notes.HELD] or values[notes.DREW] or values[notes.SHOWN]:
        item["cards"] = [CARD_NAMES[card] for card in cards]
    if notes.SCORE in values:
        item["scores"] = values[notes.SCORE]
    if notes.ENDS_TURN in values:
        item["ends_turn"] = True
    return item


@functools.cache
def event_parts(packed: int) -> Item:
    """The parts that an event has. The dict is shared, so it must not be changed."""
    parts = unpack_event(packed)._asdict()
    return {name: value for name, value in parts.items() if value is not None}


def draws_in(seen: Log) -> list[str]:
    drawn = (entry for entry in seen.tolist() if _note_kind(entry) == notes.DREW)
    return [CARD_NAMES[event_part(entry, CARD_BIT, END_BIT)] for entry in drawn]


def items_in(seen: Log) -> list[Item]:
    """A seat's part of the log as dicts."""
    return [
        _item(group) if group[0] & NOTE else dict(event_parts(group[0])) for group in _groups(seen)
    ]


@functools.lru_cache(maxsize=2**16)
def _line(group: tuple[int, ...]) -> str:
    item = _item(group)
    kind = item.pop("kind")
    if kind in ("draw", "penalty", "fine", "color"):  # These only repeat the top card.
        del item["card"]
    if kind != "color" and item.get("card") not in WILD_NAMES:
        item.pop("color", None)
    words = [str(item.pop("seat"))] if "seat" in item else []
    words += [kind, *(item.pop(key) for key in ("card", "color") if key in item)]
    for key, value in item.items():
        text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
        words.append(f"{key}={text}")
    return " ".join(words)


def lines_in(seen: Log) -> list[str]:
    """A line for each item. Stored strategies are keyed on this text, so it must never change."""
    return list(map(_line, _groups(seen)))
