"""Two-sided cards: turning them all over, and what their backs show."""

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.journal import announce_on_top
from uno_env.engine.knowledge import EVERYBODY, show_hand
from uno_env.engine.sets import lowest
from uno_env.engine.state import State


@compiled
def _reverse(cards: NDArray[np.int8], size: int) -> None:
    for index in range(size // 2):
        cards[index], cards[size - 1 - index] = cards[size - 1 - index], cards[index]


@compiled
def count_backs(state: State, each: int) -> None:
    """Add `each` to `backs` for every card that the hands name."""
    for holder in range(state.rules.players):
        cards = state.hand_sets[holder]
        while cards:
            card = lowest(cards)
            cards &= cards - 1
            state.backs[holder, faces_of(state).back[card]] += each * state.hands[holder, card]


@compiled
def pile_back(state: State) -> int:
    """The face that the draw pile's top card shows, or NONE."""
    faces = faces_of(state)
    is_seen = faces.is_two_sided and state.draw_size > 0
    return faces.back[state.draw_pile[state.draw_size - 1]] if is_seen else NONE


@compiled
def turn_over(state: State, seat: int) -> None:
    """Everybody has now seen both faces of every card that is held."""
    _reverse(state.discards, state.discard_size)
    _reverse(state.draw_pile, state.draw_size)
    state.side ^= 1
    state.bottom_is_seen = state.draw_size > 0
    state.top = state.discards[state.discard_size - 1]
    state.color, state.color_before = faces_of(state).color[state.top], NONE
    clear(state.backs)
    count_backs(state, 1)
    clear(state.hand_clues)
    clear(state.may_hold)
    for holder in range(state.rules.players):
        show_hand(state, holder, EVERYBODY)
        note_unknown_cards(state, holder, state.hand_sizes[holder])
    announce_on_top(state, events.FLIP, seat, NONE)
