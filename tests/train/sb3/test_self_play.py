import copy
import warnings

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

from uno_env import Rules, UnoError, agents
from uno_env.agents.envs.seated_games import CALLER
from uno_env.train import ColorSharingPolicy, SelfPlayCallback, UnoVecEnv

RULES = Rules(hand_size=2, voluntary_draw=False, max_steps=60)
SHORT = {"n_steps": 8, "batch_size": 128, "n_epochs": 1, "seed": 0}
SMALL = {"policy_kwargs": {"net_arch": [8]}}


def make_env(rules=RULES, opponents=("heuristic", "self"), seed=0, **options):
    return UnoVecEnv(rules, 16, opponents, seed, illegal_action="penalty", **options)


def opinion(agent, env):
    return agent.predict(*env.unwrapped._learner.observe_all())[0]


class Indirect(BaseFeaturesExtractor):
    """A deep copy of this would fail, or call the original's layers."""

    def __init__(self, space, reach):
        super().__init__(space, 8)
        self.layer, self.norm = nn.Linear(space.shape[0], 8), nn.BatchNorm1d(8)
        self.encode = reach(self)

    def forward(self, observations):
        return self.norm(self.encode(observations))

    def by_lambda(self):
        return lambda observations: self.layer(observations)

    def by_compiling(self):
        return torch.compile(self.layer.forward, backend="eager")

    def by_weight_norm(self):
        with warnings.catch_warnings(action="ignore"):
            return nn.utils.weight_norm(self.layer)


def reaching(reach):
    extractor = {
        "features_extractor_class": Indirect,
        "features_extractor_kwargs": {"reach": reach},
    }
    return "MlpPolicy", {"policy_kwargs": {"net_arch": [], **extractor}}, lambda env: env


@pytest.mark.parametrize(
    ("policy", "options", "wrap"),
    [
        *map(reaching, [Indirect.by_lambda, Indirect.by_compiling, Indirect.by_weight_norm]),
        ("MlpPolicy", SMALL, VecNormalize),
        (ColorSharingPolicy, {"policy_kwargs": {"width": 8}}, lambda env: env),
    ],
)
def test_snapshots_are_the_model_as_it_was(policy, options, wrap):
    env = wrap(make_env())
    model = MaskablePPO(policy, env, learning_rate=0.01, **SHORT, **options)
    model.learn(128, SelfPlayCallback())
    league = env.unwrapped._learner.league
    (first,) = league.snapshots
    assert np.abs(opinion(first.agent, env) - opinion(agents.load(model), env)).max() > 1e-3

    callback = SelfPlayCallback(steps_per_snapshot=256)  # The first call's steps count too.
    model.learn(128, callback)
    callback.on_rollout_start()
    assert league.snapshots[0] is first and len(league.snapshots) == 2
    newest = league.snapshots[1].agent
    np.testing.assert_allclose(opinion(newest, env), opinion(agents.load(model), env), atol=1e-5)

    observations, masks = env.unwrapped._learner.observe_all()
    before = newest.predict(observations, masks)
    model.learn(128, SelfPlayCallback())
    learned = agents.load(model).predict(observations, masks)
    np.testing.assert_equal(copy.deepcopy(newest).predict(observations, masks), before)
    np.testing.assert_equal(agents.load(model).predict(observations, masks), learned)


@pytest.mark.parametrize(
    "rules", [RULES, Rules.preset("party", players=4, teams=True, max_steps=40)]
)
def test_the_league_seats_every_opponent_and_hears_the_results(rules):
    env = make_env(rules, "heuristic,self")
    model = MaskablePPO("MlpPolicy", env, **SHORT, **SMALL)
    model.learn(640, SelfPlayCallback(steps_per_snapshot=128, snapshots=3))
    league, seating = env._learner.league, env._learner.seated.seating[:, : rules.players]
    assert len(league.snapshots) == 3
    assert league.named[0].losses != 1 and any(each.losses != 1 for each in league.snapshots)
    assert ((seating == CALLER).sum(1) == 1).all()
    assert all(len(set(row)) == 2 for row in seating.tolist())


def test_another_model_starts_a_league_of_its_own():
    env, leagues = make_env(), []
    for _ in range(2):
        MaskablePPO("MlpPolicy", env, **SHORT, **SMALL).learn(128, SelfPlayCallback())
        leagues.append(env._learner.league)
    assert leagues[0] is not leagues[1]


def test_one_seed_gives_one_result():
    def final_observation():
        model = MaskablePPO("MlpPolicy", make_env(seed=None), **SHORT, **SMALL)
        return model.learn(384, SelfPlayCallback(128))._last_obs

    np.testing.assert_array_equal(final_observation(), final_observation())


def test_other_algorithms_and_encodings_play_themselves_too():
    lstm = {"policy_kwargs": {"net_arch": [], "lstm_hidden_size": 4}}
    env = make_env(opponents="self", encoding=lambda view: view.observation()[:60])
    RecurrentPPO("MlpLstmPolicy", env, **SHORT, **lstm).learn(256, SelfPlayCallback(128))
    assert env._learner.seated._memories[0].any() or env._learner.seated._memories[1].any()
    DQN("MlpPolicy", env, buffer_size=256, **SMALL).learn(256, SelfPlayCallback(64))
    assert len(env._learner.league.snapshots) == 4


@pytest.mark.parametrize(
    ("make", "callback", "message"),
    [
        (make_env, None, r"callback=SelfPlayCallback\(\)"),
        (lambda: make_env(opponents="heuristic"), SelfPlayCallback(), 'with "self" among'),
        (lambda: VecFrameStack(make_env(), 2), SelfPlayCallback(), "A wrapper changes"),
    ],
)
def test_a_mistake_is_named(make, callback, message):
    with pytest.raises(UnoError, match=message):
        MaskablePPO("MlpPolicy", make(), **SHORT, **SMALL).learn(128, callback)
