"""How much each of the heuristic's rules counts. docs/agents.md says what they mean."""

from typing import Any

import numpy as np

# With two players in the round, and with more. They were tuned by play, on all decks at once.
_WEIGHTS = {
    # Getting rid of cards.
    "avoid_drawing": (5.4, 4.4),
    "sprint": (61.6, 31.5),
    "shed_color": (8.0, 4.0),
    "save_discard": (-10.0, -5.0),
    "dump_points": (0.43, 0.12),
    "fear_mercy": (30.0, 15.0),
    "draw_a_wild": (10.0, 5.0),
    # Hoarding wild cards.
    "save_wilds": (-41.8, -21.4),
    "spare_wilds": (11.3, 4.1),
    "wilds_in_time": (25.3, 7.8),
    # The colour to leave in force, and the hand's shape.
    "name_own_color": (11.3, 4.8),
    "long_color": (0.2, 0.44),
    "clear_color": (3.7, -1.0),
    "shed_twins": (1.7, 0.7),
    "keep_bridges": (-3.8, 0.0),
    "run_order": (-4.0, -3.0),
    "follow_to_gap": (5.0, 0.0),
    "finish": (38.9, 0.0),
    "block": (29.1, 6.8),
    "avoid_named": (-16.8, -9.0),
    "spent_color": (0.35, 0.25),
    "spent_symbol": (0.48, 0.25),
    # Attacks.
    "deny_turn": (21.2, 8.0),
    "punish": (5.7, 2.8),
    "deal_out": (1.0, 0.5),
    "crowd": (10.0, 5.0),
    "knock_out": (40.0, 10.0),
    "backfire": (-10.0, -5.0),
    "stack": (7.6, 3.7),
    "keep_shield": (-0.75, -0.7),
    # Moving hands, and turning them over.
    "trade_up": (13.4, 5.5),
    "trade_wilds": (-14.6, -7.4),
    "save_trade": (0.0, 0.0),
    "flip_to_wilds": (8.0, 4.0),
    "flip_to_attacks": (2.0, 1.0),
    # Helping a partner.
    "partners_color": (0.0, 15.6),
    "spare_partner": (0.0, -3.0),
    # Bluffing. The other rows from here on are probabilities.
    "bluff": (-25.0, -2.1),
    "challenge": (0.6, 0.6),
    "last_chance": (1.0, 0.0),
    "challenge_seen": (1.0, 1.0),
    "forget_to_call": (0.0, 0.0),
    "forget_to_catch": (0.0, 0.0),
}
WEIGHTS = np.array(
    list(zip(*_WEIGHTS.values(), strict=True)), (np.record, [(rule, "f8") for rule in _WEIGHTS])
)
WeightTable = Any  # an array like WEIGHTS
Weights = Any  # one of its two records
