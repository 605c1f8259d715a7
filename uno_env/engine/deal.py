"""The cut, the deal and the opening card."""

import numpy as np

from uno_env import events
from uno_env.cards import CLASSIC_SIZE, COPIES, MAX_BLANKS, NONE
from uno_env.engine import state as engine
from uno_env.engine.asking import ask, end_turn
from uno_env.engine.chance import random_below, seed_stream
from uno_env.engine.compiler.intrinsics import clear, field_or
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import discard, give_card, pop_card, shuffle_pile
from uno_env.engine.effects import take_effect
from uno_env.engine.faces import NUMBERS, faces_of
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.journal import announce_on_top
from uno_env.engine.knowledge import forget_hands
from uno_env.engine.legal import drawing_at_least, update_legal
from uno_env.engine.seating import next_seat
from uno_env.engine.sets import has, lowest, size_of
from uno_env.engine.state import State

# The classic deck in order of id, so that the blanks come last.
_CLASSIC_DECK = np.repeat(np.arange(len(COPIES), dtype=np.int8), COPIES)


@compiled
def _gather_deck(state: State) -> None:
    """Make the draw pile the whole deck, in order of id."""
    classic_size = (CLASSIC_SIZE - MAX_BLANKS + state.rules.blank_cards) * state.is_classic
    state.draw_size = field_or(state, "deck_size", classic_size)
    if state.draw_size:  # One block copy is much quicker than the loop below.
        whole_deck = field_or(state, "whole_deck", _CLASSIC_DECK)
        for index in range(len(state.draw_pile)):
            state.draw_pile[index] = whole_deck[index]
        return
    for card in range(faces_of(state).cards):
        for _ in range(state.deck[card]):
            state.draw_pile[state.draw_size] = card
            state.draw_size += 1


@compiled
def _cut_number(state: State) -> int:
    """Take a random number card out of the pile. Action cards go back."""
    while True:
        index = random_below(state.stream, state.draw_size)
        symbol = faces_of(state).symbol[state.draw_pile[index]]
        if symbol < NUMBERS:
            state.draw_pile[index] = pop_card(state)
            return symbol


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
def opening_cards(state: State) -> int:
    """The cards that may open a round. None may put a player out before the first move."""
    faces = faces_of(state)
    if state.rules.opening == engine.OPEN_ON_NUMBER:
        return faces.numbers
    if not state.rules.mercy:
        return faces.openers
    harmless = faces.stackable & ~drawing_at_least(state, state.rules.mercy - state.rules.hand_size)
    return faces.openers & (harmless | ~faces.penalties)


@compiled
def _has_opener(state: State, size: int) -> bool:
    for index in range(size):  # noqa: SIM110
        if has(opening_cards(state), state.draw_pile[index]):
            return True
    return False


@compiled
def _shuffle_deck(state: State) -> None:
    """Shuffle, and put back any card that can't open, so that `order` is the whole deal."""
    _gather_deck(state)
    shuffle_pile(state, 0)
    pile = state.draw_pile
    opening = state.draw_size - 1 - opening_depth(state)
    while not has(opening_cards(state), pile[opening]) and _has_opener(state, opening):
        other = random_below(state.stream, opening)
        pile[opening], pile[other] = pile[other], pile[opening]
        state.order[opening], state.order[other] = pile[opening], pile[other]


@compiled
def deal(state: State, dealer: int) -> None:
    """Start a round."""
    clear(state.hands[: state.rules.players])
    clear(state.hand_sets)
    clear(state.hand_sizes)
    clear(state.aside)
    if faces_of(state).is_two_sided:
        clear(state.backs[: state.rules.players])
    clear(state.discarded)
    clear(state.places)
    clear(state.round_scores)
    forget_hands(state)
    state.steps = state.event_count = state.discard_size = state.penalty = state.bluff_cards = 0
    state.passed = state.side = 0
    state.phase = engine.ASK_TURN
    state.challengeable = state.bluffed = state.bottom_is_seen = False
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
    faces = faces_of(state)
    state.color, state.color_before = faces.color[state.top], NONE
    announce_on_top(state, events.DEAL, dealer, state.rules.hand_size)
    if state.color == NONE and state.colors:
        ask(state, next_seat(state, dealer), engine.ASK_COLOR)
    elif not has(opening_cards(state), state.top):  # All that could open are in the hands.
        end_turn(state, dealer)
    elif has(faces.reversing, state.top):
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
