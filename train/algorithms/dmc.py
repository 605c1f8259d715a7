"""Deep Monte Carlo (Zha et al., 2021): fit each action's value to the return that followed it."""

import torch

from uno_env._support import checks
from uno_env.train.algorithms.base import Algorithm, Step
from uno_env.train.league.replay import MAX_KEPT, Replay
from uno_env.train.league.rollout import Rollout


class DMC(Algorithm):
    """Each decision is learned from as its game ends, and no estimate enters a target.

    It explores by Boltzmann's rule. Returns are so noisy that an action which is tried only with a
    small chance epsilon would take far longer to judge.
    """

    temperature = 0.02
    waiting_size = 131_072  # decisions that may wait for their game's end

    def setup(self) -> None:
        checks.real_number("temperature", self.temperature, 1e-6, 1e6)
        checks.whole_number("waiting_size", self.waiting_size, 1, MAX_KEPT)
        self.waiting = Replay(self.waiting_size)

    def learn(self, rollout: Rollout, step: Step) -> None:
        self.waiting.add(rollout)
        rows = self.waiting.of_ended_games(self.config.gamma)
        for _ in range(self.config.epochs):
            for batch in self.waiting.batches(self.minibatches(rows)):
                outputs = self.run(batch)
                q_values = batch.taken(outputs.q_values(self.temperature))
                q_loss = torch.nn.functional.mse_loss(q_values, batch.returns)
                self.log(q_loss=q_loss)
                step(q_loss + self.teacher_loss(outputs, batch))
