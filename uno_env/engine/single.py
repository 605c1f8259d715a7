"""The entry points for one game at a time. Each takes the game as an array of one state."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.engine import state as engine
from uno_env.engine.chance import seed_stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import atomic_kernel, compiled
from uno_env.engine.deal import deal, start_game
from uno_env.engine.deck import discard, give_card
from uno_env.engine.faces import faces_of
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.hidden import hide, pile_unseen, redeal
from uno_env.engine.legal import forced_action, is_among, is_legal, playable_faces, update_legal
from uno_env.engine.log import COUNTERS, GAME_NUMBER, NOTE, SIZE, Log, copy_seen, start_log
from uno_env.engine.state import State, States
from uno_env.engine.step import deal_next_round, fine, fine_wrong_card, forfeit, step_and_log

# A move is an action, or one of these. Those that name a seat add it to the first of their kind.
WRONG_CARD, NEXT_DEAL = 200, 201
FIRST_FINE, FIRST_FORFEIT, FIRST_DEAL = range(202, 202 + 3 * MAX_PLAYERS, MAX_PLAYERS)
REFUSED = -1
PACKED_ACTIONS = 7  # So many bytes fit in a positive integer.


@atomic_kernel
def make_move(states: States, log: Log, move: int) -> tuple[int, ...]:
    """Make a move, which shuffles once at most.

    Returns the phase (REFUSED for an illegal action), the player, the size of the log, the size
    of the shuffle, the only legal action, and the action that must follow a wrong card. The last
    two may be NONE.
    """
    state = states[0]
    imposed = NONE
    state.order_size = 0
    if move < WRONG_CARD:
        if not is_legal(state, move):
            return REFUSED, state.player, log[SIZE], 0, NONE, NONE
        step_and_log(state, move, log)
    elif move == WRONG_CARD:
        imposed = fine_wrong_card(state, log)
    elif move == NEXT_DEAL:
        deal_next_round(state, log)
    elif move >= FIRST_DEAL:
        deal(state, move - FIRST_DEAL)
        start_log(state, log)
    elif move >= FIRST_FORFEIT:
        forfeit(state, move - FIRST_FORFEIT, log)
    else:
        fine(state, move - FIRST_FINE, log)
    forced = forced_action(state) if imposed == NONE else NONE
    return state.phase, state.player, log[SIZE], state.order_size, forced, imposed


@atomic_kernel
def cut_for_dealer(states: States, seed: int) -> int:
    return start_game(states[0], seed)


@atomic_kernel
def whose_move(states: States) -> tuple[int, int, int]:
    """The phase, the player, and the only legal action or NONE."""
    return states[0].phase, states[0].player, forced_action(states[0])


@atomic_kernel
def log_position(states: States, log: Log) -> int:
    """Begin the log of a game that was laid out, and return its size."""
    start_log(states[0], log)
    return log[SIZE]


@atomic_kernel
def last_events_start(entries: Log, count: int) -> int:
    """The index from which the entries hold their last `count` events, with their notes."""
    start = len(entries)
    while start and (count or entries[start - 1] & NOTE):
        start -= 1
        count -= not entries[start] & NOTE
    return start


@atomic_kernel
def allows(states: States, action: int) -> bool:
    return is_legal(states[0], action)


@atomic_kernel
def pack_legal(states: States) -> tuple[int, int]:
    """The number of legal actions, and their ids as the bytes of an integer, if they fit."""
    count = packed = 0
    state = states[0]
    playable = playable_faces(state)
    for action in range(faces_of(state).actions):
        if is_among(state, action, playable, state.options):
            count, packed = count + 1, packed << 8 | action
    return count, packed


@atomic_kernel
def list_legal(states: States, out: NDArray[np.uint8]) -> int:
    """Write the legal actions in order, and return how many they are."""
    count = 0
    for action in range(faces_of(states[0]).actions):
        out[count] = action
        count += is_legal(states[0], action)
    return count


@atomic_kernel
def look(
    states: States, seat: int, log: Log, stop: int, seen: Log, size: int, read: int, game: int
) -> tuple[int, int]:
    """Hide the state from a seat, and add its new entries of the log to `seen[:size]`.

    The log counts up to `stop`, or whole for NONE. Returns the new `size` and `read`. If `seen` is
    too small or out of date, nothing is done and both are NONE.
    """
    stop = log[SIZE] if stop == NONE else stop
    room = min(len(seen) - size, len(log) - COUNTERS)
    if game != log[GAME_NUMBER] or not 0 <= stop - read <= room:
        return NONE, NONE
    hide(states[0], seat)
    return copy_seen(log, read, stop, seat, seen, size), stop


@atomic_kernel
def redeal_for(states: States, seat: int, seed: int) -> None:
    redeal(states[0], seat, seed)


@compiled
def _lay_discards(state: State, cards: NDArray[np.int8]) -> None:
    for card in cards:
        discard(state, card)


@atomic_kernel
def lay_out(
    states: States,
    hands: NDArray[np.int64],
    draw_pile: NDArray[np.int8],
    discards: NDArray[np.int8],
    rest_to_discards: bool,
    seed: int,
) -> None:
    """Put the cards of a position into a blank state. `discards` ends in the top card."""
    state = states[0]
    seed_stream(state.stream, seed)
    for seat in range(state.rules.players):
        for card in range(faces_of(state).cards):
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
