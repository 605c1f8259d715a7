"""Another commit, installed apart from this checkout, and timed beside it.

Both run on the same Python and libraries, each in a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from benchmarks.speed.report import Row, figure
from benchmarks.speed.timing import Baseline, Plan, Workload, interleave

ROOT = Path(__file__).parents[2]
NO_SLOWER = 0.95  # Two runs of the same code differ by about this much.

# Named by its file, since the oldest commits have no name for it.
_CHAMPION = str(ROOT / "agents" / "weights" / "champion_v1.safetensors")


def _workloads(games: int) -> dict[str, tuple[object, ...]]:
    """The name of a function of `ours.py`, and its arguments."""
    return {
        "PettingZoo loop": ("pettingzoo_steps", "official"),
        "`Game.step()`": ("game_steps",),
        "`Game.copy()`": ("copies",),
        "`View.sample()`": ("samples",),
        "Gymnasium, one game": ("gymnasium_steps",),
        "Gymnasium vector": ("vector_steps",),
        "`BatchEnv`, 1,024 games": ("batch_steps", "official"),
        "`BatchEnv`, 1,024 games of `party`": ("batch_steps", "party"),
        "`BatchEnv`, 1,024 games, two threads": ("batch_steps", "official", 2),
        "`BatchEnv`, 8,192 games": ("batch_steps", "official", 1, 8192),
        "`BatchEnv`, 8,192 games, two threads": ("batch_steps", "official", 2, 8192),
        "games of `random`": ("evaluated_games", "random", "official", games),
        "games of `heuristic_v1`": ("evaluated_games", "heuristic_v1", "official", games),
        "games of an agent in Python": ("games_in_python", games // 250),
        "games of `champion_v1`": ("evaluated_games", _CHAMPION, "official", games // 6),
        "starts of a new process": ("first_steps",),
    }


@contextmanager
def installed(commit: str | None) -> Iterator[Baseline | None]:
    """Install a commit from Git, into a temporary folder."""
    if commit is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        source = f"git+{ROOT.as_uri()}@{commit}"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", source]
        if subprocess.run([*pip, "--target", folder], check=False).returncode:
            raise click.ClickException(
                f"The commit {commit} couldn't be installed. It needs a Git clone with its "
                "history (git fetch --unshallow)."
            )
        yield Baseline(commit, variables(Path(folder)))


def variables(folder: Path) -> dict[str, str]:
    """The environment variables under which a new Python process imports the package there."""
    # Without PYTHONSAFEPATH, a checkout in the working folder would come first.
    return {"PYTHONPATH": os.pathsep.join(map(str, [folder, ROOT])), "PYTHONSAFEPATH": "1"}


def beside(plan: Plan) -> Iterator[Row]:
    """Each path's speed as a multiple of the baseline's."""
    if plan.baseline is None:
        return
    with worker({}) as new, worker(plan.baseline.variables) as old:
        for name, call in _workloads(plan.games).items():
            pair = {"new": in_worker(new, call, plan), "old": in_worker(old, call, plan)}
            rates = interleave(pair, plan)
            ratios = rates["new"] / rates["old"]
            yield figure(f"{name} ÷ {plan.baseline.commit}", ratios, "×", at_least=NO_SLOWER)


@contextmanager
def worker(extra_variables: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    """A process that runs `ours.py`'s workloads on request."""
    command = [sys.executable, "-m", "benchmarks.speed.worker"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | extra_variables, **pipes) as process:
        yield process


def in_worker(process: subprocess.Popen[str], call: tuple[object, ...], plan: Plan) -> Workload:
    """A burst lasts a whole turn, so the messages take a negligible part of it."""
    while True:
        print(json.dumps([plan.seconds_a_turn, *call]), file=process.stdin, flush=True)
        if not (units := process.stdout.readline()):
            raise RuntimeError(f"The worker ended during {call}.")
        yield float(units)
