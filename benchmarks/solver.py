"""Time the solver on `small`, and beside OpenSpiel's Python CFR+ on `tiny`.

Run `python benchmarks/solver.py`, with the openspiel extra. It takes about two minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from open_spiel.python.algorithms import cfr

from uno_env import agents
from uno_env.agents.exact.cfr import Solver
from uno_env.agents.exact.tree import game_tree
from uno_env.openspiel import load_game


def seconds_per_call(function: Callable[[], None], calls: int) -> float:
    """In processor time, after a first call that may compile."""
    function()
    start = time.process_time()
    for _ in range(calls):
        function()
    return (time.process_time() - start) / calls


def compare_on_tiny() -> None:
    ours = seconds_per_call(Solver(game_tree("tiny")).iterate, 10_000)
    theirs = seconds_per_call(cfr.CFRPlusSolver(load_game("tiny")).evaluate_and_update_policy, 5)
    print(f"An iteration on tiny: {ours * 1e6:.0f} µs here, {theirs:.2f} s in OpenSpiel's CFR+")
    print(f"That is {theirs / ours:,.0f} times as fast")


def solve_small(target: float) -> None:
    """The whole command in a process of its own. Then its file is measured afresh."""
    with tempfile.TemporaryDirectory() as folder:
        out, start = f"{folder}/small.safetensors", time.monotonic()
        command = ["solve", "--rules", "small", "--target", str(target), "--out", out, "--json"]
        child = subprocess.Popen(
            [sys.executable, "-m", "uno_env", *command], stdout=subprocess.PIPE
        )
        found, usage = json.load(child.stdout), os.wait4(child.pid, 0)[2]
        seconds, processor = time.monotonic() - start, usage.ru_utime + usage.ru_stime
        print(
            f"small: exploitability {found['exploitability']:.2g} after {found['iterations']} "
            f"iterations, in {seconds:.0f} s ({processor:.0f} s of processor time) "
            f"and {usage.ru_maxrss / 2**10:.0f} MiB"
        )
        print(f"The stored file, asked in each state: {agents.exploitability(out, 'small'):.2g}")


if __name__ == "__main__":
    compare_on_tiny()
    solve_small(1e-5)
