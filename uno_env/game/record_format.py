"""The JSON form of a game record: how its parts are spelled, and checked when they are read."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from uno_env._support import checks
from uno_env._support.settings import read_keys, read_number
from uno_env.cards import MAX_DECK, Catalog, unknown_name
from uno_env.engine import single
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules, stored_rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_RECORD_BYTES = 16 * 2**20
MAX_LENGTH = {"move": 250_000, "shuffle": 20_000}
# This ends the identity of an agent that may also depend on what isn't known, such as other files.
UNVERSIONED = " unversioned"

WRONG_CARD, FINE, FORFEIT = "wrong card", "fine", "forfeit"
_OTHER_MOVES = (WRONG_CARD, FINE, FORFEIT)
_MOVE = re.compile(r"\s*(\d{1,2})\s*:(.{1,80})", re.ASCII | re.DOTALL)

_KEYS = ["format", "version", "rules", "reward", "names", "identities", "dealer", "position"]
_KEYS += ["shuffles", "moves", "takeovers", "result"]
_POSITION_KEYS = ["hands", "top", "color", "draw_pile", "discards", "current_player", "direction"]
_UNUSED_OPTIONS: list[tuple[str, Any]] = [("new_cards", []), ("mercy", 0), ("opening", "any")]
_RESULT_KEYS = ["places", "scores", "truncated"]


class Move(NamedTuple):
    """A seat, with the name of its action or else `wrong card`, `fine` or `forfeit`."""

    seat: int
    name: str

    def __str__(self) -> str:
        return f"{self.seat}: {self.name}"


class Takeover(NamedTuple):
    """From the move with this index on, that move's seat has another player."""

    move: int
    name: str
    identity: str | None


def move_of(code: int, player: int, rules: Rules) -> Move:
    """One of the engine's move codes in words."""
    if code >= single.FIRST_FORFEIT:
        return Move(code - single.FIRST_FORFEIT, FORFEIT)
    if code >= single.FIRST_FINE:
        return Move(code - single.FIRST_FINE, FINE)
    return Move(player, WRONG_CARD if code == single.WRONG_CARD else rules.actions[code])


def code_of(move: Move, rules: Rules) -> int:
    if move.name in (FINE, FORFEIT):
        return (single.FIRST_FINE if move.name == FINE else single.FIRST_FORFEIT) + move.seat
    return single.WRONG_CARD if move.name == WRONG_CARD else rules._catalog.action_ids[move.name]


class Stored(NamedTuple):
    """The parts of a record. Only playing it through can tell if they fit each other."""

    rules: Rules
    reward: Any
    names: Any
    identities: Any
    origin: Any  # the first dealer, or the arguments of `Game.from_position`
    orders: tuple[bytes, ...]
    moves: list[Move]
    result: dict[str, Any] | None
    takeovers: tuple[Takeover, ...] = ()


def write_rules(rules: Rules) -> dict[str, Any]:
    """The options, without those for other decks that a game doesn't use."""
    options = rules.to_dict().items()
    return {key: value for key, value in options if (key, value) not in _UNUSED_OPTIONS}


def write_record(stored: Stored) -> dict[str, Any]:
    names = stored.rules._catalog.short_names
    takeovers = [takeover._asdict() for takeover in stored.takeovers]
    return {
        **formats.RECORD.header,
        "rules": write_rules(stored.rules),
        "reward": stored.reward,
        "names": list(stored.names),
        "identities": list(stored.identities),
        "position" if isinstance(stored.origin, dict) else "dealer": stored.origin,
        "shuffles": [" ".join(names[card] for card in order) for order in stored.orders],
        "moves": list(map(str, stored.moves)),
        **({"takeovers": takeovers} if takeovers else {}),
        "result": stored.result,
    }


def read_record(data: object, limited: bool = True) -> Stored:
    """A pickled game's record is not `limited`: it may be of any length."""
    data = upgraded(data, formats.RECORD)
    parts = read_table(data, _KEYS, "record key", required=["rules", "shuffles", "moves"])
    rules = (Rules.from_dict if limited else stored_rules)(parts["rules"])
    return Stored(
        rules,
        parts.get("reward"),
        parts.get("names"),
        parts.get("identities"),
        _read_origin(parts, rules),
        tuple(
            _read_each("shuffle", parts["shuffles"], partial(_read_order, rules._catalog), limited)
        ),
        _read_each("move", parts["moves"], partial(_read_move, rules._catalog), limited),
        None if parts.get("result") is None else _read_result(parts["result"]),
        tuple(_read_each("takeover", parts.get("takeovers", []), _read_takeover, limited=False)),
    )


def read_table(data: object, valid: list[str], kind: str, required: list[str]) -> dict[str, Any]:
    table = read_keys(data, valid, kind)
    for key in required:
        if key not in table:
            raise UnoError(f"The {kind} {key!r} is missing.")
    return table


def _read_origin(parts: dict[str, Any], rules: Rules) -> int | dict[str, Any]:
    if ("dealer" in parts) == ("position" in parts):
        raise UnoError("A record starts from either a 'dealer' or a 'position'. Give one of them.")
    if "dealer" in parts:
        return checks.whole_number("dealer", read_number(parts["dealer"]), 0, rules.players - 1)
    position = read_table(
        parts["position"], [*_POSITION_KEYS, "side"], "position key", _POSITION_KEYS
    )
    return position | {key: read_number(position[key]) for key in ("current_player", "direction")}


def _read_each(kind: str, items: object, read: Callable[[object], Any], limited: bool) -> list[Any]:
    if not isinstance(items, list):
        raise UnoError(f"{kind}s must be a list, not {short_repr(items)}.")
    if limited:
        check_length(kind, len(items))
    found: list[Any] = []
    try:
        for item in items:
            found.append(read(item))
    except UnoError as error:
        raise UnoError(f"In {kind} {len(found) + 1}: {error}") from None
    return found


def check_length(kind: str, count: int) -> None:
    if count > (limit := MAX_LENGTH[kind]):
        raise UnoError(f"A record holds up to {limit:,} {kind}s, and this game has {count:,}.")


def _read_order(catalog: Catalog, text: object) -> bytes:
    names = text.split(maxsplit=MAX_DECK) if isinstance(text, str) else []
    if not 0 < len(names) <= MAX_DECK:
        raise UnoError(
            f"Expected 1 to {MAX_DECK} cards, like 'r5 gs y+2 wild', not {short_repr(text)}."
        )
    return bytes(map(catalog.card_id, names))


def _read_move(catalog: Catalog, text: object) -> Move:
    parts = _MOVE.fullmatch(text) if isinstance(text, str) else None
    if parts is None:
        raise UnoError(f"Expected a seat and an action, like '0: red 5', not {short_repr(text)}.")
    seat, typed = int(parts[1]), parts[2].strip()
    if (name := checks.plain_name(typed).replace("_", " ")) in _OTHER_MOVES:
        return Move(seat, name)
    if (action := catalog.find_action(typed)) is None:
        accepted = "A move is an action, or 'wrong card', 'fine' or 'forfeit'"
        raise UnoError(unknown_name("move", typed, [*catalog.actions, *_OTHER_MOVES], accepted))
    return Move(seat, catalog.actions[action])


def _read_takeover(data: object) -> Takeover:
    parts = read_table(data, list(Takeover._fields), "takeover key", required=["move", "name"])
    return Takeover(read_number(parts["move"]), parts["name"], parts.get("identity", parts["name"]))


def _read_result(data: object) -> dict[str, Any]:
    result = read_table(data, _RESULT_KEYS, "result key", _RESULT_KEYS)
    truncated = result["truncated"]
    if isinstance(truncated, str):
        truncated = {"true": True, "false": False}.get(truncated.strip().lower(), truncated)
    return {
        "places": None if result["places"] is None else _read_numbers("places", result["places"]),
        "scores": _read_numbers("scores", result["scores"]),
        "truncated": checks.flag("truncated", truncated),
    }


def _read_numbers(name: str, values: object) -> list[int]:
    if not isinstance(values, list):
        raise UnoError(f"{name} must list a number for each seat, not {short_repr(values)}.")
    return [checks.whole_number(f"Each of {name}", read_number(v), 0, 2**31) for v in values]
