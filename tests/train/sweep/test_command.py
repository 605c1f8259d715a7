import csv
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from PIL import Image

from uno_env import UnoError, agents
from uno_env.agents.arena.execution import executors
from uno_env.cli import main
from uno_env.train.config import ALGORITHMS
from uno_env.train.run.points import Point
from uno_env.train.sweep import running
from uno_env.train.sweep.curves import write_curves
from uno_env.train.sweep.grid import read_sweep
from uno_env.train.sweep.summary import summarise

SAMPLE = Path(__file__).parents[2] / "fixtures" / "arena" / "sweep.toml"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sweep(text, *flags):
    Path("grid.toml").write_text(text)
    return main(["sweep", "grid.toml", "--workers", "1", *flags])


def test_a_sweep_trains_summarises_and_goes_on(in_this_process, pictures, monkeypatch, capsys):
    monkeypatch.setattr("uno_env.train.run.loop.draw_learning_curve", lambda *_: None)
    assert sweep(SAMPLE.read_text(), "--json") == 0
    summary, out = json.loads(capsys.readouterr().out), Path("sweeps/grid")
    jobs = read_sweep(SAMPLE, out)
    stacking = [job for job in jobs if job.config.rules[0].stacking == "same"]
    rates = [
        agents.evaluate(j.folder, rules=j.config.rules[0], games=40, seed=j.config.seed).win_rate
        for j in stacking
    ]
    row = summary["rows"][1]
    assert row["settings"] == "learning_rate=0.001, voluntary_draw=False, stacking=same"
    assert row["win_rates"] == rates and row["win_rate"] == pytest.approx(np.mean(rates))
    assert row["interval"][0] <= min(rates) and max(rates) <= row["interval"][1]
    assert json.loads((out / "summary.json").read_text()) == summary
    assert len(list(csv.DictReader((out / "summary.csv").read_text().splitlines()))) == 2
    assert Image.open(out / "learning_curves.png").width > 500
    last = list(csv.DictReader((out / "learning_curves.csv").read_text().splitlines()))[-1]
    assert (last["settings"], int(last["steps"])) == (row["settings"], row["steps"])
    assert row["steps"] >= 1024 and row["seconds"] > 0 and row["truncated_share"] == 0

    (jobs[0].folder / "evaluation.json").unlink()
    assert sweep(SAMPLE.read_text().replace("0.001", "1e-3")) == 0
    printed = capsys.readouterr()
    assert "Training 1 of 4 runs" in printed.err and f"{row['win_rate']:.1%}" in printed.out
    assert json.loads((out / "summary.json").read_text()) == summary

    assert sweep(SAMPLE.read_text().replace("1024", "2048")) == 2
    assert "other settings" in capsys.readouterr().err


BOTS = """
import os, signal, sys
print("imported")

def exits(view): sys.exit()
def is_killed(view): os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

def is_noisy(view):
    os.write(1, b"noise")
    os.chdir(os.path.dirname(os.getcwd()))
    return view.legal_actions[0]
"""


def test_no_failed_run_stops_another_and_no_printing_gets_into_the_json(capfd):
    Path("mine.py").write_text(BOTS)
    grid = """[grid]
    opponents = ["mine.py:is_noisy", "mine.py:exits", "random", "mine.py:is_killed"]
    """
    shared = SAMPLE.read_text().partition("[grid]")[0].replace('opponents = ["greedy"]', "")
    assert sweep(shared.replace("1024", "512") + grid, "--json") == 2
    printed = capfd.readouterr()
    assert "2 of 4 runs failed" in printed.err and "noise" in printed.err
    assert "SystemExit (mine.py, line 5)" in printed.err and "out of memory" in printed.err
    settings = [row["settings"] for row in json.loads(printed.out)["rows"]]
    assert settings == ["opponents=mine.py:is_noisy", "opponents=random"]


def test_a_run_that_is_out_of_memory_is_one_failure(in_this_process, monkeypatch, capsys):
    def too_large(*_):
        raise MemoryError

    monkeypatch.setattr("uno_env.train.league.collector.Rollout", too_large)
    assert sweep(SAMPLE.read_text()) == 2
    assert "4 of 4 runs failed" in capsys.readouterr().err


LONG = f"[grid]\nopponents = [{['heuristic'] * 12}, {['heuristic'] * 13}]"


def test_long_settings_get_short_folders_of_their_own():
    Path("grid.toml").write_text(LONG)
    first, second = (job.folder.parent.name for job in read_sweep("grid.toml", Path()))
    assert first != second and len(first) == len(second) == 64


def test_a_sweep_that_the_first_release_began_keeps_its_folders_defaults_and_players():
    begun = Path("runs", "opponents=heuristic+self", "seed=0")
    shutil.copytree(SAMPLE.parents[1] / "run", begun)
    settings = tomllib.loads((begun / "config.toml").read_text())
    for name in ("format", "version", "opponents", "seed", "entropy", "gae_lambda"):
        del settings[name]
    grid = {"opponents": [["heuristic", "self"], "champion"], "seed": [0, 1]}
    Path("grid.toml").write_text(tomli_w.dumps(settings | {"grid": grid}))
    jobs = read_sweep("grid.toml", Path())
    assert [job.folder for job in jobs[::2]] == [begun, begun.with_name("seed=1")]
    assert [running._is_done(job) for job in jobs] == [True, False, False, False]
    last = jobs[-1].config
    assert (last.optimizer, last.entropy, last.opponents) == ("adam", 0.01, ("champion_v1",))
    assert last.eval_every is None


def test_the_baselines_ship_and_all_get_a_seed_before_any_gets_the_next():
    jobs = read_sweep("baselines", Path())
    runs = [(job.config.seed, job.config.algorithm) for job in jobs]
    assert runs == [(seed, name) for seed in range(3) for name in ALGORITHMS]


@pytest.mark.parametrize(("limit", "every"), [("steps = 1e6", 50_000), ("minutes = 2", 200_000)])
def test_a_sweep_has_curves_unasked(limit, every):
    Path("grid.toml").write_text(f"{limit}\n[grid]\nseed = [0]")
    assert read_sweep("grid.toml", Path())[0].config.eval_every == every


def test_curves_pool_the_same_point_of_each_seed_and_then_the_last():
    def run(*marks):
        return [Point(n, n / 10, "tiny", "random", 9, rate, fair_share=0.5) for n, rate in marks]

    slow, fast = run((0, 0.5), (10, 0.6), (14, 0.7)), run((0, 0.5), (12, 0.62), (21, 0), (26, 0.71))
    write_curves({"all": [slow, fast]}, Path())
    rows = list(csv.DictReader(Path("learning_curves.csv").read_text().splitlines()))
    found = [[float(row[name]) for name in ("steps", "seconds", "mean", "high")] for row in rows]
    # With one degree of freedom, Student's 97.5% point is 12.706.
    wanted = [[0, 0, 0.5, 0.5], [11, 1.1, 0.61, 0.73706], [20, 2, 0.705, 0.76853]]
    assert np.array(found) == pytest.approx(np.array(wanted), abs=1e-4)


TINY = """
opponents = ["greedy"]
eval_against = ["greedy"]
eval_games = 12
steps = 64
games = 8
rollout_size = 64
width = 2
shaping = "mine.py:bonus"
"""


@pytest.fixture
def in_this_process(monkeypatch):
    """Each new process would import torch."""
    monkeypatch.setattr(executors, "in_processes", lambda function, _: executors.here(function))


def test_runs_of_old_and_edited_code_are_never_pooled(in_this_process, capsys):
    # The file is edited while the first run trains.
    code = "def bonus(steps):\n    open('mine.py', 'w').write('1 / 0')\n    return steps.reward\n"
    Path("mine.py").write_text(code)
    assert sweep(TINY + "[grid]\nseed = [0, 1]") == 0
    summary = Path("sweeps/grid/summary.json").read_text()
    assert sweep(TINY + "[grid]\nseed = [0, 1, 2]") == 2
    assert "mine.py has changed since" in capsys.readouterr().err
    assert Path("sweeps/grid/summary.json").read_text() == summary

    Path("mine.py").write_text(code)
    assert sweep(TINY + "[grid]\nseed = [0, 1, 2]", "--json") == 0
    assert json.loads(capsys.readouterr().out)["rows"][0]["seeds"] == 3


def test_failed_runs_leave_the_summary_and_start_again_on_mended_code(in_this_process):
    Path("mine.py").write_text("def bonus(steps):\n    return 1 / 0\n")
    (summary := Path("sweeps/grid/summary.json")).parent.joinpath("runs").mkdir(parents=True)
    summary.write_text("earlier")
    assert sweep(TINY + "[grid]\nseed = [0]") == 2
    assert summary.read_text() == "earlier"
    Path("mine.py").write_text("def bonus(steps):\n    return steps.reward\n")
    assert sweep(TINY + "[grid]\nseed = [0]") == 0


def test_each_table_has_its_rows_and_each_seed_its_deals(in_this_process, capsys):
    Path("mine.py").write_text("def bonus(steps):\n    return steps.reward\n")
    assert sweep(TINY + "players = [2, 3]\n[grid]\nseed = [3, 4]") == 0
    printed = capsys.readouterr().out
    rows = json.loads(Path("sweeps/grid/summary.json").read_text())["rows"]
    assert [row["rules"] for row in rows] == ["official, players=2", "official, players=3"]
    assert all(row["seeds"] == 2 and row["rules"] in printed for row in rows)
    results = (json.loads(path.read_text()) for path in Path().rglob("evaluation.json"))
    assert {each[0]["seed"] for each in results} == {3, 4}


def test_runs_that_shared_their_deals_get_the_luck_of_those_in_their_interval():
    stored = shutil.copytree(SAMPLE.parents[1] / "release_1_4" / "sweep", "old")
    first, second = (Path(stored, "runs/all", f"seed={n}", "evaluation.json") for n in (0, 1))
    shutil.copy(first, second)
    jobs = read_sweep(SAMPLE.parents[1] / "release_1_4" / "grid.toml", Path(stored))
    row, own = summarise(jobs, Path(stored))["rows"][0], json.loads(first.read_text())[0]
    assert np.diff(row["interval"]) > 0.75 * np.diff(own["interval"])


def test_spelling_changes_nothing():
    typed = SAMPLE.read_text().replace("[grid]", "[Grid]").replace("learning_rate", "Learning-Rate")
    Path("grid.toml").write_text(typed.replace('"same"', '"Same"'), "utf-16", newline="\r\n")
    assert read_sweep("grid.toml", Path()) == read_sweep(SAMPLE, Path())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = 5", r"one table \[grid\]"),
        ("version = 2\n[grid]", "Upgrade"),
        ("[grid]\nseeds = [1]", "Did you mean 'seed'"),
        ("[grid]\nseed = 1", "must be a list"),
        ("[grid]\nseed = [1, 1.0]", "twice"),
        ("[grid]\nplayers = [2, 11]", "from 2 to 10"),
        ("seed = 1\n[grid]\nseed = [1]", "both"),
        ("out = 'x'\n[grid]", "--out"),
        ("[grid]\neval_games = [0]", "can't be 0"),
        (
            f"[grid]\nseed = {list(range(101))}\nwidth = {list(range(1, 101))}",
            "the limit is 10,000",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_before_any_run(text, message):
    Path("grid.toml").write_text(text)
    with pytest.raises(UnoError, match=f"grid.toml: .*{message}"):
        read_sweep("grid.toml", Path())


def test_a_grid_compares_runs_with_and_without_a_teacher_or_own_code():
    grid = 'teacher = ["none", "greedy"]\nnetwork = ["None", "my.py:Net"]\nshaping = ["none"]'
    Path("grid.toml").write_text(f"[grid]\n{grid}")
    first, *_, last = read_sweep("grid.toml", Path("out"))
    assert first.label == "teacher=none, network=none, shaping=none"
    assert (first.config.teacher, first.config.network, first.config.shaping) == (None,) * 3
    assert (last.config.teacher, last.config.network) == ("greedy", "my.py:Net")
