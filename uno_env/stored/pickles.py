"""Older pickles of a game or a view, which hold the engine's state as their release laid it out.

The tables here are those of releases 1.0 and 1.4, so they must never follow today's.
"""

from typing import Any

import numpy as np

from uno_env.stored.formats import PICKLE, RECORD
from uno_env.stored.migrations import Table
from uno_env.stored.reader import upgraded

_COLORS = ("red", "green", "blue", "yellow")
_RANKS = (*"0123456789", "skip", "reverse", "+2")
_CARDS = (*(f"{color} {rank}" for color in _COLORS for rank in _RANKS), "wild", "+4", "blank")
# The card of each entry of `known`.
_COPIES = [card for card in _CARDS for _ in range(1 if " 0" in card else 2 if " " in card else 4)]
_PLAYS = (*(f"{{}} {rank}" for rank in _RANKS), "wild {}", "+4 {}")
_ACTIONS = (
    *(play.format(color) for color in _COLORS for play in _PLAYS),
    *("draw", "pass", "challenge", "uno", "catch"),
    *(f"{word} {color}" for word in ("color", "blank") for color in _COLORS),
    *(f"swap {distance}" for distance in range(1, 10)),
)
_REWARDS = ("win", "rank", "points")
_DECISIONS = ("turn", "drawn", "penalty", "challenge", "run", "swap", "uno", "catch", "jump_in")
_ENDS = ("waiting", "round_over", "game_over", "truncated")
# Release 1.0 numbered the ends from 10, and 1.4 from 32.
_PHASES = dict(enumerate((*_DECISIONS, "color", *_ENDS))) | dict(enumerate(_ENDS, 32))
_EVENTS = (
    *("deal", "color", "play", "jump_in", "draw", "penalty", "skip", "bluff_caught"),
    *("challenge_failed", "uno", "silence", "catch", "swap", "rotate", "shuffle_hands"),
    *("reshuffle", "out", "fine", "forfeit", "blocked"),
)
_NOTES = (
    *("start", "held", "drew", "shown", "passed", "ends_turn", "score", "hand_size", "discard"),
    *("color", "clockwise", "position"),
)
_PLAIN_FIELDS = (
    *("steps", "event_count", "player", "last_player", "dealer", "direction", "bluffed"),
    *("challengeable", "penalty", "seats_in", "passed", "scoreless_rounds", "draw_size"),
)
_SEAT_FIELDS = (
    *("hand_sizes", "places", "rewards", "scores", "round_scores", "hand_clues", "may_hold"),
)
_WRONG_CARD, _FIRST_FINE, _FIRST_FORFEIT = 128, 130, 140


def table_in(pickled: Any) -> Table:
    """What a game or a view of any release pickled, as today's table."""
    return upgraded(_table_of(*pickled) if isinstance(pickled, tuple) else pickled, PICKLE)


def _table_of(attributes: Table | None, slots: Table) -> Table:
    states = slots["_states"]
    state = {name: states[name][0].tolist() for name in states.dtype.names}
    table = {"format": PICKLE.name, "version": 1, "attributes": attributes or {}}
    table["stream"] = state["stream"][0]
    header = {"rules": slots["_rules"].to_dict(), "reward": _REWARDS[state["reward"]]}
    if slots.get("_origin") is not None:
        return table | {"record": header | _record(slots)}
    entries = slots["_log"][: slots.get("_log_size", slots.get("_event_count"))].tolist()
    snapshot = header | _snapshot(state, slots["_rules"].players)
    snapshot["log"] = list(map(_entry, entries))
    table |= {"step_start": slots.get("_step_start"), "seat": slots.get("_seat")}
    return table | {"snapshot": snapshot}


def _record(slots: Table) -> Table:
    orders = (*slots["_orders"], *slots["_script"][len(slots["_orders"]) :])
    return {
        "format": RECORD.name,
        "version": 2,
        "position" if isinstance(slots["_origin"], dict) else "dealer": slots["_origin"],
        "shuffles": [" ".join(_short_name(_CARDS[card]) for card in order) for order in orders],
        "moves": list(map(_move, slots["_moves"])),
    }


def _short_name(card: str) -> str:
    color, _, rank = card.partition(" ")
    return color[0] + (rank if rank == "+2" else rank[0]) if rank else card


def _move(code: int) -> str:
    """The seat of an action wasn't stored, and unpickling doesn't read it."""
    if code >= _FIRST_FORFEIT:
        return f"{code - _FIRST_FORFEIT}: forfeit"
    if code >= _FIRST_FINE:
        return f"{code - _FIRST_FINE}: fine"
    return "0: wrong card" if code == _WRONG_CARD else f"0: {_ACTIONS[code]}"


def _snapshot(state: Table, players: int) -> Table:
    # Release 1.0 had another name for the clues, and no round could be blocked.
    state = {"hand_clues": state.get("tells"), "passed": 0, "scoreless_rounds": 0} | state
    return {
        **{name: state[name] for name in _PLAIN_FIELDS},
        **{name: state[name][:players] for name in _SEAT_FIELDS},
        "phase": _PHASES[state["phase"]],
        **{"side": 0, "bottom_is_seen": False, "aside": [0] * players, "backs": [[]] * players},
        **{name: _name(_CARDS, state[name]) for name in ("top", "drawn")},
        **{name: _name(_COLORS, state[name]) for name in ("color", "color_before")},
        "hands": [np.repeat(_CARDS, hand).tolist() for hand in state["hands"][:players]],
        "draw_pile": [_CARDS[card] for card in state["draw_pile"][: state["draw_size"]]],
        "discards": [_CARDS[card] for card in state["discards"][: state["discard_size"]]],
        "bluff_cards": [card for bit, card in enumerate(_CARDS) if state["bluff_cards"] >> bit & 1],
        "known": [
            (card, entry >> 10, entry & 1023)
            for card, entry in zip(_COPIES, state["known"], strict=True)
            if entry & 1023
        ],
    }


def _entry(packed: int) -> tuple[Any, ...]:
    def part(start: int, stop: int) -> int:
        return (packed % 2**stop >> start) - 1

    kind, seat = part(0, 5), part(5, 9)
    if packed >> 29:
        is_card = _NOTES[kind] in ("held", "drew", "shown", "discard")
        return _NOTES[kind], seat, _CARDS[part(9, 29)] if is_card else part(9, 29)
    card, color = _name(_CARDS, part(9, 15)), _name(_COLORS, part(15, 18))
    return _EVENTS[kind], seat, card, color, part(18, 25), part(25, 29), 0


def _name(names: tuple[str, ...], index: int) -> str | None:
    return None if index < 0 else names[index]
