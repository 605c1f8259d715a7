"""Guessing the hidden hands from how their holders have played.

`View.sample` deals every unseen card with equal chance. Here a card's odds are multiplied by the
factors below, which were fitted to the hands that the heuristic and a trained network hold.
"""

from uno_env.cards import COLOR_OF, RANK_OF, WILD
from uno_env.engine.chance import random_below, random_fraction, seed_stream
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import give_card, pop_card
from uno_env.engine.hidden import judge_bluff, pile_unseen, unnamed_cards
from uno_env.engine.state import FRESH_CLUE, LEFT, MAY_HOLD_RANK, MAY_HOLD_WILD, NAMED, State

# No factor is zero, since a player may draw although able to play.
_PASSED_OVER = 0.03  # the holder drew when this card could have been played
_WILD, _WILD_PASSED_OVER = 1.35, 0.6  # good players keep wild cards back
_JUST_NAMED, _JUST_LEFT = 1.6, 0.5  # the card's colour
_HIGHEST_ODDS = max(_WILD, _JUST_NAMED)
# The share of deals in which the last +4's player may hold anything. In the rest it was honest.
_SUSPICION = 0.25


@compiled
def _odds(state: State, holder: int, card: int, age: int) -> float:
    """For the card that came into a hand before `age` others of those still there."""
    may_hold = state.may_hold[holder]
    if card >= WILD:
        return _WILD if age < may_hold[MAY_HOLD_WILD] else _WILD_PASSED_OVER
    color = COLOR_OF[card]
    if age >= min(may_hold[color], may_hold[MAY_HOLD_RANK + RANK_OF[card]]):
        return _PASSED_OVER
    named = state.hand_clues[holder, NAMED, color] / FRESH_CLUE
    left = state.hand_clues[holder, LEFT, color] / FRESH_CLUE
    return (1 + (_JUST_NAMED - 1) * named) * (1 + (_JUST_LEFT - 1) * left)


@compiled
def _pick(state: State, holder: int, age: int, unlikely_cards: int) -> int:
    """Take a card out of the draw pile by its odds. The rest stays evenly shuffled."""
    while True:
        index = random_below(state.stream, state.draw_size)
        card = state.draw_pile[index]
        odds = _PASSED_OVER if unlikely_cards >> card & 1 else _odds(state, holder, card, age)
        if random_fraction(state.stream) * _HIGHEST_ODDS < odds:
            state.draw_pile[index] = pop_card(state)
            return card


@compiled
def deal_likely(state: State, seat: int, seed: int) -> None:
    """Fill the hands and the draw pile of a state that was hidden for `seat`."""
    seed_stream(state.stream, seed)
    pile_unseen(state)
    is_trusted = state.challengeable and random_fraction(state.stream) >= _SUSPICION
    for holder in range(state.rules.players):
        bluffs = state.bluff_cards if is_trusted and holder == state.last_player else 0
        count = unnamed_cards(state, holder)
        state.hand_sizes[holder] -= count
        for age in range(count):
            give_card(state, holder, _pick(state, holder, age, bluffs))
    judge_bluff(state, seat)
