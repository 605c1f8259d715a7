"""The teachers of the champion's last stages: in each position, the network that is best there.

In one run over all tables, what a rare table has to teach is lost in the noise of the others. A
specialist learns it in minutes, and imitating a specialist is far less noisy than playing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import BatchAgent
from uno_env.agents.loading import load
from uno_env.cards import CHALLENGE
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats
from uno_env.encodings.standard import NEXT

_Flags = NDArray[np.bool_]

# The observation's flags for these two rule options.
_MULTI_PLAY, _SEVEN_ZERO = STANDARD.slices["rules"].start + np.array([15, 18])
_PLAYERS = STANDARD.slices["players"].start  # in tenths
# From this many cards in one hand, the spare cards may run out before the game ends. Under
# `seven_zero`, the hoard also changes hands.
_HOARD, _TRADED_HOARD = 42, 22
# `played_color` fades below this in 14 draws.
_LONG_AGO = 0.01
# Taken off the logit of a challenge in a duel without `multi_play` or `seven_zero`, where it
# nearly always pays a little. The player then accepts some of the +4s that it is least keen to
# challenge, so it can't be read.
_RELUCTANCE = 6.5


def teacher(
    multi_play: str = "runs/multi_play",
    tables: str = "runs/tables",
    seven_zero: str = "champion_v3",
    duels: str = "runs/duels",
) -> BatchAgent:
    """The fifth stage's teacher. It samples, which teaches its odds too."""
    logits = _first_that_suits([multi_play, tables, seven_zero, duels], _special_tables)
    return BatchAgent(logits, name="specialists", sample=True)


def last_teacher(stalling: str = "runs/stalling", general: str = "runs/fifth") -> BatchAgent:
    """The sixth stage's teacher: `general`, but for stalled games and challenges in duels."""
    routed = _first_that_suits([stalling, general], lambda rows: [_is_stalled(rows)])

    def logits(observations: Floats, masks: _Flags) -> Floats:
        out = routed(observations, masks)
        out[~np.any(_special_tables(observations), axis=0), CHALLENGE] -= _RELUCTANCE
        return out

    return BatchAgent(logits, name="specialists", sample=True)


def _special_tables(observations: Floats) -> list[_Flags]:
    """Which rows have `multi_play`, which more than two players, and which `seven_zero`."""
    is_crowded = observations[:, _PLAYERS] > 0.25
    return [observations[:, _MULTI_PLAY] > 0, is_crowded, observations[:, _SEVEN_ZERO] > 0]


def _is_stalled(observations: Floats) -> _Flags:
    """Which rows are of a duel in which the spare cards are running out."""
    has_multi_play, is_crowded, has_seven_zero = _special_tables(observations)
    fields = STANDARD.split(observations)
    cards = np.rint(10 * fields["hand_sizes"])
    # Racing to go out loses to a hoarder that still plays its cards.
    is_idle = fields["played_color"][:, :, NEXT].max(axis=1) < _LONG_AGO
    is_hoard = np.where(
        has_seven_zero, cards.max(axis=1) >= _TRADED_HOARD, is_idle & (cards[:, NEXT] >= _HOARD)
    )
    return is_hoard & ~has_multi_play & ~is_crowded


def _first_that_suits(
    names: list[str], suits: Callable[[Floats], list[_Flags]]
) -> Callable[[Floats, _Flags], Floats]:
    """`suits` gives the rows of each network but the last, which takes those that are left."""
    specialists: list[Any] = [load(name) for name in names]

    def logits(observations: Floats, masks: _Flags) -> Floats:
        last, out = len(names) - 1, np.empty(masks.shape, np.float32)
        chosen = np.select(suits(observations), range(last), default=last)
        for index in np.unique(chosen):
            rows = chosen == index
            out[rows] = specialists[index]._answer(observations[rows], masks[rows], None)
        return out

    return logits
