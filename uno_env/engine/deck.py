"""Moving cards between the piles and the hands."""

import numpy as np

from uno_env import events
from uno_env.cards import COPIES, MAX_DECK, NONE, NUM_CARDS
from uno_env.engine.chance import scramble, shuffle
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.journal import announce_fully, announce_on_top
from uno_env.engine.state import NEVER, TURN_OVER, State

# Every card that a deck can have, in order of id, so the blanks come last.
FULL_DECK = np.repeat(np.arange(NUM_CARDS, dtype=np.int8), COPIES)


@compiled
def give_card(state: State, seat: int, card: int) -> None:
    state.hands[seat, card] += 1
    state.hand_sets[seat] |= 1 << card
    state.hand_sizes[seat] += 1


@compiled
def take_card(state: State, seat: int, card: int) -> None:
    state.hands[seat, card] -= 1
    state.hand_sets[seat] ^= (state.hands[seat, card] == 0) << card
    state.hand_sizes[seat] -= 1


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
    if difference:
        shuffle(state.stream, cards, count)
    else:
        for index in range(count):
            cards[index] = state.order[index]
    for index in range(count):
        state.order[index] = cards[index]
    state.order_size, state.supplied_size = count, 0


@compiled
def rebuild_pile(state: State) -> None:
    """Make the discards under the top card the draw pile, which must be empty."""
    # The log may still need the last cards of the old pile. They fit above the discards.
    for index in range(MAX_DECK - state.discard_size):
        state.discards[MAX_DECK - 1 - index] = state.draw_pile[index]
    count = state.discard_size - 1
    for index in range(count):
        state.draw_pile[count - 1 - index] = state.discards[index]
    state.draw_size, state.discard_size = count, 0
    clear(state.discarded)
    discard(state, state.top)
    if state.rules.reshuffle != TURN_OVER:
        shuffle_pile(state, 0)
    announce_fully(state, events.RESHUFFLE, NONE, NONE, NONE, count, NONE)


@compiled
def pop_card(state: State) -> int:
    """Take the top card of a draw pile that has one."""
    state.draw_size -= 1
    return state.draw_pile[state.draw_size]


@compiled
def has_card_to_draw(state: State) -> bool:
    return state.draw_size > 0 or (state.discard_size > 1 and state.rules.reshuffle != NEVER)


@compiled
def draw_card(state: State, seat: int) -> int:
    """Give `seat` the next card and return it, or NONE if there is none to draw."""
    if state.draw_size == 0:
        if not has_card_to_draw(state):
            return NONE
        rebuild_pile(state)
    card = pop_card(state)
    give_card(state, seat, card)
    return card


@compiled
def punish(state: State, seat: int, count: int, kind: int) -> None:
    """Make `seat` draw `count` cards, or as many as there are."""
    drawn = 0
    while drawn < count and draw_card(state, seat) != NONE:
        drawn += 1
    note_unknown_cards(state, seat, drawn)
    announce_on_top(state, kind, seat, drawn)
