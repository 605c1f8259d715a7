"""Which actions are legal. `update_legal` decides after each move; the rest read its answer."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NONE, NUM_COLORS
from uno_env.engine import state as engine
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.seating import is_in, seat_at
from uno_env.engine.sets import has, lowest, only, same_face, same_symbol, size_of
from uno_env.engine.state import State

# An option is an action that plays no card. It is counted from `draw`, whose id is the deck's own.
TO_DRAW, TO_PASS, TO_CHALLENGE, TO_CALL, TO_CATCH = range(5)
MAY_DRAW, MAY_PASS, MAY_CHALLENGE, MAY_CALL, MAY_CATCH = (1 << option for option in range(5))


@compiled
def matching_cards(state: State) -> int:
    """The cards that go on the top card."""
    faces = faces_of(state)
    return faces.of_color[state.color] | same_symbol(state, state.top) | faces.wild


@compiled
def stacking_cards(state: State) -> int:
    """The cards that pass on the penalty of the top card."""
    faces, stacking = faces_of(state), state.rules.stacking
    if stacking == engine.STACK_OFF or not has(faces.stackable, state.top):
        return 0
    if stacking == engine.STACK_MIXED:
        return matching_cards(state) & faces.stackable
    if stacking == engine.STACK_AT_LEAST:
        return drawing_at_least(state, faces.draws[state.top])
    if stacking == engine.STACK_SAME or not has(faces.wild, state.top):
        return same_symbol(state, state.top)
    return 0


@compiled
def drawing_at_least(state: State, count: int) -> int:
    """The penalty cards with a count of that many or more."""
    faces = faces_of(state)
    found = left = faces.stackable
    while left:
        card = lowest(left)
        left &= ~same_symbol(state, card)
        if faces.draws[card] < count:
            found &= ~same_symbol(state, card)
    return found


@compiled
def bluff_cards(state: State) -> int:
    """The cards whose holder can't play a wild penalty card honestly now."""
    faces = faces_of(state)
    if state.rules.draw_four == engine.FREE:
        return 0
    if state.rules.draw_four_test == engine.NO_COLOR:
        return faces.of_color[state.color]
    return 0 if state.penalty else matching_cards(state) & ~faces.wild_penalties


@compiled
def honest(state: State, seat: int, cards: int) -> int:
    """`cards` without a wild penalty card that would be dishonest."""
    wild_penalties = faces_of(state).wild_penalties
    if cards & wild_penalties and state.hand_sets[seat] & bluff_cards(state):
        return cards & ~wild_penalties
    return cards


@compiled
def permitted(state: State, seat: int, cards: int) -> int:
    """`cards` without a wild penalty card that the rules forbid."""
    return honest(state, seat, cards) if state.rules.draw_four == engine.ENFORCED else cards


@compiled
def allowed_last_cards(state: State) -> int:
    """The cards that a hand may end on."""
    if state.rules.last_card == engine.ANY_LAST_CARD:
        return -1
    faces = faces_of(state)
    return faces.numbers if state.rules.last_card == engine.NUMBER_LAST_CARD else ~faces.wild


@compiled
def forbidden_discards(state: State, seat: int) -> int:
    """The cards that discard their colour, if that would end a hand that must end on a number."""
    faces = faces_of(state)
    if not faces.discarding or state.rules.last_card != engine.NUMBER_LAST_CARD:
        return 0
    held = state.hand_sets[seat] & faces.discarding
    if not held:
        return 0
    cards, count = state.hand_sets[seat] & faces.of_color[faces.color[lowest(held)]], 0
    while cards:  # They are counted, as a hand in a view may have cards without a name.
        count += state.hands[seat, lowest(cards)]
        cards &= cards - 1
    return held if count == state.hand_sizes[seat] else 0


@compiled
def usable_cards(state: State, seat: int) -> int:
    """The seat's cards, without a last one that `last_card` forbids."""
    if state.rules.last_card != engine.ANY_LAST_CARD and state.hand_sizes[seat] == 1:
        return state.hand_sets[seat] & allowed_last_cards(state)
    return state.hand_sets[seat] & ~forbidden_discards(state, seat)


@compiled
def _may_draw_by_choice(state: State) -> bool:
    if state.rules.reshuffle == engine.NEVER and state.draw_size == 0:
        return False
    return state.rules.voluntary_draw


@compiled
def _others_in(state: State) -> int:
    """A bit for each distance from the player, less one, at which somebody is still in."""
    distances = 0
    for distance in range(1, state.rules.players):
        distances |= is_in(state, seat_at(state, state.player, distance)) << (distance - 1)
    return distances


@compiled
def _as_faces(state: State, cards: int) -> int:
    found = 0
    while cards:
        found |= only(state, faces_of(state).face[lowest(cards)])
        cards &= cards - 1
    return found


@compiled
def _one_for_each_face(state: State, cards: int) -> int:
    """Of the cards that show one face, the one that would be played."""
    if size_of(_as_faces(state, cards)) == size_of(cards):  # It is so in most hands.
        return cards
    precedence, chosen = faces_of(state).precedence, 0
    while cards:
        best = lowest(cards)
        twins = cards & same_face(state, best)
        cards ^= twins
        while twins:
            best = lowest(twins) if precedence[lowest(twins)] > precedence[best] else best
            twins &= twins - 1
        chosen |= only(state, best)
    return chosen


@compiled
def update_legal(state: State) -> None:
    """End a move."""
    state.has_reshuffled = False
    faces, seat, phase = faces_of(state), state.player, state.phase
    hand = usable_cards(state, seat)
    cards, options = 0, 0
    if phase == engine.ASK_TURN:
        cards = hand & matching_cards(state)
        if _may_draw_by_choice(state) or not honest(state, seat, cards):
            options = MAY_DRAW
    elif phase == engine.ASK_DRAWN:
        cards = only(state, state.drawn)
        if state.rules.drawn_card != engine.FORCED or not honest(state, seat, cards):
            options = MAY_PASS
    elif phase == engine.ASK_PENALTY:
        cards = hand & stacking_cards(state)
        options = MAY_DRAW | (MAY_CHALLENGE if state.challengeable else 0)
    elif phase == engine.ASK_CHALLENGE:
        options = MAY_CHALLENGE | MAY_PASS
    elif phase == engine.ASK_RUN:
        cards, options = hand & same_symbol(state, state.top), MAY_PASS
    elif phase == engine.ASK_SWAP:
        options = _others_in(state) << (faces.first_swap - faces.draw)
    elif phase == engine.ASK_TARGET:
        options = _others_in(state) << (faces.first_target - faces.draw)
    elif phase == engine.ASK_UNO:
        options = MAY_CALL | MAY_PASS
    elif phase == engine.ASK_CATCH:
        options = MAY_CATCH | MAY_PASS
    elif phase == engine.ASK_JUMP_IN:
        cards, options = hand & same_face(state, state.top), MAY_PASS
    elif phase == engine.ASK_COLOR:
        options = np.int64(state.colors) << (faces.first_color - faces.draw)
    if faces.is_two_sided:
        cards = _one_for_each_face(state, cards)
    state.playable, state.options = permitted(state, seat, cards), options


@compiled
def playable_faces(state: State) -> int:
    """`playable`, with each card as the one that its face goes by."""
    return _as_faces(state, state.playable) if faces_of(state).is_two_sided else state.playable


@compiled
def is_among(state: State, action: int, playable: int, options: int) -> bool:
    """Whether an action of the deck plays one of these faces, or is one of these options."""
    faces = faces_of(state)
    bit, lacks_color = faces.bit[action], faces.color_bit[action] & ~state.colors
    return has(options if faces.card_played[action] == NONE else playable, bit) & (not lacks_color)


@compiled
def is_legal(state: State, action: int) -> bool:
    """Whether the action is legal now. Any integer may be given."""
    if not 0 <= action < faces_of(state).actions:
        return False
    return is_among(state, action, playable_faces(state), state.options)


@compiled
def count_legal(state: State) -> int:
    naming = size_of(state.playable & faces_of(state).naming)
    return size_of(state.playable) + (size_of(state.colors) - 1) * naming + size_of(state.options)


@compiled
def forced_action(state: State) -> int:
    """The only legal action, or NONE if there is a choice or the game is over."""
    if count_legal(state) != 1:
        return NONE
    if state.options:
        return faces_of(state).draw + lowest(state.options)
    color = lowest(state.colors) if state.colors else 0
    return faces_of(state).action_of[lowest(state.playable), color]


@compiled
def write_mask(state: State, seat: int, mask: NDArray[np.int8]) -> None:
    """Mark the seat's legal actions: none, unless it is the one to act.

    It goes through the few playable cards, which is much faster than `is_legal` for every action.
    In a batch of several decks, the mask may be wider than this one needs.
    """
    clear(mask)
    if seat != state.player:
        return
    faces, cards, options = faces_of(state), state.playable, state.options
    # A colour that the deck lacks repeats another's action, as all do for a card that names none.
    some_color = lowest(state.colors) % NUM_COLORS
    while cards:
        actions = faces.action_of[np.uint64(lowest(cards))]
        cards &= cards - 1
        for color in range(NUM_COLORS):
            mask[np.uint16(actions[color if has(state.colors, color) else some_color])] = 1
    while options:
        mask[faces.draw + lowest(options)] = 1
        options &= options - 1
