"""The baselines `random`, `greedy` and `uniform`. Frozen: published results depend on them."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import (
    ACTION_OF,
    CATCH,
    DRAW,
    FIRST_COLOR,
    NUM_COLORS,
    NUM_RANKS,
    POINTS,
    UNO,
    WILD,
)
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_below
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.legal import count_legal, honest
from uno_env.engine.sets import WILD_CARDS, lowest, size_of
from uno_env.engine.state import State

Probabilities = NDArray[np.float64]  # one for each action


@compiled
def _nth(members: int, index: int) -> int:
    """The member of a bit set at that index, counting from the lowest."""
    for _ in range(index):
        members &= members - 1
    return lowest(members)


@compiled
def random_member(members: int, stream: Stream) -> int:
    return _nth(members, random_below(stream, size_of(members)))


@compiled
def _copies_held(state: State, cards: int) -> int:
    total = 0
    while cards:
        total += state.hands[state.player, lowest(cards)]
        cards &= cards - 1
    return total


@compiled
def _random_card(state: State, cards: int, stream: Stream) -> int:
    """One of `cards` from the player's hand, each physical card equally likely."""
    hand = state.hands[state.player]
    index = random_below(stream, _copies_held(state, cards)) - hand[lowest(cards)]
    while index >= 0:
        cards &= cards - 1
        index -= hand[lowest(cards)]
    return lowest(cards)


@compiled
def _highest_scoring(cards: int) -> int:
    """Those of `cards` that are worth the most points."""
    most, highest = -1, 0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        if POINTS[card] > most:
            most, highest = POINTS[card], 0
        if POINTS[card] == most:
            highest |= 1 << card
    return highest


@compiled
def cards_of_color(state: State, seat: int, color: int) -> int:
    count = 0
    for rank in range(NUM_RANKS):
        count += state.hands[seat, color * NUM_RANKS + rank]
    return count


@compiled
def _colors_to_name(state: State, greedy: bool) -> int:
    """The set of colours that are equally likely to be named: all, or the hand's longest."""
    if not greedy:
        return state.colors
    most, longest = -1, 0
    for color in range(NUM_COLORS):
        count = cards_of_color(state, state.player, color)
        if count > most:
            most, longest = count, 0
        if count == most:
            longest |= 1 << color
    return longest & state.colors


@compiled
def _name_color(state: State, greedy: bool, stream: Stream) -> int:
    return random_member(_colors_to_name(state, greedy), stream)


@compiled
def eager_action(state: State, greedy: bool, stream: Stream) -> int:
    """`random` and `greedy`: play whenever it is honest to, and never challenge."""
    cards = honest(state, state.player, state.playable)
    if cards:
        card = _random_card(state, _highest_scoring(cards) if greedy else cards, stream)
        color = _name_color(state, greedy, stream) if card >= WILD else 0
        return ACTION_OF[card, color]
    if state.phase == engine.ASK_COLOR:
        return FIRST_COLOR + _name_color(state, greedy, stream)
    if state.phase == engine.ASK_SWAP:
        return DRAW + random_member(state.options, stream)
    return _eager_answer(state)


@compiled
def _eager_answer(state: State) -> int:
    """What is done where there is no card, colour or seat to choose."""
    if state.phase == engine.ASK_UNO:
        return UNO
    if state.phase == engine.ASK_CATCH:
        return CATCH
    # That is `draw` if it is legal, or else `pass`, or the first action of a later decision.
    return DRAW + lowest(state.options)


@compiled
def add_eager_probabilities(state: State, greedy: bool, weight: float, out: Probabilities) -> None:
    """Add `weight` times the probability with which `eager_action` takes each action."""
    cards, colors = honest(state, state.player, state.playable), _colors_to_name(state, greedy)
    if cards:
        cards = _highest_scoring(cards) if greedy else cards
        per_copy = weight / _copies_held(state, cards) / size_of(colors)
        while cards:
            card = lowest(cards)
            cards &= cards - 1
            for index in range(size_of(colors)):
                action = ACTION_OF[card, _nth(colors, index)]
                out[action] += per_copy * state.hands[state.player, card]
    elif state.phase == engine.ASK_COLOR:
        for index in range(size_of(colors)):
            out[FIRST_COLOR + _nth(colors, index)] += weight / size_of(colors)
    elif state.phase == engine.ASK_SWAP:
        for index in range(size_of(state.options)):
            out[DRAW + _nth(state.options, index)] += weight / size_of(state.options)
    else:
        out[_eager_answer(state)] += weight


@compiled
def uniform_action(state: State, stream: Stream) -> int:
    index = random_below(stream, count_legal(state))
    colored = state.playable & ~WILD_CARDS
    if index < size_of(colored):
        return ACTION_OF[_nth(colored, index), 0]
    index -= size_of(colored)
    if index < size_of(state.options):
        return DRAW + _nth(state.options, index)
    index -= size_of(state.options)
    colors = size_of(state.colors)
    wild = _nth(state.playable & WILD_CARDS, index // colors)
    return ACTION_OF[wild, _nth(state.colors, index % colors)]
