"""The players `styled:style=K`: `heuristic_v2` with habits. Frozen, as results depend on them."""

from collections.abc import Iterable
from operator import getitem
from typing import Any

import numpy as np

from uno_env.agents.scripted.heuristic_v2.weights import WEIGHTS, WeightTable
from uno_env.cards.editions import COLORS

# The weights that each habit changes: to one value, or to one for two players and one for more.
HABITS: dict[str, dict[str, dict[str, Any]]] = {
    "bluffs": {
        "never": {"bluff": -2000, "strike_early": 100},
        "seldom": {},
        "always": {"bluff": 200},
    },
    "challenges": {
        "never": {"challenge": 0, "last_chance": 0, "challenge_seen": 0},
        "sometimes": {},
        "always": {"challenge": 1000},
    },
    "wilds": {
        "spends": {"save_wilds": (-5, -2), "spare_wilds": 0, "wilds_in_time": 0},
        "keeps": {},
        "hoards": {"save_wilds": (-110, -55)},
    },
    "names": {
        "own": {},
        "decoy": {"name_own_color": (-30, -15)},
        **{
            name: {"favorite_color": color, "name_another": (-60, -30)}
            for color, name in enumerate(COLORS)
        },
    },
    "calls": {"always": {}, "forgets": {"forget_to_call": 0.3, "forget_to_catch": 0.5}},
    "partner": {
        "helps": {"partners_color": 30},
        "ignores": {"partners_color": 0, "spare_partner": 0},
    },
}
# The styles for testing have only habits that those for training have, but in other combinations.
STYLES = tuple(
    tuple(row.split())
    for row in (
        "never   never      keeps   own     always   helps",
        "always  always     keeps   own     always   ignores",
        "never   always     spends  own     forgets  ignores",
        "always  never      hoards  own     forgets  helps",
        "seldom  sometimes  spends  own     always   helps",
        "seldom  always     hoards  own     always   ignores",
        "always  sometimes  spends  decoy   always   helps",
        "never   sometimes  hoards  decoy   always   ignores",
        "seldom  never      keeps   decoy   forgets  ignores",
        "always  always     keeps   decoy   forgets  helps",
        "never   never      spends  decoy   forgets  helps",
        "always  never      spends  red     always   ignores",
        "never   always     hoards  green   forgets  helps",
        "always  sometimes  keeps   blue    forgets  ignores",
        "never   sometimes  keeps   yellow  always   helps",
        "seldom  sometimes  keeps   own     forgets  ignores",
        "never   never      hoards  own     forgets  ignores",
        "always  never      keeps   own     always   ignores",
        "never   always     keeps   own     always   helps",
        "always  always     spends  own     forgets  helps",
        "never   never      keeps   decoy   always   helps",
        "always  always     hoards  decoy   always   ignores",
        "never   always     spends  blue    always   ignores",
        "always  never      keeps   green   forgets  helps",
    )
)
TRAINING_STYLES, TEST_STYLES = range(16), range(16, len(STYLES))
STYLED = "styled"
STYLE_NAMES = tuple(f"{STYLED}:style={style}" for style in range(len(STYLES)))


def weights_with(changes: Iterable[dict[str, Any]]) -> WeightTable:
    weights = WEIGHTS.copy()
    for change in changes:
        for rule, value in change.items():
            weights[rule] = value
    return weights


STYLE_WEIGHTS = np.stack([weights_with(map(getitem, HABITS.values(), style)) for style in STYLES])
