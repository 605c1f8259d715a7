"""Release 1.0, installed apart from this checkout, and timed beside it.

Both run on the same Python and libraries, each in a process of its own.
"""

import functools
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
from benchmarks.speed.timing import Plan, Workload, interleave

COMMIT = "630a646667a9b9c34c3329a1c3672022ee12779a"
ROOT = Path(__file__).parents[2]
NO_SLOWER = 0.95  # Two runs of the same code differ by about this much.

CHAMPION = "games of `champion_v1`"


def _workloads(games: int, champion: str) -> dict[str, tuple[object, ...]]:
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
        CHAMPION: ("evaluated_games", champion, "official", games // 6),
        "starts of a new process": ("first_steps",),
    }


@functools.cache
def folder() -> Path:
    """The folder that holds the release's `uno_env`. The first call installs it from Git."""
    target = ROOT / ".venv-release"
    if not target.exists():
        with tempfile.TemporaryDirectory(prefix=".venv-", dir=ROOT) as draft:
            source = f"git+{ROOT.as_uri()}@{COMMIT}"
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", source]
            if subprocess.run([*pip, "--target", Path(draft, "site")], check=False).returncode:
                raise click.ClickException(
                    f"Release 1.0 (commit {COMMIT[:7]}) couldn't be installed. It needs a Git "
                    "clone with its history (git fetch --unshallow). Or use --no-release."
                )
            Path(draft, "site").rename(target)
    return target


def variables() -> dict[str, str]:
    """The environment variables under which a new Python process imports the release."""
    # Without PYTHONSAFEPATH, a checkout in the working folder would come first.
    return {"PYTHONPATH": os.pathsep.join(map(str, [folder(), ROOT])), "PYTHONSAFEPATH": "1"}


def against_release(plan: Plan) -> Iterator[Row]:
    """Each path's speed as a multiple of the release's."""
    if not plan.release:
        return
    # What 1.0 calls `champion` is now `champion_v1`.
    new_calls, old_calls = _workloads(plan.games, "champion_v1"), _workloads(plan.games, "champion")
    with worker({}) as new, worker(variables()) as old:
        for name in new_calls:
            pair = {
                "new": in_worker(new, new_calls[name], plan),
                "old": in_worker(old, old_calls[name], plan),
            }
            rates, target = interleave(pair, plan), 1.4 if name == CHAMPION else NO_SLOWER
            yield figure(f"{name} ÷ 1.0", rates["new"] / rates["old"], "×", at_least=target)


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
