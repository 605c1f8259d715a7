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
    batch = BatchEnv([Rules.preset("party", players=4, blank_cards=4), "official"], 300, seed=0)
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
    env = UnoVecEnv(num_envs=8, seed=0)
    model = MaskablePPO(ColorSharingPolicy, env, n_steps=8, policy_kwargs={"width": 8}, seed=0)
    model.learn(64).save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip")
    np.testing.assert_array_equal(*(shares(m.policy, step.observation) for m in (model, loaded)))


def test_another_encoding_is_refused():
    with pytest.raises(UnoError, match="standard encoding"):
        MaskablePPO(ColorSharingPolicy, UnoVecEnv(num_envs=2, encoding="planes"))


def test_from_weights_gives_the_champion_back_in_torch(step, tmp_path):
    policy = ColorSharingPolicy.from_weights("champion")
    expected = agents.load("champion").predict(step.observation, step.action_mask)[0]
    np.testing.assert_allclose(
        shares(policy, step.observation, step.action_mask), expected, atol=1e-5
    )

    policy.predict_values(torch.tensor(step.observation)).mean().backward()
    policy.optimizer.step()
    policy.save_weights(tmp_path / "tuned.safetensors")
    tuned = ColorSharingPolicy.from_weights(tmp_path / "tuned.safetensors")
    torch.testing.assert_close(tuned.state_dict(), policy.state_dict(), rtol=0, atol=0)
    assert np.abs(shares(tuned, step.observation, step.action_mask) - expected).max() > 1e-3


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [("heuristic", {}, "isn't a colour-sharing network"), ("champion", {"width": 8}, "Leave out")],
)
def test_from_weights_names_what_it_cannot_load(weights, options, message):
    with pytest.raises(UnoError, match=message):
        ColorSharingPolicy.from_weights(weights, **options)


class Greedy(torch.nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observations, masks):
        return self.policy(observations, deterministic=True, action_masks=masks)


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_it_saves_as_torchscript_for_any_batch_size(policy, step, tmp_path):
    observations, masks = torch.tensor(step.observation), torch.tensor(step.action_mask)
    torch.jit.trace(Greedy(policy), (observations[:2], masks[:2])).save(tmp_path / "policy.pt")
    traced = torch.jit.load(tmp_path / "policy.pt")(observations, masks)
    torch.testing.assert_close(traced, Greedy(policy)(observations, masks), atol=1e-4, rtol=0)


def test_bfloat16_is_kept_through_save_and_load(step, tmp_path):
    options = {"policy_kwargs": {"width": 8, "bfloat16": True}}
    model = MaskablePPO(ColorSharingPolicy, UnoVecEnv(num_envs=2), n_steps=32, **options)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    expected = shares(model.policy, step.observation)
    for loaded in (
        MaskablePPO.load(tmp_path / "model.zip").policy,
        ColorSharingPolicy.load(tmp_path / "policy.pt"),
    ):
        assert loaded._layers.dtype == torch.bfloat16
        np.testing.assert_array_equal(shares(loaded, step.observation), expected)


@pytest.mark.parametrize("option", [{"net_arch": [256]}, {"activation_fn": torch.nn.ELU}])
def test_it_warns_of_an_option_that_it_ignores(option):
    with pytest.warns(UserWarning, match=f"ignores {next(iter(option))}"):
        ColorSharingPolicy(spaces.Box(0, STANDARD.high), spaces.Discrete(82), abs, **option)


def test_torch_func_gives_the_same_gradients(policy, step):
    observations, parameters = torch.tensor(step.observation), dict(policy.named_parameters())

    def value(weights):
        return torch.func.functional_call(policy, weights, (observations, True))[1].mean()

    name = "_layers.color_in.weight"
    (expected,) = torch.autograd.grad(value(parameters), parameters[name])
    torch.testing.assert_close(torch.func.grad(value)(parameters)[name], expected)


def test_saved_weights_read_the_encoding_that_they_learned_from(policy, tmp_path):
    policy.save_weights(tmp_path / "blind.safetensors", "standard_no_rules")
    again = ColorSharingPolicy.from_weights(tmp_path / "blind.safetensors")
    again.save_weights(tmp_path / "again.safetensors")
    assert agents.load(tmp_path / "again.safetensors").encoding == "standard_no_rules"
