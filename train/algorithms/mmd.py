"""Magnetic mirror descent (Sokota et al., 2023): PPO with a pull towards a magnet policy.

In self-play, PPO's policy circles an equilibrium. The pull damps that, and leaves a fixed point
near the magnet. As the magnet follows the policy, that point moves towards an equilibrium.
As in the paper, the temperature falls. A policy that hardened early would stop trying the moves
that a change in the others' play makes good.
"""

import torch
from torch import Tensor

from uno_env._support import checks
from uno_env.train.algorithms.base import Outputs, Step
from uno_env.train.algorithms.ppo import PPO
from uno_env.train.league.rollout import ENDED, Batch, Rollout


class MMD(PPO):
    """The magnet starts as the new network. A uniform one would pull towards drawing cards."""

    draws_moves = True  # An equilibrium is mixed.
    temperature = 0.3  # a further bonus for entropy, for a whole game; it falls to zero
    pull = 0.1
    magnet_rate = 0.1  # how much of the way to the policy the magnet goes in an update

    def setup(self) -> None:
        checks.real_number("temperature", self.temperature, 0, 100)
        checks.real_number("magnet_rate", self.magnet_rate, 0, 1)
        self.magnet = self.new_network(learns=False)

    def loss(self, outputs: Outputs, batch: Batch) -> Tensor:
        with torch.no_grad():
            magnet = batch.legal(self.run(batch, self.magnet).log_probs)
        own = batch.legal(outputs.log_probs)
        magnet_kl = (own.exp() * (own - magnet)).sum() / len(batch.actions)
        self.log(magnet_kl=magnet_kl)
        entropy = -(own.exp() * own).sum() / len(batch.actions)
        return super().loss(outputs, batch) + self.pull * magnet_kl - self.bonus * entropy

    def learn(self, rollout: Rollout, step: Step) -> None:
        # A seat's decisions in a game share the bonus, or it would drown a long game's reward.
        games_a_decision = (rollout.next_rows[rollout.complete_rows()] == ENDED).mean()
        self.bonus = float(self.temperature * games_a_decision * (1 - self.progress))
        super().learn(rollout, step)
        self.magnet.move_towards(self.network, self.magnet_rate)
