"""Kill a training run at random moments, resume it each time, and compare it with unbroken runs.

Run `python benchmarks/kills.py`. It needs a system with fork.
"""

import multiprocessing
import random
import re
import signal
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import click
import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from uno_env import agents
from uno_env._support.files import PARTIAL_FILES
from uno_env.train import TrainConfig, resume, train
from uno_env.train.run import folder as files

EVALUATION_SEED = 20_260_101  # no run trains on it
MOMENTS = ["near a checkpoint", "writing", "far from a checkpoint", "starting", "writing"]


def config_for(folder: Path, steps: int, seed: int) -> TrainConfig:
    return TrainConfig(rules="simple", steps=steps, seed=seed, out=str(folder), eval_games=0)


def updates_logged(folder: Path) -> int:
    metrics = folder / files.METRICS
    return metrics.read_text().count("\n") - 1 if metrics.exists() else 0


def last_update_seconds(folder: Path) -> float:
    return np.diff([0, *files.read_metrics(folder)["seconds"]])[-1]


def set_checkpoint_seconds(folder: Path, seconds: int) -> None:
    path = folder / files.CONFIG
    path.write_text(re.sub(r"(?<=checkpoint_seconds = ).*", str(seconds), path.read_text()))


def resume_and_kill(folder: Path, moment: str, update: int, fraction: float) -> None:
    """Kill while the run starts, or else once `update` is logged: in a write, or at any time."""

    def wait(is_time: Callable[[], bool]) -> None:
        while process.is_alive() and not is_time():
            time.sleep(0.001 if moment == "writing" else 0.01)

    logged = updates_logged(folder)
    process = multiprocessing.get_context("fork").Process(
        target=resume, args=[folder], kwargs={"progress": False}
    )
    seconds = last_update_seconds(folder) / 10 if moment == "starting" else 0
    process.start()
    if moment != "starting":
        wait(lambda: updates_logged(folder) >= max(update, logged + 1))
        logged, seconds = updates_logged(folder), last_update_seconds(folder)
    if moment == "writing":
        wait(lambda: any(folder.glob(PARTIAL_FILES)))
    else:
        deadline = time.monotonic() + fraction * seconds
        wait(lambda: time.monotonic() > deadline or updates_logged(folder) > logged)
    process.kill()
    process.join()
    if process.exitcode != -signal.SIGKILL:
        raise click.ClickException(f"The run ended by itself, with the code {process.exitcode}.")


def train_through_kills(folder: Path, steps: int, kills: int) -> None:
    chance, config = random.Random(0), config_for(folder, steps, seed=0)
    with files.new_run(config):
        pass
    updates = sorted(chance.sample(range(1, steps // config.rollout_size * 5 // 6), kills))
    for kill, (update, moment) in enumerate(zip(updates, cycle(MOMENTS)), 1):
        # Fixed in updates rather than seconds, so that the machine's speed changes nothing.
        set_checkpoint_seconds(folder, 10**6 if moment == "far from a checkpoint" else 0)
        resume_and_kill(folder, moment, update, chance.random())
        torn = ", with a file half-written" if any(folder.glob(PARTIAL_FILES)) else ""
        click.echo(f"kill {kill}, {moment}: after update {updates_logged(folder)}{torn}")
    resume(folder, progress=False)
    click.echo(f"All {require_whole_metrics(folder, steps)} updates are logged once each.")


def require_whole_metrics(folder: Path, steps: int) -> int:
    metrics = files.read_metrics(folder)
    events = EventAccumulator(str(folder / files.TENSORBOARD)).Reload().Scalars("entropy")
    if not (
        metrics["update"] == list(range(1, len(metrics["update"]) + 1))
        and metrics["steps"] == [event.step for event in events]
        and metrics["steps"][-1] >= steps
        and np.diff(metrics["learning_rate"]).max() < 0
    ):
        raise click.ClickException("The metrics have a gap or a repeat.")
    return len(events)


def report(label: str, folder: Path, games: int) -> None:
    result = agents.evaluate(folder, "random", "simple", 2, games, EVALUATION_SEED, workers=1)
    low, high = result.interval
    click.echo(f"{label}: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) against random")


@click.command(help=__doc__)
@click.option("--steps", default=1_000_000)
@click.option("--kills", default=20)
@click.option("--seeds", default=3, help="Unbroken runs.")
@click.option("--games", default=20_000, help="For each run's evaluation.")
def main(steps: int, kills: int, seeds: int, games: int) -> None:
    with tempfile.TemporaryDirectory() as place:
        for seed in range(seeds):
            train(config_for(folder := Path(place, str(seed)), steps, seed), progress=False)
            report(f"unbroken, seed {seed}", folder, games)
        train_through_kills(folder := Path(place, "killed"), steps, kills)
        report(f"killed {kills} times, seed 0", folder, games)


if __name__ == "__main__":
    main()
