import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from uno_env import BatchEnv, Rules, UnoError, agents
from uno_env.cards import ACTION_NAMES, COLORS
from uno_env.encodings import STANDARD
from uno_env.train import ColorSharingPolicy, UnoVecEnv


@pytest.fixture(scope="module")
def policy():
    torch.manual_seed(0)
    policy = ColorSharingPolicy(spaces.Box(0, STANDARD.high), spaces.Discrete(82), lambda _: 0)
    for parameter in policy.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return policy


@pytest.fixture(scope="module")
def step():
    batch = BatchEnv([Rules.preset("party", players=4, blank_cards=4), "official"], 300)
    step = batch.reset()
    for _ in range(15):
        step = batch.step(step.action_mask.argmax(1))
    return step


def shares(policy, observations, masks=None):
    with torch.no_grad():
        return policy.get_distribution(torch.tensor(observations), masks).distribution.probs.numpy()


def test_numpy_plays_what_torch_trained(policy, step, tmp_path):
    policy.save_weights(tmp_path / "net.safetensors")
    agent = agents.load(tmp_path / "net.safetensors")
    played, estimates = agent.predict(step.observation, step.action_mask)
    trained = shares(policy, step.observation, step.action_mask)
    np.testing.assert_allclose(played, trained, atol=1e-5)
    values = policy.predict_values(torch.tensor(step.observation)).detach()[:, 0]
    np.testing.assert_allclose(estimates, values, atol=1e-4)


def test_renaming_the_colours_renames_the_choices(policy, step):
    renamed = step.observation.copy()
    for field in STANDARD.split(renamed).values():
        if field.shape[1:2] == (4,):
            field[:] = np.roll(field, 1, axis=1)
    following = dict(zip(COLORS, COLORS[1:] + COLORS[:1], strict=True))
    moved = [
        ACTION_NAMES.index(" ".join(following.get(word, word) for word in name.split()))
        for name in ACTION_NAMES
    ]
    before = shares(policy, step.observation)
    np.testing.assert_allclose(shares(policy, renamed)[:, moved], before, atol=1e-5)
    assert np.abs(before[:, moved] - before).max() > 0.01


def test_illegal_actions_have_no_chance(policy, step):
    assert shares(policy, step.observation, step.action_mask)[step.action_mask == 0].max() == 0


def test_stock_maskable_ppo_trains_saves_and_loads_it(step, tmp_path):
    env = UnoVecEnv(num_envs=8)
    model = MaskablePPO(ColorSharingPolicy, env, n_steps=8, policy_kwargs={"width": 8}, seed=0)
    model.learn(64).save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip")
    np.testing.assert_array_equal(*(shares(m.policy, step.observation) for m in (model, loaded)))


def test_another_encoding_is_refused():
    with pytest.raises(UnoError, match="standard encoding"):
        MaskablePPO(ColorSharingPolicy, UnoVecEnv(num_envs=2, encoding="planes"))
