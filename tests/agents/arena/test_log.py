import csv
import errno
import io
import json
import re
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from bots import Dice, First, save_random_network

from uno_env import Rules, UnoError, agents
from uno_env._support.locking import results_folder
from uno_env.agents import loading
from uno_env.agents.arena import log
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.identity import as_written_today, identify, is_other_version_of_search
from uno_env.agents.scripted import agent as scripted

SAMPLES = Path(__file__).parents[2] / "fixtures" / "arena"


class Interrupted(Dice):
    """Presses Ctrl-C as a game starts, once it has played `patience` of them."""

    def __init__(self, patience=None):
        super().__init__()
        self.patience, self.games = patience, 0

    def reset(self, seed):
        if self.games == self.patience:
            raise KeyboardInterrupt
        self.games += 1
        super().reset(seed)


@pytest.fixture
def logged(tmp_path):
    agents.evaluate("greedy", games=4100, out=tmp_path)
    return tmp_path / log.LOG_NAME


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
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text.replace('"places":[[', '"places":[[7,', 1), "Line 2 is damaged"),
        (lambda text: text.replace('"scores":[[', '"scores":[[-1', 1), "Line 2 is damaged"),
        (lambda text: text.replace('"forfeits":[]', '"forfeits":[[0,9,""]]'), "Line 2 is damaged"),
        (lambda text: text.replace('"habits":[{}', '"habits":[7'), "Line 2 is damaged"),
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
    shutil.copy(loading.CHAMPION, guide)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate(spec, games=2, out=out)


@pytest.mark.parametrize("guide", ["", ":guide=champion_v1"])
def test_a_log_of_an_earlier_search_gives_its_result_and_takes_no_more(guide, tmp_path, caplog):
    spec, path = f"search:simulations=1{guide}", tmp_path / log.LOG_NAME
    logged = agents.evaluate("greedy", games=4, out=tmp_path)
    # As the first release wrote it: no version, and a digest only of a guide that was named.
    digest = " sha256:ec5ec85a04f34752" * bool(guide)
    path.write_text(before := path.read_text().replace('["greedy"', f'["{spec}{digest}"'))
    assert agents.evaluate(spec, games=4, out=tmp_path).interval == logged.interval
    assert "earlier version of search" in caplog.text
    with pytest.raises(UnoError, match="played the 4 games of this log, so no more"):
        agents.evaluate(spec, games=6, out=tmp_path)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate(spec.replace("=1", "=2"), games=4, out=tmp_path)
    assert path.read_text() == before


def test_a_short_name_that_moves_to_a_new_player_is_refused_and_the_old_name_goes_on(
    tmp_path, monkeypatch
):
    options = {"against": "heuristic", "games": 4, "out": tmp_path / "out"}
    first = agents.evaluate("champion_v1:name=champion", **options)
    monkeypatch.setitem(loading.SHIPPED_WEIGHTS, "champion", save_random_network(tmp_path / "new"))
    with pytest.raises(UnoError, match="name it champion_v1"):
        agents.evaluate("champion", **options)
    monkeypatch.setitem(scripted.NEWEST, "heuristic", "greedy")
    with pytest.raises(UnoError, match="name it heuristic_v1"):
        agents.evaluate("champion_v1", **options)
    options["against"] = "heuristic_v1"
    assert agents.evaluate("champion_v1", **options).interval == first.interval


def test_a_command_that_serves_a_short_name_is_known_by_the_version_it_serves(monkeypatch):
    def player(name):
        return identify(Rules(), Entrant("bot", First(), f"exec:uno agent {name}")).player

    for name in ("champion", "heuristic"):
        assert as_written_today(f"exec:uno agent {name}") == player(f"{name}_v1")
    assert is_other_version_of_search("exec:uno agent search:c=1", player("search:c=1"))
    before = player("champion:sample=true")
    assert as_written_today(before) == before
    for name in ("champion", "champion_v99"):
        monkeypatch.setitem(loading.SHIPPED_WEIGHTS, name, Path("newer"))
    assert player("champion:sample=true") == "exec:uno agent champion_v99:sample=true" != before


def test_the_first_releases_log_of_its_champion_and_heuristic_goes_on(tmp_path):
    shutil.copy(SAMPLES / "champion" / log.LOG_NAME, tmp_path)
    resumed = agents.evaluate("champion_v1", "heuristic_v1", games=12, out=tmp_path)
    assert resumed == agents.evaluate("champion_v1", "heuristic_v1", games=12)
    assert len((tmp_path / log.LOG_NAME).read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("changed", "is_refused"),
    [("bot.py", True), ("parts/deep.py", True), ("w.npy", True), ("notes.txt", False)],
)
def test_a_change_in_what_a_bot_imports_or_loads_is_another_player(
    changed, is_refused, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("parts").mkdir()
    files = {
        "parts/__init__.py": "from . import deep",
        "parts/deep.py": "",
        "w.npy": "",
        "notes.txt": "",
    }
    files["bot.py"] = (
        "class Bot:\n    def __init__(self, **files): pass\n"
        "    def act(self, view): return view.legal_actions[0]\n"
        "    def unused(self): import parts"
    )
    for name, text in files.items():
        Path(name).write_text(text)
    agents.evaluate(spec := "bot.py:weights=w.npy:log=notes.txt", games=2, out="out")
    Path(changed).write_text(files[changed] + "\n")
    with pytest.raises(UnoError, match=changed) if is_refused else nullcontext():
        assert agents.evaluate(spec, games=4, out="out").games == 4


@pytest.mark.parametrize(
    ("spec", "changed"),
    [
        ("bot.py:weights=run", "run/weights.safetensors"),
        ("exec:uno agent run:sample=true", "run/weights.safetensors"),
        ("exec:uno agent bot.py:Bot", "bot.py"),
    ],
)
def test_a_run_folder_or_a_part_of_a_word_counts_in_who_plays(spec, changed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run").mkdir()
    for name in ("bot.py", "run/weights.safetensors"):
        Path(name).touch()
    entrant = Entrant("bot", First(), spec)
    before = identify(Rules(), entrant)
    Path(changed).write_text("\n")
    assert identify(Rules(), entrant) != before


def test_objects_are_told_apart_by_their_choices_or_their_version(tmp_path):
    def network(seed):
        return agents.load(f"{save_random_network(tmp_path / 'net', seed)}:name=mine")

    def versioned(number):
        return type("Bot", (First,), {"version": number})()

    for make in (network, versioned):
        options = {"rules": Rules(voluntary_draw=False), "out": tmp_path / make.__name__}
        agents.evaluate(make(0), games=2, **options)
        assert agents.evaluate(make(0), games=4, **options).games == 4
        with pytest.raises(UnoError, match="is another"):
            agents.evaluate(make(1), games=6, **options)


def test_a_full_disk_names_the_log_which_then_goes_on(tmp_path, monkeypatch):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() > 2000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:700])

    agents.evaluate("greedy", games=2, out=tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(Path, "open", lambda path, mode: io.BufferedRandom(Full(path, mode)))
        with pytest.raises(UnoError, match=r"games\.jsonl: No space left on device\. Free"):
            agents.evaluate("greedy", games=300, out=tmp_path)
    assert agents.evaluate("greedy", games=300, out=tmp_path) == agents.evaluate(
        "greedy", games=300
    )


@pytest.mark.parametrize(("guide", "is_other"), [("champion", True), ("runs/mine", False)])
def test_only_the_champion_as_a_guide_may_change_with_the_release(guide, is_other):
    logged, today = (f"search:guide={guide} version 2 sha256:{each} sha256:{each}" for each in "ab")
    assert is_other_version_of_search(logged, today) == is_other
