"""Proximal policy optimisation (Schulman et al., 2017), with masked actions."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from uno_env.train.algorithms.base import Algorithm, Outputs, Step
from uno_env.train.league.rollout import Batch, Rollout

# The critic overrates a small hand. Under multi_play, a learner that leaned on it would shed cards
# of one number together, where it should keep them for later.
_USUAL_LAMBDA, _MULTI_PLAY_LAMBDA = 0.8, 0.97


class PPO(Algorithm):
    """The default algorithm. To add a term to its loss, override `loss`.

    It has the option `value_weight`, and the run's `clip_range`, `entropy` and `gae_lambda`.
    """

    value_weight = 0.5

    def learn(self, rollout: Rollout, step: Step) -> None:
        """Take `epochs` passes over the rollout, with a step on the `loss` of each minibatch."""
        config = self.config
        gae_lambda: ArrayLike | None = config.gae_lambda
        if gae_lambda is None:
            gae_lambda = [
                _MULTI_PLAY_LAMBDA if rules.multi_play else _USUAL_LAMBDA for rules in rollout.rules
            ]
        rollout.estimate_advantages(config.gamma, gae_lambda)
        rollout.balance_advantages()

        sequences = rollout.sequences(config.memory_steps if self.network.memory_size else 1)
        for _ in range(config.epochs):
            for batch in rollout.batches(self.minibatches(sequences)):
                step(self.loss(self.run(batch), batch))

        rows = rollout.complete_rows()
        returns = rollout.returns[rows].astype(np.float64)
        errors = returns - rollout.values[rows]
        self.log(explained_variance=1 - errors.var() / (returns.var() or np.nan))

    def loss(self, outputs: Outputs, batch: Batch) -> Tensor:
        """The loss of a network that now gives these outputs for a minibatch."""
        advantages, clip_range = batch.advantages, self.config.clip_range
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        log_ratio = batch.taken(outputs.log_probs) - batch.log_probs
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.minimum(advantages * ratio, advantages * clipped_ratio).mean()

        value_loss = torch.nn.functional.mse_loss(outputs.values, batch.returns)

        legal = batch.legal(outputs.log_probs)
        entropy = -(legal.exp() * legal).sum() / len(ratio)

        self.log(policy_gradient_loss=policy_loss, value_loss=value_loss, entropy=entropy)
        loss = policy_loss + self.value_weight * value_loss - self.config.entropy * entropy
        loss = loss + self.teacher_loss(outputs, batch)
        with torch.no_grad():
            self.log(
                approx_kl=(ratio - 1 - log_ratio).mean(),
                clip_fraction=(ratio != clipped_ratio).float().mean(),
            )
        return loss
