"""Moves whose cards are chosen one at a time, with their odds, in place of a shuffle.

No rule is repeated here. A move is tried on a copy of the state, and its events tell how many cards
it takes. The chosen cards are stacked where the engine will draw them, and the move is tried again
until it takes no card that is still open.

Cards that a seat takes at once, such as a hand or a penalty, are chosen in order of id. So each set
of cards has one history, and a penalty of four doesn't make 24.

A two-sided card is chosen as soon as one face of it shows: when it comes to the top of the draw
pile. It keeps its place from then on, which after a Flip is the bottom.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deal import deal, next_dealer, opening_cards
from uno_env.engine.faces import faces_of, record
from uno_env.engine.journal import event_at
from uno_env.engine.log import Log, cards_drawn, extend_log, is_one_by_one
from uno_env.engine.sets import has, size_of
from uno_env.engine.single import FIRST_DEAL, NEXT_DEAL
from uno_env.engine.state import TURN_OVER, State, States
from uno_env.engine.step import step_and_log
from uno_env.events import kind_in

PendingMove = Any  # one record of `pending_move_dtype`
Odds = NDArray[np.float64]


@functools.cache
def pending_move_dtype(layout: np.dtype[Any]) -> np.dtype[Any]:
    """The record of a move of a game with this layout."""
    return record(
        ("move", "i2"),  # an action or a deal, as `single.make_move` takes it
        # The cards that the move could take: the draw pile, and then any that it shuffles. Those
        # of a player whom it puts out can be among both.
        ("cards", "i1", 2 * layout["draw_pile"].shape[0]),
        ("size", "i2"),
        ("pile_size", "i2"),
        # Chance fills `cards[first_open:open_end]`, and has come as far as `chosen`.
        ("first_open", "i2"),
        ("chosen", "i2"),
        ("open_end", "i2"),
        # The first shuffled cards that go round the table, and how many hands they make.
        ("dealt", "i2"),
        ("hands", "i1"),
        ("wants_bottom", "?"),  # The next choice is of the last card, which a Flip brings up.
        ("pile_is_flipped", "?"),  # a pile of flipped discards leaves nothing to chance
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
    pending.first_open = pending.chosen = 1 if faces_of(state).is_two_sided else 0
    pending.open_end = 0 if pending.pile_is_flipped else pending.size - state.bottom_is_seen
    pending.dealt = pending.hands = 0
    pending.wants_bottom = False


@compiled
def choose_card(pending: PendingMove, card: int) -> None:
    """Put `card`, whose odds must be above zero, in the place that chance was asked for."""
    index = place = pending.chosen
    while pending.cards[index] != card:
        index += 1
    if pending.wants_bottom:
        pending.open_end -= 1
        place = pending.open_end
    else:
        pending.chosen += 1
    pending.cards[index] = pending.cards[place]
    pending.cards[place] = card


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
def make_pending_move(state: State, pending: PendingMove, log: Log) -> None:
    """Make the move with its cards as they lie. `log` may be empty."""
    stack_cards(state, pending)
    state.order_size = 0
    if pending.move < NEXT_DEAL:
        step_and_log(state, np.int64(pending.move), log)  # type: ignore[arg-type]
    else:
        deal(state, next_dealer(state) if pending.move == NEXT_DEAL else pending.move - FIRST_DEAL)
        extend_log(state, log, 0)


@compiled
def _has_event(state: State, first_event: int, kind: int) -> bool:
    for index in range(first_event, state.event_count):
        if kind_in(event_at(state, index)) == kind:
            return True
    return False


@compiled
def _add_shuffled_cards(pending: PendingMove, after: State, first_event: int) -> bool:
    """Open the cards that the move shuffles, once it is certain which they are."""
    if not after.order_size or pending.size > pending.pile_size:
        return False
    if pending.move >= NEXT_DEAL:
        pending.hands = after.rules.players
        pending.dealt = after.rules.players * after.rules.hand_size
    elif _has_event(after, first_event, events.SHUFFLE_HANDS):
        pending.dealt, pending.hands = after.order_size, size_of(after.seats_in)
    elif pending.chosen < pending.open_end:
        return False
    for index in range(after.order_size):
        pending.cards[pending.pile_size + index] = after.order[index]
    pending.first_open = pending.chosen = pending.pile_size
    pending.size = pending.open_end = pending.pile_size + after.order_size
    return True


@compiled
def _open_group(pending: PendingMove, after: State, first_event: int) -> tuple[int, int]:
    """The bounds in `cards` of the first group that is taken at once and isn't yet all chosen.

    They are equal if there is none.
    """
    start = 0
    chosen: Any = np.int64(pending.chosen)
    if chosen >= pending.open_end:
        return chosen, chosen
    if pending.dealt:
        start = pending.pile_size
        for hand in range(pending.hands):
            stop = start + len(range(hand, pending.dealt, pending.hands))
            if chosen < stop:
                return start, stop
            start = stop
    for index in range(first_event, after.event_count):
        event = event_at(after, index)
        stop = start + (1 if kind_in(event) == events.DEAL else cards_drawn(event))
        if chosen < stop:
            if is_one_by_one(after, event):
                return chosen, chosen + 1
            return max(start, pending.first_open), min(stop, pending.open_end)
        start = stop
    if faces_of(after).is_two_sided:
        shows_a_new_card = chosen == start
        is_open = not shows_a_new_card and pending.open_end == pending.size
        pending.wants_bottom = is_open and _has_event(after, first_event, events.FLIP)
        if shows_a_new_card or pending.wants_bottom:
            return chosen, chosen + 1
    return chosen, chosen


@compiled
def _binomial(total: int, taken: int) -> float:
    ways = 1.0 if taken <= total else 0.0
    for each in range(min(taken, total - taken)):
        ways = ways * (total - each) / (each + 1)
    return ways


@compiled
def _count_candidates(pending: PendingMove, after: State, counts: Odds) -> None:
    """The open copies of each card. One that can't open the round goes back, if another can."""
    openers, has_opener = opening_cards(after), False
    if pending.move >= NEXT_DEAL and pending.chosen == pending.dealt:
        for index in range(pending.chosen, pending.open_end):
            has_opener |= has(openers, pending.cards[index])
    for index in range(pending.chosen, pending.open_end):
        counts[pending.cards[index]] += not has_opener or has(openers, pending.cards[index])


@compiled
def _write_odds(pending: PendingMove, start: int, stop: int, odds: Odds) -> None:
    """Turn each card's copies in `odds` into the sets that the group could be with it next."""
    chosen, wanted = pending.chosen, stop - pending.chosen
    last = pending.cards[chosen - 1] if chosen > start else NONE
    taken = 0
    for index in range(start, chosen):
        taken += pending.cards[index] == last
    copies_of_last = taken + int(odds[last]) if taken else 0
    higher = 0
    for card in range(len(odds) - 1, -1, -1):
        left = int(odds[card])
        odds[card] = 0
        if left and card > last:
            with_card = _binomial(higher + left, wanted) - _binomial(higher, wanted)
            odds[card] = _binomial(copies_of_last, taken) * with_card
        elif card == last:
            for more in range(1, min(left, wanted) + 1):
                with_more = _binomial(copies_of_last, taken + more)
                odds[card] += with_more * _binomial(higher, wanted - more)
        higher += left


@compiled
def advance_move(state: State, pending: PendingMove, trial: States, log: Log, odds: Odds) -> bool:
    """Go on until chance has a choice of cards, and write each card's probability in `odds`.

    Returns True if the move needs no more cards. `trial[0]` is scratch space, and `log` is empty.
    """
    first_event = 0 if pending.move >= NEXT_DEAL else state.event_count
    while True:
        clear(odds)
        trial[0] = state
        after = trial[0]
        make_pending_move(after, pending, log)
        if _add_shuffled_cards(pending, after, first_event):
            continue
        start, stop = _open_group(pending, after, first_event)
        if start == stop:
            if state.rules.reshuffle == TURN_OVER and _has_event(
                after, first_event, events.RESHUFFLE
            ):
                pending.pile_is_flipped = True
            return True

        _count_candidates(pending, after, odds)
        _write_odds(pending, start, stop, odds)
        total, outcomes, possible = 0.0, 0, NONE
        for card in range(len(odds)):
            if odds[card]:
                total, outcomes, possible = total + odds[card], outcomes + 1, card
        if outcomes > 1:
            for card in range(len(odds)):
                odds[card] /= total
            return False
        choose_card(pending, possible)
