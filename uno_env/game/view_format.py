"""The JSON form of a view: how its parts are spelled, and checked when they are read."""

from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import Any

from uno_env import cards
from uno_env._support import checks
from uno_env._support.settings import read_keys, read_number
from uno_env.cards.editions import SIDES
from uno_env.cards.names import color_in
from uno_env.engine.state import DECISIONS
from uno_env.errors import UnoError, short_repr, unknown
from uno_env.events import EVENT_KINDS
from uno_env.game.history import DRAWS, Item
from uno_env.rules import Rules

ONE_SIDED_KEYS = [
    *("hand", "top_card", "color", "direction", "penalty", "hand_sizes", "draw_pile_size"),
    *("scores", "dealer", "decision", "legal_actions", "places", "is_truncated"),
]
PRESENT_KEYS = [*ONE_SIDED_KEYS, "side", "backs", "pile_back"]

PLAYS = ("play", "jump_in")
CHALLENGES = ("bluff_caught", "challenge_failed")
_KINDS = (*EVENT_KINDS, "pass", "position")
_WITHOUT_A_SEAT = ("reshuffle", "blocked")
_EVENT_KEYS = ["kind", "seat", "card", "color", "count", "target", "cards"]
_MORE_KEYS = {
    **{kind: ["scores"] for kind in ("out", "blocked", "mercy")},
    **{kind: ["backs", "pile_back"] for kind in ("deal", "draw", "penalty")},
    "fine": ["ends_turn", "backs", "pile_back"],
    "flip": ["hands", "pile_back"],
    "position": ["direction", "hand_sizes", "discards", "side", "backs", "pile_back"],
}
# The other parts of an event follow from the rules, so they may be left out.
_NEEDED_KEYS = {
    "deal": ["card", "cards"],
    "position": ["card", "cards", "hand_sizes"],
    "color": ["color"],
    "play": ["card"],
    "jump_in": ["card"],
    "swap": ["target"],
    "target": ["target"],
    "discard": ["cards"],
    "flip": ["hands"],
}
_UNLISTED = ("name", "copies")
_MAX_SCORE = 2**20 - 2  # the most that a note of the log holds


def _number(name: str, value: object, low: int, high: int) -> int:
    return checks.whole_number(name, read_number(value), low, high)


def _by_seat(name: str, values: object, players: int, low: int, high: int) -> list[int]:
    found = cards.short_list(name, values, str([low] * players))
    if len(found) != players:
        raise UnoError(f"{name} must list {players} numbers, one for each seat, not {len(found)}.")
    return [_number(f"Each of {name}", value, low, high) for value in found]


def _card(value: object, rules: Rules) -> str:
    return rules._catalog.cards[rules._catalog.card_id(value)]


def _cards(name: str, values: object, rules: Rules) -> list[str]:
    return [rules._catalog.cards[card] for card in rules._catalog.card_ids(name, values)]


def _face(value: object, rules: Rules) -> str:
    catalog = rules._catalog
    for side, names in enumerate(catalog.face_names if isinstance(value, str) else ()):
        for card in catalog.cards_named(str(value), side):
            return names[card]
    raise catalog.unknown_card(value, 0)


def _faces(name: str, values: object, rules: Rules) -> list[str]:
    return [_face(value, rules) for value in cards.short_list(name, values, "['red 5', 'wild']")]


def _for_each_seat(read: Callable[..., list[str]], name: str, values: object, rules: Rules) -> Any:
    found = cards.short_list(name, values, "[['pink 5'], ['wild']]")
    if len(found) > rules.players:
        raise UnoError(f"{name} must have a list for each of {rules.players} seats, and no more.")
    return [read(f"Each of {name}", each, rules) for each in found]


def _color(value: object, rules: Rules) -> str:
    colors = [color for side in rules._catalog.colors for color in side]
    if isinstance(value, str) and (color := color_in(value)) in colors:
        return color
    raise UnoError(unknown("colour", value, colors, "" if colors else "The deck has none."))


def _actions(name: str, values: object, rules: Rules) -> list[str]:
    actions = map(rules._catalog.action_id, cards.short_list(name, values, "['red 5', 'draw']"))
    return [rules.actions[action] for action in sorted(actions)]


# For each key, a function of the key, its value and the rules.
_READERS: dict[str, Callable[[str, Any, Rules], Any]] = {
    key: reader  # type: ignore[misc]
    for keys, reader in {
        "kind": lambda key, value, _: checks.choice(key, value, _KINDS),
        "decision": lambda key, value, _: checks.choice(key, value, DECISIONS),
        "side": lambda key, value, _: checks.choice(key, value, SIDES),
        "seat target dealer": lambda key, value, rules: _number(key, value, 0, rules.players - 1),
        "count draw_pile_size": lambda key, value, _: _number(key, value, 0, 1000),
        "penalty": lambda key, value, _: _number(key, value, 0, 2**15),
        "direction": lambda key, value, _: _number(key, value, -1, 1),
        "card": lambda _, value, rules: _card(value, rules),
        "top_card pile_back": lambda _, value, rules: _face(value, rules),
        "color": lambda _, value, rules: _color(value, rules),
        "cards discards": _cards,
        "hand": lambda key, value, rules: sorted(_faces(key, value, rules)),
        "hands": partial(_for_each_seat, _cards),
        "backs": partial(_for_each_seat, _faces),
        "legal_actions": _actions,
        "hand_sizes": lambda key, value, r: _by_seat(key, value, r.players, 0, cards.MAX_DECK),
        "scores": lambda key, value, rules: _by_seat(key, value, rules.players, 0, _MAX_SCORE),
        "places": lambda key, value, rules: _by_seat(key, value, rules.players, 1, rules.players),
        "ends_turn is_truncated": lambda key, value, _: checks.flag(key, value),
    }.items()
    for key in keys.split()
}
_ITEM_KEYS = list({key: 0 for keys in (_EVENT_KEYS, *_MORE_KEYS.values()) for key in keys})


def cards_table(rules: Rules) -> dict[str, dict[str, Any]]:
    """What each card in play is and does, by its name without a colour."""
    table = {}
    for card in rules._symbols:
        fields = {key: value for key, value in card.to_dict().items() if key not in _UNLISTED}
        fields |= {"flips": True} if card.flips else {}
        fields |= {"effect": effect} if (effect := card.describe()) else {}
        table[card.name] = {"points": card.points, **fields}
    return table


def in_any_order(value: Any) -> Any:
    """A list of cards, or one for each seat, in a form that is equal for the same cards."""
    if not isinstance(value, list):
        return value
    if all(isinstance(each, list) for each in value):
        return {seat: sorted(each) for seat, each in enumerate(value) if each}
    return sorted(value)


def read_present(given: dict[str, Any], rules: Rules) -> dict[str, Any]:
    """Those parts of `PRESENT_KEYS` that are given, in our spelling."""
    return {
        key: None if given[key] is None else _READERS[key](key, given[key], rules)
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


def joined(items: list[Item], rules: Rules) -> dict[int, Item]:
    """The items by their index, with each draw that was told in parts as one item.

    No rule has a seat draw, or take a penalty, twice running. A reshuffle in between goes first.
    """
    found: dict[int, Item] = {}
    last = None  # the index of the latest item that isn't a reshuffle
    for index, item in enumerate(items):
        found[index] = item
        if item["kind"] == "reshuffle":
            continue
        if last is not None and _goes_on(found[last], item, rules):
            first = found.pop(last)
            whole = first | item | {"count": count_drawn(first) + count_drawn(item)}
            for key in whole.keys() & {"cards", "backs"}:
                whole[key] = [*first.get(key, ()), *item.get(key, ())]
            found[index] = whole
        last = index
    # Of two reshuffles running, the second finds no discards.
    kinds = [None, *(item["kind"] for item in found.values())]
    return {
        index: item
        for before, (index, item) in zip(kinds, found.items(), strict=False)
        if not before == item["kind"] == "reshuffle"
    }


def _goes_on(first: Item, then: Item, rules: Rules) -> bool:
    if first["kind"] not in DRAWS or any(first[key] != then.get(key) for key in ("kind", "seat")):
        return False
    # Under `mercy`, a whole fine may be one card.
    is_half = count_drawn(first) == count_drawn(then) == 1 and not rules.mercy
    return first["kind"] != "fine" or is_half


def count_drawn(draw: Item) -> int:
    listed = len(draw.get("cards") or draw.get("backs", ()))
    return draw.get("count", listed or (1 if draw["kind"] == "draw" else 2))


def read_item(data: object, rules: Rules) -> Item:
    """One of a view's `events`, in our spelling. Only playing it can tell if it is possible."""
    given = read_keys(data, _ITEM_KEYS, "event key")
    item: Item = {}
    for key in sorted(given, key="kind".__ne__):
        if given[key] is not None:
            is_flat = key == "backs" and item.get("kind") in DRAWS
            item[key] = (_faces if is_flat else _READERS[key])(key, given[key], rules)
    if "kind" not in item:
        raise UnoError(f"An event needs a kind, such as 'play', and {short_repr(data)} has none.")
    kind = item["kind"]
    for key in item:
        if key not in _EVENT_KEYS and key not in _MORE_KEYS.get(kind, ()):
            raise UnoError(f"An event of the kind {kind!r} has no {key!r}. Leave it out.")
    for key in [*([] if kind in _WITHOUT_A_SEAT else ["seat"]), *_NEEDED_KEYS.get(kind, ())]:
        if key not in item:
            raise UnoError(f"An event of the kind {kind!r} needs {key!r}.")
    if kind in ("play", "position") and "color" not in item and "/" not in item["card"]:
        for word in cards.canonical_name(given["card"]).split():  # as in `wild blue`
            if word in rules._catalog.colors[0]:
                item["color"] = word
    return item
