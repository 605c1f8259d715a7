"""`uno train` beside a stock MaskablePPO on RLCard, and beside another commit."""

import csv
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.baseline import NO_SLOWER
from benchmarks.speed.report import Row, figure
from benchmarks.speed.startup import run_python
from benchmarks.speed.timing import QUICK, Plan, Samples, Workload, interleave
from uno_env import agents
from uno_env.agents.arena.results import percent
from uno_env.agents.arena.statistics import wilson
from uno_env.agents.neural.network import COLORS, layer_shapes

_RATING_SEED = 1_000_000  # training takes seeds 0 to 2
_SIZE = {"width": 64, "depth": 2}
_FLAGS = ("--rules", "simple", "--precision", "float32")
_LARGE = ("--games", 2048, "--rollout-size", 65_536, "--batch-size", 8192)
_WIN_RATE = 0.51
_STEP_LADDER = (750_000, 1_000_000, 1_500_000, 2_000_000, 3_000_000, 4_000_000)


def training(plan: Plan) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        if not _is_quick(plan):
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


def scaling(plan: Plan) -> Iterator[Row]:
    """Decisions a second at one size of network, without the start of the process."""
    steps = 20_000 if _is_quick(plan) else 600_000
    size = [word for key, value in _SIZE.items() for word in (f"--{key}", value)]

    def rate(*flags: object, **variables: str) -> float:
        with tempfile.TemporaryDirectory() as run:
            given = (*_FLAGS, *size, "--steps", steps, *flags)
            metrics = _train(Path(run), *given, **variables)
        # The first update loads compiled code.
        done, seconds = metrics["steps"], metrics["seconds"]
        return (done[-1] - done[0]) / (seconds[-1] - seconds[0])

    def one_round() -> list[float]:
        old = rate(**plan.baseline.variables) if plan.baseline else 0
        large = 0 if _is_quick(plan) else rate(*_LARGE, "--workers", 2) / rate(*_LARGE)
        return [old, rate(), rate("--workers", 2), large]

    old, one, two, large = np.transpose([one_round() for _ in range(min(plan.rounds, 3))])
    yield figure("one worker, decisions", one, "/s")
    yield figure("two workers ÷ one", two / one, "×", at_least=1.7)
    if not _is_quick(plan):
        yield figure("the same, with updates four times as large", large, "×")
    if plan.baseline:
        yield figure(f"one worker ÷ {plan.baseline.commit}", one / old, "×", at_least=NO_SLOWER)
    flops = interleave({"products": _matrix_products()}, plan)["products"]
    yield figure("one core's matrix products", flops / 1e9, " GFLOP/s")
    limit = np.median(flops) / _dense_flops_a_decision()
    yield figure("decisions that those allow for dense layers", limit, "/s")
    yield figure("one worker's share of that limit", 100 * one / limit, "%")


def _matrix_products() -> Workload:
    import torch

    torch.set_num_threads(1)
    left, right = torch.rand(2, 512, 512)
    while True:
        left @ right
        yield 2 * 512**3


def _dense_flops_a_decision() -> int:
    """Without the critic. Playing takes one pass, and learning the work of three more."""
    multiply_adds = sum(
        math.prod(shape) * (COLORS if name.startswith(("color_", "own_")) else 1)
        for name, shape in layer_shapes(**_SIZE).items()
    )
    return 2 * 4 * multiply_adds


def strength(plan: Plan) -> Iterator[Row]:
    """The whole command's time to train a player that beats `heuristic_v1`.

    The learning rate falls over a run, so that time is the one of the shortest run that ends there.
    """
    scale, seeds = (100, [0]) if _is_quick(plan) else (1, [0, 1, 2])

    def seconds_and_wins(steps: int, *flags: object, **variables: str) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as run:
            started = time.perf_counter()
            _train(Path(run), *_FLAGS, "--steps", steps // scale, *flags, **variables)
            seconds, games = time.perf_counter() - started, 10 * plan.rating_games
            result = agents.evaluate(run, "heuristic_v1", "simple", games=games, seed=_RATING_SEED)
        return seconds, result.win_rate

    def time_to_strength(*flags: object, **variables: str) -> tuple[float, float]:
        """The steps and the seconds, or infinity."""
        for steps in _STEP_LADDER[: 1 if _is_quick(plan) else None]:
            seconds, wins = seconds_and_wins(steps, *flags, **variables)
            if wins >= _WIN_RATE:
                return steps, seconds
        return math.inf, math.inf

    def runs_of(*flags: object, **variables: str) -> Samples:
        seconds_and_wins(scale, *flags, **variables)  # so that no timed run compiles
        each = [time_to_strength("--workers", 2, "--seed", n, *flags, **variables) for n in seeds]
        return np.transpose(each)

    for name, flags in (("a teacher", ("--teacher", "heuristic")), ("none", ())):
        steps, seconds = runs_of(*flags)
        label = f"to {_WIN_RATE:.0%}, two workers, with {name}"
        if not np.isfinite(steps).all():
            yield Row(label, "not reached", ", ".join(f"{each:.0f} s" for each in seconds))
            continue
        yield figure(f"steps {label}", steps)
        yield figure(f"time {label}", seconds, " s")
        if plan.baseline:
            _, old_seconds = runs_of(*flags, **plan.baseline.variables)
            yield figure(f"that time ÷ {plan.baseline.commit}'s", seconds / old_seconds, "×")


def _is_quick(plan: Plan) -> bool:
    return plan.rounds == QUICK.rounds


def _train(run: Path, *flags: object, **variables: str) -> dict[str, list[float]]:
    """Run the command, and return the columns of its metrics."""
    run_python("-m", "uno_env", "train", *flags, "--eval-games", 0, "--out", run, **variables)
    rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    return {column: [float(row[column] or "nan") for row in rows] for column in rows[0]}


def _rates(steps: Sequence[float], seconds: Sequence[float], plan: Plan) -> Samples:
    """The steps a second in as many stretches of a run as there are rounds."""
    marks = np.linspace(0, seconds[-1], plan.rounds + 1)
    return np.diff(np.interp(marks, [0, *seconds], [0, *steps])) / np.diff(marks)
