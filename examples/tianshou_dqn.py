"""A masked DQN in self-play, with Tianshou: python examples/tianshou_dqn.py [DECISIONS]"""

import logging
import sys

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import uno_env
from uno_env import Rules, agents

DECISIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 150_000
# Exploring at random, a player who may draw at will hardly ever ends a game.
RULES = Rules.preset("simple", hand_size=4, voluntary_draw=False)
GAMES = 64


class ZeroSumDQN(DQN):
    """Tianshou bootstraps from whoever acts next. Between two, their gain is the other's loss."""

    def _preprocess_batch(self, batch, buffer, indices):
        self.learner = batch.obs.agent_id[0]
        return super()._preprocess_batch(batch, buffer, indices)

    def _target_q(self, buffer, indices):
        values = super()._target_q(buffer, indices)
        is_own = torch.as_tensor(buffer.obs_next.agent_id[indices] == self.learner)
        return torch.where(is_own, values, -values)


def make_env():
    return PettingZooEnv(uno_env.env(RULES, skip_forced=True))


# It would warn after every collection that a game has one return for each seat.
logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)
np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * GAMES)
envs.seed(0)
shape = env.observation_space["observation"].shape
network = Net(state_shape=shape, action_shape=82, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.5)
dqn = ZeroSumDQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=5e-4),
    gamma=1.0,
    n_step_return_horizon=4,
    target_update_freq=100,
)
both_seats = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=env)


@torch.no_grad()
def tianshou_dqn(observations, masks):
    return network(observations)[0]


player = agents.BatchAgent(tianshou_dqn)
print("Before:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
replay = VectorReplayBuffer(100_000, GAMES)
both_seats.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(both_seats, envs, replay, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=DECISIONS,
        collection_step_num_env_steps=4096,
        update_step_num_gradient_steps_per_sample=1 / 128,
        batch_size=512,
        show_progress=False,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
    )
)
print("After:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
