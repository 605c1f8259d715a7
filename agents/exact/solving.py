"""Solving a small game, and when to stop."""

import math
import time
from typing import NamedTuple

from uno_env._support import checks
from uno_env._support.progress import status_bar
from uno_env.agents.exact.cfr import Solver
from uno_env.agents.exact.policies import Policies, dealer_value, exploitability_of
from uno_env.agents.exact.table import TableAgent
from uno_env.agents.exact.tabulating import as_table, table_keys
from uno_env.agents.exact.tree import game_tree
from uno_env.rules import Rules

MAX_ITERATIONS = 1_000_000_000
MAX_MINUTES = 1_000_000
# Measuring costs about as much as an iteration.
_ITERATIONS_BETWEEN_MEASURES = 10


def solve(
    rules: Rules | str,
    *,
    target: float = 1e-5,
    iterations: int | None = None,
    minutes: float = 10,
    progress: bool = False,
) -> TableAgent:
    """An equilibrium of a small game, by predictive CFR+.

    It stops once the exploitability is at most `target`, or after `iterations` or `minutes` of
    solving. It uses one core and no chance.

    The agent's `metadata` has the `exploitability` that it reached, its `iterations`, what it was
    `stopped_by`, and the game's `histories` and `information_states`. `dealer_value` is the reward
    that the dealer expects.
    """
    return solve_until(rules, target, iterations, minutes, progress, ())


def solve_until(
    rules: Rules | str,
    target: float,
    iterations: int | None,
    minutes: float,
    progress: bool,
    interruptions: tuple[type[BaseException], ...],
) -> TableAgent:
    """As `solve`, but one of the `interruptions` ends it with the policies last measured."""
    target = checks.real_number("target", target, 0, 1)
    seconds = 60 * checks.real_number("minutes", minutes, 0, MAX_MINUTES)
    most = MAX_ITERATIONS if iterations is None else iterations
    most = checks.whole_number("iterations", most, 1, MAX_ITERATIONS)
    with status_bar("listing the game's histories", checks.flag("progress", progress)) as show:
        tree = game_tree(rules)
        table_keys(tree)  # They take long, and a process that is told to stop has little time left.
        solver, start = Solver(tree), time.monotonic()
        reached = _advance(solver, most)
        try:
            while True:
                shares_done = {
                    "target": _share_of_digits(reached.exploitability, target),
                    "iterations": reached.iterations / most,
                    "minutes": (time.monotonic() - start) / seconds if seconds else 1,
                }
                stopped_by = max(shares_done, key=lambda limit: min(shares_done[limit], 1))
                show(min(shares_done[stopped_by], 1), str(reached))
                if shares_done[stopped_by] >= 1:
                    break
                reached = _advance(solver, most)
        except interruptions:
            stopped_by = "interruption"
        metadata = {
            "exploitability": reached.exploitability,
            "dealer_value": dealer_value(tree, reached.policies),
            "iterations": reached.iterations,
            "stopped_by": stopped_by,
            "information_states": tree.information_states,
            "histories": tree.histories,
        }
        return as_table(tree, reached.policies, "equilibrium", metadata)


class _Measured(NamedTuple):
    iterations: int
    policies: Policies
    exploitability: float

    def __str__(self) -> str:
        return f"{self.iterations:,} iterations, exploitability {self.exploitability:.2g}"


def _advance(solver: Solver, most: int) -> _Measured:
    for _ in range(min(_ITERATIONS_BETWEEN_MEASURES, most - solver.iterations)):
        solver.iterate()
    policies = solver.average_policies()
    return _Measured(solver.iterations, policies, exploitability_of(solver.tree, policies))


def _share_of_digits(reached: float, target: float) -> float:
    """How far the exploitability has come from 1 to the target, on a logarithmic scale."""
    if reached <= target:
        return 1
    return max(math.log(reached) / math.log(target), 0) if 0 < target < 1 else 0
