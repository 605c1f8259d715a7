"""Moves whose cards are chosen one at a time, with their odds, in place of a shuffle.

No rule is repeated here. A move is tried on a copy of the state, and its events tell how many cards
it takes. The chosen cards are stacked where the engine will draw them, and the move is tried again
until it takes no card that is still open.

Cards that a seat takes at once, such as a hand or a penalty, are chosen in order of id. So each set
of cards has one history, and a penalty of four doesn't make 24.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import CLASSIC_SIZE, DRAW_FOUR, NONE, NUM_CARDS
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deal import deal, next_dealer
from uno_env.engine.journal import event_at
from uno_env.engine.sets import size_of
from uno_env.engine.single import FIRST_DEAL, NEXT_DEAL
from uno_env.engine.state import TURN_OVER, State, States
from uno_env.engine.step import step_in_round
from uno_env.events import count_in, kind_in

PendingMove = Any  # one PENDING_MOVE_DTYPE record
Odds = NDArray[np.float64]

PENDING_MOVE_DTYPE = np.dtype(
    (
        np.record,
        [
            ("move", "i2"),  # an action or a deal, as `single.make_move` takes it
            # The cards that the move could take: the draw pile, and then any that it shuffles.
            ("cards", "i1", CLASSIC_SIZE),
            ("size", "i1"),
            ("pile_size", "i1"),
            ("chosen", "i1"),  # how many of `cards` have their final place
            # The first shuffled cards that go round the table, and how many hands they make.
            ("dealt", "i1"),
            ("hands", "i1"),
            ("pile_is_flipped", "?"),  # a pile of flipped discards leaves nothing to chance
        ],
    )
)

_BINOMIALS = np.array(
    [[math.comb(n, k) for k in range(CLASSIC_SIZE + 1)] for n in range(CLASSIC_SIZE + 1)],
    np.float64,
)


@compiled
def start_move(state: State, pending: PendingMove, move: int) -> None:
    """Make `move` the pending one, with none of its cards chosen."""
    is_deal = move >= NEXT_DEAL
    pending.move = move
    pending.size = pending.pile_size = 0 if is_deal else state.draw_size
    for index in range(pending.size):
        pending.cards[index] = state.draw_pile[state.draw_size - 1 - index]
    pending.pile_is_flipped = pending.pile_is_flipped and not is_deal
    pending.chosen = pending.size if pending.pile_is_flipped else 0
    pending.dealt = pending.hands = 0


@compiled
def choose_card(pending: PendingMove, card: int) -> None:
    """Make `card`, whose odds must be above zero, the next that the move takes."""
    index = pending.chosen
    while pending.cards[index] != card:
        index += 1
    pending.cards[index] = pending.cards[pending.chosen]
    pending.cards[pending.chosen] = card
    pending.chosen += 1


@compiled
def stack_cards(state: State, pending: PendingMove) -> None:
    """Put the cards where the engine will take them from."""
    for index in range(pending.pile_size):
        state.draw_pile[pending.pile_size - 1 - index] = pending.cards[index]
    shuffled = pending.cards[pending.pile_size : pending.size]
    state.supplied_size = len(shuffled)
    # `cards` lists hand after hand, but the engine deals one card to each in turn.
    index = 0
    for hand in range(pending.hands):
        for turn in range(hand, pending.dealt, pending.hands):
            state.order[len(shuffled) - 1 - turn] = shuffled[index]
            index += 1
    for index in range(pending.dealt, len(shuffled)):
        state.order[len(shuffled) - 1 - index] = shuffled[index]


@compiled
def _try_move(state: State, pending: PendingMove, trial: States) -> int:
    """Make the move on a copy of the state, and return the index of its first event."""
    trial[0] = state
    after = trial[0]
    stack_cards(after, pending)
    after.order_size = 0
    if pending.move < NEXT_DEAL:
        step_in_round(after, pending.move)
        return state.event_count
    deal(after, next_dealer(after) if pending.move == NEXT_DEAL else pending.move - FIRST_DEAL)
    return 0


@compiled
def _has_event(state: State, first_event: int, kind: int) -> bool:
    for index in range(first_event, state.event_count):
        if kind_in(event_at(state, index)) == kind:
            return True
    return False


@compiled
def _add_shuffled_cards(pending: PendingMove, after: State, first_event: int) -> None:
    for index in range(after.order_size):
        pending.cards[pending.pile_size + index] = after.order[index]
    pending.size += after.order_size
    if pending.move >= NEXT_DEAL:
        pending.hands = after.rules.players
        pending.dealt = after.rules.players * after.rules.hand_size
    elif _has_event(after, first_event, events.SHUFFLE_HANDS):
        pending.chosen = pending.pile_size
        pending.dealt, pending.hands = after.order_size, size_of(after.seats_in)


@compiled
def _open_group(pending: PendingMove, after: State, first_event: int) -> tuple[int, int]:
    """The bounds in `cards` of the first group that is taken at once and isn't yet all chosen.

    They are equal if there is none.
    """
    start = 0
    if pending.dealt:
        start = pending.pile_size
        for hand in range(pending.hands):
            stop = start + len(range(hand, pending.dealt, pending.hands))
            if pending.chosen < stop:
                return start, stop
            start = stop
    for index in range(first_event, after.event_count):
        kind = kind_in(event_at(after, index))
        count = count_in(event_at(after, index))
        if kind == events.DEAL:
            count = 1  # the opening card
        elif kind != events.DRAW and kind != events.PENALTY:
            count = 0
        stop = min(start + count, pending.size)
        if pending.chosen < stop:
            if kind == events.DRAW:  # each card may decide whether another follows
                return pending.chosen, pending.chosen + 1
            if pending.chosen < pending.pile_size:
                return start, min(stop, pending.pile_size)
            return max(start, pending.pile_size), stop
        start = stop
    return start, start


@compiled
def _write_odds(pending: PendingMove, start: int, stop: int, odds: Odds) -> None:
    """For each card, count the sets that the group could be if that card is its next lowest."""
    chosen, wanted = pending.chosen, stop - pending.chosen
    for index in range(chosen, pending.pile_size if chosen < pending.pile_size else pending.size):
        odds[pending.cards[index]] += 1
    if pending.move >= NEXT_DEAL and chosen == pending.dealt:
        odds[DRAW_FOUR] = 0  # as the opening card, it would go back

    last = pending.cards[chosen - 1] if chosen > start else NONE
    taken = 0
    for index in range(start, chosen):
        taken += pending.cards[index] == last
    copies_of_last = taken + int(odds[last]) if taken else 0
    higher = 0
    for card in range(NUM_CARDS - 1, -1, -1):
        left = int(odds[card])
        odds[card] = 0
        if card > last:
            with_card = _BINOMIALS[higher + left, wanted] - _BINOMIALS[higher, wanted]
            odds[card] = _BINOMIALS[copies_of_last, taken] * with_card
        elif card == last:
            for more in range(1, min(left, wanted) + 1):
                with_more = _BINOMIALS[copies_of_last, taken + more]
                odds[card] += with_more * _BINOMIALS[higher, wanted - more]
        higher += left


@compiled
def advance_move(state: State, pending: PendingMove, trial: States, odds: Odds) -> bool:
    """Go on until chance has a choice of cards, and write each card's probability in `odds`.

    Returns True if the move needs no more cards. `trial[0]` is then the state after it.
    """
    while True:
        clear(odds)
        first_event = _try_move(state, pending, trial)
        after = trial[0]
        if after.order_size and pending.size == pending.pile_size:
            _add_shuffled_cards(pending, after, first_event)
            continue
        start, stop = _open_group(pending, after, first_event)
        if start == stop:
            if state.rules.reshuffle == TURN_OVER and _has_event(
                after, first_event, events.RESHUFFLE
            ):
                pending.pile_is_flipped = True
            return True

        _write_odds(pending, start, stop, odds)
        total, outcomes, possible = 0.0, 0, NONE
        for card in range(NUM_CARDS):
            if odds[card]:
                total, outcomes, possible = total + odds[card], outcomes + 1, card
        if outcomes > 1:
            for card in range(NUM_CARDS):
                odds[card] /= total
            return False
        choose_card(pending, possible)
