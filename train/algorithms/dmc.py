"""Deep Monte Carlo (Zha et al., 2021): fit each action's value to the return that followed it."""

import torch

from uno_env._support import checks
from uno_env.encodings.layout import Floats
from uno_env.train.algorithms.base import Algorithm, Step, epsilon_greedy
from uno_env.train.league.replay import MAX_KEPT, Replay
from uno_env.train.league.rollout import Choices, Rollout


class DMC(Algorithm):
    """Each decision is learned from as its game ends, and no estimate enters a target."""

    epsilon = 0.2  # at the start; it falls to a tenth
    q_scale = 0.1
    waiting_size = 131_072  # decisions that may wait for their game's end

    def setup(self) -> None:
        checks.real_number("epsilon", self.epsilon, 0, 1)
        checks.real_number("q_scale", self.q_scale, 1e-6, 1e6)
        checks.whole_number("waiting_size", self.waiting_size, 1, MAX_KEPT)
        self.waiting = Replay(self.waiting_size)

    def behaviour(self, scores: Floats, choices: Choices) -> Floats:
        return epsilon_greedy(scores, choices.masks, self.epsilon * (1 - 0.9 * self.progress))

    def learn(self, rollout: Rollout, step: Step) -> None:
        self.waiting.add(rollout)
        rows = self.waiting.of_ended_games(self.config.gamma)
        for _ in range(self.config.epochs):
            for part in self.minibatches(rows):
                batch = self.waiting.batch(part, self.device)
                outputs = self.run(batch)
                q_values = batch.taken(outputs.q_values(self.q_scale))
                q_loss = torch.nn.functional.mse_loss(q_values, batch.returns)
                self.log(q_loss=q_loss)
                step(q_loss + self.teacher_loss(outputs, batch))
