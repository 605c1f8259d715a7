"""The `heuristic` agent: a strategy that can be written down."""

from uno_env.agents.baselines import cards_of_color, eager_action
from uno_env.cards import ACTION_OF, COLOR_OF, NUM_COLORS, WILD
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream
from uno_env.engine.jit import compiled
from uno_env.engine.legal import honest
from uno_env.engine.seating import next_seat
from uno_env.engine.sets import WILD_CARDS, lowest
from uno_env.engine.state import State


@compiled
def _color_worth(state: State, color: int) -> float:
    """A colour is good if we hold many of it, and the next player seems to hold few."""
    theirs = state.may_hold[next_seat(state, state.player), color]
    return cards_of_color(state, state.player, color) + 2 * 0.75**theirs


@compiled
def heuristic_action(state: State, stream: Stream) -> int:
    cards = honest(state, state.player, state.playable)
    if not cards or state.phase == engine.ASK_PENALTY:
        return eager_action(state, True, stream)
    if cards & ~WILD_CARDS:  # wild cards are kept for last
        cards &= ~WILD_CARDS
    best, best_worth = 0, -1.0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        for color in range(NUM_COLORS):
            worth = _color_worth(state, color)
            if (card >= WILD or color == COLOR_OF[card]) and worth > best_worth:
                best, best_worth = ACTION_OF[card, color], worth
    return best
