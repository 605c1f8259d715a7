import csv
import dataclasses
import errno
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from bots import Dice, save_random_network

from uno_env import Rules, UnoError, agents
from uno_env._support.locking import results_folder
from uno_env.agents import naming
from uno_env.agents.arena import log
from uno_env.agents.arena.execution import executors

SAMPLES = Path(__file__).parents[2] / "fixtures" / "arena"


class Interrupted(Dice):
    """Presses Ctrl-C as a game starts, once it has played `patience` of them."""

    def __init__(self, patience=None):
        super().__init__()
        self.patience, self.games, self.version = patience, 0, 1

    def reset(self, seed):
        if self.games == self.patience:
            raise KeyboardInterrupt
        self.games += 1
        super().reset(seed)


@pytest.fixture(scope="module")
def three_batches(tmp_path_factory):
    agents.evaluate("greedy", games=4100, out=(out := tmp_path_factory.mktemp("logged")))
    return out / log.LOG_NAME


@pytest.fixture
def logged(three_batches, tmp_path):
    return Path(shutil.copy(three_batches, tmp_path))


@pytest.mark.parametrize(
    "play",
    [
        lambda agent, **where: agents.evaluate(agent, games=20, **where),
        lambda agent, **where: agents.tournament([agent, "greedy"], games=10, **where),
    ],
    ids=["evaluation", "tournament"],
)
def test_a_slow_agent_loses_no_finished_game(play, tmp_path, monkeypatch):
    monkeypatch.setattr("uno_env.agents.arena.session._SECONDS_A_TASK", 0)
    with pytest.raises(KeyboardInterrupt):
        play(Interrupted(7), out=tmp_path)
    assert play(again := Interrupted(), out=tmp_path) == play(Interrupted())
    assert again.games == 13


def test_a_log_goes_on_past_a_torn_line_a_gap_and_its_end(logged):
    header, _, second, third = logged.read_bytes().splitlines(keepends=True)
    logged.write_bytes(header + third + second[:500])
    for games in (4100, 7001):
        resumed = agents.evaluate("greedy", games=games, out=logged.parent)
        assert resumed == agents.evaluate("greedy", games=games)
    lines = map(json.loads, logged.read_text().splitlines()[1:])
    assert sum(len(line["places"]) for line in lines) == 7001


def test_precision_goes_on_from_a_log(tmp_path):
    first = agents.evaluate("greedy", precision=0.03, out=tmp_path)
    assert agents.evaluate("greedy", precision=0.03, out=tmp_path) == first
    finer = agents.evaluate("greedy", precision=0.02, out=tmp_path)
    assert finer.games > first.games and finer == agents.evaluate("greedy", games=finer.games)
    logged = (tmp_path / log.LOG_NAME).read_bytes()
    assert agents.evaluate("greedy", precision=0.03, out=tmp_path) == first
    assert (tmp_path / log.LOG_NAME).read_bytes() == logged


def test_records_asked_for_too_late_are_mentioned(tmp_path, caplog):
    for records, is_mentioned in [(2, False), (2, False), (3, True)]:
        agents.evaluate("greedy", games=4, out=tmp_path, records=records)
        assert ("get no record" in caplog.text) == is_mentioned


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed is 0, not 1"),
        ({"rules": Rules(stacking="same")}, "stacking is 'off', not 'same'"),
        ({"against": "uniform"}, "an agent is 'random', not 'uniform'"),
        ({"time_limit": 1}, "time_limit"),
        ({"games": 100}, "goes further"),
    ],
)
def test_another_experiment_is_refused(logged, change, message):
    before = logged.read_bytes()
    with pytest.raises(UnoError, match=message):
        agents.evaluate("greedy", out=logged.parent, **change)
    assert logged.read_bytes() == before


def test_changed_weights_are_another_experiment(tmp_path):
    options = {"rules": Rules(voluntary_draw=False), "games": 2, "out": tmp_path / "out"}
    agents.evaluate(save_random_network(tmp_path / "net"), **options)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate(save_random_network(tmp_path / "net", seed=1), **options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "isn't a log"),
        (lambda text: text[:50], "cut off"),
        (lambda text: "name,score\n", "isn't valid JSON"),
        (lambda text: "[]\n", "isn't a file of the format"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "Upgrade"),
        (lambda text: text.replace('"places":[[', '"places":[[7,', 1), "Line 2 is damaged"),
        (lambda text: text.replace('"scores":[[', '"scores":[[-1', 1), "Line 2 is damaged"),
        (lambda text: text.replace('"forfeits":[]', '"forfeits":[[0,9,""]]'), "Line 2 is damaged"),
        (lambda text: text.replace('"habits":[{}', '"habits":[7'), "Line 2 is damaged"),
        (lambda text: text.replace('"all"', '"some"'), "Line 1 is damaged"),
        (lambda text: text.replace('["greedy"', "[7"), "agents is"),
        (lambda text: text + "7\n", "Line 5 is damaged"),
        (lambda text: text + text.splitlines(keepends=True)[1], "twice"),
        (lambda text: text + " " * log.MAX_LINE_BYTES, "over the limit"),
    ],
)
def test_a_damaged_log_is_named_and_left_alone(logged, damage, message):
    logged.write_text(damaged := damage(logged.read_text()))
    with pytest.raises(UnoError, match=rf"games\.jsonl: .*{message}"):
        agents.evaluate("greedy", out=logged.parent)
    assert logged.read_text() == damaged


def test_a_folder_has_one_writer_and_no_strangers_files(tmp_path):
    with results_folder(tmp_path, log.LOG_NAME), pytest.raises(UnoError, match="Another process"):
        agents.evaluate("greedy", out=tmp_path)
    (tmp_path / "results.json").write_text("mine")
    for out, message in [(tmp_path, "other files"), (tmp_path / "results.json", "is a file")]:
        with pytest.raises(UnoError, match=message):
            agents.evaluate("greedy", out=out)
    assert (tmp_path / "results.json").read_text() == "mine"


@pytest.mark.parametrize("logged_games", [True, False])
@pytest.mark.parametrize(
    ("sample", "play"),
    [
        ("evaluation", lambda out: agents.evaluate("greedy", games=6, out=out)),
        ("comparison", lambda out: agents.compare("greedy", "uniform", games=4, out=out)),
        (
            "tournament",
            lambda out: agents.tournament("greedy,uniform", players=3, games=6, out=out),
        ),
    ],
)
def test_stored_samples_open_and_come_out_again(sample, play, logged_games, tmp_path):
    if logged_games:
        shutil.copy(SAMPLES / sample / log.LOG_NAME, tmp_path)
    play(tmp_path)
    for path in (SAMPLES / sample).iterdir():
        if logged_games or path.name != log.LOG_NAME:  # a log has timings
            stored = _content(path)
            assert _only_keys_of(stored, _content(tmp_path / path.name)) == stored


def _content(path):
    text = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.6f}", path.read_text())
    if path.suffix == ".csv":
        return list(csv.DictReader(text.splitlines()))
    return json.loads(text) if path.suffix == ".json" else text


def _only_keys_of(stored, now):
    """A release may add keys and columns."""
    if isinstance(stored, dict):
        return {key: _only_keys_of(value, now[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [_only_keys_of(*pair) for pair in zip(stored, now, strict=True)]
    return now


def test_a_log_from_before_an_option_existed_goes_on(logged):
    first, rest = logged.read_text().split("\n", 1)
    setup = json.loads(first)
    del setup["rules"]["jump_in"]
    logged.write_text(f"{json.dumps(setup)}\n{rest}")
    assert agents.evaluate("greedy", games=4100, out=logged.parent).games == 4100


def test_a_search_with_another_guide_is_another_experiment(tmp_path):
    guide = tmp_path / "guide.safetensors"
    spec, out = f"search:simulations=1:guide={guide}", tmp_path / "out"
    save_random_network(guide)
    agents.evaluate(spec, games=2, out=out)
    shutil.copy(naming.SHIPPED_WEIGHTS["champion"], guide)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate(spec, games=2, out=out)


def as_first_release(path, *players):
    """Make a log's first line what release 1.0 wrote, and take out who stalled."""
    setup, *lines = map(json.loads, path.read_text().splitlines())
    kept = ("format", "kind", "rules", "seed", "names", "seating", "time_limit")
    setup = {key: setup[key] for key in kept} | {"version": 1, "agents": players}
    lines = [{key: line[key] for key in line if key != "stalls"} for line in lines]
    path.write_text("".join(json.dumps(line) + "\n" for line in [setup, *lines]))


@pytest.mark.parametrize("guide", ["", ":guide=champion_v1"])
def test_a_log_of_an_earlier_search_gives_its_result_and_takes_no_more(guide, tmp_path, caplog):
    spec, path = f"search:simulations=1{guide}", tmp_path / log.LOG_NAME
    logged = agents.evaluate("greedy", games=4, out=tmp_path)
    as_first_release(path, spec + " sha256:ec5ec85a04f34752" * bool(guide), "random")
    before, result = path.read_text(), agents.evaluate(spec, games=4, out=tmp_path)
    assert (result.interval, result.identities[0]) == (logged.interval, f"{spec} version 1")
    assert "earlier version of search" in caplog.text
    with pytest.raises(UnoError, match=r"The 4 games of this log .* No more can be added"):
        agents.evaluate(spec, games=6, out=tmp_path)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate(spec.replace("=1", "=2"), games=4, out=tmp_path)
    assert path.read_text() == before


def test_games_whose_stallers_werent_logged_are_not_mixed_with_others(tmp_path, caplog):
    options = {"rules": Rules(max_steps=60), "out": tmp_path}
    assert agents.evaluate("greedy", "uniform", games=40, **options).others_stalled
    as_first_release(tmp_path / log.LOG_NAME, "greedy", "uniform")
    assert agents.evaluate("greedy", "uniform", games=40, **options).truncated > 0
    assert "without who stalled" in caplog.text
    with pytest.raises(UnoError, match="No more can be added"):
        agents.evaluate("greedy", "uniform", games=42, **options)


def test_a_log_that_dealt_cards_twice_gives_its_result_and_takes_no_more(tmp_path, caplog):
    class Greedy:
        def reset(self, seed):
            self.act = agents.load("greedy", seed).act

        def act(self, view):
            raise AssertionError

    agents.evaluate("greedy", games=6, out=tmp_path)
    as_first_release(tmp_path / log.LOG_NAME, f"object of {Greedy.__qualname__}", "random")
    resumed = agents.evaluate(Greedy(), games=6, out=tmp_path)
    assert resumed.mean_points == agents.evaluate("greedy", games=6).mean_points
    assert "dealt the same cards again" in caplog.text
    with pytest.raises(UnoError, match="No more can be added"):
        agents.evaluate(Greedy(), games=30, out=tmp_path)


def test_a_log_without_games_binds_nobody(tmp_path):
    with pytest.raises(agents.AgentError):
        agents.evaluate(lambda view: 1 / 0, out=tmp_path)
    assert agents.evaluate("greedy", games=2, out=tmp_path).games == 2


def test_the_first_releases_log_of_its_champion_and_heuristic_goes_on(tmp_path):
    shutil.copy(SAMPLES / "champion" / log.LOG_NAME, tmp_path)
    resumed = agents.evaluate("champion_v1", "heuristic_v1", games=12, out=tmp_path)
    fresh = agents.evaluate("champion_v1", "heuristic_v1", games=12)
    assert resumed == dataclasses.replace(fresh, mean_moves=None)
    assert len((tmp_path / log.LOG_NAME).read_text().splitlines()) == 3


def test_a_full_disk_names_the_log_which_then_goes_on(tmp_path, monkeypatch):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() > 2000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:700])

    agents.evaluate("greedy", games=2, out=tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(executors, "count_cores", lambda: 1)  # which would open a file too
        patched.setattr(Path, "open", lambda path, _: io.BufferedRandom(Full(path, "r+b")))
        with pytest.raises(UnoError, match=r"games\.jsonl: No space left on device\. Free"):
            agents.evaluate("greedy", games=300, out=tmp_path)
    assert agents.evaluate("greedy", games=300, out=tmp_path) == agents.evaluate(
        "greedy", games=300
    )
