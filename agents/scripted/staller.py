"""An opponent that only stalls, for training and measuring the champion."""

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import BatchAgent
from uno_env.cards import DRAW, NUM_ACTIONS, PASS
from uno_env.encodings.layout import Floats

_SCORES = np.isin(np.arange(NUM_ACTIONS), (DRAW, PASS)).astype(np.float32)


def _refuse_to_play(observations: Floats, masks: NDArray[np.bool_]) -> Floats:
    return np.broadcast_to(_SCORES, masks.shape)


def staller() -> BatchAgent:
    """It draws or passes whenever it may, until it holds every card that it can get."""
    return BatchAgent(_refuse_to_play, "standard", name="staller")
