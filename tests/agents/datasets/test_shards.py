import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from uno_env import Card, Rules, UnoError, __version__, agents
from uno_env.agents.datasets import generation
from uno_env.agents.neural.weights_file import read_tensors, write_tensors
from uno_env.cli import main
from uno_env.stored import formats

STORED = Path(__file__).parents[2] / "fixtures" / "decisions"


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(generation, "_SHARD_BYTES", 400_000)


def joined(folder):
    return [np.concatenate(parts) for parts in zip(*agents.load_shards(folder), strict=True)]


def test_the_command_writes_whole_games_that_equal_the_data_in_memory(tmp_path, capsys):
    flags = ["--rules", "simple", "--decisions", "1e3", "--out", str(tmp_path / "data")]
    assert main(["generate", "heuristic", "greedy", *flags]) == 0
    assert "Wrote 1,000 decisions" in capsys.readouterr().out
    expected = agents.generate(["heuristic", "greedy"], "simple", decisions=1000)
    assert all(map(np.array_equal, joined(tmp_path / "data"), expected))
    games = [set(shard.games.tolist()) for shard in agents.load_shards(tmp_path / "data")]
    assert len(games) > 3 and sum(map(len, games)) == len(set.union(*games))

    _, header = read_tensors(min((tmp_path / "data").glob("shard-*")), formats.DECISIONS, 2**30)
    assert (header["agents"], header["library_version"]) == (
        ["heuristic_v1", "greedy"],
        __version__,
    )

    assert main(["generate", "random", *flags]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert all(map(np.array_equal, joined(tmp_path / "data"), expected))


def test_a_shard_names_its_ids_and_counts_any_number_of_copies(tmp_path):
    hoard = Card("wild hoard", wild=True, draw=50, copies=200)
    rules = Rules(deck="50x wild", new_cards=[hoard], hand_size=50, draw_four="free", max_steps=40)
    paths = agents.generate("greedy", rules, decisions=40, out=tmp_path)
    assert max(shard.hands.max() for shard in agents.load_shards(tmp_path)) > 127
    arrays, header = read_tensors(paths[0], formats.DECISIONS, 2**30)
    assert header["encoding"] == "cards"
    assert header["cards"][arrays["hands"][0, 0].argmax()] == "wild hoard"
    assert header["actions"][arrays["actions"][0]] in ("wild", "wild hoard")


def test_a_game_longer_than_a_shard_is_split(tmp_path):
    options = {"rules": Rules(scoring="collect"), "decisions": 1200, "reward": "points"}
    paths = agents.generate("uniform", out=tmp_path, **options)
    assert max(path.stat().st_size for path in paths) < 4.1 * 400_000
    assert all(map(np.array_equal, joined(tmp_path), agents.generate("uniform", **options)))


def test_an_agents_fault_keeps_the_games_before_it(tmp_path):
    player, moves = agents.load("heuristic"), iter(range(90))

    def tiring(view):
        next(moves)
        return player.act(view)

    with pytest.raises(agents.AgentError):
        agents.generate(tiring, Rules(hand_size=1, max_steps=20), decisions=500, out=tmp_path)
    [shard] = agents.load_shards(tmp_path)
    assert 70 <= len(shard.actions) <= 90


def test_sigterm_while_a_shard_is_written_keeps_that_shard(tmp_path, monkeypatch):
    write_shard, calls = generation.write_shard, iter(range(9))

    def interrupted(*arguments):
        if next(calls) == 1:
            signal.raise_signal(signal.SIGTERM)
        return write_shard(*arguments)

    monkeypatch.setattr(generation, "write_shard", interrupted)
    assert main(["generate", "greedy", "--out", str(tmp_path)]) == 143
    assert len(list(agents.load_shards(tmp_path))) == 2
    expected = agents.generate("greedy", decisions=len(joined(tmp_path)[0]))
    assert all(map(np.array_equal, joined(tmp_path), expected))


def test_missing_foreign_and_damaged_shards_are_named(tmp_path, caplog):
    with pytest.raises(UnoError, match="no shards"):
        agents.load_shards(tmp_path)
    paths = agents.generate("random", decisions=600, out=tmp_path)
    paths[-1].unlink()
    joined(tmp_path)
    assert "600 were asked for" in caplog.text
    shutil.copy(next(STORED.iterdir()), paths[-1])
    with pytest.raises(UnoError, match="another data set"):
        joined(tmp_path)
    paths[0].write_bytes(paths[0].read_bytes()[:-1])
    with pytest.raises(UnoError, match="cut off"):
        agents.load_shards(paths[0])
    header = {"format": "uno-env decisions", "version": 1, "decisions": 1, "first_row": 0}
    for version, message in [(1, "damaged"), (2, "Upgrade")]:
        write_tensors(paths[0], {"actions": np.zeros(1, np.int64)}, header | {"version": version})
        with pytest.raises(UnoError, match=message):
            agents.load_shards(paths[0])


def test_version_1_opens():
    [shard] = agents.load_shards(STORED)
    expected = agents.generate("heuristic_v1", "simple", decisions=6)
    assert all(map(np.array_equal, shard, expected))
