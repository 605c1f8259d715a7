"""Each example runs as a script, and learns. `make examples` runs the slow ones."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from uno_env import agents

EXAMPLES = Path(__file__).parents[1] / "examples"
RESULT = re.compile(r"^(?:Before|After): .* \(([\d.]+)% to ([\d.]+)%\).*", re.MULTILINE)


@pytest.fixture
def run_here(tmp_path, monkeypatch, capsys):
    """Runs an example in this process, which has imported torch already, and gives its output."""

    def run(script, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def check_that_it_learns(output):
    """The interval of its win rate must end up wholly above the untrained one's."""
    before, after = RESULT.finditer(output)
    print(before[0], after[0], sep="\n")
    assert float(after[1]) > float(before[2])


def test_ppo(run_here, tmp_path, monkeypatch):
    # It gains so much that the wider intervals of fewer games stay far apart.
    evaluate = agents.evaluate
    monkeypatch.setattr(agents, "evaluate", lambda *a, **k: evaluate(*a, **k | {"games": 2000}))
    check_that_it_learns(run_here("ppo.py", "100000"))
    assert isinstance(agents.load(tmp_path / "ppo.safetensors"), agents.NetworkAgent)


def test_self_play(run_here):
    check_that_it_learns(run_here("self_play.py", "10"))


@pytest.mark.slow_example
def test_openspiel_cfr(run_here):
    printed = r"Iteration 1: exploitability (\S+)\nBy uno-env: exploitability \1\n"
    assert re.search(printed, run_here("openspiel_cfr.py", "1"))


def test_openspiel_ismcts(run_here):
    assert re.search(r"ismcts wins .* of 2 games", run_here("openspiel_ismcts.py", "2", "4"))


@pytest.mark.slow_example
def test_openspiel_nfsp(run_here):
    assert "After: nfsp wins" in run_here("openspiel_nfsp.py", "30")
