import random
import re
import sys
import warnings
import zipfile
from contextlib import nullcontext
from importlib import import_module

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from tiny_run import tiny_config

from uno_env import Game, Record, Rules, UnoError, agents
from uno_env.cli import main
from uno_env.train import ColorSharingPolicy, SelfPlayCallback, TrainConfig, UnoVecEnv, train
from uno_env.train.networks.base import copy_weights
from uno_env.train.networks.choice import starting_point

RULES = Rules(voluntary_draw=False)


def model_of(algorithm, encoding="standard", **options):
    env = gymnasium.make("uno_env:Uno-v0", encoding=encoding)
    return algorithm("MlpPolicy", env, seed=1, policy_kwargs={"net_arch": [8]}, **options)


def test_a_saved_model_plays_as_it_predicts_and_leaves_global_chance_alone(tmp_path):
    model = model_of(MaskablePPO, "planes")
    model.save(tmp_path / "model")

    def chance():
        return random.random(), np.random.random(), torch.rand(1).item()

    model.set_random_seed(5)
    expected = chance()
    model.set_random_seed(5)
    agent = agents.load(tmp_path / "model.zip")
    assert chance() == expected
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


def test_a_model_plays_the_decks_that_it_trained_on_and_no_other(tmp_path):
    env = UnoVecEnv(["no_mercy", "all_wild"], 4, ["self", "heuristic"], seed=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=4, batch_size=16, policy_kwargs={"net_arch": [8]})
    model.learn(32, callback=SelfPlayCallback(16)).save(tmp_path / "model")
    agent, game = agents.load(tmp_path / "model.zip"), Game("all_wild", seed=0)
    assert agent.encoding == "cards"
    while not game.is_over:
        view = game.view(game.current_player)
        mask = np.isin(np.arange(env.action_space.n), view.legal_actions)
        action, _ = model.predict(view.observation(), action_masks=mask, deterministic=True)
        assert agent.act(view) == action
        odds = agent.probabilities(view)
        assert max(odds, key=odds.get) == view.rules.actions[action]
        game.step(int(action))
    assert agents.evaluate(agent, rules="no_mercy", games=20).games == 20
    for rules in ("official", "flip"):
        with pytest.raises(UnoError, match="actions of another deck"):
            UnoVecEnv(rules, 1, agent)
        with pytest.raises(UnoError, match="actions of another deck"):
            agents.evaluate(model, rules=rules, games=20)


def test_our_policy_on_cards_plays_decks_that_it_never_met(tmp_path):
    env, options = UnoVecEnv("all_wild", 4, "self", seed=0), {"width": 8, "depth": 1}
    model = MaskablePPO(ColorSharingPolicy, env, n_steps=4, batch_size=16, policy_kwargs=options)
    model.learn(32, callback=SelfPlayCallback(16)).save(tmp_path / "model")
    live, saved, game = agents.load(model), agents.load(tmp_path / "model.zip"), Game("flip", 0)
    for _ in range(10):
        view = game.view(game.current_player)
        assert live.probabilities(view) == pytest.approx(saved.probabilities(view), abs=1e-4)
        assert live.win_estimate(view) == pytest.approx(saved.win_estimate(view), abs=1e-4)
        game.step(live.act(view))


def test_other_files_and_models_are_refused(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("data", "[]")
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cart")
    model_of(PPO).save(tmp_path / "model")
    ARS("LinearPolicy", UnoVecEnv(num_envs=1)).save(tmp_path / "ars")
    for spec, message in [
        ("ars.zip", "neither a distribution nor action values"),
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


def small_env(seed=0, **options):
    return UnoVecEnv(RULES, 4, seed=seed, illegal_action="penalty", **options)


def positions(**options):
    env = small_env(seed=1, **options)
    env.reset()
    steps = [(env.step(env.action_masks().argmax(1))[0], env.action_masks()) for _ in range(10)]
    return map(np.concatenate, zip(*steps, strict=True))


def trained(algorithm, env, policy="MlpPolicy", **options):
    is_dqn = algorithm is DQN
    short = {"buffer_size": 64} if is_dqn else {"n_steps": 8, "batch_size": 32, "n_epochs": 1}
    options.setdefault("policy_kwargs", {"net_arch": [8]})
    return algorithm(policy, env, seed=1, **short, **options).learn(32)


def test_a_model_is_given_the_statistics_of_its_vec_normalize(tmp_path):
    env = VecNormalize(small_env(), clip_obs=3)
    model = trained(MaskablePPO, env)
    model.save(path := tmp_path / "model_32_steps.zip")
    env.save(statistics := tmp_path / "model_vecnormalize_32_steps.pkl")
    observations, masks = positions()
    expected, raw = (
        model.predict(each, action_masks=masks, deterministic=True)[0]
        for each in (env.normalize_obs(observations), observations)
    )
    assert (expected != raw).any()
    values = model.policy.predict_values(torch.tensor(env.normalize_obs(observations))).detach()
    for agent in (model, f"{path}:vec_normalize={statistics}"):
        probabilities, estimates = agents.load(agent).predict(observations, masks)
        np.testing.assert_array_equal(probabilities.argmax(1), expected)
        np.testing.assert_allclose(estimates, env.unnormalize_reward(values.numpy()[:, 0]), 1e-4)

    with pytest.raises(UnoError, match=f"Add :vec_normalize={statistics} after"):
        agents.load(path)
    for reloaded in (MaskablePPO.load(path), MaskablePPO.load(path, small_env())):
        with pytest.raises(UnoError, match="needs the VecNormalize statistics"):
            agents.load(reloaded)
    trained(MaskablePPO, small_env()).save(tmp_path / "plain")
    for spec, message in [
        (f"{tmp_path}/plain.zip:vec_normalize={statistics}", "aren't this model's"),
        (f"{path}:vec_normalize={path}", "isn't a file from VecNormalize.save"),
    ]:
        with pytest.raises(UnoError, match=message):
            agents.load(spec)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_only_a_model_whose_observations_were_changed_is_refused(algorithm, tmp_path):
    single = gymnasium.make("uno_env:Uno-v0", rules=RULES, illegal_action="penalty")
    for env, message in [
        (small_env(), None),
        (VecNormalize(small_env(), norm_obs=False), None),
        (VecNormalize(small_env()), "needs the VecNormalize statistics"),
        (gymnasium.wrappers.NormalizeObservation(single), "wrapper that changes observations"),
    ]:
        with warnings.catch_warnings(action="ignore"):
            trained(algorithm, env).save(tmp_path / "model")
        with pytest.raises(UnoError, match=message) if message else nullcontext():
            agents.load(tmp_path / "model.zip")


@pytest.mark.parametrize("policy", ["MlpPolicy", ColorSharingPolicy])
def test_without_the_scale_of_its_rewards_a_model_plays_but_gives_no_values(policy, tmp_path):
    model = trained(
        MaskablePPO, VecNormalize(small_env(), norm_obs=False), policy, policy_kwargs={}
    )
    model.save(path := tmp_path / "model.zip")
    agent, view = agents.load(path), (game := Game(RULES, 0)).view(game.current_player)
    assert agent.probabilities(view) == agents.load(model).probabilities(view)
    assert agents.evaluate(agent, rules=RULES, games=2).games == 2
    assert len(agents.generate(agent, rules=RULES, decisions=5).actions) == 5
    for ask in (lambda: agent.win_estimate(view), lambda: agent.predict(*positions())):
        with pytest.raises(UnoError, match=r"values need .* Add :vec_normalize="):
            ask()


def test_a_model_tells_which_encoding_it_read(tmp_path):
    model_of(PPO, "standard_no_rules").save(tmp_path / "model")
    assert agents.load(tmp_path / "model.zip").encoding == "standard_no_rules"
    with pytest.raises(UnoError, match="a function of the view"):
        agents.load(model_of(PPO, lambda view: 2 * view.observation()))


OWN_MODULES = {
    "own_network": """
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layer = torch.nn.Linear(space.shape[0], 8)

    def forward(self, observations):
        return self.layer(observations)

class Policy(ActorCriticPolicy):
    pass
""",
    "own_training": """
import torch

def schedule(remaining):
    return 0.1 * remaining

class Optimizer(torch.optim.SGD):
    pass
""",
}


def test_a_model_needs_its_network_s_module_and_no_other(tmp_path, monkeypatch):
    (code := tmp_path / "code").mkdir()
    for name, source in OWN_MODULES.items():
        (code / f"{name}.py").write_text(source)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(code)
        network, training = map(import_module, OWN_MODULES)
        options = {
            "features_extractor_class": network.Extractor,
            "optimizer_class": training.Optimizer,
        }
        schedules = dict.fromkeys(
            ["learning_rate", "clip_range", "clip_range_vf"], training.schedule
        )
        model = trained(PPO, small_env(), network.Policy, policy_kwargs=options, **schedules)
        model.save(tmp_path / "model")
    (code / "own_training.py").unlink()
    observations, masks = positions()
    expected = agents.load(model).predict(observations, masks)

    def load(path, working_folder):
        with monkeypatch.context() as patch:
            patch.chdir(working_folder)
            patch.setattr(sys, "path", [*sys.path])
            try:
                return agents.load(f"{path}:trust=true")
            finally:
                sys.modules.pop("own_network", None)

    for name in OWN_MODULES:
        del sys.modules[name]
    with pytest.raises(UnoError, match=r"would run 'own_network.Policy'.* add :trust=true"):
        agents.load(tmp_path / "model.zip")
    with pytest.raises(UnoError, match="needs 'Policy' from the module 'own_network'"):
        load(tmp_path / "model.zip", tmp_path)
    np.testing.assert_equal(
        load(tmp_path / "model.zip", code).predict(observations, masks), expected
    )
    (tmp_path / "model.zip").rename(code / "model.zip")
    np.testing.assert_equal(
        load(code / "model.zip", tmp_path).predict(observations, masks), expected
    )


class AsInTraining:
    """A recurrent model, asked as its environment asked it, with the mask applied afterwards."""

    def __init__(self, policy, skip_forced):
        self.policy, self.skip_forced = policy, skip_forced

    def __deepcopy__(self, memo):
        return AsInTraining(self.policy, self.skip_forced)

    def reset(self, seed):
        self.states = (torch.zeros(2, 1, 8),) * 2

    def act(self, view):
        legal = view.legal_actions
        if self.skip_forced and len(legal) == 1:
            return legal[0]
        with torch.no_grad():
            observation = torch.tensor(view.observation())[None]
            found, self.states = self.policy.get_distribution(
                observation, self.states, torch.zeros(1)
            )
        return legal[found.distribution.logits[0, legal].argmax()]


@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_recurrent_model_remembers_the_decisions_that_it_trained_on(
    skip_forced, tmp_path, monkeypatch
):
    # An agent that could remember other games gets other deals, and both must play the same ones.
    monkeypatch.setattr("uno_env.agents.arena.identity.can_remember", lambda agent: True)
    options = {"net_arch": [], "lstm_hidden_size": 8, "n_lstm_layers": 2}
    env = small_env(skip_forced=skip_forced)
    model = RecurrentPPO("MlpLstmPolicy", env, n_steps=8, policy_kwargs=options, seed=0)
    for parameter in model.policy.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    model.save(path := tmp_path / "model.zip")

    def points(agent):
        result = agents.evaluate(
            agent, "greedy", Rules(players=3, voluntary_draw=False), games=36, workers=1
        )
        return result.win_rate, result.mean_points

    expected = points(AsInTraining(model.policy, skip_forced))
    assert points(path) == expected
    assert points(f"{path}:skip_forced={not skip_forced}") != expected

    game, agent = Game(RULES, seed=0), agents.load(model)
    (twin := AsInTraining(model.policy, skip_forced)).reset(0)
    while not game.is_over:
        view = game.view(game.current_player)
        action = agent.act(view)
        assert action == twin.act(view)
        game.step(action)
    data = agents.generate(path, rules=RULES, decisions=200, seed=0)
    np.testing.assert_array_equal(data.probabilities.argmax(1), data.actions)


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_replay_shows_a_model_s_probabilities(algorithm, tmp_path, capsys):
    trained(algorithm, small_env()).save(tmp_path / "model")
    game = Game(Rules(hand_size=2), seed=0)
    while not game.is_over:
        game.step(game.legal_actions()[0])
    Record.from_game(game).save(tmp_path / "game.json")
    assert main(["replay", f"{tmp_path}/game.json", "--network", f"{tmp_path}/model.zip"]) == 0
    assert re.search(r"\(\d+%\).*Chance to win: \d+%", capsys.readouterr().out)


@pytest.mark.parametrize(("scales_rewards", "bfloat16"), [(0, False), (1, False), (0, True)])
def test_a_model_with_our_policy_gives_its_weights_back(scales_rewards, bfloat16, tmp_path):
    env = VecNormalize(small_env(), norm_obs=False) if scales_rewards else small_env()
    options = {"width": 8, "bfloat16": bfloat16}
    model = trained(MaskablePPO, env, ColorSharingPolicy, policy_kwargs=options)
    model.save(path := tmp_path / "model.zip")
    policy = ColorSharingPolicy.from_weights(path)
    torch.testing.assert_close(policy.state_dict(), model.policy.state_dict(), rtol=0, atol=0)
    config, weights = starting_point(TrainConfig(init=path))
    assert config.width == 8
    np.testing.assert_equal(weights, copy_weights(model.policy._layers))


def test_a_model_with_our_policy_that_has_diverged_is_named(tmp_path):
    model = MaskablePPO(ColorSharingPolicy, small_env(), n_steps=64, policy_kwargs={"width": 8})
    torch.nn.init.constant_(next(model.policy.parameters()), torch.nan)
    model.save(path := tmp_path / "model.zip")
    with pytest.raises(UnoError, match=r"model.zip: .* aren't finite"):
        ColorSharingPolicy.from_weights(path)


def test_weights_that_read_normalized_observations_are_not_given_back(tmp_path):
    env = VecNormalize(small_env())
    trained(MaskablePPO, env, ColorSharingPolicy, policy_kwargs={"width": 8}).save(tmp_path / "m")
    env.save(statistics := tmp_path / "statistics.pkl")
    with pytest.raises(UnoError, match="isn't a colour-sharing network"):
        ColorSharingPolicy.from_weights(f"{tmp_path}/m.zip:vec_normalize={statistics}")
