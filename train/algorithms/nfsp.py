"""Neural fictitious self-play (Heinrich and Silver, 2016).

DQN learns a best response to the others' play. The player is another network, which imitates
a weighted average of those responses so far. In self-play, that approaches an equilibrium.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from uno_env._support import checks
from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError
from uno_env.train.algorithms.base import Step
from uno_env.train.algorithms.dqn import DQN
from uno_env.train.league.replay import MAX_KEPT, Reservoir
from uno_env.train.league.rollout import OpenChoices, Rollout

_VALUE_LAMBDA = 0.9


class NFSP(DQN):
    """A seat plays a whole game by the response with the chance `anticipation`."""

    draws_moves = True  # An equilibrium is mixed.
    anticipation = 0.3
    epsilon = 0.15
    q_scale = 0.05
    recency = 3.0  # The nth response weighs n to this power, as the first ones are poor.
    reservoir_size = 65_536

    def setup(self) -> None:
        checks.real_number("anticipation", self.anticipation, 1e-3, 1)
        checks.real_number("recency", self.recency, 0, 100)
        checks.whole_number("reservoir_size", self.reservoir_size, 1, MAX_KEPT)
        if self.network.memory_size:
            raise UnoError("nfsp has two networks take turns, so it needs one without memory.")
        super().setup()
        self.q = self.new_network()
        self.responses = Reservoir(self.reservoir_size, self.recency)
        self.respond = self.q.for_rollout(self.device)

    def behaviour(self, scores: Floats, choices: OpenChoices) -> Floats:
        if len(rows := np.flatnonzero(choices.lots < self.anticipation)):
            responding = choices.pick(rows)
            q_scores, *_ = self.respond(responding.inputs, responding.masks, responding.memory)
            scores[rows] = super().behaviour(q_scores, responding)
        return scores

    def learn(self, rollout: Rollout, step: Step) -> None:
        rows = rollout.complete_rows()
        is_response = rollout.lots[rows] < self.anticipation
        # The average's own games are drawn as the reservoir was, so they refill it after a resume.
        self.responses.refill(rollout, rows[~is_response])
        # An exploring move has less than half a chance, and is no part of a best response.
        is_greedy = rollout.log_probs[rows] > np.log(0.5)
        self.responses.add(rollout, rows[is_response & is_greedy], self.random)
        rollout.estimate_advantages(self.config.gamma, _VALUE_LAMBDA)
        losses = self.average_losses(rollout, rows)
        super().learn(rollout, lambda q_loss: step(q_loss + next(losses)))
        self.respond = self.q.for_rollout(self.device)

    def replayed(self, count: int) -> Indices:
        """Only the response's own games, each decision about twice.

        In the average's, a target would follow weaker moves up to the end of the game, or else
        up to the response's own estimate. The response would learn to put off the end.
        """
        wanted = math.ceil(count * min(2 * self.anticipation, 1))
        return self.replay.sample(wanted, self.random, lots_below=self.anticipation)

    def average_losses(self, rollout: Rollout, rows: Indices) -> Iterator[Tensor]:
        """The player imitates the responses. Its value, for `win_estimate`, follows its games."""
        count = math.ceil(self.config.rollout_size / self.config.batch_size)
        size = max(len(rows) // count, 8)
        while True:
            samples = self.responses.batches(self.responses.sample(count, size, self.random))
            for fresh in rollout.batches(list(self.random.choice(rows, (count, size // 8)))):
                loss = torch.nn.functional.mse_loss(self.run(fresh).values, fresh.returns)
                if batch := next(samples, None):
                    imitation_loss = -batch.taken(self.run(batch).log_probs).mean()
                    self.log(imitation_loss=imitation_loss)
                    loss = loss + imitation_loss
                yield loss

    def state_dict(self) -> dict[str, Any]:
        return {"responses": self.responses.offered}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.responses.offered = int(state["responses"])
        self.respond = self.q.for_rollout(self.device)
