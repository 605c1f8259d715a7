"""Erasing what a seat can't know, and dealing it afresh."""

from uno_env.cards import MAX_DECK, NONE, NUM_CARDS
from uno_env.engine import state as engine
from uno_env.engine.chance import seed_stream, shuffle
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import FULL_DECK, pop_card
from uno_env.engine.knowledge import known_holder, show_hand
from uno_env.engine.sets import lowest
from uno_env.engine.state import State


@compiled
def _add_copy(state: State, holder: int, card: int) -> None:
    """Name one of the cards that `hand_sizes` already counts."""
    state.hands[holder, card] += 1
    state.hand_sets[holder] |= 1 << card


@compiled
def hide_hands(state: State, seat: int) -> None:
    """Leave the other hands with only their size and the cards that `seat` knows."""
    for holder in range(state.rules.players):
        while holder != seat and state.hand_sets[holder]:
            state.hands[holder, lowest(state.hand_sets[holder])] = 0
            state.hand_sets[holder] &= state.hand_sets[holder] - 1
    if state.known_cards:
        state.known_cards = 0
        for entry in range(MAX_DECK):
            holder = known_holder(state, entry, seat)
            state.known[entry] = 0
            if holder != seat:
                _add_copy(state, holder, FULL_DECK[entry])
        # Written afresh, because an entry's index would reveal what other seats were shown.
        for holder in range(state.rules.players):
            if holder != seat:
                show_hand(state, holder, seat)


@compiled
def hide(state: State, seat: int) -> None:
    """Erase all that `seat` can't know."""
    hide_hands(state, seat)
    clear(state.draw_pile)
    for index in range(state.discard_size, MAX_DECK):  # A reshuffle leaves drawn cards here.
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
    for card in range(NUM_CARDS):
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
    count = state.hand_sizes[holder]
    for card in range(NUM_CARDS):
        count -= state.hands[holder, card]
    return count


@compiled
def judge_bluff(state: State, seat: int) -> None:
    """Work out whether another's +4 was honest, from the hand that it has been dealt."""
    if state.last_player != seat:
        state.bluffed = (state.hand_sets[state.last_player] & state.bluff_cards) != 0


@compiled
def redeal(state: State, seat: int, seed: int) -> None:
    """Fill the hands and the draw pile of a state that was hidden for `seat`."""
    seed_stream(state.stream, seed)
    pile_unseen(state)
    for holder in range(state.rules.players):
        for _ in range(unnamed_cards(state, holder)):
            _add_copy(state, holder, pop_card(state))
    judge_bluff(state, seat)
