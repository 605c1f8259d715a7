"""The baselines `random`, `greedy` and `uniform`. Frozen: published results depend on them."""

from uno_env.cards import (
    ACTION_OF,
    CATCH,
    DRAW,
    FIRST_COLOR,
    NUM_COLORS,
    NUM_RANKS,
    PASS,
    POINTS,
    UNO,
    WILD,
)
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_below
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.legal import count_legal, honest, is_legal
from uno_env.engine.sets import WILD_CARDS, lowest, size_of
from uno_env.engine.state import State


@compiled
def _nth(members: int, index: int) -> int:
    for _ in range(index):
        members &= members - 1
    return lowest(members)


@compiled
def random_member(members: int, stream: Stream) -> int:
    return _nth(members, random_below(stream, size_of(members)))


@compiled
def _random_card(state: State, cards: int, stream: Stream) -> int:
    """One of `cards` from the player's hand, each physical card equally likely."""
    hand = state.hands[state.player]
    total, rest = 0, cards
    while rest:
        total += hand[lowest(rest)]
        rest &= rest - 1
    index = random_below(stream, total) - hand[lowest(cards)]
    while index >= 0:
        cards &= cards - 1
        index -= hand[lowest(cards)]
    return lowest(cards)


@compiled
def _highest_scoring(cards: int) -> int:
    """Those of `cards` that are worth the most points."""
    most, dearest = -1, 0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        if POINTS[card] > most:
            most, dearest = POINTS[card], 0
        if POINTS[card] == most:
            dearest |= 1 << card
    return dearest


@compiled
def cards_of_color(state: State, seat: int, color: int) -> int:
    count = 0
    for rank in range(NUM_RANKS):
        count += state.hands[seat, color * NUM_RANKS + rank]
    return count


@compiled
def _name_color(state: State, greedy: bool, stream: Stream) -> int:
    if not greedy:
        return random_below(stream, NUM_COLORS)
    most, longest = -1, 0
    for color in range(NUM_COLORS):
        count = cards_of_color(state, state.player, color)
        if count > most:
            most, longest = count, 0
        if count == most:
            longest |= 1 << color
    return random_member(longest, stream)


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
    if state.phase == engine.ASK_UNO:
        return UNO
    if state.phase == engine.ASK_CATCH:
        return CATCH
    return DRAW if is_legal(state, DRAW) else PASS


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
    return ACTION_OF[_nth(state.playable & WILD_CARDS, index // NUM_COLORS), index % NUM_COLORS]
