"""Moving cards between the piles and the hands."""

import numpy as np

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.chance import scramble, shuffle
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.journal import announce_fully
from uno_env.engine.knowledge import forget_played, show_new_card
from uno_env.engine.sets import lowest
from uno_env.engine.state import NEVER, TURN_OVER, State

# As `supplied_size`: the next shuffle's result is the end of `order`, whatever cards go into it.
IMPOSED = -1


@compiled
def give_card(state: State, seat: int, card: int) -> None:
    faces = faces_of(state)
    state.hands[seat, card] += 1
    state.hand_sets[seat] |= faces.one << card
    state.hand_sizes[seat] += 1
    if faces.is_two_sided:
        state.backs[seat, faces.back[card]] += 1


@compiled
def take_card(state: State, seat: int, card: int) -> None:
    faces = faces_of(state)
    state.hands[seat, card] -= 1
    state.hand_sets[seat] ^= (faces.one & (state.hands[seat, card] == 0)) << card
    state.hand_sizes[seat] -= 1
    if faces.is_two_sided:
        state.backs[seat, faces.back[card]] -= 1


@compiled
def discard(state: State, card: int) -> None:
    state.discards[state.discard_size] = card
    state.discard_size += 1
    state.discarded[card] += 1
    state.top = card


@compiled
def shuffle_pile(state: State, start: int) -> None:
    """Shuffle the draw pile from index `start` to its top, and keep the result in `order`.

    An order that was supplied is used instead, if it has the same cards.
    """
    cards = state.draw_pile[start : state.draw_size]
    count = len(cards)
    # Compiled code can't allocate counts, so the two are compared by sums of their cards' hashes.
    difference = np.uint64(state.supplied_size != count)
    if state.supplied_size == count:
        for index in range(count):
            difference += scramble(np.uint64(cards[index] + 1))
            difference -= scramble(np.uint64(state.order[index] + 1))
    if state.supplied_size == IMPOSED:
        for index in range(count):
            cards[index] = state.order[len(state.order) - count + index]
    elif difference:
        shuffle(state.stream, cards, count)
    else:
        for index in range(count):
            cards[index] = state.order[index]
    for index in range(count):
        state.order[index] = cards[index]
    state.order_size, state.supplied_size = count, 0


@compiled
def pile_hand(state: State, holder: int) -> None:
    """Put a whole hand on the draw pile. In a followed game, not all its cards have a name."""
    cards, end = state.hand_sets[holder], state.draw_size + state.hand_sizes[holder]
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        for _ in range(state.hands[holder, card]):
            take_card(state, holder, card)
            forget_played(state, holder, card)
            state.draw_pile[state.draw_size] = card
            state.draw_size += 1
    state.draw_size = end
    state.hand_sets[holder] = state.hand_sizes[holder] = 0
    clear(state.backs[holder])


@compiled
def rebuild_pile(state: State) -> None:
    """Fill an empty draw pile with the discards under the top card, and any that wait aside."""
    # The log may still need the last cards of the old pile. They fit above the discards.
    room = len(state.discards)
    for index in range(room - state.discard_size):
        state.discards[room - 1 - index] = state.draw_pile[index]
    state.draw_size = 0
    for seat in range(state.rules.players):
        if state.aside[seat]:
            state.hand_sizes[seat], state.aside[seat] = state.aside[seat], 0
            pile_hand(state, seat)
    count = state.draw_size + state.discard_size - 1
    for index in range(state.discard_size - 1):
        state.draw_pile[count - 1 - index] = state.discards[index]
    state.draw_size, state.discard_size = count, 0
    state.has_reshuffled, state.bottom_is_seen = True, False
    clear(state.discarded)
    discard(state, state.top)
    if state.rules.reshuffle != TURN_OVER:
        shuffle_pile(state, 0)
    announce_fully(state, events.RESHUFFLE, NONE, NONE, NONE, count)


@compiled
def pop_card(state: State) -> int:
    """Take the top card of a draw pile that has one."""
    state.draw_size -= 1
    return state.draw_pile[state.draw_size]


@compiled
def has_card_to_draw(state: State) -> bool:
    if state.draw_size > 0 or state.rules.reshuffle == NEVER:
        return state.draw_size > 0
    waiting = state.discard_size - 1
    if not state.has_reshuffled:  # A record has one shuffle for each move.
        for seat in range(state.rules.players):
            waiting += state.aside[seat]
    return waiting > 0


@compiled
def draw_card(state: State, seat: int, face_up: bool) -> int:
    """Give `seat` the next card and return it, or NONE if there is none to draw."""
    if state.draw_size == 0:
        if not has_card_to_draw(state):
            return NONE
        rebuild_pile(state)
    card = pop_card(state)
    give_card(state, seat, card)
    if face_up or (faces_of(state).is_two_sided and state.bottom_is_seen and not state.draw_size):
        show_new_card(state, seat, card)
    return card
