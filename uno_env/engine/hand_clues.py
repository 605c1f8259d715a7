"""What public play gives away about each hand. It travels with the hand when hands move.

`hand_clues` fade with each of the holder's plays and draws. `may_hold` is the most cards of a
colour or symbol that the hand can have, if its holder draws only when unable to play. Symbols past
the classic deck's thirteen have no column, and a count stops at 127.
"""

import numpy as np

from uno_env.cards import NONE, NUM_COLORS, NUM_RANKS
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.state import (
    ANY_LAST_CARD,
    DREW_ON,
    FRESH_CLUE,
    LEFT,
    MAY_HOLD_RANK,
    MAY_HOLD_WILD,
    NAMED,
    NUMBER_LAST_CARD,
    PLAYED,
    State,
)

_MOST = 127
# By a card's colour and symbol: 1 in the columns of `may_hold` that count it. NONE is the last row.
_COUNTS_IN = np.zeros((NUM_COLORS + 1, NUM_RANKS + 1, MAY_HOLD_WILD + 1), np.int8)
_COUNTS_IN[range(NUM_COLORS), :, range(NUM_COLORS)] = 1
_COUNTS_IN[:NUM_COLORS, range(NUM_RANKS), range(MAY_HOLD_RANK, MAY_HOLD_WILD)] = 1
_COUNTS_IN[NONE, :, MAY_HOLD_WILD] = 1


@compiled
def _fade(state: State, seat: int) -> None:
    """Multiply the hand's clues by three quarters."""
    for clue in range(NAMED + 1):
        for color in range(NUM_COLORS):
            state.hand_clues[seat, clue, color] = (state.hand_clues[seat, clue, color] * 3) >> 2


@compiled
def note_unknown_cards(state: State, seat: int, count: int) -> None:
    """The hand took in `count` cards that could be anything."""
    room = np.int8(_MOST - min(count, _MOST))
    for column in range(MAY_HOLD_WILD + 1):
        state.may_hold[seat, column] = min(state.may_hold[seat, column], room) + (_MOST - room)


@compiled
def note_draw(state: State, seat: int, count: int) -> None:
    """The holder drew `count` cards instead of playing."""
    _fade(state, seat)
    if state.color == NONE:  # Every card is wild, so any could have been played.
        return
    state.hand_clues[seat, DREW_ON, state.color] = FRESH_CLUE
    # A last card that the rules forbid may match, and still be held.
    limit = state.rules.last_card if state.hand_sizes[seat] - count == 1 else ANY_LAST_CARD
    if limit == ANY_LAST_CARD:
        state.may_hold[seat, MAY_HOLD_WILD] = 0
    if limit != NUMBER_LAST_CARD:
        state.may_hold[seat, state.color] = 0
        faces = faces_of(state)
        if faces.color[state.top] != NONE and faces.symbol[state.top] < NUM_RANKS:
            state.may_hold[seat, MAY_HOLD_RANK + faces.symbol[state.top]] = 0


@compiled
def note_play(state: State, seat: int, just_drawn: bool) -> None:
    """The holder played the card that is now on top."""
    _fade(state, seat)
    faces, size = faces_of(state), np.int8(min(state.hand_sizes[seat], _MOST))
    color, symbol = faces.color[state.top], min(faces.symbol[state.top], NUM_RANKS)
    if color == NONE and state.color != NONE:
        state.hand_clues[seat, NAMED, state.color] = FRESH_CLUE
    if just_drawn:  # Chance chose that card, so it says nothing about the others.
        for column in range(MAY_HOLD_WILD + 1):
            state.may_hold[seat, column] = max(state.may_hold[seat, column] - 1, 0)
        return
    if state.color != state.color_before and state.color_before != NONE:
        state.hand_clues[seat, LEFT, state.color_before] = FRESH_CLUE
    if color != NONE:
        state.hand_clues[seat, PLAYED, state.color] = FRESH_CLUE
    for column in range(MAY_HOLD_WILD + 1):
        left = np.int8(state.may_hold[seat, column] - _COUNTS_IN[color, symbol, column])
        state.may_hold[seat, column] = min(max(left, np.int8(0)), size)


@compiled
def note_color_gone(state: State, seat: int) -> None:
    """The holder put down every card of the colour in force."""
    for column in range(MAY_HOLD_WILD + 1):
        state.may_hold[seat, column] = min(state.may_hold[seat, column], state.hand_sizes[seat])
    state.may_hold[seat, state.color] = 0


@compiled
def swap_clues(state: State, seat: int, other: int) -> None:
    clues, may_hold = state.hand_clues, state.may_hold
    for clue in range(NAMED + 1):
        for color in range(NUM_COLORS):
            mine = clues[seat, clue, color]
            clues[seat, clue, color] = clues[other, clue, color]
            clues[other, clue, color] = mine
    for column in range(MAY_HOLD_WILD + 1):
        mine = may_hold[seat, column]
        may_hold[seat, column] = may_hold[other, column]
        may_hold[other, column] = mine
