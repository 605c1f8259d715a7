"""The `history` encoding: the recent public events as a sequence."""

from uno_env import events
from uno_env.cards import NONE, RANK_OF
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Layout, record_of
from uno_env.engine.compiler.intrinsics import as_record
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.seating import distance_to
from uno_env.engine.state import RECENT_EVENTS, State

HISTORY_EVENT = Layout(
    "history_event",
    1,
    Field("kind", (v1.EVENT_KINDS,), "Its place in `events.EVENT_KINDS`"),
    Field("seat", (v1.SEATS,), "Seats on from the observer, in the current direction of play"),
    Field("rank", (v1.FACES,), "The card's rank, as in `standard`"),
    Field("color", (v1.COLORS,), "The colour in force"),
    Field("count", (), "Cards / 8, capped at 1"),
    Field("target", (v1.SEATS,), "As `seat`"),
)
"""One row of `events` in `HISTORY`."""
HISTORY = Layout(
    "history",
    1,
    Field(
        "events",
        (v1.EVENTS, HISTORY_EVENT.size),
        "The round's last 32 events, newest last, after rows of zeros",
    ),
    Field("hand", (v1.CARDS,), "In the last row: copies held of each of `CARD_NAMES` / 4"),
    Field("decision", (v1.DECISIONS,), "In the last row: as in `standard`"),
    shape=(v1.EVENTS + 1, HISTORY_EVENT.size),
)
"""The `history` encoding: a row for each of the last 32 events, and one for the observer."""
HISTORY_RECORD = record_of(HISTORY)
_EVENT_RECORD = record_of(HISTORY_EVENT)


@compiled
def _write_event(state: State, observer: int, packed: int, out: Fields) -> None:
    kind, seat = events.kind_in(packed), events.seat_in(packed)
    card, color = events.card_in(packed), events.color_in(packed)
    count, target = events.count_in(packed), events.target_in(packed)
    if kind < v1.EVENT_KINDS:
        out.kind[kind] = 1
    if seat != NONE:
        out.seat[distance_to(state, observer, seat)] = 1
    if card != NONE:
        out.rank[RANK_OF[card]] = 1
    if color != NONE:
        out.color[color] = 1
    if count != NONE:
        out.count = min(count * 0.125, 1.0)
    if target != NONE:
        out.target[distance_to(state, observer, target)] = 1


@compiled
def write_history(state: State, seat: int, out: Fields) -> None:
    for age in range(1, min(state.event_count, v1.EVENTS) + 1):
        packed = state.events[(state.event_count - age) & (RECENT_EVENTS - 1)]
        _write_event(state, seat, packed, as_record(out.events[v1.EVENTS - age], _EVENT_RECORD))
    for card in range(v1.CARDS):
        out.hand[card] = state.hands[seat, card] * 0.25
    v1.write_decision(state, seat, out.decision)
