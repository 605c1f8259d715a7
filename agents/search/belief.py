"""Guessing the hidden hands from how their holders have played.

`View.sample` deals every unseen card with equal chance. Here each card has odds, whose logarithm
is a weighted sum of what the table has seen. Before a player's first move, all odds are 1.
In a two-sided deck the backs tell far more, and there the deal is `View.sample`'s.
"""

import math
from typing import Any

import numpy as np

from uno_env.cards import NUM_COLORS, NUM_RANKS
from uno_env.engine.chance import random_below, random_fraction, seed_stream
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import give_card, pop_card
from uno_env.engine.faces import faces_of
from uno_env.engine.hidden import judge_bluff, pile_unseen, redeal, unnamed_cards
from uno_env.engine.sets import has
from uno_env.engine.state import (
    FRESH_CLUE,
    LEFT,
    MAY_HOLD_RANK,
    MAY_HOLD_WILD,
    NAMED,
    PLAYED,
    State,
)

# `python benchmarks/belief.py` fits these to the hands that champion_v1 and heuristic_v1 hold.
# A weight that ends in `_late` is divided by the number of cards in the hand.
_WEIGHTS = {
    "passed_over": -4.1,  # The holder drew when this card could have been played.
    "wild": 0.19,  # Good players keep wild cards back.
    "wild_late": 0.32,
    "wild_passed_over": -0.79,
    "action_card": 0.11,
    "action_card_late": -0.22,
    "named": 0.04,  # The holder recently named the card's colour,
    "named_late": 2.46,
    "left": -0.21,  # changed away from it,
    "left_late": -2.71,
    "played": -0.2,  # or played it.
    "played_late": -0.71,
}
WEIGHTS = np.array([tuple(_WEIGHTS.values())], (np.record, [(name, "f8") for name in _WEIGHTS]))
Weights = Any  # the one record of WEIGHTS

# The share of deals in which a possible bluffer may hold anything. In the rest it was honest.
_SUSPICION = 0.25


@compiled
def _has_played(state: State, holder: int) -> bool:
    clues = 0
    for color in range(NUM_COLORS):
        clues |= state.hand_clues[holder, PLAYED, color] | state.hand_clues[holder, NAMED, color]
    return clues != 0


@compiled
def _lateness(state: State, holder: int) -> float:
    return 1 / (state.hand_sizes[holder] + state.aside[holder])


@compiled
def log_odds(state: State, holder: int, card: int, age: int, weights: Weights) -> float:
    """For the card that came into a hand before `age` others of those that are still there."""
    faces, may_hold, late = faces_of(state), state.may_hold[holder], _lateness(state, holder)
    if has(faces.wild, card):
        kept = _has_played(state, holder) * (weights.wild + weights.wild_late * late)
        return kept + weights.wild_passed_over * (age >= may_hold[MAY_HOLD_WILD])
    color, symbol = faces.color[card], faces.symbol[card]
    if age >= may_hold[color] or (symbol < NUM_RANKS and age >= may_hold[MAY_HOLD_RANK + symbol]):
        return weights.passed_over
    clues = state.hand_clues[holder]
    total = clues[NAMED, color] * (weights.named + weights.named_late * late)
    total += clues[LEFT, color] * (weights.left + weights.left_late * late)
    total += clues[PLAYED, color] * (weights.played + weights.played_late * late)
    total /= FRESH_CLUE
    if not has(faces.numbers, card) and _has_played(state, holder):
        total += weights.action_card + weights.action_card_late * late
    return total


@compiled
def _most_log_odds(state: State, holder: int, weights: Weights) -> float:
    """A bound on `log_odds` for any card of this hand, from the weights that are positive."""
    late, named = _lateness(state, holder), 0
    for color in range(NUM_COLORS):
        named = max(named, state.hand_clues[holder, NAMED, color])
    colored = named / FRESH_CLUE * (weights.named + weights.named_late * late) + weights.action_card
    return max(colored, weights.wild + weights.wild_late * late)


@compiled
def _pick(state: State, holder: int, age: int, unlikely_cards: int) -> int:
    """Take a card out of the draw pile by its odds. The rest stays evenly shuffled."""
    weights = WEIGHTS[0]
    most = _most_log_odds(state, holder, weights)
    while True:
        index = random_below(state.stream, state.draw_size)
        card = state.draw_pile[index]
        is_unlikely = has(unlikely_cards, card)
        odds = weights.passed_over if is_unlikely else log_odds(state, holder, card, age, weights)
        if random_fraction(state.stream) < math.exp(odds - most):
            state.draw_pile[index] = pop_card(state)
            return card


@compiled
def deal_likely(state: State, seat: int, seed: int) -> None:
    """Fill the hands and the draw pile of a state that was hidden for `seat`."""
    if faces_of(state).is_two_sided:
        redeal(state, seat, seed)
        return
    seed_stream(state.stream, seed)
    pile_unseen(state)
    is_trusted = state.challengeable and random_fraction(state.stream) >= _SUSPICION
    for holder in range(state.rules.players):
        bluffs = state.bluff_cards if is_trusted and holder == state.last_player else 0
        for age in range(unnamed_cards(state, holder)):
            give_card(state, holder, _pick(state, holder, age, bluffs))
            state.hand_sizes[holder] -= 1  # The hidden hand's size counted that card already.
    judge_bluff(state, seat)
