"""A policy that draws whether to bluff and to challenge, and else takes its likeliest action.

A player who always does the same there can be read. Elsewhere, drawing only costs wins.
"""

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import legal_scores, probabilities_of
from uno_env.cards import ACTION_OF, CHALLENGE, DRAW_FOUR, NUM_ACTIONS
from uno_env.encodings import CARD_MOVE, CARD_TRAITS, CARDS, STANDARD
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import GROUPS, LINK_SCALE
from uno_env.engine.state import ASK_CHALLENGE, ASK_PENALTY

BLUFFING_ENCODINGS = ("standard", "standard_no_rules", "cards")
_KINDS = _OTHER, _WILD_PENALTY, _CHALLENGE = range(3)
_CLASSIC_KINDS = np.full(NUM_ACTIONS, _OTHER, np.int8)
_CLASSIC_KINDS[ACTION_OF[DRAW_FOUR]], _CLASSIC_KINDS[CHALLENGE] = _WILD_PENALTY, _CHALLENGE
# Among the observation's `rules`, `draw_four` being `free` or `enforced` leaves no bluffs.
_NO_BLUFFS = np.array([8, 9])


def mixing_bluffs(
    logits: Floats, observations: Floats, masks: NDArray[np.bool_], encoding: str
) -> NDArray[np.float64]:
    """Each action's probability. The likeliest action of a kind gets that of its whole kind."""
    scores, policy = legal_scores(logits, masks), np.zeros(masks.shape)
    policy[np.arange(len(masks)), scores.argmax(axis=1)] = 1
    layout = CARDS if encoding == CARDS.name else STANDARD
    no_bluffs = observations[:, layout.slices["rules"].start + _NO_BLUFFS]
    options = masks & ~no_bluffs.any(axis=1, keepdims=True)
    kinds = _kinds_shown(observations, options) if layout is CARDS else options * _CLASSIC_KINDS
    if len(rows := np.flatnonzero(kinds.any(axis=1))):
        softmax, policy[rows] = probabilities_of(logits[rows], masks[rows]), 0
        for kind in _KINDS:
            shares = softmax * (kinds[rows] == kind)
            policy[rows, shares.argmax(axis=1)] += shares.sum(axis=1)
    return policy


def _kinds_shown(observations: Floats, masks: NDArray[np.bool_]) -> NDArray[np.int8]:
    """The kind of each legal action, by its row among the moves of the `cards` encoding."""
    fields, (games, actions) = CARDS.split(observations), masks.nonzero()
    rows = ((fields["links"][games, actions] * LINK_SCALE).astype(np.int64) - 1) // GROUPS
    move = CARD_MOVE.split(fields["moves"][games, rows])
    card = CARD_TRAITS.split(move["traits"])
    is_asked = fields["decision"][games, ASK_PENALTY] + fields["decision"][games, ASK_CHALLENGE] > 0
    is_challenge = is_asked & (move["held"] + move["is_draw"] + move["is_pass"] == 0)
    is_wild_penalty = card["wild"] * (card["draw"] + card["to_color"]) > 0
    kinds = np.full(masks.shape, _OTHER, np.int8)
    kinds[games, actions] = np.select([is_challenge, is_wild_penalty], [_CHALLENGE, _WILD_PENALTY])
    return kinds
