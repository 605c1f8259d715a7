"""The `heuristic` agent: it takes the action that the rules of `card_worth.py` rate highest."""

from typing import Any

from numpy.typing import NDArray

from uno_env.agents.scripted.baselines import eager_action
from uno_env.agents.scripted.card_worth import (
    WEIGHTS,
    Outlook,
    Weights,
    card_worth,
    chance_of_gap,
    look_around,
)
from uno_env.cards import (
    ACTION_OF,
    CHALLENGE,
    COLOR_OF,
    DRAW,
    FIRST_SWAP,
    NUM_COLORS,
    PASS,
    WILD,
)
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_fraction
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.legal import MAY_DRAW
from uno_env.engine.seating import distance_to, seat_at
from uno_env.engine.sets import lowest, size_of
from uno_env.engine.state import State

_ANY_CARD = -1e9


@compiled
def heuristic_action(state: State, stream: Stream) -> int:
    return weighed_action(state, WEIGHTS, stream)


@compiled
def weights_for(state: State, table: NDArray[Any]) -> Weights:
    """The row of a table like WEIGHTS that suits the number of players still in."""
    row = int(size_of(state.seats_in) > 2)
    return table[row]


@compiled
def weighed_action(state: State, table: NDArray[Any], stream: Stream) -> int:
    """The heuristic's choice with other weights, so that a rule's worth can be measured."""
    weights, outlook = weights_for(state, table), look_around(state)
    if state.playable:
        action = _best_play(state, outlook, weights)
        if action != DRAW:
            return action
    is_victim = state.phase == engine.ASK_PENALTY
    if is_victim and state.challengeable and _doubts(state, outlook, weights, stream):
        return CHALLENGE
    if state.playable:
        return DRAW if state.options & MAY_DRAW else PASS
    if state.phase == engine.ASK_SWAP:
        return FIRST_SWAP + distance_to(state, outlook.seat, _swap_with(state, outlook)) - 1
    return eager_action(state, True, stream)  # draw, call, catch or name the longest colour


@compiled
def _best_play(state: State, outlook: Outlook, weights: Weights) -> int:
    """The card worth most, or DRAW if all are better kept."""
    best, best_worth = DRAW, 0.0 if _may_wait(state, outlook) else _ANY_CARD
    cards = state.playable
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        first, last = (COLOR_OF[card], COLOR_OF[card]) if card < WILD else (0, NUM_COLORS - 1)
        for color in range(first, last + 1):
            worth = card_worth(state, outlook, card, color, weights)
            if worth > best_worth:
                best, best_worth = ACTION_OF[card, color], worth
    return best


@compiled
def _may_wait(state: State, outlook: Outlook) -> bool:
    """Never with the last card or in a run, nor with nothing to draw: that could stall the game."""
    can_draw = state.draw_size + state.discard_size > 1
    return state.options != 0 and outlook.others > 0 and can_draw and state.phase != engine.ASK_RUN


@compiled
def _doubts(state: State, outlook: Outlook, weights: Weights, stream: Stream) -> bool:
    """Whether to challenge. Chance has a say, so that a bluffer can't tell when it is safe."""
    accused = state.last_player
    chance = weights.challenge * (1 - chance_of_gap(state, accused, state.color_before))
    chance += weights.last_chance * (state.hand_sizes[accused] == 1)
    return state.bluff_cards != 0 and random_fraction(stream) < chance


@compiled
def _swap_with(state: State, outlook: Outlook) -> int:
    """The leading opponent, unless that is a bad trade and a partner can take it instead."""
    if state.rules.teams and state.hand_sizes[outlook.leader] > state.hand_sizes[outlook.seat]:
        return seat_at(state, outlook.seat, state.rules.players // 2)
    return outlook.leader
