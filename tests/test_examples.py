"""Each example runs as a script, and learns. `make examples` runs the libraries'."""

import os
import re
import runpy
import subprocess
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


def run_apart(folder, script, *arguments):
    environment = dict(os.environ)
    environment.pop("RAY_ADDRESS", None)  # No cluster but its own.
    command = [sys.executable, EXAMPLES / script, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_that_it_learns(output):
    """The interval of its win rate must end up wholly above the untrained one's."""
    before, after = RESULT.finditer(output)
    print(before[0], after[0], sep="\n")
    assert float(after[1]) > float(before[2])


def test_ppo(run_here, tmp_path):
    check_that_it_learns(run_here("ppo.py", "100000"))
    assert isinstance(agents.load(tmp_path / "ppo.safetensors"), agents.NetworkAgent)


def test_self_play(run_here):
    check_that_it_learns(run_here("self_play.py", "10"))


@pytest.mark.libraries
@pytest.mark.parametrize("script", ["tianshou_dqn.py", "rllib_ppo.py"])
def test_library(script, tmp_path):
    check_that_it_learns(run_apart(tmp_path, script))


@pytest.mark.libraries
@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (
            "openspiel_cfr.py 2",
            r"Iteration 2: exploitability (\S+)\nBy uno-env: exploitability \1\n",
        ),
        ("openspiel_ismcts.py 4 10", r"ismcts wins .* of 4 games"),
        ("openspiel_nfsp.py 300", r"After: nfsp wins"),
    ],
)
def test_openspiel(words, printed, tmp_path):
    assert re.search(printed, run_apart(tmp_path, *words.split()))
