"""A state and its log in words, which is how a game or a view with no known start is pickled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uno_env.cards import COLORS, NONE, Catalog
from uno_env.engine import log as notes
from uno_env.engine import state as engine
from uno_env.engine.compiler.wide_bits import as_field, read_bits
from uno_env.engine.faces import faces_in
from uno_env.engine.following import refresh_legal
from uno_env.engine.knowledge import HOLDER_BIT, KNOWERS
from uno_env.engine.log import HOLDER, NOTE, NOTE_KINDS, Log
from uno_env.engine.state import RECENT_EVENTS, States, blank_state
from uno_env.events import (
    CARD_BIT,
    EVENT_KINDS,
    SEAT_BIT,
    card_in,
    event_reader,
    kind_in,
    pack_event,
    seat_in,
    side_in,
    value_in,
)
from uno_env.rules import Rules, stored_rules

_PHASES = dict(enumerate(engine.DECISIONS))
_PHASES |= enumerate(("waiting", "round_over", "game_over", "truncated"), engine.WAITING)
_PLAIN_FIELDS = (
    *("steps", "event_count", "player", "last_player", "dealer", "direction", "bluffed"),
    *("challengeable", "penalty", "seats_in", "passed", "scoreless_rounds", "draw_size"),
    *("side", "bottom_is_seen"),
)
_SEAT_FIELDS = (
    *("hand_sizes", "places", "rewards", "scores", "round_scores", "hand_clues", "may_hold"),
    "aside",
)
# A note's value is a card for these, and for the last two also its holder.
_NOTES_OF_A_CARD = (notes.HELD, notes.DREW, notes.SHOWN, notes.DISCARD, notes.PILE_BACK)
_NOTES_OF_A_HOLDER = (notes.BACK, notes.SEEN)


def _named_fields(catalog: Catalog, side: int) -> dict[str, Mapping[int, str | None]]:
    cards, colors = (
        dict(enumerate((None, *names), NONE))
        for names in (catalog.cards, catalog.colors[side] or COLORS)
    )
    return {
        "reward": dict(enumerate(engine.REWARDS)),
        "phase": _PHASES,
        **dict.fromkeys(["top", "drawn"], cards),
        **dict.fromkeys(["color", "color_before"], colors),
    }


def write_snapshot(rules: Rules, states: States, entries: Log) -> dict[str, Any]:
    """All but the random stream, and what follows from the rest."""
    state, seats, catalog = states[0], slice(rules.players), rules._catalog
    names, first_entry = np.array(catalog.cards), faces_in(states)["first_entry"]
    bluff_cards = read_bits(state["bluff_cards"])

    def listed(counts: Any) -> list[str]:
        return names[: len(counts)].repeat(counts[: len(names)]).tolist()

    known = zip(listed(np.diff(first_entry)), state["known"].tolist(), strict=False)
    return {
        "rules": rules.to_dict(),
        **{key: words[state[key]] for key, words in _named_fields(catalog, state["side"]).items()},
        **{name: state[name].item() for name in _PLAIN_FIELDS},
        **{name: state[name][seats].tolist() for name in _SEAT_FIELDS},
        **{name: list(map(listed, state[name][seats])) for name in ("hands", "backs")},
        "draw_pile": names[state["draw_pile"][: state["draw_size"]]].tolist(),
        "discards": names[state["discards"][: state["discard_size"]]].tolist(),
        "bluff_cards": [name for card, name in enumerate(catalog.cards) if bluff_cards >> card & 1],
        "known": [
            (card, entry >> HOLDER_BIT, entry & KNOWERS) for card, entry in known if entry & KNOWERS
        ],
        "log": [_in_words(entry, catalog) for entry in entries.tolist()],
    }


def read_snapshot(table: dict[str, Any]) -> tuple[Rules, States, Log]:
    rules = stored_rules(table["rules"])
    states, catalog = blank_state(rules, None), rules._catalog
    state, set_type = states[0], states.dtype["playable"]

    def ids(cards: Sequence[str]) -> list[int]:
        return list(map(catalog.card_id, cards))

    def set_of(cards: Sequence[str]) -> Any:
        return as_field(sum(1 << card for card in set(ids(cards))), set_type)

    for name, words in _named_fields(catalog, table["side"]).items():
        state[name] = next(number for number in words if words[number] == table[name])
    for name in _PLAIN_FIELDS:
        state[name] = table[name]
    for name in _SEAT_FIELDS:
        state[name][: rules.players] = table[name]
    for seat, (hand, backs) in enumerate(zip(table["hands"], table["backs"], strict=True)):
        np.add.at(state["hands"][seat], ids(hand), 1)
        np.add.at(state["backs"][seat], ids(backs), 1)
        state["hand_sets"][seat] = set_of(hand)
    for pile in ("draw_pile", "discards"):
        state[pile][: len(table[pile])] = ids(table[pile])
    state["discard_size"] = len(table["discards"])
    np.add.at(state["discarded"], ids(table["discards"]), 1)
    state["bluff_cards"] = set_of(table["bluff_cards"])
    state["known_cards"] = set_of([card for card, _, _ in table["known"]])
    free_entries = faces_in(states)["first_entry"].copy()
    for card, holder, knowers in table["known"]:
        state["known"][free_entries[catalog.card_id(card)]] = holder << HOLDER_BIT | knowers
        free_entries[catalog.card_id(card)] += 1

    entries = np.array([_packed(catalog, *entry) for entry in table["log"]], np.int32)
    recent = np.arange(table["event_count"])[-RECENT_EVENTS:]
    state["events"][recent[::-1] % RECENT_EVENTS] = entries[entries < NOTE][::-1][: len(recent)]
    refresh_legal(states)
    return rules, states, entries


def _in_words(entry: int, catalog: Catalog) -> tuple[Any, ...]:
    """An event's six parts and its side, or a note's kind, seat and value."""
    if entry < NOTE:
        event = event_reader(catalog)(entry)
        return *event._replace(card=event.card and catalog.cards[card_in(entry)]), side_in(entry)
    kind, value = kind_in(entry), value_in(entry)
    words: Any = catalog.cards[value] if kind in _NOTES_OF_A_CARD else value
    if kind in _NOTES_OF_A_HOLDER:
        words = value // HOLDER, catalog.cards[value % HOLDER]
    return NOTE_KINDS[kind], seat_in(entry), words


def _packed(catalog: Catalog, kind: str, *parts: Any) -> int:
    if len(parts) == 2:
        note, (seat, value) = NOTE_KINDS.index(kind), parts
        if note in _NOTES_OF_A_CARD:
            value = catalog.card_id(value)
        elif note in _NOTES_OF_A_HOLDER:
            value = HOLDER * value[0] + catalog.card_id(value[1])
        return NOTE | (note + 1) | (seat + 1) << SEAT_BIT | (value + 1) << CARD_BIT
    seat, card, color, count, target, side = (NONE if part is None else part for part in parts)
    card = card if card == NONE else catalog.card_id(card)
    detail = target if color == NONE else catalog.colors[side].index(color)
    return pack_event(EVENT_KINDS.index(kind), seat, card, detail, count, side)
