"""Counting how a seat plays."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import BLANK, CARD_PLAYED, CHALLENGE, DRAW, DRAW_FOUR, WILD
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.legal import honest, is_legal
from uno_env.engine.sets import DRAW_FOURS
from uno_env.engine.state import State

PLAY_STATISTICS = (
    "moves",
    "turns",
    "draws",
    "wilds_held",
    "draw_fours",
    "bluffs",
    "chances_to_challenge",
    "challenges",
)
MOVES, TURNS, DRAWS, WILDS_HELD, DRAW_FOURS_PLAYED, BLUFFS, CHANCES, CHALLENGES = range(
    len(PLAY_STATISTICS)
)


@compiled
def tally(state: State, action: int, counts: NDArray[np.int64]) -> None:
    """Add the action that the player is about to take to their counts."""
    seat = state.player
    counts[MOVES] += 1
    if state.phase == engine.ASK_TURN:
        counts[TURNS] += 1
        counts[DRAWS] += action == DRAW
        for card in range(WILD, BLANK + 1):
            counts[WILDS_HELD] += state.hands[seat, card]
    if CARD_PLAYED[action] == DRAW_FOUR:
        counts[DRAW_FOURS_PLAYED] += 1
        counts[BLUFFS] += not honest(state, seat, DRAW_FOURS)
    counts[CHANCES] += is_legal(state, CHALLENGE)
    counts[CHALLENGES] += action == CHALLENGE
