"""How much each of the heuristic's rules counts. card_worth.py has the rules."""

from typing import Any

import numpy as np

# With two players in the round, and with more. They were tuned by play, on all decks at once.
_WEIGHTS = {
    # Getting rid of cards.
    "avoid_drawing": (8.9, 6.4),
    "sprint": (136.3, 74.3),
    "shed_color": (6.5, 5.6),
    "save_discard": (-7.9, -2.8),
    "dump_points": (0.65, 0.16),
    "fear_mercy": (40.6, 13.0),
    "free_turn": (76.8, 0.0),
    "draw_a_wild": (11.2, 0.56),
    # Hoarding wild cards.
    "save_wilds": (-65.7, -31.3),
    "spare_wilds": (21.6, 5.5),
    "wilds_in_time": (38.0, 10.4),
    # The colour to leave in force, and the hand's shape.
    "name_own_color": (17.7, 7.5),
    "long_color": (0.15, 0.31),
    "clear_color": (6.4, -0.34),
    "shed_twins": (2.0, 0.73),
    "keep_bridges": (-5.8, 0.0),
    "run_order": (-6.0, -4.0),
    "follow_to_gap": (7.4, 0.0),
    "finish": (42.7, 0.0),
    "block": (41.6, 8.7),
    "avoid_named": (-29.7, -10.7),
    "spent_color": (0.53, 0.33),
    "spent_symbol": (0.2, 0.35),
    # Attacks.
    "deny_turn": (33.1, 9.5),
    "punish": (9.8, 3.4),
    "deal_out": (0.8, 0.44),
    "save_attacks": (0.0, -0.6),
    "knock_out": (119.3, 15.7),
    "backfire": (-14.8, -5.6),
    "stack": (4.5, 6.1),
    "keep_shield": (-5.0, -2.1),
    # Moving hands, and turning them over.
    "trade_up": (15.5, 6.6),
    "trade_wilds": (-38.0, -9.5),
    "strand": (19.8, 1.9),
    "flip_to_wilds": (11.2, 4.1),
    "flip_to_attacks": (1.5, 0.82),
    # Helping a partner.
    "partners_color": (0.0, 20.0),
    "spare_partner": (0.0, -4.0),
    # Bluffing. The rows for challenges are probabilities.
    "bluff": (-38.0, -3.0),
    "challenge": (0.6, 0.6),
    "last_chance": (1.0, 0.0),
    "challenge_seen": (1.0, 1.0),
    # Only styles have these. The first is a colour, and the last two are probabilities.
    "favorite_color": (0, 0),
    "name_another": (0.0, 0.0),
    "strike_early": (0.0, 0.0),
    "forget_to_call": (0.0, 0.0),
    "forget_to_catch": (0.0, 0.0),
}
WEIGHTS = np.array(
    list(zip(*_WEIGHTS.values(), strict=True)), (np.record, [(rule, "f8") for rule in _WEIGHTS])
)
WeightTable = Any  # an array like WEIGHTS
Weights = Any  # one of its two records
