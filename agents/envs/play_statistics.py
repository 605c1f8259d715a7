"""Counting how a seat plays."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import BLANK, CARD_PLAYED, CHALLENGE, DRAW, DRAW_FOUR, PASS, WILD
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


@compiled
def is_late_refusal(state: State, action: int) -> bool:
    """Whether the player keeps a card that they could play, past half of `max_steps`."""
    if state.steps < state.rules.max_steps // 2 or not (action == DRAW or action == PASS):
        return False
    has_the_turn = state.phase == engine.ASK_TURN or state.phase == engine.ASK_DRAWN
    return has_the_turn and honest(state, state.player, state.playable) != 0
