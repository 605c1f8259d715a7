"""Cards that a seat handed over or was shown, in two bytes for each card of the deck.

An entry of `state.known` says "this holder has a copy of this card, and these seats know it". The
entries for one holder and card are nested: whoever knows of a second copy knows of the first.
"""

import numpy as np

from uno_env.cards import MAX_PLAYERS
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.sets import has, lowest, only
from uno_env.engine.state import State

# An entry has a bit for each seat that knows of the card, and the holder's number above those.
HOLDER_BIT = MAX_PLAYERS
KNOWERS = EVERYBODY = (1 << HOLDER_BIT) - 1


@compiled
def entries_for(state: State, card: int) -> range:
    """The card's part of `known`, which has room for all its copies."""
    first_entry = faces_of(state).first_entry
    return range(np.int64(first_entry[card]), np.int64(first_entry[card + 1]))


@compiled
def _holder(state: State, entry: int) -> int:
    return state.known[entry] >> HOLDER_BIT


@compiled
def known_holder(state: State, entry: int, seat: int) -> int:
    """The other player whom `seat` knows to hold the entry's card, or else `seat` itself."""
    return _holder(state, entry) if state.known[entry] & (1 << seat) else seat


@compiled
def show_hand(state: State, holder: int, seats: int) -> None:
    """A set of seats learns every card that `holder` has."""
    cards = state.hand_sets[holder]
    state.known_cards |= cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        missing = state.hands[holder, card]
        for entry in entries_for(state, card):
            if state.known[entry] & KNOWERS and _holder(state, entry) == holder:
                state.known[entry] |= seats
                missing -= 1
        for entry in entries_for(state, card):
            if missing and not state.known[entry] & KNOWERS:
                state.known[entry] = (holder << HOLDER_BIT) | seats
                missing -= 1


@compiled
def show_new_card(state: State, holder: int, card: int) -> None:
    """Everybody has seen this card come into the hand."""
    state.known_cards |= only(state, card)
    for entry in entries_for(state, card):
        if not state.known[entry] & KNOWERS:
            state.known[entry] = (holder << HOLDER_BIT) | EVERYBODY
            return


@compiled
def forget_played(state: State, holder: int, card: int) -> None:
    """Every seat now knows of one copy fewer, since nobody can tell which copy was played."""
    if not has(state.known_cards, card):
        return
    widest, most_knowers, entries = 0, 0, 0
    for entry in entries_for(state, card):
        knowers = state.known[entry] & KNOWERS
        entries += knowers != 0
        if knowers > most_knowers and _holder(state, entry) == holder:
            widest, most_knowers = entry, knowers
    if most_knowers:
        state.known[widest] = 0
        if entries == 1:
            state.known_cards ^= only(state, card)


@compiled
def swap_known(state: State, seat: int, other: int) -> None:
    """Two seats have exchanged hands, so their entries change holder."""
    for entry in range(len(state.known)):
        holder = _holder(state, entry)
        moves = (holder == seat) | (holder == other)
        state.known[entry] ^= (moves * (seat ^ other)) << HOLDER_BIT


@compiled
def forget_hands(state: State) -> None:
    """Nobody knows anything about any hand."""
    clear(state.known)
    state.known_cards = 0
    clear(state.hand_clues)
    clear(state.may_hold)
