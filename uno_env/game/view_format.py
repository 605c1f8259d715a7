"""The JSON form of a view: how its parts are spelled, and checked when they are read."""

from collections.abc import Callable, Container, Mapping
from typing import Any

from uno_env import cards
from uno_env._support import checks
from uno_env._support.settings import read_keys, read_number
from uno_env.engine.state import DECISIONS
from uno_env.errors import UnoError, short_repr
from uno_env.events import EVENT_KINDS
from uno_env.game.history import Item

PRESENT_KEYS = [
    *("hand", "top_card", "color", "direction", "penalty", "hand_sizes", "draw_pile_size"),
    *("scores", "dealer", "decision", "legal_actions", "places", "is_truncated"),
]

DRAWS = ("draw", "penalty", "fine")
_KINDS = (*EVENT_KINDS, "pass", "position")
_WITHOUT_A_SEAT = ("reshuffle", "blocked")
_EVENT_KEYS = ["kind", "seat", "card", "color", "count", "target", "cards"]
_MORE_KEYS = {
    "out": ["scores"],
    "blocked": ["scores"],
    "fine": ["ends_turn"],
    "position": ["direction", "hand_sizes", "discards"],
}
# The other parts of an event follow from the rules, so they may be left out.
_NEEDED_KEYS = {
    "deal": ["card", "cards"],
    "position": ["card", "cards", "hand_sizes"],
    "color": ["color"],
    "play": ["card"],
    "jump_in": ["card"],
    "swap": ["target"],
}
_MAX_SCORE = 2**20 - 2  # the most that a note of the log holds


def _number(name: str, value: object, low: int, high: int) -> int:
    return checks.whole_number(name, read_number(value), low, high)


def _by_seat(name: str, values: object, players: int, low: int, high: int) -> list[int]:
    found = cards.short_list(name, values, str([low] * players))
    if len(found) != players:
        raise UnoError(f"{name} must list {players} numbers, one for each seat, not {len(found)}.")
    return [_number(f"Each of {name}", value, low, high) for value in found]


def _card_names(name: str, values: object) -> list[str]:
    return [cards.CARD_NAMES[card] for card in cards.CLASSIC_CATALOG.card_ids(name, values)]


def _action_names(name: str, values: object) -> list[str]:
    actions = map(cards.action_id, cards.short_list(name, values, "['red 5', 'draw']"))
    return [cards.ACTION_NAMES[action] for action in sorted(actions)]


# For each key, a function of the key, its value and the number of players.
_READERS: dict[str, Callable[[str, Any, int], Any]] = {
    key: reader
    for keys, reader in {
        "kind": lambda key, value, _: checks.choice(key, value, _KINDS),
        "decision": lambda key, value, _: checks.choice(key, value, DECISIONS),
        "seat target dealer": lambda key, value, players: _number(key, value, 0, players - 1),
        "count penalty draw_pile_size": lambda key, value, _: _number(key, value, 0, 1000),
        "direction": lambda key, value, _: _number(key, value, -1, 1),
        "card top_card": lambda _, value, __: cards.CARD_NAMES[cards.card_id(value)],
        "color": lambda _, value, __: cards.COLORS[cards.CLASSIC_CATALOG.color_id(value)],
        "cards discards": lambda key, value, _: _card_names(key, value),
        "hand": lambda key, value, _: sorted(_card_names(key, value)),
        "legal_actions": lambda key, value, _: _action_names(key, value),
        "hand_sizes": lambda key, value, players: _by_seat(key, value, players, 0, cards.MAX_DECK),
        "scores": lambda key, value, players: _by_seat(key, value, players, 0, _MAX_SCORE),
        "places": lambda key, value, players: _by_seat(key, value, players, 1, players),
        "ends_turn is_truncated": lambda key, value, _: checks.flag(key, value),
    }.items()
    for key in keys.split()
}
_ITEM_KEYS = list({key: 0 for keys in (_EVENT_KEYS, *_MORE_KEYS.values()) for key in keys})


def read_present(given: dict[str, Any], players: int) -> dict[str, Any]:
    """Those parts of `PRESENT_KEYS` that are given, in our spelling."""
    return {
        key: None if given[key] is None else _READERS[key](key, given[key], players)
        for key in PRESENT_KEYS
        if key in given
    }


def known_part(table: Any, keys: Container[str]) -> Any:
    """A table without the keys that aren't listed. What is no table is left to be refused."""
    if not isinstance(table, Mapping):
        return table
    return {key: value for key, value in table.items() if checks.plain_name(key) in keys}


def known_part_of_event(event: Any) -> Any:
    """An event from JSON, without the keys that its kind doesn't have."""
    if not isinstance(event, Mapping):
        return event
    kind = checks.plain_name(str(event.get("kind")))
    keys = ["kind", "count"] if kind in _WITHOUT_A_SEAT else _EVENT_KEYS
    return known_part(event, [*keys, *_MORE_KEYS.get(kind, ())])


def joined(items: list[Item]) -> dict[int, Item]:
    """The items by their index, with each draw that was told in parts as one item.

    No rule has a seat draw, or take a penalty, twice running. A reshuffle in between goes first.
    """
    found: dict[int, Item] = {}
    last = None  # the index of the latest item that isn't a reshuffle
    for index, item in enumerate(items):
        found[index] = item
        if item["kind"] == "reshuffle":
            continue
        if last is not None and _goes_on(found[last], item):
            first = found.pop(last)
            drawn = [*first.get("cards", ()), *item.get("cards", ())]
            found[index] = first | item | {"count": _count(first) + _count(item), "cards": drawn}
        last = index
    # Of two reshuffles running, the second finds no discards.
    kinds = [None, *(item["kind"] for item in found.values())]
    return {
        index: item
        for before, (index, item) in zip(kinds, found.items(), strict=False)
        if not before == item["kind"] == "reshuffle"
    }


def _goes_on(first: Item, then: Item) -> bool:
    if first["kind"] not in DRAWS or (first["kind"], first["seat"]) != (
        then["kind"],
        then.get("seat"),
    ):
        return False
    return first["kind"] != "fine" or _count(first) == _count(then) == 1


def _count(draw: Item) -> int:
    return draw.get("count", len(draw.get("cards", ())) or (1 if draw["kind"] == "draw" else 2))


def read_item(data: object, players: int) -> Item:
    """One of a view's `events`, in our spelling. Only playing it can tell if it is possible."""
    given = read_keys(data, _ITEM_KEYS, "event key")
    item = {
        key: _READERS[key](key, value, players) for key, value in given.items() if value is not None
    }
    if "kind" not in item:
        raise UnoError(f"An event needs a kind, such as 'play', and {short_repr(data)} has none.")
    kind = item["kind"]
    for key in item:
        if key not in _EVENT_KEYS and key not in _MORE_KEYS.get(kind, ()):
            raise UnoError(f"An event of the kind {kind!r} has no {key!r}. Leave it out.")
    for key in [*([] if kind in _WITHOUT_A_SEAT else ["seat"]), *_NEEDED_KEYS.get(kind, ())]:
        if key not in item:
            raise UnoError(f"An event of the kind {kind!r} needs {key!r}.")
    if kind in ("play", "position") and item["card"] in cards.WILD_NAMES and "color" not in item:
        color = cards.canonical_name(given["card"]).removeprefix(item["card"]).strip()
        if not color:
            raise UnoError(f"Give the color that was named with the {item['card']}.")
        item["color"] = color
    return item
