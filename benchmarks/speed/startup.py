"""How long a new process waits for its first step, with and without compiled code on disk."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.report import Row, fact, figure
from benchmarks.speed.timing import Plan, Workload, interleave

_FIRST_STEP = """
import uno_env

env = uno_env.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""
_TRIVIAL = """
import numba
import pettingzoo

@numba.njit(cache=True)
def successor(number):
    return number + 1

successor(1)
"""


def start(plan: Plan) -> Iterator[Row]:
    scripts = {"first PettingZoo step": first_steps(), "a trivial numba script": _runs(_TRIVIAL)}
    seconds = {name: 1 / rate for name, rate in interleave(scripts, plan).items()}
    yield from (figure(name, taken, " s") for name, taken in seconds.items())
    ours, trivial = seconds.values()
    yield figure("first step ÷ the trivial script", ours / trivial, "×", at_most=1.5)
    imports = run_python("-X", "importtime", "-m", "uno_env", "--help")
    is_light = not re.search(r"\| +(numba|torch)$", imports, re.MULTILINE)
    yield fact("`uno --help` imports neither numba nor torch", is_light)


def first_compile(plan: Plan) -> Iterator[Row]:
    """Whole commands, each from an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        seconds, _ = _timed(cache, "-c", _FIRST_STEP)
    yield figure("first PettingZoo step", seconds, " s", at_most=30)
    command = ("-m", "uno_env", "eval", "heuristic", "--against", "random")
    with tempfile.TemporaryDirectory() as cache:
        (seconds, first), (_, second) = _timed(cache, *command), _timed(cache, *command)
    yield figure("`uno eval heuristic`", seconds, " s", at_most=30)
    says_so_once = "Compiling" in first and "Compiling" not in second
    yield fact("it says that it compiles, and only the first time", says_so_once)


def run_python(*arguments: object, **variables: str) -> str:
    """Run a new process to its end, and return its standard error."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stderr


def first_steps() -> Workload:
    """New processes, each up to its first PettingZoo step."""
    return _runs(_FIRST_STEP)


def _runs(source: str) -> Workload:
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "script.py")).write_text(source)
        while True:
            run_python(script)
            yield 1


def _timed(cache: str, *arguments: str) -> tuple[float, str]:
    started = time.perf_counter()
    errors = run_python(*arguments, NUMBA_CACHE_DIR=cache)
    return time.perf_counter() - started, errors
