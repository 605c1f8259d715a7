"""Each example runs as a user would run it, and learns. `make examples` runs the libraries'."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from uno_env import agents

EXAMPLES = Path(__file__).parents[1] / "examples"
RESULT = re.compile(r"^(?:Before|After): .* \(([\d.]+)% to ([\d.]+)%\).*", re.MULTILINE)


def check_that_it_learns(folder, script, *arguments):
    """The interval of its win rate must end up wholly above the untrained one's."""
    # One thread, so that the result is the same on any number of cores. No cluster but its own.
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    environment.pop("RAY_ADDRESS", None)
    command = [sys.executable, EXAMPLES / script, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    before, after = RESULT.finditer(done.stdout)
    print(before[0], after[0], sep="\n")
    assert float(after[1]) > float(before[2])


def test_ppo(tmp_path):
    check_that_it_learns(tmp_path, "ppo.py", "100000")
    assert isinstance(agents.load(tmp_path / "ppo.safetensors"), agents.NetworkAgent)


def test_self_play(tmp_path):
    check_that_it_learns(tmp_path, "self_play.py", "10")


@pytest.mark.libraries
@pytest.mark.parametrize("script", ["tianshou_dqn.py", "rllib_ppo.py"])
def test_library(script, tmp_path):
    check_that_it_learns(tmp_path, script)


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
    script, *arguments = words.split()
    command = [sys.executable, EXAMPLES / script, *arguments]
    assert re.search(printed, subprocess.check_output(command, cwd=tmp_path, text=True))
