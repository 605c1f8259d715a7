"""How `heuristic_v1` chooses: it takes the action that `card_worth.py` rates highest."""

from typing import Any

from numpy.typing import NDArray

from uno_env.agents.scripted.baselines import Probabilities, add_eager_probabilities, eager_action
from uno_env.agents.scripted.heuristic_v1.card_worth import (
    WEIGHTS,
    Outlook,
    Weights,
    card_worth,
    chance_lacks_color,
    outlook_of,
)
from uno_env.cards import (
    ACTION_OF,
    CHALLENGE,
    COLOR_OF,
    DRAW,
    FIRST_SWAP,
    NONE,
    NUM_COLORS,
    PASS,
    WILD,
)
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_fraction
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import has_card_to_draw
from uno_env.engine.legal import MAY_DRAW
from uno_env.engine.seating import distance_to, seat_at
from uno_env.engine.sets import lowest, size_of
from uno_env.engine.state import State

_BELOW_ANY_CARD = -1e9


@compiled
def heuristic_v1_action(state: State, stream: Stream) -> int:
    return weighted_action(state, WEIGHTS, stream)


@compiled
def weights_for(state: State, table: NDArray[Any]) -> Weights:
    """The row of a table like WEIGHTS that suits the number of players still in."""
    row = int(size_of(state.seats_in) > 2)
    return table[row]


@compiled
def weighted_action(state: State, table: NDArray[Any], stream: Stream) -> int:
    """The heuristic's choice with other weights, so that a rule's worth can be measured."""
    weights, outlook = weights_for(state, table), outlook_of(state)
    if state.playable:
        action = _best_play(state, outlook, weights)
        if action != DRAW:
            return action
    if _may_challenge(state) and random_fraction(stream) < _challenge_chance(state, weights):
        return CHALLENGE
    action = _without_playing(state, outlook)
    return eager_action(state, True, stream) if action == NONE else action


@compiled
def add_heuristic_v1_probabilities(state: State, out: Probabilities) -> None:
    """Add the probability with which `heuristic_v1_action` takes each action."""
    weights, outlook = weights_for(state, WEIGHTS), outlook_of(state)
    action = _best_play(state, outlook, weights)
    if action != DRAW:
        out[action] += 1
        return
    chance = min(_challenge_chance(state, weights), 1.0) if _may_challenge(state) else 0.0
    out[CHALLENGE] += chance
    action = _without_playing(state, outlook)
    if action == NONE:
        add_eager_probabilities(state, True, 1 - chance, out)
    else:
        out[action] += 1 - chance


@compiled
def _without_playing(state: State, outlook: Outlook) -> int:
    """The action when no card is played, or NONE to draw, call or name a colour like `greedy`."""
    if state.playable:
        return DRAW if state.options & MAY_DRAW else PASS
    if state.phase == engine.ASK_SWAP:
        return FIRST_SWAP + distance_to(state, outlook.seat, _swap_with(state, outlook)) - 1
    return NONE


@compiled
def _best_play(state: State, outlook: Outlook, weights: Weights) -> int:
    """The card worth most, or DRAW if all are better kept."""
    best, best_worth = DRAW, 0.0 if _may_wait(state, outlook) else _BELOW_ANY_CARD
    cards = state.playable
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        first, last = (COLOR_OF[card], COLOR_OF[card]) if card < WILD else (0, NUM_COLORS - 1)
        for color in range(first, last + 1):
            worth = card_worth(state, outlook, card, color, weights)
            if worth > best_worth and state.colors & (1 << color):
                best, best_worth = ACTION_OF[card, color], worth
    return best


@compiled
def _may_wait(state: State, outlook: Outlook) -> bool:
    """Whether it may decline to play. With nothing to draw, that could stall the game."""
    can_draw = has_card_to_draw(state)
    return (
        state.options != 0 and outlook.cards_left > 0 and can_draw and state.phase != engine.ASK_RUN
    )


@compiled
def _may_challenge(state: State) -> bool:
    """Whether the player is the victim of a +4 that could be a bluff."""
    return state.phase == engine.ASK_PENALTY and state.challengeable and state.bluff_cards != 0


@compiled
def _challenge_chance(state: State, weights: Weights) -> float:
    """It challenges at random, so that a bluffer is never safe. This may be more than 1."""
    accused = state.last_player
    chance = weights.challenge * (1 - chance_lacks_color(state, accused, state.color_before))
    return chance + weights.last_chance * (state.hand_sizes[accused] == 1)


@compiled
def _swap_with(state: State, outlook: Outlook) -> int:
    """The leading opponent, unless that is a bad trade and a partner can take it instead."""
    if state.rules.teams and state.hand_sizes[outlook.leader] > state.hand_sizes[outlook.seat]:
        return seat_at(state, outlook.seat, state.rules.players // 2)
    return outlook.leader
