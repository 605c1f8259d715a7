"""A training run from start to finish, and going on with one that was stopped."""

import logging
import shlex
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from uno_env._support.files import PathLike, as_path, errors_prefixed_with
from uno_env.agents.arena.evaluation import Result, evaluate
from uno_env.agents.loading import load
from uno_env.agents.neural.weights_file import WEIGHTS_NAME, save_weights, shape_of
from uno_env.errors import UnoError, printable, short_repr
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.ppo.learner import LeaguePPO, starting_weights
from uno_env.train.run import folder as files
from uno_env.train.run.checkpoint import load_checkpoint, save_checkpoint
from uno_env.train.run.report import draw_learning_curve, progress_bar, tensorboard_log

__all__ = ["Run", "resume", "train"]

_logger = logging.getLogger("uno_env")


@dataclass(frozen=True)
class Run:
    """A finished run. `agents.load(run.folder)` plays it, and `results` is its final evaluation."""

    folder: Path
    config: TrainConfig
    steps: int
    seconds: float
    results: list[Result]


def train(config: TrainConfig, *, progress: bool = True) -> Run:
    """Train a player into a new run folder. Ctrl-C saves a checkpoint that `resume` takes up."""
    if not isinstance(config, TrainConfig):
        raise UnoError(f"train takes a TrainConfig, not {short_repr(config)}.")
    # Whatever can be refused is, before a folder is made.
    for opponent in _final_opponents(config):
        load(opponent)
    with _threads(config.threads):
        if weights := starting_weights(config):
            width, depth = shape_of(weights)
            config = replace(config, width=width, depth=depth)
        learner = LeaguePPO(config, weights)
        with files.new_run(config) as folder:
            return _finish(folder, learner, progress)


def resume(folder: PathLike, *, progress: bool = True) -> Run:
    """Go on from a run's last checkpoint, up to the limit in its config.toml."""
    folder = as_path(folder)
    with files.existing_run(folder) as config, _threads(config.threads):
        with errors_prefixed_with(folder / files.CONFIG):
            for opponent in (*config.opponents, *_final_opponents(config)):
                _check_findable(opponent)
        if (folder / files.CHECKPOINT).exists():
            learner = load_checkpoint(folder / files.CHECKPOINT, config)
        elif (folder / WEIGHTS_NAME).exists():
            raise UnoError(
                f"{folder} has weights but no {files.CHECKPOINT}. "
                f"Start a new run from them with --init {folder}."
            )
        else:
            learner = LeaguePPO(config, starting_weights(config))
        files.rewind_metrics(folder, learner.updates)
        return _finish(folder, learner, progress)


def _final_opponents(config: TrainConfig) -> tuple[Any, ...]:
    return config.eval_against if config.eval_games else ()


def _check_findable(opponent: str) -> None:
    if opponent.startswith("<"):
        raise UnoError(
            f"The run was given {short_repr(opponent)}, which a file can't hold. Write where "
            "the agent is in its place, like my_bot.py:Bot."
        )
    if opponent != SELF:
        load(opponent)


def _finish(folder: Path, learner: LeaguePPO, progress: bool) -> Run:
    config = learner.config
    if progress:
        _logger.info(printable(f"Training into {folder}"))
    if learner.progress < 1:
        _learn(folder, learner, progress)
    _save_weights(folder, learner)
    draw_learning_curve(folder, config)
    agent = load(folder.absolute())
    agent.name = str(folder)  # type: ignore[attr-defined]
    results = [
        evaluate(agent, opponent, config.rules[0], games=config.eval_games, progress=progress)
        for opponent in _final_opponents(config)
    ]
    files.write_json(folder / files.EVALUATION, [result.to_dict() for result in results])
    return Run(folder, config, learner.num_timesteps, learner.seconds, results)


def _learn(folder: Path, learner: LeaguePPO, progress: bool) -> None:
    # A finished run that was given more steps is unfinished again.
    (folder / files.EVALUATION).unlink(missing_ok=True)
    saved_at, log = time.monotonic(), tensorboard_log(folder, learner.num_timesteps)
    with _deferred_stop(folder) as stop, progress_bar(progress) as show:
        while learner.progress < 1 and not stop:
            try:
                metrics = learner.improve()
            except FloatingPointError:
                kept = "The last good checkpoint is kept. " if learner.updates else ""
                raise UnoError(
                    f"The loss stopped being finite in update {learner.updates + 1}. {kept}"
                    f"Lower learning_rate in {folder / files.CONFIG}, and resume."
                ) from None
            # Metrics come first: a resumed run can drop rows, but can't make up missing ones.
            files.append_metrics(folder, metrics)
            log(metrics)
            show(metrics, learner.progress)
            is_due = time.monotonic() - saved_at >= learner.config.checkpoint_seconds
            if is_due or learner.updates == 1:
                _checkpoint(folder, learner)
                saved_at = time.monotonic()
        if learner.updates:
            _checkpoint(folder, learner)


def _checkpoint(folder: Path, learner: LeaguePPO) -> None:
    save_checkpoint(folder / files.CHECKPOINT, learner)
    _save_weights(folder, learner)


def _save_weights(folder: Path, learner: LeaguePPO) -> None:
    training = {"steps": learner.num_timesteps, "config": files.portable_settings(learner.config)}
    save_weights(
        folder / WEIGHTS_NAME, learner.policy._tensors(), learner.config.encoding, training
    )


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Set torch's threads for the run. NumPy keeps to one, or the two pools would fight."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _deferred_stop(folder: Path) -> Iterator[list[int]]:
    """Hold Ctrl-C and SIGTERM, in the list given, until the block ends. A second one isn't held."""
    received: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()

    def leave(number: int) -> None:
        _logger.info(printable(f"Stopped. To go on: uno train --resume {shlex.quote(str(folder))}"))
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def hold(number: int, frame: object) -> None:
        if received:
            leave(number)
        received.append(number)

    held = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, hold) for number in held}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        leave(received[0])
