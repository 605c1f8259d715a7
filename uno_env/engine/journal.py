"""The public events of the round. The state keeps the latest in a ring, and `log.py` keeps all."""

from numba.extending import register_jitable

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import RECENT_EVENTS, State

for _function in events.PLAIN_FUNCTIONS:
    register_jitable(_function)


@compiled
def announce_fully(state: State, kind: int, seat: int, card: int, detail: int, count: int) -> None:
    packed = events.pack_event(kind, seat, card, detail, count, state.side)
    state.events[state.event_count & (RECENT_EVENTS - 1)] = packed
    state.event_count += 1


@compiled
def announce(state: State, kind: int, seat: int, target: int) -> None:
    """An event that involves no card."""
    announce_fully(state, kind, seat, NONE, target, NONE)


@compiled
def announce_on_top(state: State, kind: int, seat: int, count: int) -> None:
    """An event that carries the top card and the colour in force."""
    announce_fully(state, kind, seat, state.top, state.color, count)


@compiled
def event_at(state: State, index: int) -> int:
    """The round's event with that index, which must be one of the latest."""
    return state.events[index & (RECENT_EVENTS - 1)]
