"""The public events of the round. The state keeps the latest in a ring, and `log.py` keeps all."""

from numba.extending import register_jitable

from uno_env.cards import NONE
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import RECENT_EVENTS, State
from uno_env.events import CARD_BIT, COLOR_BIT, COUNT_BIT, SEAT_BIT, TARGET_BIT, event_part

register_jitable(event_part)


@compiled
def announce_fully(
    state: State, kind: int, seat: int, card: int, color: int, count: int, target: int
) -> None:
    state.events[state.event_count & (RECENT_EVENTS - 1)] = (
        (kind + 1)
        | ((seat + 1) << SEAT_BIT)
        | ((card + 1) << CARD_BIT)
        | ((color + 1) << COLOR_BIT)
        | ((count + 1) << COUNT_BIT)
        | ((target + 1) << TARGET_BIT)
    )
    state.event_count += 1


@compiled
def announce(state: State, kind: int, seat: int, target: int) -> None:
    """An event that involves no card."""
    announce_fully(state, kind, seat, NONE, NONE, NONE, target)


@compiled
def announce_on_top(state: State, kind: int, seat: int, count: int) -> None:
    """An event that carries the top card and the colour in force."""
    announce_fully(state, kind, seat, state.top, state.color, count, NONE)


@compiled
def event_at(state: State, index: int) -> int:
    """The round's event with that index, which must be one of the latest."""
    return state.events[index & (RECENT_EVENTS - 1)]
