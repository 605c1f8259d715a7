"""Erasing what a seat can't know, and dealing it afresh."""

from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.chance import random_below, seed_stream, shuffle
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import pop_card
from uno_env.engine.faces import faces_of
from uno_env.engine.flipping import count_backs, pile_back
from uno_env.engine.knowledge import entries_for, known_holder, show_hand
from uno_env.engine.sets import lowest, only
from uno_env.engine.state import State


@compiled
def _add_copy(state: State, holder: int, card: int) -> None:
    """Name one of the cards that `hand_sizes` already counts."""
    state.hands[holder, card] += 1
    state.hand_sets[holder] |= only(state, card)


@compiled
def hide_hands(state: State, seat: int) -> None:
    """Leave the other hands with only their size and the cards that `seat` knows."""
    for holder in range(state.rules.players):
        while holder != seat and state.hand_sets[holder]:
            state.hands[holder, lowest(state.hand_sets[holder])] = 0
            state.hand_sets[holder] &= state.hand_sets[holder] - 1
    if state.known_cards:
        cards = state.known_cards
        while cards:
            card = lowest(cards)
            cards &= cards - 1
            for entry in entries_for(state, card):
                holder = known_holder(state, entry, seat)
                if holder != seat:
                    _add_copy(state, holder, card)
        clear(state.known)
        state.known_cards = 0
        # Written afresh, because an entry's index would reveal what other seats were shown.
        for holder in range(state.rules.players):
            if holder != seat:
                show_hand(state, holder, 1 << seat)


@compiled
def _hide_pile(state: State) -> None:
    """Of a two-sided pile, a card with the face that was seen stands in for each end."""
    back, bottom = pile_back(state), state.draw_pile[0]
    clear(state.draw_pile)
    if back != NONE:
        state.draw_pile[state.draw_size - 1] = back
        if state.bottom_is_seen:
            state.draw_pile[0] = faces_of(state).face[bottom] if state.draw_size > 1 else bottom


@compiled
def hide(state: State, seat: int) -> None:
    """Erase all that `seat` can't know."""
    hide_hands(state, seat)
    _hide_pile(state)
    # A reshuffle leaves drawn cards above the discards.
    for index in range(state.discard_size, len(state.discards)):
        state.discards[index] = 0
    clear(state.order)
    state.stream[0] = state.steps = state.order_size = state.supplied_size = 0
    state.bluffed = state.bluffed and state.last_player == seat
    if state.player != seat and state.phase < engine.WAITING:
        state.player, state.phase = seat, engine.WAITING
        state.playable = state.options = 0
    if state.phase != engine.ASK_DRAWN:
        state.drawn = NONE


@compiled
def pile_unseen(state: State) -> None:
    """Make a shuffled draw pile of every card that is in no hand and not discarded."""
    state.draw_size = 0
    for card in range(faces_of(state).cards):
        copies = state.deck[card] - state.discarded[card]
        for holder in range(state.rules.players):
            copies -= state.hands[holder, card]
        for _ in range(copies):
            state.draw_pile[state.draw_size] = card
            state.draw_size += 1
    shuffle(state.stream, state.draw_pile, state.draw_size)


@compiled
def unnamed_cards(state: State, holder: int) -> int:
    """How many cards of a hand `hide` erased."""
    count = state.hand_sizes[holder] + state.aside[holder]
    for card in range(faces_of(state).cards):
        count -= state.hands[holder, card]
    return count


@compiled
def judge_bluff(state: State, seat: int) -> None:
    """Work out whether another's play was honest, from the hand that it has been dealt."""
    if state.last_player != seat:
        state.bluffed = (state.hand_sets[state.last_player] & state.bluff_cards) != 0


@compiled
def _take_from_pile(state: State, index: int) -> int:
    card = state.draw_pile[index]
    state.draw_pile[index] = pop_card(state)
    return card


@compiled
def _take_with_back(state: State, back: int) -> int:
    index = 0
    while faces_of(state).back[state.draw_pile[index]] != back:
        index += 1
    return _take_from_pile(state, index)


@compiled
def _take_bottom(state: State, face: int, top_back: int) -> int:
    """A card with that face, as likely as it is to be spared by the backs that are on show."""
    faces = faces_of(state)
    while True:
        index = random_below(state.stream, state.draw_size)
        if faces.face[state.draw_pile[index]] != face:
            continue
        back, unseen = faces.back[state.draw_pile[index]], 0
        for other in range(state.draw_size):
            unseen += faces.back[state.draw_pile[other]] == back
        on_show = int(back == top_back)
        for holder in range(state.rules.players):
            on_show += state.backs[holder, back]
        if random_below(state.stream, unseen) >= on_show:
            return _take_from_pile(state, index)


@compiled
def _redeal_by_backs(state: State) -> None:
    """Each way to deal the unseen cards that agrees with the faces seen is equally likely."""
    size, top_back, bottom = state.draw_size, pile_back(state), state.draw_pile[0]
    has_bottom = state.bottom_is_seen and size > 0
    pile_unseen(state)
    count_backs(state, -1)  # The backs of the cards without a name are left.
    if has_bottom and size == 1:
        index = 0
        while state.draw_pile[index] != bottom:
            index += 1
        top_back, bottom = NONE, _take_from_pile(state, index)
    elif has_bottom:
        bottom = _take_bottom(state, bottom, top_back)
    for holder in range(state.rules.players):
        for back in range(faces_of(state).cards):
            for _ in range(state.backs[holder, back]):
                _add_copy(state, holder, _take_with_back(state, back))
    clear(state.backs)
    count_backs(state, 1)

    top = NONE if top_back == NONE else _take_with_back(state, top_back)
    shuffle(state.stream, state.draw_pile, state.draw_size)
    if has_bottom:
        state.draw_pile[state.draw_size], state.draw_pile[0] = state.draw_pile[0], bottom
    if top != NONE:
        state.draw_pile[size - 1] = top
    state.draw_size = size


@compiled
def redeal(state: State, seat: int, seed: int) -> None:
    """Fill the hands and the draw pile of a state that was hidden for `seat`."""
    seed_stream(state.stream, seed)
    if faces_of(state).is_two_sided:
        _redeal_by_backs(state)
    else:
        pile_unseen(state)
        for holder in range(state.rules.players):
            for _ in range(unnamed_cards(state, holder)):
                _add_copy(state, holder, pop_card(state))
    judge_bluff(state, seat)
