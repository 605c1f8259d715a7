"""The log of a whole game: every event, and notes of what is no event, such as a seat's own cards.

A log is a ring of entries, followed by two counters. It is kept outside the state, and an empty
array stands for no log, so games that nobody views pay nothing. An entry is a packed event or a
note. A note is for one seat or for all, and comes before the event that it belongs to.
"""

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import MAX_DECK, NONE
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import TO_COLOR, faces_of
from uno_env.engine.flipping import pile_back
from uno_env.engine.journal import event_at
from uno_env.engine.legal import TO_CHALLENGE, TO_PASS
from uno_env.engine.seating import is_in
from uno_env.engine.sets import lowest
from uno_env.engine.state import ASK_UNO, ROUND_OVER, State
from uno_env.events import (
    CARD_BIT,
    END_BIT,
    SEAT_BIT,
    card_in,
    count_in,
    kind_in,
    seat_in,
    target_in,
)

Log = NDArray[np.int32]

# Where a log counts the entries of its game, and the games that it has held.
SIZE, GAME_NUMBER = -2, -1
COUNTERS = 2
# No move adds more entries than this. A card may be noted as its hand moves, and again as it is
# drawn after that hand was put out. Each seat has a few more.
MOST_ENTRIES_IN_A_MOVE = 2 * MAX_DECK + 90

# A note has this bit set. Its kind and seat lie where an event's do, and its value above them.
NOTE = 1 << END_BIT
NOTE_KINDS = (
    *("start", "held", "drew", "shown", "passed", "ends_turn", "score", "hand_size", "discard"),
    *("color", "clockwise", "position", "side", "back", "pile_back", "seen"),
)
(
    START,  # The seat's notes are complete from here on.
    HELD,  # A card of the hand that the seat was dealt or given.
    DREW,  # A card that the seat drew, or that anybody drew face up.
    SHOWN,  # A card of the hand that the seat challenged.
    PASSED,  # The seat declined something. No event follows.
    ENDS_TURN,  # The fine that follows ended its player's turn.
    SCORE,  # A total, for each seat in order, after going out or the end of a round.
    HAND_SIZE,  # This kind and the next four describe a starting position.
    DISCARD,  # Also a card that went under one which discards its colour.
    COLOR,
    CLOCKWISE,
    POSITION,  # Its value is the seat to act. No event follows.
    SIDE,  # of a starting position. This kind and the next three are for two-sided cards.
    BACK,  # The back of a card that came into a hand. Its value is `HOLDER * holder + back`.
    PILE_BACK,  # The back that the draw pile shows after the event.
    SEEN,  # A card that was held through a Flip. Its value is `HOLDER * holder + card`.
) = range(len(NOTE_KINDS))
HOLDER = 128


def new_logs(games: int, capacity: int) -> Log:
    """A row for each game. With no capacity, nothing is logged."""
    return np.zeros((games, capacity + COUNTERS if capacity else 0), np.int32)


def log_of(entries: Log) -> Log:
    """A log that holds these entries, with room for as many again and for a move more."""
    log = np.zeros(2 * (len(entries) + MOST_ENTRIES_IN_A_MOVE) + COUNTERS, np.int32)
    log[: len(entries)], log[SIZE] = entries, len(entries)
    return log


def with_room(log: Log, size: int) -> Log:
    """The log with its first `size` entries, or a larger copy if a move could wrap round it."""
    if size + MOST_ENTRIES_IN_A_MOVE + COUNTERS <= len(log):
        log[SIZE] = size
        return log
    larger = log_of(log[:size])
    larger[GAME_NUMBER] = log[GAME_NUMBER]
    return larger


def entries_of(log: Log) -> Log:
    """The entries that the ring still holds, oldest first."""
    ring, size = log[:-COUNTERS], log[SIZE]
    return ring[:size] if size <= len(ring) else np.roll(ring, -size)


@compiled
def _append(log: Log, entry: int) -> None:
    log[log[SIZE] % (len(log) - COUNTERS)] = entry
    log[SIZE] += 1


@compiled
def _note(log: Log, kind: int, seat: int, value: int) -> None:
    _append(log, NOTE | (kind + 1) | ((seat + 1) << SEAT_BIT) | ((value + 1) << CARD_BIT))


@compiled
def _note_hand(state: State, log: Log, kind: int, seat: int, holder: int) -> None:
    cards, offset = state.hand_sets[holder], HOLDER * holder if kind == SEEN else 0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        for _ in range(state.hands[holder, card]):
            _note(log, kind, seat, offset + card)


@compiled
def _note_cards(
    state: State, log: Log, kind: int, seat: int, cards: NDArray[np.int8], step: int, in_order: bool
) -> None:
    """Note every `step`-th card of a pile for `seat`, or for BACK, the backs for everybody.

    Cards that are taken at once have no order, so those are noted in order of id.
    """
    faces, last = faces_of(state), NONE
    reader, offset = (NONE, HOLDER * seat) if kind == BACK else (seat, 0)
    while last < HOLDER:
        following = HOLDER
        for index in range((len(cards) - 1) // step * step, -1, -step):
            value = faces.back[cards[index]] if kind == BACK else cards[index]
            if in_order or value == last:
                _note(log, kind, reader, offset + value)
            elif last < value < following:
                following = value
        last = following


@compiled
def _note_taken(
    state: State, log: Log, kind: int, event: int, seat: int, cards: NDArray[np.int8], step: int
) -> None:
    """Note cards that came into a hand by the event."""
    reader = NONE if kind_in(event) == events.REVEAL else seat
    in_order = is_one_by_one(state, event)
    _note_cards(state, log, kind, reader, cards, step, in_order)
    if faces_of(state).is_two_sided:
        _note_cards(state, log, BACK, seat, cards, step, in_order)


@compiled
def is_one_by_one(state: State, event: int) -> bool:
    """Whether each card of a draw may decide if another follows, or shows its back in turn."""
    kind = kind_in(event)
    if faces_of(state).is_two_sided:
        return kind != events.DEAL
    is_for_top = kind == events.PENALTY or kind == events.REVEAL
    return kind == events.DRAW or (is_for_top and faces_of(state).draws[card_in(event)] == TO_COLOR)


@compiled
def _note_dealt_hands(state: State, log: Log, event: int) -> None:
    players, step = state.rules.players, 1 if state.rules.clockwise else -1
    dealt = state.order[state.order_size - players * state.rules.hand_size : state.order_size]
    for turn in range(players):  # The dealer gets the last card, which `order` lists first.
        seat = (state.dealer - turn * step) % players
        _note_taken(state, log, HELD, event, seat, dealt[turn:], players)


@compiled
def _note_pile_back(state: State, log: Log) -> None:
    if pile_back(state) != NONE:
        _note(log, PILE_BACK, NONE, pile_back(state))


@compiled
def _note_position(state: State, log: Log) -> None:
    faces = faces_of(state)
    for seat in range(state.rules.players):
        _note_hand(state, log, HELD, seat, seat)
        _note(log, HAND_SIZE, NONE, state.hand_sizes[seat])
        for back in range(faces.cards if faces.is_two_sided else 0):
            for _ in range(state.backs[seat, back]):
                _note(log, BACK, NONE, HOLDER * seat + back)
    for index in range(state.discard_size):
        _note(log, DISCARD, NONE, state.discards[index])
    if faces.is_two_sided:
        _note(log, SIDE, NONE, state.side)
        _note_pile_back(state, log)
    _note(log, COLOR, NONE, state.color)
    _note(log, CLOCKWISE, NONE, 1 if state.direction == 1 else 0)
    _note(log, POSITION, NONE, state.player)


@compiled
def cards_drawn(event: int) -> int:
    kind = kind_in(event)
    is_penalty = kind == events.PENALTY or kind == events.FINE or kind == events.REVEAL
    return count_in(event) if kind == events.DRAW or is_penalty else 0


@compiled
def _note_table(state: State, log: Log, event: int) -> None:
    """The notes of an event that draws no card."""
    kind, seat, players = kind_in(event), seat_in(event), state.rules.players
    is_last = event == event_at(state, state.event_count - 1)
    ends_round = kind == events.MERCY and is_last and state.phase >= ROUND_OVER
    if kind == events.DEAL:
        _note_dealt_hands(state, log, event)
    elif kind == events.SWAP or kind == events.ROTATE or kind == events.SHUFFLE_HANDS:
        for other in range(players):
            is_part = kind != events.SWAP or other == seat or other == target_in(event)
            if is_part and is_in(state, other):
                _note_hand(state, log, HELD, other, other)
    elif kind == events.OUT or kind == events.BLOCKED or ends_round:
        for other in range(players):
            _note(log, SCORE, NONE, state.scores[other])
    elif kind == events.DISCARD:
        for index in range(state.discard_size - 1 - count_in(event), state.discard_size - 1):
            _note(log, DISCARD, NONE, state.discards[index])
    elif kind == events.FLIP:
        for other in range(players):
            _note_hand(state, log, SEEN, NONE, other)


@compiled
def _log_events(state: State, log: Log, logged: int) -> None:
    # Drawn cards stay in their pile's array, just above its size. One move can reshuffle once,
    # and the cards that it drew before that are then at the far end of `discards`.
    old_pile = state.discards[::-1]
    drawn, reshuffled, last_of_pile = 0, 0, NONE
    for index in range(logged, state.event_count):
        event = event_at(state, index)
        drawn += cards_drawn(event)
        if kind_in(event) == events.RESHUFFLE:
            reshuffled = count_in(event)
        if cards_drawn(event) or kind_in(event) == events.DEAL or kind_in(event) == events.FLIP:
            last_of_pile = index
    pile_size = reshuffled if reshuffled else state.draw_size + drawn
    old_size = drawn - (pile_size - state.draw_size)

    for index in range(logged, state.event_count):
        event = event_at(state, index)
        if cards_drawn(event):
            old = min(cards_drawn(event), old_size)
            new, seat = cards_drawn(event) - old, seat_in(event)
            _note_taken(state, log, DREW, event, seat, old_pile[old_size - old : old_size], 1)
            _note_taken(
                state, log, DREW, event, seat, state.draw_pile[pile_size - new : pile_size], 1
            )
            old_size, pile_size = old_size - old, pile_size - new
        else:
            _note_table(state, log, event)
        if index == last_of_pile:
            _note_pile_back(state, log)
        _append(log, event)


@compiled
def extend_log(state: State, log: Log, logged: int) -> None:
    """After a move or a deal, log the round's events from number `logged` on, with their notes."""
    if len(log) and logged < state.event_count:
        _log_events(state, log, logged)


@compiled
def start_log(state: State, log: Log) -> None:
    """Begin the log of a game that has just been dealt, or laid out as a position."""
    if len(log):
        log[SIZE] = 0
        log[GAME_NUMBER] += 1
        for seat in range(state.rules.players):
            _note(log, START, seat, NONE)
        if state.event_count:
            _log_events(state, log, 0)
        else:
            _note_position(state, log)


@compiled
def log_action(state: State, log: Log, action: int) -> None:
    """Before an action is taken, note what only its player will know of it."""
    if len(log):
        option = action - faces_of(state).draw
        if option == TO_PASS and state.phase != ASK_UNO:
            _note(log, PASSED, state.player, NONE)
        elif option == TO_CHALLENGE:
            _note_hand(state, log, SHOWN, state.player, state.last_player)


@compiled
def log_lost_turn(log: Log) -> None:
    """Note that the fine just logged ended its player's turn."""
    if len(log):
        log[SIZE] -= 1
        fine = log[log[SIZE] % (len(log) - COUNTERS)]
        _note(log, ENDS_TURN, NONE, NONE)
        _append(log, fine)


@compiled
def copy_seen(log: Log, start: int, stop: int, seat: int, out: Log, size: int) -> int:
    """Append to `out[:size]` what `seat` sees of a range of entries. Return its size."""
    for index in range(start, stop):
        entry = log[index % (len(log) - COUNTERS)]
        reader = seat_in(entry)
        if not entry & NOTE or reader == seat or reader == NONE:
            out[size] = entry
            size += 1
    return size
