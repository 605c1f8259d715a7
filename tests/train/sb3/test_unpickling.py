"""A model's files run nothing without trust."""

import base64
import io
import json
import os
import pickle
import sys
import zipfile

import cloudpickle
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.policies import ActorCriticPolicy

from uno_env import UnoError, agents
from uno_env.train import UnoVecEnv
from uno_env.train.sb3.unpickling import rebuilt, unpickled


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def model_of(**options):
    env, options = UnoVecEnv(num_envs=2, seed=0), {"net_arch": [4], **options}
    return MaskablePPO("MlpPolicy", env, lambda _: 0.1, 32, policy_kwargs=options, seed=0)


@pytest.fixture(scope="module")
def members():
    model_of().save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in ("data", "policy.pth")}


def written(path, members, **settings):
    data = json.loads(members["data"]) | {
        key: {":serialized:": base64.b64encode(cloudpickle.dumps(value)).decode()}
        for key, value in settings.items()
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data", json.dumps(data))
        archive.writestr("policy.pth", members["policy.pth"])
    return path


@pytest.mark.parametrize(
    "key", ["policy_class", "policy_kwargs", "observation_space", "action_space", "_last_obs"]
)
def test_no_setting_runs_without_trust(key, members, tmp_path):
    call = Call(os.mkdir, str(marker := tmp_path / "marker"))
    value = {"net_arch": [call]} if key == "policy_kwargs" else call
    path = written(tmp_path / "model.zip", members, **{key: value})
    with pytest.raises(UnoError, match=r"would run '\w+.mkdir'.* add :trust=true"):
        agents.load(path)
    assert not marker.exists() and str(tmp_path) not in sys.path


def test_neither_the_weights_nor_the_statistics_run(members, tmp_path):
    call = Call(os.mkdir, str(marker := tmp_path / "marker"))
    (statistics := tmp_path / "statistics.pkl").write_bytes(pickle.dumps(call))
    with pytest.raises(UnoError, match=r"statistics.pkl: .* add :trust=true"):
        agents.load(f"{written(tmp_path / 'model.zip', members)}:vec_normalize={statistics}")
    torch.save(call, weights := io.BytesIO())
    with pytest.raises(UnoError, match="more than tensors"):
        agents.load(written(tmp_path / "model.zip", members | {"policy.pth": weights.getvalue()}))
    assert not marker.exists()


@pytest.mark.parametrize(
    "value",
    [
        lambda: 0,
        Call(getattr, torch.nn.ReLU, "forward"),
        Call(torch.nn.ReLU),
        Call(ActorCriticPolicy),
        torch.load,
        type("Local", (), {}),
        np.array([None]),
    ],
)
def test_a_known_class_may_be_named_but_nothing_may_be_called(value):
    with pytest.raises((UnoError, ValueError), match=r":trust=true|an array of '\|O"):
        rebuilt(unpickled(cloudpickle.dumps(value), trust=False))


@pytest.mark.parametrize("protocol", [4, 5])
def test_arrays_come_back_in_any_layout(protocol):
    cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    arrays = [cube, cube.T, cube.swapaxes(0, 1), cube[:, ::2], cube.astype(">i2"), np.float64(2)]
    np.testing.assert_equal(rebuilt(unpickled(pickle.dumps(arrays, protocol), trust=False)), arrays)


def test_only_what_playing_needs_takes_trust(tmp_path):
    def optimizer(parameters, lr):
        return torch.optim.SGD(parameters, lr)

    for options, flag in [
        ({"activation_fn": torch.nn.GELU, "optimizer_class": optimizer}, ""),
        ({"activation_fn": lambda: torch.nn.LeakyReLU(0.5)}, ":trust=true"),
    ]:
        (model := model_of(**options)).save(path := tmp_path / "model.zip")
        batch = model.env.reset(), model.env.action_masks()
        found = agents.load(f"{path}{flag}").predict(*batch)
        np.testing.assert_equal(found, agents.load(model).predict(*batch))
    with pytest.raises(UnoError, match="would run code of its own"):
        agents.load(path)
