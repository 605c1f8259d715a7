"""The entry points for one game at a time. Each takes the game as an array of one state."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import MAX_PLAYERS, NONE, NUM_ACTIONS, NUM_CARDS
from uno_env.engine import state as engine
from uno_env.engine.chance import seed_stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.deal import deal, next_dealer, start_game
from uno_env.engine.deck import discard, give_card
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.hidden import hide, pile_unseen, redeal
from uno_env.engine.journal import extend_log
from uno_env.engine.legal import forced_action, is_legal, update_legal
from uno_env.engine.state import State, States
from uno_env.engine.step import fine, fine_wrong_card, forfeit, step_in_round

# A move is an action, or one of these. Those that name a seat add it to the first of their kind.
WRONG_CARD, NEXT_DEAL = 128, 129
FIRST_FINE, FIRST_FORFEIT, FIRST_DEAL = range(130, 130 + 3 * MAX_PLAYERS, MAX_PLAYERS)
REFUSED = -1


@kernel
def make_move(states: States, log: NDArray[np.int32], move: int) -> tuple[int, ...]:
    """Make a move, which shuffles once at most.

    Returns the phase (REFUSED for an illegal action), the player, the number of events, the size
    of the shuffle, the only legal action, and the action that must follow a wrong card. The last
    two may be NONE.
    """
    state = states[0]
    logged, imposed = state.event_count, NONE
    state.order_size = 0
    if move < NUM_ACTIONS:
        if not is_legal(state, move):
            return REFUSED, state.player, logged, 0, NONE, NONE
        step_in_round(state, move)
    elif move == WRONG_CARD:
        imposed = fine_wrong_card(state)
    elif move == NEXT_DEAL or move >= FIRST_DEAL:
        deal(state, next_dealer(state) if move == NEXT_DEAL else move - FIRST_DEAL)
        logged = 0
    elif move >= FIRST_FORFEIT:
        forfeit(state, move - FIRST_FORFEIT)
    else:
        fine(state, move - FIRST_FINE)
    extend_log(state, log, logged)
    forced = forced_action(state) if imposed == NONE else NONE
    return state.phase, state.player, state.event_count, state.order_size, forced, imposed


@kernel
def cut_for_dealer(states: States, seed: int) -> int:
    return start_game(states[0], seed)


@kernel
def resume(states: States, log: NDArray[np.int32], count: int) -> tuple[int, int, int]:
    """Make the log's `count` events the round's. Return the phase, player and forced action."""
    state = states[0]
    state.event_count = count
    for index in range(max(count - engine.RECENT_EVENTS, 0), count):
        state.events[index & engine.RECENT_EVENTS - 1] = log[index]
    return state.phase, state.player, forced_action(state)


@kernel
def list_legal(states: States, out: NDArray[np.int8]) -> int:
    """Write the legal actions in order, and return how many they are."""
    count = 0
    for action in range(NUM_ACTIONS):
        out[count] = action
        count += is_legal(states[0], action)
    return count


@kernel
def hide_from(states: States, seat: int) -> None:
    hide(states[0], seat)


@kernel
def redeal_for(states: States, seat: int, seed: int) -> None:
    redeal(states[0], seat, seed)


@compiled
def _lay_discards(state: State, cards: NDArray[np.int8]) -> None:
    for card in cards:
        discard(state, card)


@kernel
def lay_out(
    states: States,
    hands: NDArray[np.int8],
    draw_pile: NDArray[np.int8],
    discards: NDArray[np.int8],
    rest_to_discards: bool,
    seed: int,
) -> None:
    """Put the cards of a position into a blank state. `discards` ends in the top card."""
    state = states[0]
    seed_stream(state.stream, seed)
    for seat in range(state.rules.players):
        for card in range(NUM_CARDS):
            for _ in range(hands[seat, card]):
                give_card(state, seat, card)
        note_unknown_cards(state, seat, state.hand_sizes[seat])

    # With every listed card out of the way, the unseen ones are the rest.
    _lay_discards(state, draw_pile)
    _lay_discards(state, discards)
    pile_unseen(state)
    state.discard_size = 0
    clear(state.discarded)
    if rest_to_discards:
        _lay_discards(state, state.draw_pile[: state.draw_size])
        state.draw_size = 0
    _lay_discards(state, discards)
    for index in range(len(draw_pile)):
        state.draw_pile[state.draw_size] = draw_pile[-1 - index]
        state.draw_size += 1

    state.seats_in = (1 << state.rules.players) - 1
    state.phase, state.color_before = engine.ASK_TURN, NONE
    update_legal(state)
