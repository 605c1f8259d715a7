"""`uno train` beside a stock MaskablePPO on RLCard, and beside another commit."""

import csv
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.baseline import NO_SLOWER
from benchmarks.speed.report import Row, figure
from benchmarks.speed.startup import run_python
from benchmarks.speed.timing import QUICK, Plan, Samples
from uno_env import agents
from uno_env.agents.arena.results import percent
from uno_env.agents.arena.statistics import wilson

RATING_SEED = 1_000_000  # training takes seeds 0 to 2
_RELEASE = "8ea6987"  # 1.4, beside which some rows have targets
_WIN_RATE = 0.51
_STEP_LADDER = (1_000_000, 1_500_000, 2_000_000, 3_000_000, 4_000_000)

Variables = dict[str, str] | None


def training(plan: Plan) -> Iterator[Row]:
    """`uno train`, where its time goes, and stock MaskablePPO on RLCard for as long.

    The two aren't on one scale. Every step of the stock learner counts, though only 36% of a random
    player's steps in RLCard offer a choice, and it trains against the player that rates it.
    """
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        if not is_quick(plan):
            run_training(Path(folder, "warm-up"), steps=1)  # so that the timed run compiles nothing
        metrics = run_training(run, minutes=plan.training_minutes)
        result = agents.evaluate(run, "random", games=plan.rating_games, seed=RATING_SEED)
    rates = _rates(metrics["steps"], metrics["seconds"], plan)
    yield figure("`uno train`, decisions", rates, "/s")
    for column, seconds in metrics.items():
        if (part := column.removesuffix("_seconds")) != column:
            share = 100 * sum(seconds) / metrics["seconds"][-1]
            yield figure(f"share of its time: {part}", share, "%")
    rating = f"wins of {plan.rating_games:,} games after {plan.training_minutes:g} minutes"
    yield Row(f"`uno train`, {rating}", percent(result.win_rate, result.interval))
    if not plan.peers:
        return

    from benchmarks.speed import stock_ppo

    model, steps, seconds = stock_ppo.train_stock(plan.training_minutes)
    # These steps include those with one legal action, which ours leave out.
    stock_rates = _rates(steps, seconds, plan)
    yield figure("stock PPO on RLCard, decisions", stock_rates, "/s")
    won = stock_ppo.win_rate(model, plan.rating_games)
    yield Row(f"stock PPO, {rating}", percent(won, wilson(won, plan.rating_games)))
    yield figure("`uno train` ÷ stock PPO", rates / np.median(stock_rates), "×", at_least=30)


def scaling(plan: Plan) -> Iterator[Row]:
    """Decisions a second with the defaults, without the start of the process."""
    settings = {"rules": "simple", "steps": 40_000 if is_quick(plan) else 600_000}

    def one_round() -> list[float]:
        old = rate_of(plan.baseline.variables, **settings) if plan.baseline else 0
        changes: tuple[dict[str, Any], ...] = ({}, {"workers": 2}, {"encoding": "cards"})
        return [old, *(rate_of(**settings, **each) for each in changes)]

    old, one, two, cards = np.transpose([one_round() for _ in range(min(plan.rounds, 3))])
    yield figure("one worker, decisions", one, "/s")
    yield figure("two workers ÷ one", two / one, "×", at_least=1.65)
    yield figure("the network on `cards` ÷ that on `standard`", cards / one, "×", at_least=0.5)
    if plan.baseline:
        target = 1.25 if plan.baseline.commit == _RELEASE else NO_SLOWER
        yield figure(f"one worker ÷ {plan.baseline.commit}", one / old, "×", at_least=target)


def strength(plan: Plan) -> Iterator[Row]:
    """The whole command's time to train a player that beats `heuristic_v1`.

    The learning rate falls over a run, so that time is the one of the shortest run that ends there.
    """
    scale, seeds = (100, [0]) if is_quick(plan) else (1, [0, 1, 2])

    def seconds_and_wins(variables: Variables, **settings: object) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as run:
            started = time.perf_counter()
            run_training(Path(run), variables, rules="simple", workers=2, **settings)
            seconds, games = time.perf_counter() - started, 10 * plan.rating_games
            result = agents.evaluate(run, "heuristic_v1", "simple", games=games, seed=RATING_SEED)
        return seconds, result.win_rate

    def time_to_strength(variables: Variables, seed: int) -> tuple[float, float]:
        """The steps and the seconds, or infinity."""
        for steps in _STEP_LADDER[: 1 if is_quick(plan) else None]:
            seconds, wins = seconds_and_wins(variables, steps=steps // scale, seed=seed)
            if wins >= _WIN_RATE:
                return steps, seconds
        return math.inf, math.inf

    def runs_of(variables: Variables) -> Samples:
        rate_of(variables, steps=40_000)  # so that no timed run compiles
        return np.transpose([time_to_strength(variables, seed) for seed in seeds])

    (steps, seconds), label = runs_of(None), f"to {_WIN_RATE:.0%}, two workers"
    if not np.isfinite(steps).all():
        yield Row(label, "not reached", ", ".join(f"{each:.0f} s" for each in seconds))
        return
    yield figure(f"steps {label}", steps)
    yield figure(f"time {label}", seconds, " s")
    if plan.baseline:
        commit, (old_steps, old_seconds) = plan.baseline.commit, runs_of(plan.baseline.variables)
        yield figure(f"those steps at {commit}", old_steps)
        ratio, target = np.median(seconds) / np.median(old_seconds), {_RELEASE: 0.6}.get(commit)
        yield figure(f"that median time ÷ {commit}'s", ratio, "×", at_most=target)


def is_quick(plan: Plan) -> bool:
    return plan.rounds == QUICK.rounds


def rate_of(variables: Variables = None, **settings: object) -> float:
    """A run's decisions a second, after its first update, which loads compiled code."""
    with tempfile.TemporaryDirectory() as run:
        metrics = run_training(Path(run), variables, **settings)
    done, seconds = metrics["steps"], metrics["seconds"]
    return (done[-1] - done[0]) / (seconds[-1] - seconds[0])


def run_training(
    run: Path, variables: Variables = None, **settings: object
) -> dict[str, list[float]]:
    """Run the command, and return the columns of its metrics."""
    given = {"eval_games": 0, "out": run, **settings}.items()
    flags = (word for name, value in given for word in (f"--{name.replace('_', '-')}", value))
    run_python("-m", "uno_env", "train", *flags, **(variables or {}))
    rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    return {column: [float(row[column] or "nan") for row in rows] for column in rows[0]}


def _rates(steps: Sequence[float], seconds: Sequence[float], plan: Plan) -> Samples:
    """The steps a second in as many stretches of a run as there are rounds."""
    marks = np.linspace(0, seconds[-1], plan.rounds + 1)
    return np.diff(np.interp(marks, [0, *seconds], [0, *steps])) / np.diff(marks)
