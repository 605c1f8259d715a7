import os
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
import torch
from tiny_run import tiny_config
from torch import distributed

from uno_env import UnoError, agents
from uno_env.train import resume, train
from uno_env.train.run import workers
from uno_env.train.run.folder import read_metrics

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# It notes each process that plays it, and exits in a process that finds a file of that name.
BOT = """
import os, pathlib, sys

class Bot:
    def __init__(self):
        pathlib.Path(f"{os.getpid()}.pid").touch()

    def act(self, view):
        if pathlib.Path(f"{os.getpid()}.exit").exists():
            sys.exit()
        return view.legal_actions[0]
"""
SECOND_RANK = """
import sys, torch.distributed as d, uno_env.cli
d.rendezvous = lambda _: iter([(d.FileStore(sys.argv[1], -1), 1, 2)])
sys.exit(uno_env.cli.main(["train", "--opponents", "bot.py:Bot,self"]))
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)


def other_worker():
    (pid,) = {int(path.stem) for path in Path().glob("*.pid")} - {os.getpid()}
    return pid


def tensors(run):
    return agents.load(run.folder)._network.tensors


def test_two_workers_train_the_same_weights_here_and_under_torchrun(tmp_path, monkeypatch):
    settings = {"opponents": "bot.py:Bot,self", "players": [2, 3], "games": 15, "eval_games": 0}
    here = train(tiny_config("here", workers=2, **settings), progress=False)
    assert not Path(f"/proc/{other_worker()}").exists()
    steps = read_metrics(here.folder)["steps"]
    assert 256 <= steps[-1] / len(steps) < 300  # They share each rollout.

    launcher = {"TORCHELASTIC_RUN_ID": "test", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    for name, value in (launcher | {"RANK": "0", "LOCAL_RANK": "0"}).items():
        monkeypatch.setenv(name, value)
    meeting = str(tmp_path / "meeting")  # torchrun's own store would listen beyond loopback.
    store = distributed.FileStore(meeting, -1)
    monkeypatch.setattr(distributed, "rendezvous", lambda _: iter([(store, 0, 2)]))
    second = os.environ | {"RANK": "1", "LOCAL_RANK": "1"}
    command = [sys.executable, "-c", SECOND_RANK, meeting]
    with subprocess.Popen(command, env=second, stdout=subprocess.PIPE) as process:
        launched = train(tiny_config("launched", **settings), progress=False)
        assert process.communicate(timeout=60)[0] == b"" and process.returncode == 0
    torch.testing.assert_close(tensors(launched), tensors(here), rtol=0, atol=0)


def test_the_leader_gives_up_on_a_worker_that_never_joins(monkeypatch):
    launcher = {"TORCHELASTIC_RUN_ID": "test", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    for name, value in (launcher | {"RANK": "0", "LOCAL_RANK": "0"}).items():
        monkeypatch.setenv(name, value)
    (store := distributed.HashStore()).set_timeout(timedelta(seconds=0.1))
    monkeypatch.setattr(distributed, "rendezvous", lambda _: iter([(store, 0, 2)]))
    monkeypatch.setattr(workers, "_meetings", iter([0]))  # Another test's second rank counts too.
    with pytest.raises(UnoError, match="Not all workers have joined"):
        train(tiny_config("run"), progress=False)
    assert not Path("run").exists()


def test_a_lost_worker_ends_the_run_which_resumes_with_another_count():
    def end_worker(local_variables, _):
        if local_variables["self"].num_timesteps > 700 and not ended:
            Path(f"{other_worker()}.exit").touch()
            ended.append(time.monotonic())
        return True

    ended = []
    config = tiny_config("run", workers=2, opponents="bot.py:Bot", steps=1500, eval_games=0)
    with pytest.raises(UnoError, match=r"SystemExit \(bot\.py, line 10\).*--resume run"):
        train(config, progress=False, callback=end_worker)
    assert time.monotonic() - ended[0] < 30
    assert not Path(f"/proc/{other_worker()}").exists()
    before = read_metrics(Path("run"))["steps"]
    assert len(before) >= 2
    assert resume("run", progress=False, workers=1, trust=True).steps >= 1500
    assert read_metrics(Path("run"))["steps"][: len(before)] == before


@pytest.mark.parametrize(
    ("cores", "threads", "count"), [(1, 1, 1), (2, 1, 2), (4, 2, 2), (64, 1, 4)]
)
def test_zero_workers_takes_the_cores_that_help(monkeypatch, cores, threads, count):
    monkeypatch.setattr(workers, "count_cores", lambda: cores)
    assert workers.count_workers(tiny_config(workers=0, threads=threads, batch_size=2048)) == count
