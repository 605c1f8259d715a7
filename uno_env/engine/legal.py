"""Which actions are legal. `update_legal` decides after each move; the rest read its answer."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import (
    ACTION_OF,
    CARD_PLAYED,
    CATCH,
    CHALLENGE,
    COLOR_AFTER,
    DRAW,
    DRAW_FOUR,
    FIRST_COLOR,
    FIRST_SWAP,
    NONE,
    NUM_ACTIONS,
    NUM_CARDS,
    NUM_COLORS,
    PASS,
    RANK_OF,
    SKIP,
    UNO,
)
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.seating import is_in, seat_at
from uno_env.engine.sets import (
    COLOR_CARDS,
    DRAW_FOURS,
    DRAW_TWOS,
    SAME_RANK,
    WILD_CARDS,
    lowest,
    size_of,
)
from uno_env.engine.state import State

MAY_DRAW, MAY_PASS, MAY_CHALLENGE, MAY_CALL, MAY_CATCH = (
    1 << (action - DRAW) for action in (DRAW, PASS, CHALLENGE, UNO, CATCH)
)
ALL_COLORS = (1 << NUM_COLORS) - 1
# Each action's bit, which is in `playable` or else in `options`.
_CARD_BIT = np.array([0 if card == NONE else 1 << card for card in CARD_PLAYED.tolist()])
_OPTION_BIT = np.array([0 if bit else 1 << (action - DRAW) for action, bit in enumerate(_CARD_BIT)])
# The bit of the colour that each action leaves in force, or 0 if it leaves none.
_COLOR_BIT = np.array([0 if color == NONE else 1 << color for color in COLOR_AFTER.tolist()])
# The cards that a hand may end on, for each value of `last_card` in turn.
_ALL_CARDS = (1 << NUM_CARDS) - 1
_NUMBER_CARDS = sum(1 << card for card in range(NUM_CARDS) if RANK_OF[card] < SKIP)
_LAST_CARDS = np.array([_ALL_CARDS, _ALL_CARDS & ~WILD_CARDS, _NUMBER_CARDS])


@compiled
def matching_cards(state: State) -> int:
    """The cards that go on the top card."""
    return COLOR_CARDS[state.color] | SAME_RANK[state.top] | WILD_CARDS


@compiled
def stacking_cards(state: State) -> int:
    """The cards that pass on the penalty of the +2 or +4 on top."""
    stacking = state.rules.stacking
    if stacking == engine.STACK_MIXED:
        return matching_cards(state) & (DRAW_TWOS | DRAW_FOURS)
    if state.top == DRAW_FOUR:
        return DRAW_FOURS if stacking == engine.STACK_SAME else 0
    return 0 if stacking == engine.STACK_OFF else DRAW_TWOS


@compiled
def bluff_cards(state: State) -> int:
    """The cards whose holder can't play an honest +4 now."""
    if state.rules.draw_four == engine.FREE:
        return 0
    if state.rules.draw_four_test == engine.NO_COLOR:
        return COLOR_CARDS[state.color]
    return 0 if state.penalty else matching_cards(state) & ~DRAW_FOURS


@compiled
def honest(state: State, seat: int, cards: int) -> int:
    """`cards` without a +4 that would be dishonest."""
    if cards & DRAW_FOURS and state.hand_sets[seat] & bluff_cards(state):
        return cards & ~DRAW_FOURS
    return cards


@compiled
def permitted(state: State, seat: int, cards: int) -> int:
    """`cards` without a +4 that the rules forbid."""
    return honest(state, seat, cards) if state.rules.draw_four == engine.ENFORCED else cards


@compiled
def allowed_last_cards(state: State) -> int:
    """The cards that a hand may end on."""
    return _LAST_CARDS[state.rules.last_card]


@compiled
def usable_cards(state: State, seat: int) -> int:
    """The seat's cards, without a last one that `last_card` forbids."""
    if state.rules.last_card != engine.ANY_LAST_CARD and state.hand_sizes[seat] == 1:
        return state.hand_sets[seat] & allowed_last_cards(state)
    return state.hand_sets[seat]


@compiled
def _may_draw_by_choice(state: State) -> bool:
    if state.rules.reshuffle == engine.NEVER and state.draw_size == 0:
        return False
    return state.rules.voluntary_draw


@compiled
def update_legal(state: State) -> None:
    seat, phase = state.player, state.phase
    hand = usable_cards(state, seat)
    cards, options = 0, 0
    if phase == engine.ASK_TURN:
        cards = hand & matching_cards(state)
        if _may_draw_by_choice(state) or not honest(state, seat, cards):
            options = MAY_DRAW
    elif phase == engine.ASK_DRAWN:
        cards = 1 << state.drawn
        if state.rules.drawn_card != engine.FORCED or not honest(state, seat, cards):
            options = MAY_PASS
    elif phase == engine.ASK_PENALTY:
        cards = hand & stacking_cards(state)
        options = MAY_DRAW | (MAY_CHALLENGE if state.challengeable else 0)
    elif phase == engine.ASK_CHALLENGE:
        options = MAY_CHALLENGE | MAY_PASS
    elif phase == engine.ASK_RUN:
        cards, options = hand & SAME_RANK[state.top], MAY_PASS
    elif phase == engine.ASK_SWAP:
        for distance in range(1, state.rules.players):
            if is_in(state, seat_at(state, seat, distance)):
                options |= 1 << (FIRST_SWAP + distance - 1 - DRAW)
    elif phase == engine.ASK_UNO:
        options = MAY_CALL | MAY_PASS
    elif phase == engine.ASK_CATCH:
        options = MAY_CATCH | MAY_PASS
    elif phase == engine.ASK_JUMP_IN:
        cards, options = hand & (1 << state.top), MAY_PASS
    elif phase == engine.ASK_COLOR:
        options = np.int64(state.colors) << (FIRST_COLOR - DRAW)  # type: ignore[assignment]
    state.playable, state.options = permitted(state, seat, cards), options


@compiled
def is_legal(state: State, action: int) -> bool:
    """Whether the action is legal now. Any integer may be given."""
    if not 0 <= action < NUM_ACTIONS or _COLOR_BIT[action] & ~state.colors:
        return False
    return ((state.playable & _CARD_BIT[action]) | (state.options & _OPTION_BIT[action])) != 0


@compiled
def count_legal(state: State) -> int:
    wilds = size_of(state.playable & WILD_CARDS)
    return size_of(state.playable) + (size_of(state.colors) - 1) * wilds + size_of(state.options)


@compiled
def forced_action(state: State) -> int:
    """The only legal action, or NONE if there is a choice or the game is over."""
    if count_legal(state) != 1:
        return NONE
    if state.options:
        return DRAW + lowest(state.options)
    return ACTION_OF[lowest(state.playable), lowest(state.colors)]


@compiled
def write_mask(state: State, seat: int, mask: NDArray[np.int8]) -> None:
    """Mark the seat's legal actions: none, unless it is the one to act."""
    cards, options = (state.playable, state.options) if seat == state.player else (0, 0)
    for action in range(NUM_ACTIONS):
        mask[action] = ((cards & _CARD_BIT[action]) | (options & _OPTION_BIT[action])) != 0
    if state.colors != ALL_COLORS:
        for action in range(NUM_ACTIONS):
            if _COLOR_BIT[action] & ~state.colors:
                mask[action] = 0
