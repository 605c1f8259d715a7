"""Cards that a seat handed over or was shown, in two bytes for each card of the deck.

An entry of `state.known` says "this holder has a copy of this card, and these seats know it". The
entries for one holder and card are nested: whoever knows of a second copy knows of the first.
"""

import numpy as np

from uno_env.cards import COPIES, MAX_DECK, MAX_PLAYERS
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.sets import lowest
from uno_env.engine.state import State

# A card's entries run from FIRST_ENTRY[card] up to FIRST_ENTRY[card + 1].
FIRST_ENTRY = np.concatenate([[0], np.cumsum(COPIES)])
HOLDER_BIT = MAX_PLAYERS
KNOWERS = (1 << HOLDER_BIT) - 1


@compiled
def known_holder(state: State, entry: int, seat: int) -> int:
    """The other player whom `seat` knows to hold the entry's card, or else `seat` itself."""
    return state.known[entry] >> HOLDER_BIT if state.known[entry] >> seat & 1 else seat


@compiled
def show_hand(state: State, holder: int, seat: int) -> None:
    """`seat` learns every card that `holder` has."""
    cards = state.hand_sets[holder]
    state.known_cards |= cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        missing = state.hands[holder, card]
        for entry in range(FIRST_ENTRY[card], FIRST_ENTRY[card + 1]):
            if state.known[entry] & KNOWERS and state.known[entry] >> HOLDER_BIT == holder:
                state.known[entry] |= 1 << seat
                missing -= 1
        for entry in range(FIRST_ENTRY[card], FIRST_ENTRY[card + 1]):
            if missing and not state.known[entry] & KNOWERS:
                state.known[entry] = holder << HOLDER_BIT | 1 << seat
                missing -= 1


@compiled
def forget_played(state: State, holder: int, card: int) -> None:
    """Nobody can tell copies apart, so each seat takes the played one for one that it knew."""
    if not state.known_cards >> card & 1:
        return
    widest, most_knowers, entries = 0, 0, 0
    for entry in range(FIRST_ENTRY[card], FIRST_ENTRY[card + 1]):
        knowers = state.known[entry] & KNOWERS
        entries += knowers != 0
        if knowers > most_knowers and state.known[entry] >> HOLDER_BIT == holder:
            widest, most_knowers = entry, knowers
    if most_knowers:
        state.known[widest] = 0
        if entries == 1:
            state.known_cards ^= 1 << card


@compiled
def swap_known(state: State, seat: int, other: int) -> None:
    for entry in range(MAX_DECK):
        holder = state.known[entry] >> HOLDER_BIT
        moves = (holder == seat) | (holder == other)
        state.known[entry] ^= moves * (seat ^ other) << HOLDER_BIT


@compiled
def forget_hands(state: State) -> None:
    """Nobody knows anything about any hand."""
    clear(state.known)
    state.known_cards = 0
    clear(state.hand_clues)
    clear(state.may_hold)
