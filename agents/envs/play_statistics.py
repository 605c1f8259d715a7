"""Counting how a seat plays."""

import numpy as np
from numpy.typing import NDArray

from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import MAY_CHALLENGE, TO_CHALLENGE, honest
from uno_env.engine.sets import has, lowest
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
    faces, seat = faces_of(state), state.player
    counts[MOVES] += 1
    if state.phase == engine.ASK_TURN:
        counts[TURNS] += 1
        counts[DRAWS] += action == faces.draw
        wilds = faces.wild  # A loop over those in the hand would be hard to predict.
        while wilds:
            counts[WILDS_HELD] += state.hands[seat, lowest(wilds)]
            wilds &= wilds - 1
    if has(faces.wild_penalties << 1, faces.card_played[action] + 1):  # NONE is bit 0.
        counts[DRAW_FOURS_PLAYED] += 1
        counts[BLUFFS] += not honest(state, seat, faces.wild_penalties)
    counts[CHANCES] += state.options & MAY_CHALLENGE != 0
    counts[CHALLENGES] += action == faces.draw + TO_CHALLENGE
