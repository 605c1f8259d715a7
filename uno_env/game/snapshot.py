"""A state and its log in words, which is how a game or a view with no known start is pickled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uno_env.cards import CARD_NAMES, COLORS, NONE, NUM_CARDS
from uno_env.engine import log as notes
from uno_env.engine import state as engine
from uno_env.engine.deck import FULL_DECK
from uno_env.engine.following import refresh_legal
from uno_env.engine.knowledge import FIRST_ENTRY, HOLDER_BIT, KNOWERS
from uno_env.engine.log import NOTE, NOTE_KINDS, Log
from uno_env.engine.state import RECENT_EVENTS, States, blank_state
from uno_env.events import END_BIT, EVENT_KINDS, PART_BITS, event_part, unpack_event
from uno_env.rules import Rules, stored_rules

_PHASES = dict(enumerate(engine.DECISIONS))
_PHASES |= enumerate(("waiting", "round_over", "game_over", "truncated"), engine.WAITING)
_CARDS, _COLORS = (dict(enumerate((None, *names), NONE)) for names in (CARD_NAMES, COLORS))
_IDS = {name: number for names in (_CARDS, _COLORS) for number, name in names.items()}
_NAMED_FIELDS: dict[str, Mapping[int, str | None]] = {
    "reward": dict(enumerate(engine.REWARDS)),
    "phase": _PHASES,
    **dict.fromkeys(["top", "drawn"], _CARDS),
    **dict.fromkeys(["color", "color_before"], _COLORS),
}
_PLAIN_FIELDS = (
    *("steps", "event_count", "player", "last_player", "dealer", "direction", "bluffed"),
    *("challengeable", "penalty", "seats_in", "passed", "scoreless_rounds", "draw_size"),
)
_SEAT_FIELDS = (
    *("hand_sizes", "places", "rewards", "scores", "round_scores", "hand_clues", "may_hold"),
)
_NOTES_OF_A_CARD = (notes.HELD, notes.DREW, notes.SHOWN, notes.DISCARD)


def write_snapshot(rules: Rules, states: States, entries: Log) -> dict[str, Any]:
    """All but the random stream, and what follows from the rest."""
    state, seats = states[0], slice(rules.players)
    return {
        "rules": rules.to_dict(),
        **{name: names[state[name]] for name, names in _NAMED_FIELDS.items()},
        **{name: state[name].item() for name in _PLAIN_FIELDS},
        **{name: state[name][seats].tolist() for name in _SEAT_FIELDS},
        "hands": [_names(np.arange(NUM_CARDS).repeat(hand)) for hand in state["hands"][seats]],
        "draw_pile": _names(state["draw_pile"][: state["draw_size"]]),
        "discards": _names(state["discards"][: state["discard_size"]]),
        "bluff_cards": _names(np.flatnonzero(state["bluff_cards"] >> np.arange(NUM_CARDS) & 1)),
        "known": [
            (CARD_NAMES[card], entry >> HOLDER_BIT, entry & KNOWERS)
            for card, entry in zip(FULL_DECK.tolist(), state["known"].tolist(), strict=True)
            if entry & KNOWERS
        ],
        "log": list(map(_in_words, entries.tolist())),
    }


def read_snapshot(table: dict[str, Any]) -> tuple[Rules, States, Log]:
    rules = stored_rules(table["rules"])
    states = blank_state(rules, None)
    state = states[0]
    for name, names in _NAMED_FIELDS.items():
        state[name] = next(number for number in names if names[number] == table[name])
    for name in _PLAIN_FIELDS:
        state[name] = table[name]
    for name in _SEAT_FIELDS:
        state[name][: rules.players] = table[name]
    for seat, hand in enumerate(table["hands"]):
        state["hands"][seat], state["hand_sets"][seat] = _counts(hand), _set_of(hand)
    for pile in ("draw_pile", "discards"):
        state[pile][: len(table[pile])] = [_IDS[card] for card in table[pile]]
    state["discard_size"], state["discarded"] = len(table["discards"]), _counts(table["discards"])
    state["bluff_cards"] = _set_of(table["bluff_cards"])
    free_entries = FIRST_ENTRY.copy()
    for card, holder, knowers in table["known"]:
        state["known"][free_entries[_IDS[card]]] = holder << HOLDER_BIT | knowers
        state["known_cards"] |= 1 << _IDS[card]
        free_entries[_IDS[card]] += 1

    entries = np.array([_packed(*entry) for entry in table["log"]], np.int32)
    recent = np.arange(table["event_count"])[-RECENT_EVENTS:]
    state["events"][recent[::-1] % RECENT_EVENTS] = entries[entries < NOTE][::-1][: len(recent)]
    refresh_legal(states)
    return rules, states, entries


def _names(cards: Any) -> list[str]:
    return [CARD_NAMES[card] for card in cards.tolist()]


def _counts(cards: Sequence[str]) -> Any:
    return np.bincount(np.array([_IDS[card] for card in cards], np.int64), minlength=NUM_CARDS)


def _set_of(cards: Sequence[str]) -> int:
    return sum(1 << _IDS[card] for card in set(cards))


def _in_words(entry: int) -> tuple[Any, ...]:
    """An event's six parts, or a note's kind, seat and value."""
    if entry < NOTE:
        return tuple(unpack_event(entry))
    kind, seat, value = map(event_part, [entry] * 3, PART_BITS, (*PART_BITS[1:3], END_BIT))
    return NOTE_KINDS[kind], seat, CARD_NAMES[value] if kind in _NOTES_OF_A_CARD else value


def _packed(kind: str, *parts: Any) -> int:
    is_note = len(parts) == 2
    numbers = [_IDS.get(part, part) for part in parts]
    numbers.insert(0, (NOTE_KINDS if is_note else EVENT_KINDS).index(kind))
    shifted = ((number + 1) << bit for number, bit in zip(numbers, PART_BITS, strict=False))
    return sum(shifted) | is_note * NOTE
