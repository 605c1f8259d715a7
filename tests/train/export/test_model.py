"""Networks that are written in torch."""

import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from sb3_contrib import MaskablePPO
from torch import nn

from uno_env import UnoError, agents
from uno_env.train import UnoVecEnv
from uno_env.train.export.model import onnx_model
from uno_env.train.networks.custom import CustomAgent, FrozenModule


class Remembering(nn.Module):
    memory_size = 83

    def __init__(self, finish=lambda logits: logits):
        super().__init__()
        self.layer, self.finish = nn.Linear(688, 83), finish

    def forward(self, observations, memory):
        memory = memory + self.layer(observations)
        return self.finish(memory[:, 1:]), memory[:, :1], memory


def agent_of(module):
    return CustomAgent(FrozenModule(module, 82), "standard", {})


def test_a_stable_baselines_model_gives_the_same_numbers():
    env = UnoVecEnv(num_envs=5, encoding="planes")
    agent = agents.load(MaskablePPO("MlpPolicy", env, n_steps=64, policy_kwargs={"net_arch": []}))
    inputs = {"observation": env.reset(), "action_mask": env.action_masks().astype(np.int8)}
    found = ReferenceEvaluator(onnx_model(agent)).run(["probabilities", "value"], inputs)
    for ours, theirs in zip(agent.predict(*inputs.values()), found, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-5)


def test_a_memory_is_one_more_input_and_output():
    graph = onnx_model(agent_of(Remembering())).graph
    assert [each.name for each in graph.input] == ["observation", "action_mask", "memory"]
    assert [each.name for each in graph.output] == ["probabilities", "value", "next_memory"]


@pytest.mark.parametrize(
    ("finish", "message"),
    [
        (lambda logits: logits if logits.sum() > 0 else -logits, r"test_model.py, line \d+"),
        (lambda logits: logits * (1 + torch.compiler.is_compiling()), "gives other numbers"),
    ],
)
def test_a_network_that_tracing_would_change_is_refused(finish, message):
    with pytest.raises(UnoError, match=message):
        onnx_model(agent_of(Remembering(finish)))
