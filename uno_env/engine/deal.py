"""The cut, the deal and the opening card."""

from uno_env import events
from uno_env.cards import (
    COLOR_OF,
    DRAW_FOUR,
    MAX_BLANKS,
    MAX_DECK,
    NONE,
    NUM_CARDS,
    RANK_OF,
    REVERSE,
    SKIP,
)
from uno_env.engine import state as engine
from uno_env.engine.chance import random_below, seed_stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import FULL_DECK, discard, give_card, pop_card, shuffle_pile
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.journal import announce_on_top
from uno_env.engine.knowledge import forget_hands
from uno_env.engine.legal import update_legal
from uno_env.engine.seating import next_seat
from uno_env.engine.sets import lowest, size_of
from uno_env.engine.state import State
from uno_env.engine.turn import ask, take_effect


@compiled
def _gather_deck(state: State) -> None:
    """Make the draw pile the whole deck, in order of id."""
    if state.is_classic:  # One block copy is much quicker than the loop below.
        state.draw_size = MAX_DECK - MAX_BLANKS + state.rules.blank_cards
        for index in range(MAX_DECK):
            state.draw_pile[index] = FULL_DECK[index]
        return
    state.draw_size = 0
    for card in range(NUM_CARDS):
        for _ in range(state.deck[card]):
            state.draw_pile[state.draw_size] = card
            state.draw_size += 1


@compiled
def _cut_number(state: State) -> int:
    """Take a random number card out of the pile. Action cards go back."""
    while True:
        index = random_below(state.stream, state.draw_size)
        rank = RANK_OF[state.draw_pile[index]]
        if rank < SKIP:
            state.draw_pile[index] = pop_card(state)
            return rank


@compiled
def cut(state: State) -> int:
    """The seat that cuts the highest number. Those tied cut again."""
    if not state.is_classic:  # It may have too few numbers to cut, and a cut favours no seat.
        return random_below(state.stream, state.rules.players)
    seats = (1 << state.rules.players) - 1
    while size_of(seats) > 1:
        _gather_deck(state)
        highest, leaders = NONE, 0
        while seats:
            seat, number = lowest(seats), _cut_number(state)
            seats &= seats - 1
            if number > highest:
                highest, leaders = number, 0
            if number == highest:
                leaders |= 1 << seat
        seats = leaders
    return lowest(seats)


@compiled
def dealt_depth(state: State, dealer: int, seat: int, number: int) -> int:
    """How far down the deck a seat's card lies. Each gets one in turn, and the dealer last."""
    distance = seat - dealer if state.rules.clockwise else dealer - seat
    return number * state.rules.players + (distance - 1) % state.rules.players


@compiled
def opening_depth(state: State) -> int:
    """How far down the deck the card lies that is turned up."""
    return state.rules.players * state.rules.hand_size


@compiled
def _shuffle_deck(state: State) -> None:
    """Shuffle, and put back any +4 that would be turned up, so that `order` is the whole deal."""
    _gather_deck(state)
    shuffle_pile(state, 0)
    pile = state.draw_pile
    opening = state.draw_size - 1 - opening_depth(state)
    while pile[opening] == DRAW_FOUR:
        other = random_below(state.stream, opening)
        pile[opening], pile[other] = pile[other], pile[opening]
        state.order[opening], state.order[other] = pile[opening], pile[other]


@compiled
def deal(state: State, dealer: int) -> None:
    """Start a round."""
    clear(state.hands)
    clear(state.hand_sets)
    clear(state.hand_sizes)
    clear(state.discarded)
    clear(state.places)
    clear(state.round_scores)
    forget_hands(state)
    state.steps = state.event_count = state.discard_size = state.penalty = state.bluff_cards = 0
    state.passed = 0
    state.challengeable = state.bluffed = False
    state.seats_in = (1 << state.rules.players) - 1
    state.direction = 1 if state.rules.clockwise else -1
    state.dealer = state.last_player = dealer

    _shuffle_deck(state)
    for seat in range(state.rules.players):
        for number in range(state.rules.hand_size):
            depth = dealt_depth(state, dealer, seat, number)
            give_card(state, seat, state.draw_pile[state.draw_size - 1 - depth])
        note_unknown_cards(state, seat, state.rules.hand_size)
    state.draw_size -= opening_depth(state)

    discard(state, pop_card(state))
    state.color, state.color_before = COLOR_OF[state.top], NONE
    announce_on_top(state, events.DEAL, dealer, state.rules.hand_size)
    if state.color == NONE:
        ask(state, next_seat(state, dealer), engine.ASK_COLOR)
    elif RANK_OF[state.top] == REVERSE:
        state.direction = -state.direction
        ask(state, dealer, engine.ASK_TURN)
    else:
        take_effect(state, dealer)
    update_legal(state)


@compiled
def next_dealer(state: State) -> int:
    return (state.dealer + (1 if state.rules.clockwise else -1)) % state.rules.players


@compiled
def start_game(state: State, seed: int) -> int:
    """Clear the scores, and return the first dealer."""
    seed_stream(state.stream, seed)
    clear(state.scores)
    clear(state.rewards)
    state.scoreless_rounds = 0
    return cut(state)
