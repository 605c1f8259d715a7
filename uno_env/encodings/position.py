"""The whole position, hidden cards included, for centralised critics."""

import numpy as np

from uno_env.cards import NONE
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Floats, Layout, record_of
from uno_env.encodings.rules_field import RULES_FIELD, write_rules
from uno_env.engine import state as engine
from uno_env.engine.compiler.intrinsics import as_record
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.state import State, States

_NEXT_DRAWS = 4

STATE = Layout(
    "state",
    1,
    Field("hands", (v1.SEATS, v1.CARDS), "By absolute seat: copies of each of `CARD_NAMES` / 4"),
    Field("discards", (v1.CARDS,), "Copies in the discards, top card included / 4"),
    Field("draw_pile", (v1.CARDS,), "Copies in the draw pile / 4"),
    Field("next_draws", (_NEXT_DRAWS, v1.CARDS), "The first four cards of the draw pile"),
    Field("draw_order", (v1.DECK,), "The whole draw pile from the top: (card + 1) / 55"),
    Field("top_card", (v1.CARDS,), "The top card"),
    Field("drawn", (v1.CARDS,), "A drawn card that may be played now"),
    Field("color", (v1.COLORS,), "The colour in force"),
    Field("seats", (v1.SEATS,), "The seats at the table"),
    Field("player", (v1.SEATS,), "Who is asked"),
    Field("last_player", (v1.SEATS,), "Who played the top card, or dealt"),
    Field("dealer", (v1.SEATS,), "Who dealt"),
    Field("places", (v1.SEATS,), "The place of a player who is out / 10"),
    Field("scores", (v1.SEATS,), "Total / `target_score`, capped at 1"),
    Field("decision", (v1.DECISIONS,), "As in `standard`"),
    Field("clockwise", (), "Whether play runs towards higher seats"),
    Field("penalty", (), "As in `standard`", 4),
    Field("challengeable", (), "Whether the top card is a +4 that can be challenged"),
    Field("bluffed", (), "Whether that +4 is a bluff"),
    RULES_FIELD,
)
_RECORD = record_of(STATE)


@compiled
def _write_position(state: State, out: Fields) -> None:
    for seat in range(state.rules.players):
        out.seats[seat] = 1
        out.places[seat] = state.places[seat] * 0.1
        out.scores[seat] = min(state.scores[seat] / state.rules.target_score, 1.0)
        for card in range(v1.CARDS):
            out.hands[seat, card] = state.hands[seat, card] * 0.25
    for card in range(v1.CARDS):
        out.discards[card] = state.discarded[card] * 0.25
    for depth in range(state.draw_size):
        card = state.draw_pile[state.draw_size - 1 - depth]
        out.draw_pile[card] += 0.25
        out.draw_order[depth] = (card + 1) / v1.CARDS
        if depth < _NEXT_DRAWS:
            out.next_draws[depth, card] = 1
    out.top_card[state.top] = out.last_player[state.last_player] = out.dealer[state.dealer] = 1
    if state.color != NONE:
        out.color[state.color] = 1
    if state.phase < engine.WAITING:
        out.player[state.player] = 1
    v1.write_decision(state, state.player, out.decision)
    if state.phase == engine.ASK_DRAWN:
        out.drawn[state.drawn] = 1
    out.clockwise = state.direction == 1
    out.penalty = state.penalty * 0.125
    out.challengeable = state.challengeable
    out.bluffed = state.challengeable and state.bluffed
    write_rules(state, out)


@kernel
def _write_positions(states: States, out: Floats) -> None:
    for game in range(len(states)):
        _write_position(states[game], as_record(out[game], _RECORD))


def encode_positions(states: States) -> Floats:
    """The `STATE` vector of each game."""
    out = np.zeros((len(states), STATE.size), np.float32)
    _write_positions(states, out)
    return out
