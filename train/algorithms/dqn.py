"""Double DQN (Mnih et al., 2015; van Hasselt et al., 2016), with masked actions."""

import torch
from torch import Tensor

from uno_env._support import checks
from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices
from uno_env.train.algorithms.base import Algorithm, Step, epsilon_greedy
from uno_env.train.league.replay import MAX_KEPT, Replay
from uno_env.train.league.rollout import Batch, OpenChoices, Rollout


class DQN(Algorithm):
    """An update replays `epochs` times as many decisions as its rollout made."""

    epsilon = 0.2  # at the start; it falls to a tenth
    q_scale = 0.03
    replay_size = 131_072
    # Decisions whose rewards enter a target. With few, errors in the values add up along a game.
    n_steps = 8

    def setup(self) -> None:
        checks.real_number("epsilon", self.epsilon, 0, 1)
        checks.real_number("q_scale", self.q_scale, 1e-6, 1e6)
        checks.whole_number("replay_size", self.replay_size, 1, MAX_KEPT)
        checks.whole_number("n_steps", self.n_steps, 1, 1000)
        self.q, self.target = self.network, self.new_network(learns=False)
        self.replay = Replay(self.replay_size)

    def behaviour(self, scores: Floats, choices: OpenChoices) -> Floats:
        return epsilon_greedy(scores, choices.masks, self.epsilon * (1 - 0.9 * self.progress))

    def learn(self, rollout: Rollout, step: Step) -> None:
        self.replay.add(rollout)
        for _ in range(self.config.epochs):
            parts = self.minibatches(self.replayed(rollout.complete))
            for transitions in self.replay.transitions(parts, self.n_steps, self.config.gamma):
                step(self.loss(*transitions))
        self.target.move_towards(self.q, 1.0)

    def replayed(self, count: int) -> Indices:
        """The rows of the replay to learn from, after so many new decisions."""
        return self.replay.sample(count, self.random)

    def loss(self, batch: Batch, later: Batch, discounts: Tensor) -> Tensor:
        """The loss on decisions of the replay, whose seats went on to the `later` ones."""
        with torch.no_grad():
            best = self.run(later, self.q).scores.argmax(1, keepdim=True)
            worth = self.run(later, self.target).q_values(self.q_scale).gather(1, best)[:, 0]
        outputs = self.run(batch, self.q)
        q_values = batch.taken(outputs.q_values(self.q_scale))
        q_loss = torch.nn.functional.mse_loss(q_values, batch.returns + discounts * worth)
        self.log(q_loss=q_loss)
        return q_loss + self.teacher_loss(outputs, batch)
