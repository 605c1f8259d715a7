"""The teacher of the champion's last stage: at each table, the network that is best there.

In one run over all tables, what a rare table has to teach is lost in the noise of the others. A
specialist learns it in minutes, and imitating a specialist is far less noisy than playing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import BatchAgent
from uno_env.agents.loading import load
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats

# The observation's flags for these two rule options.
_MULTI_PLAY, _SEVEN_ZERO = STANDARD.slices["rules"].start + np.array([15, 18])
_PLAYERS = STANDARD.slices["players"].start  # in tenths


def _specialist_for(observations: Floats) -> NDArray[np.int64]:
    """For each row, the place of its specialist among the arguments of `teacher`."""
    is_crowded = observations[:, _PLAYERS] > 0.25
    kinds = [observations[:, _MULTI_PLAY] > 0, is_crowded, observations[:, _SEVEN_ZERO] > 0]
    return np.select(kinds, range(len(kinds)), default=len(kinds))


def teacher(
    multi_play: str = "runs/multi_play",
    tables: str = "runs/tables",
    seven_zero: str = "champion_v3",
    duels: str = "runs/duels",
) -> BatchAgent:
    """The first network that suits a game plays it. It samples, which teaches its odds too."""
    specialists: list[Any] = [load(name) for name in (multi_play, tables, seven_zero, duels)]

    def logits(observations: Floats, masks: NDArray[np.bool_]) -> Floats:
        chosen, out = _specialist_for(observations), np.empty(masks.shape, np.float32)
        for index in np.unique(chosen):
            rows = chosen == index
            out[rows] = specialists[index]._answer(observations[rows], masks[rows], None)
        return out

    return BatchAgent(logits, name="specialists", sample=True)
