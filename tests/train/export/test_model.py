"""Networks that are written in torch."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from sb3_contrib import MaskablePPO
from torch import nn

from uno_env import Game, Rules, UnoError, agents
from uno_env.agents.neural.onnx_model import color_sharing_model
from uno_env.agents.neural.weights_file import CLASSIC_ACTIONS
from uno_env.train import UnoVecEnv
from uno_env.train.export import model
from uno_env.train.export.model import onnx_model
from uno_env.train.networks.frozen import TorchNetwork
from uno_env.train.networks.prior import with_new_prior


class Remembering(nn.Module):
    memory_size = 83

    def __init__(self, finish=lambda logits: logits):
        super().__init__()
        self.layer, self.finish = nn.Linear(688, 83), finish

    def forward(self, observations, memory):
        memory = memory + self.layer(observations)
        return self.finish(memory[:, 1:]), memory[:, :1].squeeze(), memory


def agent_of(module):
    return agents.NetworkAgent(TorchNetwork(module), "standard", {})


def test_a_stable_baselines_model_gives_the_same_numbers():
    env = UnoVecEnv(num_envs=5, seed=0, encoding="planes")
    agent = agents.load(MaskablePPO("MlpPolicy", env, n_steps=64, policy_kwargs={"net_arch": []}))
    inputs = {"observation": env.reset(), "action_mask": env.action_masks().astype(np.int8)}
    found = ReferenceEvaluator(onnx_model(agent)).run(["probabilities", "value"], inputs)
    for ours, theirs in zip(agent.predict(*inputs.values()), found, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-5)


@pytest.fixture(scope="module")
def remembering():
    torch.manual_seed(0)
    agent = agent_of(with_new_prior(Remembering(), (688,), CLASSIC_ACTIONS, [Rules()]))
    return agent, onnx_model(agent)


def test_a_memory_is_one_more_input_and_output(remembering):
    graph = remembering[1].graph
    assert [each.name for each in graph.input] == ["observation", "action_mask", "memory"]
    assert [each.name for each in graph.output] == ["probabilities", "value", "next_memory"]


def test_a_network_that_squeezes_keeps_the_axis_of_a_batch_of_one(remembering):
    inputs = {"observation": np.ones((1, 688), np.float32), "memory": np.ones((1, 83), np.float32)}
    inputs["action_mask"] = np.ones((1, 82), np.int8)
    outputs = ReferenceEvaluator(remembering[1]).run(None, inputs)
    assert [each.shape for each in outputs] == [(1, 82), (1,), (1, 83)]


def test_a_model_holds_no_path_and_no_source_line(remembering):
    content = remembering[1].SerializeToString()
    for private in (Path(__file__).name, sys.prefix, "self.layer(observations)"):
        assert private.encode() not in content


def test_a_model_with_a_memory_and_a_prior_plays_as_its_network(remembering, tmp_path):
    (path := tmp_path / "player.onnx").write_bytes(remembering[1].SerializeToString())
    rules, ours, theirs = Rules(players=3, voluntary_draw=False), remembering[0], agents.load(path)
    expected, found = (agents.evaluate(each, "greedy", rules, games=12) for each in (ours, path))
    assert (found.win_rate, found.mean_points) == (expected.win_rate, expected.mean_points)
    game = Game(rules, seed=0)
    for _ in range(20):
        view = game.view(game.current_player)
        assert theirs.probabilities(view) == pytest.approx(ours.probabilities(view), abs=1e-5)
        theirs.act(view)
        game.step(ours.act(view))


def test_a_network_that_branches_on_its_values_is_refused():
    with pytest.raises(UnoError, match=r"test_model.py, line \d+"):
        onnx_model(agent_of(Remembering(lambda logits: logits if logits.sum() > 0 else -logits)))


def test_a_model_that_gives_other_numbers_than_its_network_is_refused(monkeypatch):
    other = agents.load("champion_v2")._network.tensors
    monkeypatch.setattr(model, "color_sharing_model", lambda _: color_sharing_model(other))
    with pytest.raises(UnoError, match="gives other numbers"):
        onnx_model(agents.load("champion_v3"))
