"""Self-play PPO with RLlib: python examples/rllib_ppo.py [ITERATIONS] [RUNNERS]

It stays on this machine. To train across a cluster, install uno-env on each node, set RAY_ADDRESS
and ask for more runners.
"""

import sys

from local_ray import ray_session

# isort: split
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import uno_env
from uno_env import Rules, agents

ITERATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 20
RUNNERS = int(sys.argv[2]) if len(sys.argv) > 2 else 1
RULES = Rules.preset("simple", hand_size=4, voluntary_draw=False)


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """A network whose outputs are a logit for each of the 82 actions, and the value."""

    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 83))

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.network(seen["observation"])[:, :82]
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -50.0)}

    def compute_values(self, batch, embeddings=None):
        return self.network(batch[Columns.OBS]["observation"])[:, 82]


config = (
    PPOConfig()
    .environment("uno", disable_env_checking=True)  # its check steps without the mask
    .env_runners(
        num_env_runners=RUNNERS, num_envs_per_env_runner=16, batch_mode="complete_episodes"
    )
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(
        train_batch_size_per_learner=4096,
        minibatch_size=256,
        num_epochs=1,
        lr=1e-3,
        gamma=1.0,
        lambda_=0.8,
        use_kl_loss=False,
    )
    .debugging(seed=0)
)

with ray_session(cores=RUNNERS + 1):
    register_env("uno", lambda _: PettingZooEnv(uno_env.env(RULES, skip_forced=True)))
    algorithm = config.build_algo()
    network = algorithm.get_module("shared").network

    @torch.no_grad()
    def rllib_ppo(observations, masks):
        return network(torch.as_tensor(observations))[:, :82]

    player = agents.BatchAgent(rllib_ppo)
    print("Before:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
    for _ in range(ITERATIONS):
        print(f"{algorithm.train()['num_env_steps_sampled_lifetime']:,.0f} decisions")
    algorithm.stop()

print("After:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
