import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from tiny_run import load_checkpoint, tiny_config
from user_networks import Plain

from uno_env import Game, agents
from uno_env.cards import DRAW, PASS
from uno_env.train import train
from uno_env.train.learner import Learner
from uno_env.train.networks.prior import PRIOR

SMALL = {"rules": "simple", "rollout_size": 64, "eval_games": 0}


def a_view():
    return Game.from_position("simple", [["red 1", "blue 7"], ["blue 2"]], "red 5").view(0)


def is_slow_to_draw(agent):
    """Without a prior, it would draw as often as it plays its one card."""
    return 0.005 < agent.probabilities(a_view())["draw"] < 0.08


def with_its_own_prior(*sizes):
    module = Plain(*sizes)
    module.logits.bias.data[DRAW] = -4
    return module


@pytest.mark.parametrize(
    "network",
    [
        "user_networks:Plain",
        "user_networks:Remembering",
        "user_networks:Extractor",
        "uno_env.train:ColorSharingPolicy",
        with_its_own_prior,
    ],
)
def test_a_new_network_gets_the_prior_once(network):
    assert is_slow_to_draw(Learner(tiny_config(network=network, **SMALL)).player())


class Watcher(BaseCallback):
    def _on_step(self):
        return True


@pytest.mark.parametrize("network", ["user_networks:Plain", "sb3_contrib.ppo_mask:MlpPolicy"])
def test_every_copy_of_a_player_has_its_prior(network, tmp_path):
    config = tiny_config(tmp_path, network=network, steps=60, keep_every=60, **SMALL)
    run = train(config, progress=False, callback=(watcher := Watcher()))
    resumed = load_checkpoint(tmp_path / "checkpoint.safetensors", run.config)
    loaded = agents.load(f"{tmp_path}:trust=true")
    copies = [
        loaded,
        agents.load(f"{next((tmp_path / 'players').iterdir())}:trust=true"),
        resumed.player(),
        resumed.league.snapshots[-1].agent,
        Learner(run.config, loaded._network.tensors).player(),
    ]
    expected = run.player.probabilities(a_view())
    assert is_slow_to_draw(run.player)
    assert [each.probabilities(a_view()) for each in copies] == [expected] * len(copies)

    policy, inputs = watcher.model.policy, torch.tensor(a_view().observation())[None]
    is_plain = isinstance(policy, Plain)
    logits = policy(inputs)[0] if is_plain else policy.get_distribution(inputs).distribution.logits
    odds = logits[0, list(a_view().legal_actions)].softmax(0).tolist()
    assert odds == pytest.approx(list(expected.values()), abs=1e-5)


def test_weights_without_a_prior_get_none():
    config = tiny_config(network=Plain, **SMALL)
    weights = Learner(config).network.player_weights()
    assert np.flatnonzero(weights.pop(PRIOR)).tolist() == [DRAW, PASS]
    network = Learner(config, weights).network
    assert network.player_weights().keys() == weights.keys()
    assert network.player(weights, "", sample=False).probabilities(a_view())["draw"] > 0.3
