"""The entry points for following a game from one seat, with the other hands unknown."""

import numpy as np
from numpy.typing import NDArray

from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.deal import dealt_depth, opening_depth
from uno_env.engine.deck import rebuild_pile
from uno_env.engine.hidden import hide_hands
from uno_env.engine.legal import matching_cards, update_legal, usable_cards
from uno_env.engine.log import Log, extend_log
from uno_env.engine.sets import same_face
from uno_env.engine.state import States


@kernel
def forget_stand_ins(states: States, seat: int) -> None:
    """Take out of the other hands all that `seat` doesn't know to be there."""
    state = states[0]
    hide_hands(state, seat)
    if state.phase == engine.ASK_JUMP_IN:  # A stand-in may have drawn the offer to the wrong seat.
        twins = same_face(state, state.top)
        holds_it = seat != state.last_player and usable_cards(state, seat) & twins
        state.player = seat if holds_it else (seat + 1) % state.rules.players
    update_legal(state)


@kernel
def depths_in_deal(states: States, dealer: int, seat: int, out: NDArray[np.int64]) -> None:
    """Where in the deck the seat's hand lies, then the opening card, then the first draws."""
    state = states[0]
    for number in range(len(out)):
        if number < state.rules.hand_size:
            out[number] = dealt_depth(state, dealer, seat, number)
        else:
            out[number] = opening_depth(state) + number - state.rules.hand_size


@kernel
def reshuffle_early(states: States, log: Log) -> None:
    """Add the discards to a pile that may not be empty. Of the pile, only the size is true."""
    state = states[0]
    left, logged = state.draw_size, state.event_count
    rebuild_pile(state)
    state.draw_size += left
    extend_log(state, log, logged)


@kernel
def refresh_legal(states: States) -> None:
    update_legal(states[0])


@kernel
def cards_that_match(states: States) -> int:
    return matching_cards(states[0])


@kernel
def log_events(states: States, log: Log, logged: int) -> None:
    extend_log(states[0], log, logged)
