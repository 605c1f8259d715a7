"""One rollout of the learner's decisions, from every seat that it holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from uno_env.cards import NUM_ACTIONS
from uno_env.envs.pool import Indices
from uno_env.envs.trajectories import seat_trajectories
from uno_env.train.config import TrainConfig

# Kernels are made anew for each shape in bfloat16, so batches are padded to a multiple of this.
ROW_MULTIPLE = 32


class Rollout:
    """Stands in for MaskablePPO's buffer, which can't link a seat's decisions across other seats'.

    Decisions fill rows in order. At each step, every game makes one move, the learner's or not.
    """

    def __init__(
        self,
        config: TrainConfig,
        random: np.random.Generator,
        observations: torch.Tensor,
    ) -> None:
        self._config, self._random = config, random
        self.observations = observations
        capacity = len(observations)
        self.masks = np.ones((capacity, NUM_ACTIONS), bool)
        self.actions = np.zeros(capacity, np.int64)
        self.log_probs = np.zeros(capacity, np.float32)
        self.estimates = np.zeros(capacity, np.float32)
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self._steps: list[tuple[NDArray[Any], ...]] = []

    def end_step(
        self,
        games: Indices,
        players: Indices,
        rewards: NDArray[np.float32],
        dones: NDArray[np.bool_],
    ) -> None:
        """Close a step at which the learner filled the next rows by acting in `games`."""
        rows = np.full(len(players), -1)
        rows[games] = np.arange(self.size, self.size + len(games))
        self.size += len(games)
        self._steps.append((rows, players, rewards, dones))

    def finish(self) -> None:
        """Work out the advantages (GAE) along each seat's own trajectory."""
        rows, players, rewards, dones = map(np.array, zip(*self._steps, strict=True))
        ahead = seat_trajectories(players, rewards, dones)
        usable = ahead.complete & (rows >= 0)
        advantages = np.zeros(self.size, np.float32)
        for step in reversed(range(len(rows))):
            games = np.flatnonzero(usable[step])
            now, then = rows[step, games], rows[ahead.next_step[step, games], games]
            future = self.estimates[then] + self._config.gae_lambda * advantages[then]
            future = np.where(ahead.done[step, games], 0, self._config.gamma * future)
            advantages[now] = ahead.reward[step, games] + future - self.estimates[now]
        self._rows = rows[usable]
        self.advantages, self.values = advantages[self._rows], self.estimates[self._rows]
        self.returns = self.advantages + self.values

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """Shuffled minibatches of one size: a remainder is dropped, or filled up with repeats."""
        order = self._random.permutation(len(self._rows))
        batch_size = min(batch_size, len(order))
        batches = np.resize(order, (round(len(order) / batch_size), batch_size))
        device = self.observations.device
        for batch in batches:
            rows = self._rows[batch]
            columns = (
                self.actions[rows],
                self.values[batch],
                self.log_probs[rows],
                self.advantages[batch],
                self.returns[batch],
                self.masks[rows],
            )
            yield MaskableRolloutBufferSamples(
                self.observations.index_select(0, torch.from_numpy(rows).to(device)),
                *(torch.from_numpy(column).to(device) for column in columns),
            )
