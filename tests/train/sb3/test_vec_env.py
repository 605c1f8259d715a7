import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from drivers import choose
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from uno_env import Rules, UnoError
from uno_env.agents import SeatEnv
from uno_env.train import UnoVecEnv

RULES = Rules(hand_size=3, max_steps=25)


@pytest.mark.filterwarnings("ignore:An illegal action forfeited")
@pytest.mark.parametrize("players", [2, 3, 4, 10])
def test_stable_baselines_checker_passes(players):
    check_env(gymnasium.make("uno_env:Uno-v0", players=players))


def test_it_reports_all_that_a_dummy_vec_env_would():
    ours, theirs = UnoVecEnv(RULES, 1, seed=1), DummyVecEnv([lambda: SeatEnv(RULES)])
    theirs.seed(1)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    length, endings = 0, set()
    for _ in range(150):
        np.testing.assert_equal(masks := get_action_masks(ours), get_action_masks(theirs))
        actions = np.array([choose(masks[0])])
        *outcome, (info,) = ours.step(actions)
        *expected, (expected_info,) = theirs.step(actions)
        np.testing.assert_equal(outcome, expected)
        length += 1
        if outcome[2][0]:
            episode = info.pop("episode")
            assert (episode["r"], episode["l"]) == (outcome[1][0], length)
            np.testing.assert_equal(info, {key: expected_info[key] for key in info})
            length = 0
            endings.add((info["TimeLimit.truncated"], info["is_success"]))
    assert endings == {(True, False), (False, False), (False, True)}


def test_attributes_and_methods_answer_for_each_game():
    env = UnoVecEnv(num_envs=3, render_mode="rgb_array")
    env.reset()
    assert is_masking_supported(env)
    assert env.get_attr("render_mode", [0, 2]) == ["rgb_array"] * 2
    assert not env.has_attr("colour")
    assert np.array_equal(env.env_method("action_masks", indices=1), env.action_masks()[1:2])
    assert env.render().shape[0] == 2 * env.env_method("render", indices=0)[0].shape[0]
    with pytest.raises(AttributeError, match="action_masks and render"):
        env.env_method("shuffle")
    with pytest.raises(UnoError, match="Make a new UnoVecEnv"):
        env.set_attr("rules", "party")


def test_maskable_ppo_trains_and_evaluates_through_a_wrapper():
    env = UnoVecEnv(RULES, 16, skip_forced=True, illegal_action="raise")
    model = MaskablePPO("MlpPolicy", VecNormalize(env), n_steps=16, n_epochs=1, seed=0).learn(256)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) > 0
    rewards, _ = evaluate_policy(model, env, 32, return_episode_rewards=True)
    assert len(rewards) == 32
    assert set(rewards) <= {-1, 0, 1}


def test_a_stock_maskable_ppo_learns_on_the_gymnasium_environment():
    def chance_of_drawing():
        distribution = model.policy.get_distribution(model.policy.obs_to_tensor(seen)[0], masks)
        return distribution.distribution.probs[masks[:, :60].any(axis=1), 60].mean().item()

    # Games of one card, so that a few steps teach not to draw needlessly.
    options = {"rules": Rules.preset("simple", hand_size=1, max_steps=20), "skip_forced": True}
    probe = UnoVecEnv(num_envs=64, seed=0, **options)
    seen, masks = probe.reset(), probe.action_masks()
    env = gymnasium.make("uno_env:Uno-v0", **options)
    model = MaskablePPO("MlpPolicy", env, n_steps=256, n_epochs=4, learning_rate=3e-3, seed=0)
    before = chance_of_drawing()
    model.learn(768)
    assert chance_of_drawing() < before / 2


def test_without_the_extra_one_line_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; from uno_env.train import UnoVecEnv"
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "Install the train extra" in errors.splitlines()[-1]


def test_human_mode_prints_what_a_dummy_vec_env_would(capsys):
    ours = UnoVecEnv(RULES, 1, seed=1, render_mode="human")
    theirs = DummyVecEnv([lambda: SeatEnv(RULES, render_mode="human")])
    theirs.seed(1)
    printed = []
    for env in (ours, theirs):
        env.reset()
        endings = sum(env.step(get_action_masks(env).argmax(1))[2][0] for _ in range(30))
        printed.append(capsys.readouterr().out)
    assert endings and printed[0] and printed[0] == printed[1]
    assert ours.metadata["render_fps"] == theirs.metadata["render_fps"]


RED, BLUE = (
    {"position": {"hands": [[f"{color} 1", "+4"], ["green 2"]], "top": "red 5"}}
    for color in ("red", "blue")
)


@pytest.mark.parametrize("options", [RED, [RED, BLUE, RED], [{}, BLUE, {"unknown": 1}]])
def test_options_reach_the_next_reset_alone_as_in_a_dummy_vec_env(options):
    def starts(games):
        return [game.hand(0) if game.hand(1) == ["green 2"] else None for game in games]

    ours, theirs = UnoVecEnv(num_envs=3, seed=0), DummyVecEnv([SeatEnv] * 3)
    theirs.seed(0)
    for env in (ours, theirs):
        env.set_options(options)
        env.reset()
    assert starts(map(ours.game, range(3))) == starts(theirs.get_attr("game")) != [None] * 3
    assert ours.action_masks().any(axis=1).all()
    ours.reset()
    assert starts(map(ours.game, range(3))) == [None] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [([RED], "a list of 2"), ([RED, {"position": RED["position"] | {"top": "pink 5"}}], "pink 5")],
)
def test_bad_options_change_no_game(options, message):
    env = UnoVecEnv(num_envs=2, seed=0)
    before = env.reset()
    env.set_options(options)
    with pytest.raises(UnoError, match=message):
        env.reset()
    np.testing.assert_equal(env._learner.observe_all()[0], before)


def test_threads_take_turns():
    env = UnoVecEnv("party", 256, "random", 0, illegal_action="penalty")
    env.reset()
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: env.step(np.full(256, 60)), range(60)))
    alone = UnoVecEnv("party", 256, "random", 0, illegal_action="penalty")
    alone.reset()
    for _ in range(60):
        alone.step(np.full(256, 60))
    np.testing.assert_equal(env._learner.observe_all(), alone._learner.observe_all())
