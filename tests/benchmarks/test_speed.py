"""The speed benchmark runs without the peers. No test here judges a timing."""

import itertools
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])


def cells_of(*parts):
    main = runpy.run_module("benchmarks.speed")["main"]
    result = CliRunner().invoke(main, [*parts, "--no-peers", "--quick"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    lines = [line.split("|")[1:-1] for line in result.stdout.splitlines() if line.startswith("|")]
    return {measure.strip(): [cell.strip() for cell in cells] for measure, *cells in lines}


def test_each_path_is_timed_and_set_beside_its_target():
    cells = cells_of("steps", "rules", "editions", "threads")
    assert cells["`BatchEnv`"][0].endswith("/s")
    assert cells["compiled agents, ten players"][2] == "≥ 0.5×"
    assert cells["`BatchEnv`, 8,192 games, two threads ÷ one"][2] == "≥ 1.6×"
    assert cells["`BatchEnv`, `flip`"][2] == "≥ 0.333×"
    assert not any("RLCard" in measure for measure in cells)


def test_the_targets_that_need_no_clock_are_met():
    cells = cells_of("memory", "start")
    assert cells["a game in a `BatchEnv`"][-1] == "met"
    assert cells["peak memory of evaluating 50,000 games ÷ 5,000"][-1] == "met"
    assert cells["`uno --help` imports neither numba nor torch"][-1] == "met"


def test_the_shares_of_training_time_come_from_a_real_run():
    cells = cells_of("training")
    shares = [float(row[0][:-1]) for measure, row in cells.items() if "share" in measure]
    assert len(shares) == 4
    assert 0 < sum(shares) < 101


def test_a_worker_imports_the_baseline_and_not_the_checkout(tmp_path):
    from benchmarks.speed import baseline, timing

    # In this stand-in for another commit, every game is over after three steps.
    (tmp_path / "uno_env.py").write_text(
        """
BatchEnv = Rules = View = agents = int

class Game:
    def __init__(self, seed): self.steps = []
    def legal_actions(self): return [0]
    def step(self, action): self.steps.append(action)
    is_over = property(lambda self: len(self.steps) == 3)
"""
    )
    with baseline.worker(baseline.variables(tmp_path)) as process:
        assert next(baseline.in_worker(process, ("game_steps",), timing.QUICK)) == 3


def test_workloads_take_turns_and_a_first_burst_is_not_counted(monkeypatch):
    from benchmarks.speed import timing

    def workload(name, *bursts):
        for units in bursts:
            order.append(name)
            yield units

    order = []
    monkeypatch.setattr(timing, "perf_counter", itertools.count().__next__)
    workloads = {"a": workload("a", 99, 1, 2), "b": workload("b", 99, 30, 40)}
    rates = timing.interleave(workloads, timing.Plan(rounds=2, seconds_a_turn=1))
    assert order == ["a", "b"] * 3
    assert {name: list(rate) for name, rate in rates.items()} == {"a": [1, 2], "b": [30, 40]}


def test_the_median_decides_whether_a_target_is_met():
    from benchmarks.speed.report import figure

    assert figure("x", [1, 2, 9000], "×", at_least=3)[1:] == (
        "2.00×",
        "1.00 to 9,000",
        "≥ 3×",
        "MISSED",
    )
    assert figure("x", [1, 2, 9000], at_most=3).verdict == "met"
