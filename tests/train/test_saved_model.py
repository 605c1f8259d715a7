import logging
import random
import zipfile

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from tiny_run import tiny_config

from uno_env import Game, Rules, UnoError, agents
from uno_env.train import train

RULES = Rules(voluntary_draw=False)


def model_of(algorithm, encoding="standard", **options):
    env = gymnasium.make("uno_env:Uno-v0", encoding=encoding)
    return algorithm("MlpPolicy", env, seed=1, policy_kwargs={"net_arch": [8]}, **options)


def test_a_saved_model_plays_as_it_predicts_and_leaves_global_chance_alone(tmp_path, caplog):
    model = model_of(MaskablePPO, "planes")
    model.save(tmp_path / "model")

    def chance():
        return random.random(), np.random.random(), torch.rand(1).item()

    model.set_random_seed(5)
    expected = chance()
    model.set_random_seed(5)
    with caplog.at_level(logging.WARNING):
        agent = agents.load(tmp_path / "model.zip")
    assert "runs pickle" in caplog.text and chance() == expected
    assert (agent.encoding, agent.name) == ("planes", str(tmp_path / "model.zip"))

    game, sent = Game(RULES, seed=0), cloudpickle.loads(cloudpickle.dumps(agent))
    while not game.is_over:
        view = game.view(game.current_player)
        mask = np.isin(np.arange(82), view.legal_actions)
        action, _ = model.predict(view.observation("planes"), action_masks=mask, deterministic=True)
        assert agent.act(view) == sent.act(view) == action
        game.step(int(action))


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, QRDQN])
def test_models_that_know_no_masks_play_legally(algorithm, tmp_path):
    model = model_of(algorithm, **({"buffer_size": 1} if algorithm in (DQN, QRDQN) else {}))
    model.save(tmp_path / "model")
    saved, live = (
        agents.evaluate(a, rules=RULES, games=20) for a in (tmp_path / "model.zip", model)
    )
    assert (saved.win_rate, saved.mean_points) == (live.win_rate, live.mean_points)


def test_other_files_and_models_are_refused(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("data", "[]")
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cart")
    model_of(PPO).save(tmp_path / "model")
    for spec, message in [
        ("cut.zip", "cut.zip: This isn't a Stable-Baselines3 model"),
        ("other.zip", "other.zip: This isn't a Stable-Baselines3 model"),
        ("cart.zip", "wasn't trained on Uno-v0"),
        ("model.zip:encoding=planes", "isn't that of planes"),
    ]:
        with pytest.raises(UnoError, match=message):
            agents.load(f"{tmp_path}/{spec}")


def test_a_model_can_be_an_opponent_in_training(tmp_path):
    config = tiny_config(tmp_path, opponents=[model_of(PPO)], steps=200, eval_games=0)
    assert train(config, progress=False).steps >= 200
