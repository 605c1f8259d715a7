"""The whole position, hidden cards included, for centralised critics."""

from typing import Any

import numpy as np

from uno_env.cards import NONE
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Floats, Layout, record_of
from uno_env.encodings.rules_field import (
    MORE_RULES_FIELD,
    RULES_FIELD,
    write_more_rules,
    write_rules,
)
from uno_env.engine import state as engine
from uno_env.engine.compiler.intrinsics import as_record
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.state import State, States

_NEXT_DRAWS = 4
# These are literals for the same reason as those of `version_1`.
_ANY_CARDS, _ANY_DECK = 126, 250


def _fields(cards: int, deck: int, decisions: int, copies: int) -> tuple[Field, ...]:
    """For so many kinds of card, cards, kinds of decision and copies of one card."""
    most = copies / 4
    return (
        Field("hands", (v1.SEATS, cards), "By absolute seat: copies of each card / 4", most),
        Field("discards", (cards,), "Copies in the discards, top card included / 4", most),
        Field("draw_pile", (cards,), "Copies in the draw pile / 4", most),
        Field("next_draws", (_NEXT_DRAWS, cards), "The first four cards of the draw pile"),
        Field("draw_order", (deck,), f"The whole draw pile from the top: (card + 1) / {cards}"),
        Field("top_card", (cards,), "The top card"),
        Field("drawn", (cards,), "A drawn card that may be played now"),
        Field("color", (v1.COLORS,), "The colour in force"),
        Field("seats", (v1.SEATS,), "The seats at the table"),
        Field("player", (v1.SEATS,), "Who is asked"),
        Field("last_player", (v1.SEATS,), "Who played the top card, or dealt"),
        Field("dealer", (v1.SEATS,), "Who dealt"),
        Field("places", (v1.SEATS,), "The place of a player who is out / 10"),
        Field("scores", (v1.SEATS,), "Total / `target_score`, capped at 1"),
        Field("decision", (decisions,), "As in `standard`"),
        Field("clockwise", (), "Whether play runs towards higher seats"),
        Field("penalty", (), "As in `standard`", 4),
        Field("challengeable", (), "Whether the top card is a +4 that can be challenged"),
        Field("bluffed", (), "Whether that +4 is a bluff"),
        RULES_FIELD,
    )


STATE = Layout("state", 1, *_fields(v1.CARDS, v1.DECK, v1.DECISIONS, 4))
"""The whole position of a game with the classic deck, hidden cards included."""
CARDS_STATE = Layout(
    "cards_state",
    1,
    *_fields(_ANY_CARDS, _ANY_DECK, v1.DECISIONS + 1, _ANY_DECK),
    MORE_RULES_FIELD,
    Field("deck", (_ANY_CARDS,), "Copies in the whole deck / 4", _ANY_DECK / 4),
    Field("dark_side", (), "Whether Flip's dark side is in play"),
)
"""As `STATE`, for any deck: it has room for 126 kinds of card and a pile of 250."""
_RECORD, _CARDS_RECORD = record_of(STATE), record_of(CARDS_STATE)


@compiled
def _write_position(state: State, out: Fields) -> None:
    cards = faces_of(state).cards
    for seat in range(state.rules.players):
        out.seats[seat] = 1
        out.places[seat] = state.places[seat] * 0.1
        out.scores[seat] = min(state.scores[seat] / state.rules.target_score, 1.0)
        for card in range(0 if state.aside[seat] else cards):
            out.hands[seat, card] = state.hands[seat, card] * 0.25
    for card in range(cards):
        out.discards[card] = state.discarded[card] * 0.25
    for depth in range(state.draw_size):
        card = state.draw_pile[state.draw_size - 1 - depth]
        out.draw_pile[card] += 0.25
        out.draw_order[depth] = (card + 1) / len(out.top_card)
        if depth < _NEXT_DRAWS:
            out.next_draws[depth, card] = 1
    out.top_card[state.top] = out.last_player[state.last_player] = out.dealer[state.dealer] = 1
    if state.color != NONE:
        out.color[state.color] = 1
    if state.phase < engine.WAITING:
        out.player[state.player] = 1
    if state.phase < len(out.decision):
        out.decision[state.phase] = 1
    if state.phase == engine.ASK_DRAWN:
        out.drawn[state.drawn] = 1
    out.clockwise = state.direction == 1
    out.penalty = min(state.penalty * 0.125, 4.0)
    out.challengeable = state.challengeable
    out.bluffed = state.challengeable and state.bluffed
    write_rules(state, out)


@kernel
def _write_classic(states: States, out: Floats) -> None:
    for game in range(len(states)):
        _write_position(states[game], as_record(out[game], _RECORD))


@kernel
def _write_any(states: States, out: Floats) -> None:
    for game in range(len(states)):
        state, fields = states[game], as_record(out[game], _CARDS_RECORD)
        _write_position(state, fields)
        write_more_rules(state, fields)
        for card in range(faces_of(state).cards):
            fields.deck[card] = state.deck[card] * 0.25
        fields.dark_side = state.side


def position_layout(dtype: np.dtype[Any]) -> Layout:
    """The layout that holds games of this kind."""
    return STATE if dtype.itemsize == engine.CLASSIC_STATE.itemsize else CARDS_STATE


def encode_positions(states: States) -> Floats:
    """The vector of each game, laid out as `position_layout` says."""
    layout = position_layout(states.dtype)
    out = np.zeros((len(states), layout.size), np.float32)
    (_write_classic if layout is STATE else _write_any)(states, out)
    return out
