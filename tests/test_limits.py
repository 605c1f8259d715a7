"""Each stated limit, tried just past it with little memory and time to spare."""

import json
import re
import shutil
import signal
import sys
import zipfile
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from tiny_run import load_checkpoint

from uno_env import BatchEnv, Game, Record, Rules, UnoError, agents, train
from uno_env.agents.neural.weights_file import read_weights, write_tensors
from uno_env.agents.play.play_log import PlayLog
from uno_env.agents.play.replay.page import write_page
from uno_env.train import TrainConfig
from uno_env.train.run.folder import read_metrics
from uno_env.train.sweep.grid import read_sweep

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")

FIXTURES = Path(__file__).parent / "fixtures"
PAGE = (Path(__file__).parents[1] / "docs" / "formats.md").read_text()
RECORD = json.loads((FIXTURES / "records" / "official.json").read_text())
MIB, GIB = 2**20, 2**30
SPARE_BYTES, SPARE_CPU_SECONDS = 64 * MIB, 3


@contextmanager
def capped():
    import resource

    def give_up(number, frame):
        pytest.fail("The refusal took too long.")

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, give_up)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, SPARE_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        signal.signal(signal.SIGPROF, handler)


def sized(name, size):
    """A file that takes no room on disk."""
    with Path(name).open("wb") as file:
        file.truncate(size)
    return Path(name)


def written(name, text):
    Path(name).write_text(text)
    return Path(name)


def record_with(**parts):
    return Record.load(written("game.json", json.dumps(RECORD | parts)))


def config_with(text):
    return TrainConfig.load(written("config.toml", text))


def weights_with(**changes):
    tensors, header = read_weights(FIXTURES / "run" / "weights.safetensors")
    write_tensors("net.safetensors", tensors, header | changes)
    return agents.load("net.safetensors")


def run_with_description(size):
    written("config.toml", "steps = 1")
    return train.resume(sized("run.json", size).parent)


def model_that_unpacks_to(size):
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("data", "{}")
        archive.getinfo("data").file_size = size
    return agents.load("model.zip")


def log_with_line(size):
    shutil.copytree(FIXTURES / "arena" / "evaluation", "out")
    with Path("out", "games.jsonl").open("ab") as file:
        file.truncate(file.tell() + size)
    return agents.evaluate("greedy", games=6, out="out")


def page_with(moves):
    stored = Record.from_dict(RECORD)._stored
    return write_page(Record._of(stored._replace(moves=stored.moves[:1] * moves)), None, None)


# What is tried: the limit as the message and the page spell it, and a step past it.
PAST = {
    "config file": ("1 MiB", lambda: TrainConfig.load(sized("config.toml", MIB + 1))),
    "sweep file": ("1 MiB", lambda: read_sweep(sized("sweep.toml", MIB + 1), Path())),
    "endless stream": ("16 MiB", lambda: Record.load("/dev/zero")),
    "record file": ("16 MiB", lambda: Record.load(sized("game.json", 16 * MIB + 1))),
    "line of a log": ("16 MiB", lambda: log_with_line(16 * MIB + 1)),
    "saved model": ("4 GiB", lambda: model_that_unpacks_to(4 * GIB + 1)),
    "other JSON": ("32 MiB", lambda: run_with_description(32 * MIB + 1)),
    "agent's source": ("64 MiB", lambda: agents.load(f"{sized('bot.py', 64 * MIB + 1)}:Bot")),
    "weights file": ("256 MiB", lambda: agents.load(sized("net.safetensors", 256 * MIB + 1))),
    "metrics file": ("1 GiB", lambda: read_metrics(sized("metrics.csv", GIB + 1).parent)),
    "checkpoint": ("16 GiB", lambda: load_checkpoint(sized("big", 16 * GIB + 1), TrainConfig())),
    "nested JSON": ("16 deep", lambda: Record.load(written("game.json", "[" * 18 + "]" * 18))),
    "very nested JSON": ("16 deep", lambda: Record.load(written("game.json", "[" * MIB))),
    "nested TOML": ("16 deep", lambda: config_with(f"steps = {'[' * 16}1{']' * 16}")),
    "dotted key": ("16 deep", lambda: config_with(f"{'a.' * 16}a = 1")),
    "long dotted key": ("16 deep", lambda: config_with(f"'='{'.a' * 500_000} = 1")),
    "long key in a table": ("16 deep", lambda: config_with(f"b = {{{'a.' * 500_000}a = 1}}")),
    "moves": ("250,000", lambda: record_with(moves=["0: draw"] * 250_001)),
    "shuffles": ("20,000", lambda: record_with(shuffles=["r1"] * 20_001)),
    "replay page": ("20,000", lambda: page_with(20_001)),
    "simulations": ("100,000,000", lambda: agents.load("search:simulations=100000001")),
    "seat's name": ("1,000", lambda: record_with(names=["Ana", "a" * 1001])),
    "agent's path": ("4,096", lambda: agents.load("a" * 4097)),
    "players": ("to 10", lambda: Rules(players=11)),
    "max_steps": ("100,000,000", lambda: Rules(max_steps=10**8 + 1)),
    "seed": ("9,223,372,036,854,775,807", lambda: Game(seed=2**63)),
    "batch": ("1,048,576", lambda: BatchEnv(num_games=2**20 + 1, encoding="planes")),
    "Gymnasium batch": ("1,048,576", lambda: agents.SeatVectorEnv(2**20 + 1, encoding="planes")),
    "VecEnv": ("1,048,576", lambda: train.UnoVecEnv(num_envs=2**20 + 1, encoding="planes")),
    "deck as text": ("4,000", lambda: Rules(deck="r1 " * 1334)),
    "positions": ("100,000", lambda: BatchEnv(positions=[{}] * 100_001)),
    "positions file": ("32 MiB", lambda: BatchEnv(positions=sized("starts.json", 32 * MIB + 1))),
    "play log": ("32 MiB", lambda: PlayLog.load(sized("game.jsonl", 32 * MIB + 1))),
    "shard": ("1 GiB", lambda: agents.load_shards(sized("shard.safetensors", GIB + 1))),
    "decisions": ("10,000,000,000", lambda: agents.generate("random", decisions=10**10 + 1)),
    "rows in memory": ("8 GiB", lambda: agents.generate("random", decisions=10**7)),
    "threads": ("256", lambda: BatchEnv(threads=257)),
    "evaluation": ("1,000,000,000", lambda: agents.evaluate("greedy", games=10**9 + 1)),
    "workers": ("1,024", lambda: agents.evaluate("greedy", workers=1025)),
    "saved records": ("100,000", lambda: agents.evaluate("greedy", out="out", records=100_001)),
    "entrants": ("64", lambda: agents.tournament([f"greedy:name={n}" for n in range(65)])),
    "list in a config": ("1,000", lambda: config_with(f"opponents = {['random'] * 1001}")),
    "training games": ("65,536", lambda: config_with("games = 65537")),
    "batch_size": ("65,536", lambda: config_with("batch_size = 65537")),
    "rollout_size": ("1,048,576", lambda: config_with("rollout_size = 1048577")),
    "snapshots": ("100", lambda: config_with("snapshots = 101")),
    "width": ("1,024", lambda: config_with("width = 1025")),
    "stored width": ("1,024", lambda: weights_with(width=1025)),
    "stored depth": ("16", lambda: weights_with(depth=17)),
    "sweep's runs": (
        "10,000",
        lambda: read_sweep(written("sweep.toml", f"[grid]\nseed = {[*range(10_001)]}"), Path()),
    ),
}


@pytest.fixture(scope="module", autouse=True)
def loaded():
    """Imports and compilation mustn't count against the caps."""
    agents.tournament(["greedy", "random"], games=2, workers=1)
    agents.SeatVectorEnv(1)
    agents.load("search")
    import_module("uno_env.agents.datasets.generation")
    if find_spec("torch"):
        for module in ("sb3.agent", "sb3.vec_env", "run.start"):
            import_module(f"uno_env.train.{module}")
    BatchEnv(num_games=1, encoding=lambda view: [0])


@pytest.mark.parametrize("case", PAST)
def test_a_step_past_a_limit_is_refused_at_once(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limit, attempt = PAST[case]
    with capped(), pytest.raises(UnoError, match=rf"\b{limit}(?!,?\d)"):
        attempt()
    assert re.search(rf"^\|.*\b{limit}(?!,?\d)", PAGE.partition("## Limits")[2], re.MULTILINE)


def test_a_batch_is_refused_by_the_memory_that_it_would_take():
    with capped(), pytest.raises(UnoError, match=r"num_games .* to 2\d\d,\d{3}, not 300000"):
        BatchEnv(num_games=300_000, encoding=lambda view: [0] * 4000)


def test_an_empty_file_takes_no_memory_for_its_limit(tmp_path):
    with capped(), pytest.raises(UnoError, match="empty"):
        load_checkpoint(sized(tmp_path / "checkpoint", 0), TrainConfig())


def test_the_cap_holds():
    with capped(), pytest.raises(MemoryError):
        bytearray(16 * SPARE_BYTES)
