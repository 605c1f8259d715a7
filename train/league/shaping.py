"""The user's own reward, as a function of a whole rollout."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support.faults import reporting_faults, wrong_result
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder
from uno_env.envs.pool import Indices
from uno_env.errors import short_repr
from uno_env.train.league.rollout import ENDED, Rollout


class Steps:
    """What `shaping` is given: arrays with a row for each decision of one seat.

    `reward` is what the game paid that seat up to its next decision, where it saw
    `next_observation`. If the game ended first, `done` is set, and that is its view of the end.
    """

    def __init__(self, rollout: Rollout, last_observations: Floats, encoder: Encoder) -> None:
        self._rollout, self._last_observations, self._encoder = rollout, last_observations, encoder
        self._rows = rollout.complete_choices()
        self.action: Indices = rollout.actions[self._rows]
        self.reward: Floats = rollout.rewards[self._rows]
        self.done: NDArray[np.bool_] = rollout.next_rows[self._rows] == ENDED

    @cached_property
    def observation(self) -> Floats:
        return self._observations(self._rows)

    @cached_property
    def next_observation(self) -> Floats:
        next_rows = self._rollout.next_rows[self._rows]
        observations, ended = self._observations(next_rows), next_rows == ENDED
        observations[ended] = self._last_observations[self._rows[ended]]
        return observations

    def _observations(self, rows: Indices) -> Floats:
        return self._inputs[rows, : self._encoder.size].reshape(-1, *self._encoder.shape)

    @cached_property
    def _inputs(self) -> Floats:
        return self._rollout.inputs.numpy(force=True)


class Shaping:
    """`last_observations` takes each seat's view of its game's end, in its last decision's row.

    `loss_scale` is how many times worse than the game's the user's lowest reward has been. The
    penalty for a cut game must grow by as much, or stalling would be cheaper than losing.
    """

    def __init__(
        self, function: Callable[[Steps], Any], rollout: Rollout, encoder: Encoder
    ) -> None:
        self._function, self._rollout, self._encoder = function, rollout, encoder
        self.last_observations = np.zeros((rollout.capacity, *encoder.shape), np.float32)
        self.loss_scale = 1.0

    def apply(self) -> None:
        """Replace the rewards of the rollout's complete decisions."""
        rows = self._rollout.complete_choices()
        with reporting_faults("shaping", self._function):
            result = self._function(Steps(self._rollout, self.last_observations, self._encoder))
            rewards = np.asarray(result)
        if rewards.shape != rows.shape or rewards.dtype.kind not in "biuf":
            is_array = rewards.ndim and rewards.dtype.kind in "biuf"
            given = f"the shape {rewards.shape}" if is_array else short_repr(result)
            problem = f"must return a number for each of its {len(rows)} rows, not {given}."
            raise wrong_result("shaping", self._function, problem)
        if not (np.abs(rewards) <= np.finfo(np.float32).max).all():
            raise wrong_result("shaping", self._function, "gave NaN or infinity.")
        usual_loss = max(-float(self._rollout.rewards[rows].min()), 1)
        self.loss_scale = max(self.loss_scale, -float(rewards.min()) / usual_loss)
        self._rollout.rewards[rows] = rewards
