"""The three ways in which whole hands move."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import give_card, pile_hand, pop_card, shuffle_pile
from uno_env.engine.faces import faces_of
from uno_env.engine.hand_clues import note_unknown_cards, swap_clues
from uno_env.engine.journal import announce
from uno_env.engine.knowledge import forget_hands, show_hand, swap_known
from uno_env.engine.seating import is_in, next_seat
from uno_env.engine.state import State


@compiled
def _exchange(state: State, seat: int, other: int) -> None:
    hands, sets, sizes = state.hands, state.hand_sets, state.hand_sizes
    for card in range(faces_of(state).cards):
        hands[seat, card], hands[other, card] = hands[other, card], hands[seat, card]
    if faces_of(state).is_two_sided:
        backs = state.backs
        for back in range(faces_of(state).cards):
            backs[seat, back], backs[other, back] = backs[other, back], backs[seat, back]
    sets[seat], sets[other] = sets[other], sets[seat]
    sizes[seat], sizes[other] = sizes[other], sizes[seat]
    swap_clues(state, seat, other)
    swap_known(state, seat, other)


@compiled
def swap_hands(state: State, seat: int, other: int) -> None:
    _exchange(state, seat, other)
    show_hand(state, other, 1 << seat)
    show_hand(state, seat, 1 << other)
    announce(state, events.SWAP, seat, other)


@compiled
def rotate_hands(state: State, seat: int) -> None:
    """Every hand goes to the next player."""
    for giver in range(state.rules.players):
        show_hand(state, giver, 1 << giver)
    receiver = next_seat(state, seat)
    while receiver != seat:
        _exchange(state, seat, receiver)
        receiver = next_seat(state, receiver)
    announce(state, events.ROTATE, seat, NONE)


@compiled
def shuffle_hands(state: State, seat: int) -> None:
    """Pool the hands on top of the draw pile, and deal them out from the next player on."""
    start = state.draw_size
    for holder in range(state.rules.players):
        if is_in(state, holder):
            pile_hand(state, holder)
    shuffle_pile(state, start)
    forget_hands(state)
    receiver = seat
    while state.draw_size > start:
        receiver = next_seat(state, receiver)
        give_card(state, receiver, pop_card(state))
        note_unknown_cards(state, receiver, 1)
    announce(state, events.SHUFFLE_HANDS, seat, NONE)
