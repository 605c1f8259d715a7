from pathlib import Path

import pytest

pytest.importorskip("torch")

import onnx
from promises import FIXTURES
from sb3_contrib import MaskablePPO

from uno_env import Rules, agents
from uno_env.agents.neural.home_rules import home_rules
from uno_env.train import ColorSharingPolicy, UnoVecEnv
from uno_env.train.export.model import onnx_model

PARTY = Rules.preset("party", players=3)


def rules_of(agent):
    return home_rules(agents.load(agent).metadata)


def test_a_models_rules_follow_it_into_every_kind_of_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = UnoVecEnv([PARTY, "simple"], num_envs=2)
    for name, policy in [("stock.zip", "MlpPolicy"), ("ours.zip", ColorSharingPolicy)]:
        (model := MaskablePPO(policy, env, n_steps=32)).save(name)
    model.policy.save_weights("saved.safetensors")
    ColorSharingPolicy.from_weights("saved.safetensors").save_weights("again.safetensors")
    onnx.save(onnx_model(agents.load("ours.zip")), "player.onnx")

    assert [rules_of(each) for each in (model, *Path().iterdir())] == [PARTY] * 6


def test_of_several_rule_sets_the_default_one_is_home():
    assert rules_of("champion") == Rules()
    assert (
        rules_of(MaskablePPO("MlpPolicy", UnoVecEnv([PARTY, "official"], 2), n_steps=32)) == Rules()
    )


def test_an_older_model_may_not_say():
    assert rules_of(FIXTURES / "release_1_4" / "player.onnx") is None
