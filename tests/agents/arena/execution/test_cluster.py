import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import ray_cluster
from bots import save_random_network

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import executors
from uno_env.cli import main

# Ray reads these when it is imported, which a test in another file may be the first to do.
os.environ.update(ray_cluster.LOOPBACK_ONLY, RAY_AUTH_MODE="disabled")

BOT = """
import os, pathlib, random, signal
from helper import pick

class Bot:
    def __init__(self, marks="", driver=0):
        self.marks, self.driver = pathlib.Path(marks), driver

    def reset(self, seed):
        self.chance = random.Random(seed)
        if self.driver not in (0, os.getpid()):
            import ray
            (self.marks / ray.get_runtime_context().get_node_id()).touch()
            if seed % 20 == 0 and not (self.marks / "killed").exists():
                (self.marks / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)

    def act(self, view):
        return pick(self.chance, view)
"""
HELPER = "def pick(chance, view):\n    return chance.choice(view.legal_actions[:2])\n"
LOCKED = """
import pathlib, threading
from locked_helper import pick

class Bot:
    def __init__(self, weights):
        self.lock, self.index = threading.Lock(), int(pathlib.Path(weights).read_text())

    def act(self, view):
        return pick(self.index, view)
"""
LOCKED_HELPER = "def pick(index, view):\n    return view.legal_actions[index]\n"
SWEEP = """
opponents = ["net.safetensors"]
eval_against = ["locked.py:Bot:weights=index.txt"]
steps = 256
rollout_size = 128
games = 16
width = 4
eval_games = 20
grid = {seed = [3]}
"""


@pytest.fixture
def ray():
    module = pytest.importorskip("ray")
    assert not module._private.ray_constants.ENABLE_RAY_CLUSTER
    yield module
    module.shutdown()


@pytest.fixture
def address(ray):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, ray_cluster.__file__], **pipes) as cluster:
        line = next((line for line in cluster.stdout if line.startswith("address ")), None)
        assert line, "The cluster didn't start. Its error is in the captured output."
        yield line.split()[1]
        ray.shutdown()


@pytest.mark.cluster
def test_two_nodes_give_the_same_results_with_no_shared_disk_and_a_killed_worker(
    ray, address, tmp_path, monkeypatch, capsys
):
    home, marks = tmp_path / "home", tmp_path / "marks"
    home.mkdir()
    marks.mkdir()
    monkeypatch.chdir(tmp_path)
    Path("locked.py").write_text(LOCKED)
    Path("locked_helper.py").write_text(LOCKED_HELPER)
    Path("index.txt").write_text("-1")
    for folder in (home, tmp_path):
        save_random_network(folder / "net.safetensors")
    (home / "bot.py").write_text(BOT)
    (home / "helper.py").write_text(HELPER)
    bot = Entrant.of(f"home/bot.py:Bot:marks={marks}:driver={os.getpid()}")
    network = Entrant.of("home/net.safetensors")
    shutil.rmtree(home)
    rules = Rules(voluntary_draw=False)

    def play(**where):
        field = [bot, network, "locked.py:Bot:weights=index.txt"]
        return (
            agents.tournament(field, rules, games=60, **where),
            agents.evaluate(network, "greedy", rules, games=2100, **where),
        )

    assert play(ray=address) == play(workers=1)
    assert (marks / "killed").exists()
    assert len(list(marks.iterdir())) == 3  # and each of the two nodes

    # More tasks than cores wait for a whole core each, which is what makes a cluster grow.
    def reserved():
        return ray.get_runtime_context().get_assigned_resources()

    for asked, capacity in [(None, 4), (8, 8)]:
        with executors.on_ray(reserved, asked, address) as team:
            assert (team.capacity, team.submit().result()) == (capacity, {"CPU": 1})

    ray.shutdown()
    ray.init(address, log_to_driver=False)
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        with pytest.raises(UnoError, match=f"connected to the Ray cluster at {address}"):
            agents.evaluate("random", ray=f"127.0.0.1:{other.getsockname()[1]}")

    Path("grid.toml").write_text(SWEEP)
    capsys.readouterr()
    assert main(["sweep", "grid.toml", "--out", "afar", "--ray", address, "--json"]) == 0
    assert main(["sweep", "grid.toml", "--out", "here", "--workers", "1", "--json"]) == 0
    afar, here = map(json.loads, capsys.readouterr().out.splitlines())
    for summary in (afar, here):
        assert summary["rows"][0].pop("seconds") > 0
    assert afar == here
    afar, here = (Path(out, "runs/all/seed=3/weights.safetensors") for out in ("afar", "here"))
    assert afar.read_bytes() == here.read_bytes()


def test_a_wrong_address_is_refused_at_once(ray):
    for address in ("local", "", "127.0.0.1", "127.0.0.1:port"):
        with pytest.raises(UnoError, match="HOST:PORT"):
            agents.evaluate("random", ray=address)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(UnoError, match="No Ray cluster answers"):
            agents.evaluate("random", ray=f"127.0.0.1:{silent.getsockname()[1]}")
    assert not ray.is_initialized()
