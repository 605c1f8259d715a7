"""What the player to act can tell of another hand: from its draws, its backs and cards shown."""

from typing import NamedTuple

import numpy as np

from uno_env.cards import MAX_DECK, NONE, NUM_RANKS
from uno_env.engine.compiler.intrinsics import field_or
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import CLASSIC_FACES, Faces, faces_of
from uno_env.engine.knowledge import entries_for, known_holder
from uno_env.engine.sets import lowest, only, size_of
from uno_env.engine.state import MAY_HOLD_RANK, State

# The chance that so many unknown cards have none of one colour, or of one symbol, and that a hand
# has none of so many cards that its backs allow.
_MISSES_COLOR, _MISSES_SYMBOL, _MISSES_FRONTS = (
    chance ** np.arange(MAX_DECK + 1) for chance in (0.75, 0.92, 0.5)
)


class Reading(NamedTuple):
    holder: int
    held: int  # the set of cards that it is sure to have
    unknown: int  # how many of its cards were never shown
    possible: int  # in a two-sided deck, the set of other cards that its backs allow


@compiled
def idle_faces_of(state: State) -> Faces:
    """The table of the side that isn't in play. A one-sided deck mustn't be asked."""
    sides = field_or(state, "faces", CLASSIC_FACES)
    return sides[1 - state.side if len(sides) > 1 else 0]


@compiled
def unseen_copies(state: State, card: int) -> int:
    return state.deck[card] - state.discarded[card] - state.hands[state.player, card]


@compiled
def cards_behind(state: State, back: int) -> int:
    """The unseen cards that have this back."""
    idle = idle_faces_of(state)
    cards = found = idle.of_symbol[idle.symbol[back]] & (
        idle.of_color[idle.color[back]] | idle.wild
    )
    while cards:
        if not unseen_copies(state, lowest(cards)):
            found ^= only(state, lowest(cards))
        cards &= cards - 1
    return found


@compiled
def read_hand(state: State, holder: int) -> Reading:
    faces, unknown = faces_of(state), np.int64(state.hand_sizes[holder])
    held = possible = faces.one - 1
    cards = state.known_cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        for entry in entries_for(state, card):
            if known_holder(state, entry, state.player) == holder:
                held |= only(state, card)
                unknown -= 1
    for back in range(faces.cards if faces.is_two_sided and unknown else 0):
        if state.backs[holder, back]:
            fronts = cards_behind(state, back)
            if state.backs[holder, back] >= size_of(fronts):
                held |= fronts
            elif state.backs[holder, back] > size_of(fronts & held):
                possible |= fronts
    return Reading(holder, held, unknown, possible & ~held)  # type: ignore[arg-type]


@compiled
def chance_lacks(state: State, reading: Reading, cards: int, color: int, symbol: int) -> float:
    """The chance that the hand has none of `cards`, which are those of a colour and a symbol.

    Either may be NONE.
    """
    if reading.held & cards:
        return 0.0
    if faces_of(state).is_two_sided:
        return _MISSES_FRONTS[size_of(reading.possible & cards)]
    may_hold, unknown = state.may_hold[reading.holder], reading.unknown
    chance = _MISSES_COLOR[unknown if color == NONE else min(may_hold[color], unknown)]
    if symbol == NONE:
        return chance
    most = may_hold[MAY_HOLD_RANK + symbol] if symbol < NUM_RANKS else unknown
    return chance * _MISSES_SYMBOL[min(most, unknown)]
