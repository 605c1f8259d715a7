"""Training on a GPU: whether it learns what the processor does, and how fast."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.speed.baseline import ROOT
from benchmarks.speed.report import Row, fact, figure
from benchmarks.speed.startup import run_python
from benchmarks.speed.timing import Plan
from benchmarks.speed.training import RATING_SEED, is_quick, rate_of, run_training
from uno_env import agents
from uno_env.agents.arena.results import percent

_SIZES = ("games", "rollout_size", "batch_size")
# Seeds differ by about half as much. A fault on the device costs far more.
_LARGEST_GAP = 0.02
_RUN_LENGTHS = (4_000_000, 10_000_000, 40_000_000)  # for which `auto` picks different sizes


def gpu(plan: Plan) -> Iterator[Row]:
    from uno_env.train import TrainConfig
    from uno_env.train.hardware import device_name

    if (device := device_name(plan.device)) == "cpu":
        raise click.ClickException("torch finds no GPU here.")

    def suited(steps: int) -> dict[str, object]:
        config = TrainConfig(device=device, steps=steps)
        sizes = {name: getattr(config, name) // (64 if is_quick(plan) else 1) for name in _SIZES}
        return {
            "rules": "simple",
            "steps": 3 * sizes["rollout_size"] if is_quick(plan) else steps,
        } | sizes

    for encoding in ("standard", "cards"):
        wins = []
        for where in (device, "cpu"):
            with tempfile.TemporaryDirectory() as run:
                run_training(Path(run), **suited(_RUN_LENGTHS[0]), encoding=encoding, device=where)
                games = 10 * plan.rating_games
                result = agents.evaluate(
                    run, "heuristic_v1", "simple", games=games, seed=RATING_SEED
                )
            wins.append(result.win_rate)
            label = f"`{encoding}` on {where}, wins of {games:,} against `heuristic_v1`"
            yield Row(label, percent(result.win_rate, result.interval))
        yield fact(f"`{encoding}` learns as on the processor", wins[0] > wins[1] - _LARGEST_GAP)

    for steps in _RUN_LENGTHS:
        settings = suited(steps) | {"device": device}
        settings["steps"] = min(settings["steps"], 20 * settings["rollout_size"])
        target = 500_000 if steps == _RUN_LENGTHS[-1] else None
        for precision in ("float32", "bfloat16"):
            label = f"decisions, {precision}, minibatches of {settings['batch_size']:,}"
            yield figure(label, rate_of(**settings, precision=precision), "/s", at_least=target)


def copies(plan: Plan) -> Iterator[Row]:
    """Between the processor and a device, counted on the tests' stand-in for one."""
    for algorithm in ("ppo", "dmc", "dqn", "nfsp"):
        script = ROOT / "tests" / "support" / "device_copies.py"
        counts = json.loads(run_python(script, algorithm).splitlines()[-1])
        for name, target in (("a step", 2), ("an update", 5), ("between gradient steps", 0)):
            limit = target if algorithm == "ppo" else None
            yield figure(f"`{algorithm}`, copies {name}", counts[name], at_most=limit)
