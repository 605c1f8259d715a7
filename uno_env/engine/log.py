"""The log of a whole game: every event, and notes of what is no event, such as a seat's own cards.

A log is a ring of entries, followed by two counters. It is kept outside the state, and an empty
array stands for no log, so games that nobody views pay nothing. An entry is a packed event or a
note. A note is for one seat or for all, and comes before the event that it belongs to.
"""

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import CHALLENGE, NONE, NUM_CARDS, PASS
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.journal import event_at
from uno_env.engine.state import ASK_UNO, State
from uno_env.events import CARD_BIT, COUNT_BIT, END_BIT, KIND_BIT, SEAT_BIT, TARGET_BIT, event_part

Log = NDArray[np.int32]

# Where a log counts the entries of its game, and the games that it has held.
SIZE, GAME_NUMBER = -2, -1
COUNTERS = 2
# No move adds more entries than this: a note for each card of the deck, and a few for each seat.
MOST_ENTRIES_IN_A_MOVE = 200

# A note has this bit set. Its kind and seat lie where an event's do, and its value above them.
NOTE = 1 << END_BIT
NOTE_KINDS = (
    *("start", "held", "drew", "shown", "passed", "ends_turn", "score", "hand_size", "discard"),
    *("color", "clockwise", "position"),
)
(
    START,  # The seat's notes are complete from here on.
    HELD,  # A card of the hand that the seat was dealt or given.
    DREW,  # A card that the seat drew.
    SHOWN,  # A card of the hand that the seat challenged.
    PASSED,  # The seat declined something. No event follows.
    ENDS_TURN,  # The fine that follows ended its player's turn.
    SCORE,  # A total, for each seat in order, after going out or a blocked round.
    HAND_SIZE,  # This kind and the next four describe a starting position.
    DISCARD,
    COLOR,
    CLOCKWISE,
    POSITION,  # Its value is the seat to act. No event follows.
) = range(len(NOTE_KINDS))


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
    for card in range(NUM_CARDS):
        for _ in range(state.hands[holder, card]):
            _note(log, kind, seat, card)


@compiled
def _note_sorted(log: Log, kind: int, seat: int, cards: NDArray[np.int8], step: int) -> None:
    """Note every `step`-th card, in order of id: cards that are taken at once have no order."""
    last = NONE
    while True:
        card = NUM_CARDS
        for index in range(0, len(cards), step):
            if last < cards[index] < card:
                card = cards[index]
        if card == NUM_CARDS:
            return
        for index in range(0, len(cards), step):
            if cards[index] == card:
                _note(log, kind, seat, card)
        last = card


@compiled
def _note_drawn(log: Log, kind: int, seat: int, cards: NDArray[np.int8]) -> None:
    """Note a part of a pile, which is drawn from its end."""
    if kind == events.DRAW:
        for index in range(len(cards) - 1, -1, -1):
            _note(log, DREW, seat, cards[index])
    else:
        _note_sorted(log, DREW, seat, cards, 1)


@compiled
def _note_dealt_hands(state: State, log: Log) -> None:
    players, step = state.rules.players, 1 if state.rules.clockwise else -1
    dealt = state.order[state.order_size - players * state.rules.hand_size : state.order_size]
    for turn in range(players):  # The dealer gets the last card, which `order` lists first.
        _note_sorted(log, HELD, (state.dealer - turn * step) % players, dealt[turn:], players)


@compiled
def _note_position(state: State, log: Log) -> None:
    for seat in range(state.rules.players):
        _note_hand(state, log, HELD, seat, seat)
        _note(log, HAND_SIZE, NONE, state.hand_sizes[seat])
    for index in range(state.discard_size):
        _note(log, DISCARD, NONE, state.discards[index])
    _note(log, COLOR, NONE, state.color)
    _note(log, CLOCKWISE, NONE, 1 if state.direction == 1 else 0)
    _note(log, POSITION, NONE, state.player)


@compiled
def _cards_drawn(event: int) -> int:
    kind = event_part(event, KIND_BIT, SEAT_BIT)
    is_draw = kind == events.DRAW or kind == events.PENALTY or kind == events.FINE
    return event_part(event, COUNT_BIT, TARGET_BIT) if is_draw else 0


@compiled
def _log_events(state: State, log: Log, logged: int) -> None:
    # Drawn cards stay in their pile's array, just above its size. One move can reshuffle once,
    # and the cards that it drew before that are then at the far end of `discards`.
    old_pile = state.discards[::-1]
    drawn, reshuffled = 0, 0
    for index in range(logged, state.event_count):
        event = event_at(state, index)
        drawn += _cards_drawn(event)
        if event_part(event, KIND_BIT, SEAT_BIT) == events.RESHUFFLE:
            reshuffled = event_part(event, COUNT_BIT, TARGET_BIT)
    pile_size = reshuffled if reshuffled else state.draw_size + drawn
    old_size = drawn - (pile_size - state.draw_size)

    for index in range(logged, state.event_count):
        event = event_at(state, index)
        kind, seat = event_part(event, KIND_BIT, SEAT_BIT), event_part(event, SEAT_BIT, CARD_BIT)
        if _cards_drawn(event):
            old = min(_cards_drawn(event), old_size)
            new = _cards_drawn(event) - old
            _note_drawn(log, kind, seat, old_pile[old_size - old : old_size])
            _note_drawn(log, kind, seat, state.draw_pile[pile_size - new : pile_size])
            old_size, pile_size = old_size - old, pile_size - new
        elif kind == events.DEAL:
            _note_dealt_hands(state, log)
        elif kind == events.SWAP or kind == events.ROTATE or kind == events.SHUFFLE_HANDS:
            target = event_part(event, TARGET_BIT, END_BIT)
            for other in range(state.rules.players):
                if kind != events.SWAP or other == seat or other == target:
                    _note_hand(state, log, HELD, other, other)
        elif kind == events.OUT or kind == events.BLOCKED:
            for other in range(state.rules.players):
                _note(log, SCORE, NONE, state.scores[other])
        _append(log, event)


@compiled
def extend_log(state: State, log: Log, logged: int) -> None:
    """After a move or a deal, log the round's events from number `logged` on, with their notes."""
    if len(log):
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
        if action == PASS and state.phase != ASK_UNO:
            _note(log, PASSED, state.player, NONE)
        elif action == CHALLENGE:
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
        reader = event_part(entry, SEAT_BIT, CARD_BIT)
        if not entry & NOTE or reader == seat or reader == NONE:
            out[size] = entry
            size += 1
    return size
