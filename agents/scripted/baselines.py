"""The baselines `random`, `greedy` and `uniform`. Frozen: published results depend on them."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NUM_COLORS, NUM_RANKS
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_below
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import TO_CALL, TO_CATCH, count_legal, honest
from uno_env.engine.sets import has, lowest, only, same_face, size_of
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
def copies_held(state: State, seat: int, cards: int) -> int:
    total = 0
    while cards:
        total += state.hands[seat, lowest(cards)]
        cards &= cards - 1
    return total


@compiled
def _cards_to_play(state: State, greedy: bool) -> int:
    """The cards held that it may choose: all honest ones, or those worth the most points."""
    cards = left = honest(state, state.player, state.playable)
    if faces_of(state).is_two_sided and state.phase != engine.ASK_DRAWN:
        while left:  # `playable` has one card for each face.
            cards |= same_face(state, lowest(left)) & state.hand_sets[state.player]
            left &= left - 1
    return _highest_scoring(state, cards) if greedy else cards


@compiled
def _random_card(state: State, cards: int, stream: Stream) -> int:
    """One of `cards` from the player's hand, each physical card equally likely."""
    hand = state.hands[state.player]
    index = random_below(stream, copies_held(state, state.player, cards)) - hand[lowest(cards)]
    while index >= 0:
        cards &= cards - 1
        index -= hand[lowest(cards)]
    return lowest(cards)


@compiled
def _highest_scoring(state: State, cards: int) -> int:
    """Those of `cards` that are worth the most points."""
    points, most, highest = faces_of(state).points, -1, cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        if points[card] > most:
            most, highest = points[card], only(state, card)
        elif points[card] == most:
            highest |= only(state, card)
    return highest


@compiled
def cards_of_color(state: State, seat: int, color: int) -> int:
    faces, count = faces_of(state), 0
    if faces.has_classic_ids:  # Its cards lie side by side, and adding them needs no branch.
        for rank in range(NUM_RANKS):
            count += state.hands[seat, color * NUM_RANKS + rank]
        return count
    return copies_held(state, seat, state.hand_sets[seat] & faces.of_color[color])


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
    faces = faces_of(state)
    cards = _cards_to_play(state, greedy)
    if cards:
        card = _random_card(state, cards, stream)
        color = _name_color(state, greedy, stream) if has(faces.naming, card) else 0
        return faces.action_of[card, color]
    if state.phase == engine.ASK_COLOR:
        return faces.first_color + _name_color(state, greedy, stream)
    if _chooses_a_seat(state):
        return faces.draw + random_member(state.options, stream)
    return faces.draw + _eager_option(state)


@compiled
def _chooses_a_seat(state: State) -> bool:
    return state.phase == engine.ASK_SWAP or state.phase == engine.ASK_TARGET


@compiled
def _eager_option(state: State) -> int:
    """What is done where there is no card, colour or seat to choose."""
    if state.phase == engine.ASK_UNO:
        return TO_CALL
    if state.phase == engine.ASK_CATCH:
        return TO_CATCH
    # That is `draw` if it is legal, or else `pass`, or the first action of a later decision.
    return lowest(state.options)


@compiled
def add_eager_probabilities(state: State, greedy: bool, weight: float, out: Probabilities) -> None:
    """Add `weight` times the probability with which `eager_action` takes each action."""
    faces, colors = faces_of(state), max(_colors_to_name(state, greedy), 1)
    cards = _cards_to_play(state, greedy)
    if cards:
        per_copy = weight / copies_held(state, state.player, cards) / size_of(colors)
        while cards:
            card = lowest(cards)
            cards &= cards - 1
            for index in range(size_of(colors)):
                action = faces.action_of[card, _nth(colors, index)]
                out[action] += per_copy * state.hands[state.player, card]
    elif state.phase == engine.ASK_COLOR:
        for index in range(size_of(colors)):
            out[faces.first_color + _nth(colors, index)] += weight / size_of(colors)
    elif _chooses_a_seat(state):
        for index in range(size_of(state.options)):
            out[faces.draw + _nth(state.options, index)] += weight / size_of(state.options)
    else:
        out[faces.draw + _eager_option(state)] += weight


@compiled
def uniform_action(state: State, stream: Stream) -> int:
    faces, index = faces_of(state), random_below(stream, count_legal(state))
    plain = state.playable & ~faces.naming
    if index < size_of(plain):
        return faces.action_of[_nth(plain, index), 0]
    index -= size_of(plain)
    if index < size_of(state.options):
        return faces.draw + _nth(state.options, index)
    index -= size_of(state.options)
    colors = size_of(state.colors)
    wild = _nth(state.playable & faces.naming, index // colors)
    return faces.action_of[wild, _nth(state.colors, index % colors)]
