"""The entry points for following a game from one seat, with the other hands unknown."""

from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.hidden import hide_hands
from uno_env.engine.legal import matching_cards, update_legal, usable_cards
from uno_env.engine.log import Log, extend_log
from uno_env.engine.state import States


@kernel
def forget_stand_ins(states: States, seat: int) -> None:
    """Take out of the other hands all that `seat` doesn't know to be there."""
    state = states[0]
    hide_hands(state, seat)
    if state.phase == engine.ASK_JUMP_IN:  # A stand-in may have drawn the offer to the wrong seat.
        holds_it = seat != state.last_player and usable_cards(state, seat) & (1 << state.top)
        state.player = seat if holds_it else (seat + 1) % state.rules.players
    update_legal(state)


@kernel
def refresh_legal(states: States) -> None:
    update_legal(states[0])


@kernel
def cards_that_match(states: States) -> int:
    return matching_cards(states[0])


@kernel
def log_events(states: States, log: Log, logged: int) -> None:
    extend_log(states[0], log, logged)
