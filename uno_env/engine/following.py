"""The entry points for following a game from one seat, with the other hands unknown."""

import numpy as np
from numpy.typing import NDArray

from uno_env.engine.compiler.jit import kernel
from uno_env.engine.deal import dealt_depth
from uno_env.engine.deck import rebuild_pile
from uno_env.engine.hidden import hide_hands
from uno_env.engine.legal import matching_cards, update_legal
from uno_env.engine.log import Log, extend_log
from uno_env.engine.sets import has
from uno_env.engine.state import States


@kernel
def forget_stand_ins(states: States, seat: int) -> None:
    """Take out of the other hands all that `seat` doesn't know to be there."""
    hide_hands(states[0], seat)
    update_legal(states[0])


@kernel
def depths_in_deal(states: States, dealer: int, seat: int, out: NDArray[np.int64]) -> None:
    """Where in the deck the seat's hand lies."""
    for number in range(len(out)):
        out[number] = dealt_depth(states[0], dealer, seat, number)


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
def mark_matching(states: States, out: NDArray[np.bool_]) -> None:
    matching = matching_cards(states[0])
    for card in range(len(out)):
        out[card] = has(matching, card)


@kernel
def log_events(states: States, log: Log, logged: int) -> None:
    extend_log(states[0], log, logged)
