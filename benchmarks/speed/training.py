"""`uno train` as it comes, beside a stock MaskablePPO on RLCard, for the same time each."""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.report import Row, figure
from benchmarks.speed.startup import run_python
from benchmarks.speed.timing import Plan, Samples
from uno_env import agents
from uno_env.agents.arena.evaluation import percent
from uno_env.agents.arena.statistics import wilson

_RATING_SEED = 1_000_000  # training takes seed 0


def training(plan: Plan) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        _train(Path(folder, "warm-up"), "--steps", 1)  # so that the timed run compiles nothing
        metrics = _train(run, "--minutes", plan.training_minutes)
        result = agents.evaluate(run, "random", games=plan.rating_games, seed=_RATING_SEED)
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


def _train(run: Path, *limit: object) -> dict[str, list[float]]:
    """Run the command, and return the columns of its metrics."""
    run_python("-m", "uno_env", "train", *limit, "--eval-games", 0, "--out", run)
    rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    return {column: [float(row[column] or "nan") for row in rows] for column in rows[0]}


def _rates(steps: Sequence[float], seconds: Sequence[float], plan: Plan) -> Samples:
    """The steps a second in as many stretches of a run as there are rounds."""
    marks = np.linspace(0, seconds[-1], plan.rounds + 1)
    return np.diff(np.interp(marks, [0, *seconds], [0, *steps])) / np.diff(marks)
