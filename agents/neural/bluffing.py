"""A policy that draws whether to bluff and to challenge, and else takes its likeliest action.

A player who always does the same there can be read. Elsewhere, drawing only costs wins.
"""

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import legal_scores, probabilities_of
from uno_env.cards import ACTION_OF, CHALLENGE, DRAW_FOUR, NUM_ACTIONS
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats

BLUFFING_ENCODINGS = ("standard", "standard_no_rules")
_DRAW_FOURS = np.isin(np.arange(NUM_ACTIONS), ACTION_OF[DRAW_FOUR])
_CHALLENGES = np.arange(NUM_ACTIONS) == CHALLENGE
_KINDS = (_DRAW_FOURS, _CHALLENGES, ~(_DRAW_FOURS | _CHALLENGES))
# The observation's flags for `draw_four` being `free` or `enforced`, which leave no bluffs.
_NO_BLUFFS = STANDARD.slices["rules"].start + np.array([8, 9])


def mixing_bluffs(
    logits: Floats, observations: Floats, masks: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Each action's probability. The likeliest action of a kind gets that of its whole kind."""
    scores, policy = legal_scores(logits, masks), np.zeros(masks.shape)
    policy[np.arange(len(masks)), scores.argmax(axis=1)] = 1
    has_choice = masks[:, CHALLENGE] | masks[:, ACTION_OF[DRAW_FOUR]].any(axis=1)
    rows = np.flatnonzero(has_choice & ~observations[:, _NO_BLUFFS].any(axis=1))
    if len(rows):
        softmax, policy[rows] = probabilities_of(logits[rows], masks[rows]), 0
        for kind in _KINDS:
            shares = softmax * kind
            policy[rows, shares.argmax(axis=1)] += shares.sum(axis=1)
    return policy
