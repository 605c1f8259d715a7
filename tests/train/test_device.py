"""Training on a GPU, tried on a stand-in for one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from uno_env.encodings import LAYOUTS
from uno_env.train import TrainConfig, hardware
from uno_env.train.config import ALGORITHMS
from uno_env.train.device import checked_device
from uno_env.train.networks import color_sharing
from uno_env.train.run.workers import count_workers
from uno_env.train.transfer import CPU, Parcel

ADAM = {"optimizer": "adam", "updates": 1}  # All its updates are alike.
SETTINGS = {name: {"algorithm": name, **ADAM} for name in ALGORITHMS} | {
    "teacher and soap": {"teacher": "heuristic"},
    "cards": {"encoding": "cards", **ADAM},
    "memory": {"network": "__main__:Echo", "memory_steps": 2, "series": 2, **ADAM},
}
TRIAL = """
import json, sys
import numpy as np, torch
import stand_in_gpu as gpu
from device_copies import copies
from tiny_run import tiny_config
from uno_env.train import resume, train
from uno_env.train.learner import Learner
from uno_env.train.run import loop
from uno_env.train.transfer import to_host

loop.draw_learning_curve = lambda *_: None

class Echo(torch.nn.Linear):
    memory_size = 2
    def __init__(self, shape, actions):
        super().__init__(shape[0] + 2, actions + 3)
    def forward(self, observations, memory):
        outputs = super().forward(torch.cat([observations, memory], 1))
        return outputs[:, 3:], outputs[:, 0], outputs[:, 1:3].tanh()

def played(device):
    learner = Learner(tiny_config(device=device, games=32, rollout_size=128, hand_size=2))
    rollout, algorithm = learner.collector.rollout, learner.algorithm
    learner.collector.collect(np.random.default_rng(0), with_advice=False)
    rollout.estimate_advantages(1, 0.8)
    batch = rollout.batch(rollout.complete_rows())
    return algorithm, batch

def differences():
    '''Between what was played and what the update sees, and between the two devices' gradients.'''
    (there, batch), (here, _) = played(gpu.NAME), played("cpu")
    moved = (batch.taken(there.run(batch).log_probs) - batch.log_probs).abs().max().item()
    copy, gradients = batch._make([*(each.cpu() for each in batch[:-1]), batch.counts]), []
    for algorithm, given in ((there, batch), (here, copy)):
        algorithm.loss(algorithm.run(given), given).backward()
        weights = algorithm.network.module.parameters()
        gradients.append(torch.cat([each.grad.cpu().flatten() for each in weights]))
    return [moved, ((gradients[0] - gradients[1]).norm() / gradients[1].norm()).item()]

found = {name: copies(**settings) for name, settings in json.loads(sys.argv[1]).items()}
found["differences"] = differences()
found["one value"] = to_host(torch.arange(6.0).view(2, 3).to(gpu.NAME)[1:, 1])[0].tolist()
shared = {"device": gpu.NAME, "workers": 2, "eval_games": 0}
shared |= {"games": 64, "steps": 400, "depth": 0, "hand_size": 2}
train(tiny_config("run", **shared), progress=False, callback=lambda *_: False)
found["steps"] = resume("run", progress=False, workers=1).steps
print(json.dumps(found | {backend: gpu.lacking_on(backend) for backend in ("MPS", "CUDA")}))
"""


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder, support = tmp_path_factory.mktemp("gpu"), Path(__file__).parents[1] / "support"
    (folder / "sitecustomize.py").write_text("import stand_in_gpu")  # in the workers too
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [folder, support]))}
    command = [sys.executable, "-c", TRIAL, json.dumps(SETTINGS)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", SETTINGS)
def test_nothing_is_copied_between_the_gradient_steps_of_an_update(trial, name):
    assert trial[name]["between gradient steps"] == 0


@pytest.mark.parametrize("name", [name for name in SETTINGS if name != "nfsp"])
def test_a_step_takes_two_copies_and_an_update_a_few_more(trial, name):
    assert trial[name]["a step"] == 2
    assert 3 <= trial[name]["an update"] <= (6 if name == "dqn" else 5)


def test_the_device_keeps_the_rows_that_were_played_and_finds_the_processors_gradient(trial):
    assert max(trial["differences"]) < 1e-3


def test_a_column_of_one_row_comes_back(trial):
    assert trial["one value"] == [4]


def test_a_column_of_a_batch_may_be_changed_in_place():
    parcel = Parcel(CPU, ((2,), "float32"), ((2,), "float32"))
    parcel.arrays[0][:] = 3
    (used, other), weight = parcel.send(), torch.ones(2, requires_grad=True)
    loss = (weight * used).sum()
    other.zero_()
    assert torch.autograd.grad(loss, weight)[0].tolist() == [3, 3]


@pytest.mark.parametrize("encoding", ["standard", "cards"])
def test_layers_take_few_rows_at_a_time_where_a_device_needs_that(monkeypatch, encoding):
    module, rows = color_sharing.ColorSharingModule(4, 1, encoding=encoding), []
    given = (dict(module.named_parameters()), torch.rand(50, LAYOUTS[encoding].size), None)
    whole, linear = module.run_in_torch(*given), torch.nn.functional.linear
    monkeypatch.setitem(color_sharing._MOST_ROWS, "cpu", 40)
    monkeypatch.setattr(
        torch.nn.functional,
        "linear",
        lambda inputs, *rest: rows.append(inputs.shape[:-1].numel()) or linear(inputs, *rest),
    )
    torch.testing.assert_close(module.run_in_torch(*given), whole)
    assert max(rows) == 40


def test_two_workers_share_a_device_and_their_run_resumes(trial):
    assert trial["steps"] >= 400


@pytest.mark.parametrize("backend", ["MPS", "CUDA"])
def test_every_operator_exists_on(trial, backend):
    assert trial[backend] == []


@pytest.fixture
def gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


def test_workers_take_the_gpus_in_turn(gpus, monkeypatch):
    asked = []
    monkeypatch.setattr(torch, "zeros", lambda _, device: asked.append(device) or torch.ones(1))
    for rank in range(4):
        checked_device("auto", rank)
    assert [device.index or 0 for device in asked] == [0, 1, 0, 1]


def test_auto_takes_mps_where_there_is_no_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert hardware.device_name("Auto") == "mps"
    assert TrainConfig(device="auto", minutes=60).batch_size == 8192


def test_the_workers_of_torchrun_leave_each_other_the_cores(gpus, monkeypatch):
    monkeypatch.setattr("uno_env.agents.arena.execution.executors.count_cores", lambda: 4)
    assert TrainConfig(device="auto").threads == 4
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert TrainConfig(device="auto").threads == 1


@pytest.mark.parametrize(
    ("given", "batch_size"),
    [({}, 4096), ({"steps": 10**7}, 8192), ({"minutes": 60}, 32_768), ({"games": 64}, 2048)],
)
def test_a_gpu_gets_one_worker_and_sizes_that_grow_with_the_run(gpus, given, batch_size):
    config = TrainConfig(device="auto", **given)
    assert (count_workers(config), config.batch_size) == (1, batch_size)
    assert config.rollout_size == 8 * batch_size
    assert TrainConfig.from_dict(config.to_dict()) == config


def test_without_a_gpu_auto_takes_the_cores(monkeypatch):
    monkeypatch.setattr(hardware, "device_name", lambda _: "cpu")
    config = TrainConfig(device="auto")
    assert (config.workers, config.threads, config.batch_size) == (0, 1, 2048)
    assert TrainConfig().workers == 1
