"""A training run from start to finish, and going on with one that was stopped."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from uno_env._support import checks
from uno_env._support.faults import UserCodeError
from uno_env._support.files import PathLike, as_path, errors_prefixed_with
from uno_env._support.working_folder import returning_to_this_folder
from uno_env.agents.arena.results import Result
from uno_env.agents.base import AgentError
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import WEIGHTS_NAME
from uno_env.cli.flags import command_line
from uno_env.cli.signals import held_signals
from uno_env.errors import UnoError, printable, short_repr
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.kept_code import CODE, KeptCode
from uno_env.train.networks.choice import starting_point
from uno_env.train.networks.custom_file import PLAYERS
from uno_env.train.ppo.group import WorkerGroup
from uno_env.train.ppo.learner import LeaguePPO
from uno_env.train.run import folder as files
from uno_env.train.run.callbacks import Callbacks, checked_callbacks
from uno_env.train.run.checkpoint import Checkpoint, save_checkpoint
from uno_env.train.run.evaluation import final_evaluation, final_opponents
from uno_env.train.run.exploitability import check_measurable, exploitability_metrics
from uno_env.train.run.report import (
    StallWarning,
    draw_learning_curve,
    progress_bar,
    tensorboard_log,
)
from uno_env.train.run.trust import code_in
from uno_env.train.run.workers import (
    MakeLearner,
    follow,
    following,
    leading,
    start_update,
    stop_workers,
    torchrun_group,
    using_threads,
)

__all__ = ["Run", "resume", "train"]

SavePlayer = Callable[[Path], None]

_logger = logging.getLogger("uno_env")


@dataclass(frozen=True)
class Run:
    """A finished run. `player` is the trained agent, and `results` its final evaluation.

    `agents.load(run.folder)` loads the player again. Under torchrun, only rank 0 has `results`.
    """

    folder: Path
    config: TrainConfig
    steps: int
    seconds: float
    results: list[Result]
    player: NetworkAgent | None = field(default=None, compare=False)


def train(config: TrainConfig, *, progress: bool = True, callback: Any = None) -> Run:
    """Train a player into a new run folder. Ctrl-C saves a checkpoint that `resume` takes up.

    `callback` is a Stable-Baselines3 callback, or a list of them. One that returns False ends the
    run after the update under way.
    """
    if not isinstance(config, TrainConfig):
        raise UnoError(f"train takes a TrainConfig, not {short_repr(config)}.")
    if (group := torchrun_group()) and group.rank:
        return _follow(group)
    home = Path.cwd()  # The user's code may change the working folder.
    # Whatever can be refused is, before a folder is made.
    callbacks = checked_callbacks(callback)
    for opponent in final_opponents(config):
        with returning_to_this_folder():
            load(opponent)
    check_measurable(config)
    config, weights = starting_point(config)
    with using_threads(config.threads), ExitStack() as stack:
        make_learner = partial(LeaguePPO, config, weights)
        with returning_to_this_folder(), leading(config, make_learner) as learner:
            folder = stack.enter_context(files.new_run(config, home))
            stack.enter_context(_resumable(folder, learner))
            save_player = _player_saver(folder, learner)
            _learn(folder, learner, save_player, progress, callbacks)
        return _finish(folder, _as_typed(folder, config.out), learner, save_player, progress)


def resume(
    folder: PathLike,
    *,
    progress: bool = True,
    callback: Any = None,
    workers: int | None = None,
    trust: bool = False,
) -> Run:
    """Go on from a run's last checkpoint, up to the limit in its config.toml.

    `workers` replaces the config's count for this time. A run that names any code, be it a
    network, a reward or a bot, is resumed only with `trust`.
    """
    if (group := torchrun_group()) and group.rank:
        return _follow(group)
    typed, callbacks = as_path(folder), checked_callbacks(callback)
    folder = typed.absolute()  # The user's code may change the working folder.
    run = files.existing_run(folder, checks.flag("trust", trust))
    with run as config, using_threads(config.threads), ExitStack() as stack:
        if progress and (changed := KeptCode.of(folder).changed_code()):
            copies = _as_typed(folder) / CODE
            _logger.info(printable(f"{changed} has changed, so the run goes on with {copies}"))
        with errors_prefixed_with(folder / files.CONFIG):
            for agent in (*config.opponents, *final_opponents(config), config.teacher):
                _check_findable(agent)
            check_measurable(config)
        on_these_workers = config if workers is None else replace(config, workers=workers)
        make_learner = _stored_learner(folder, config)
        with returning_to_this_folder(), leading(on_these_workers, make_learner) as learner:
            files.rewind_metrics(folder, learner.updates)
            stack.enter_context(_resumable(folder, learner))
            save_player = _player_saver(folder, learner)
            _learn(folder, learner, save_player, progress, callbacks)
        return _finish(folder, _as_typed(folder, typed), learner, save_player, progress)


def _as_typed(folder: Path, typed: PathLike | None = None) -> Path:
    """The folder's path for the user: relative if they gave it so, and if that still finds it."""
    if typed is not None and as_path(typed).absolute() == folder:
        return as_path(typed)
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder


def _check_findable(agent: str | None) -> None:
    if agent and agent.startswith("<"):
        raise UnoError(
            f"The run was given {short_repr(agent)}, which a file can't hold. Write where "
            "the agent is in its place, like my_bot.py:Bot."
        )
    if agent not in (SELF, None):
        with returning_to_this_folder():
            load(agent)


def _stored_learner(folder: Path, config: TrainConfig) -> MakeLearner:
    if (folder / files.CHECKPOINT).exists():
        return partial(Checkpoint.read(folder / files.CHECKPOINT).learner, config)
    if (folder / WEIGHTS_NAME).exists():
        raise UnoError(
            f"{folder} has weights but no {files.CHECKPOINT}. "
            f"Start a new run from them with --init {folder}."
        )
    return partial(LeaguePPO, *starting_point(config))


def _learn(
    folder: Path,
    learner: LeaguePPO,
    save_player: SavePlayer,
    progress: bool,
    given: list[BaseCallback],
) -> None:
    """The leader's loop."""
    config, group = learner.config, learner.group
    files.describe_start(folder, config)
    if progress:
        on_workers = f", on {group.size} workers" if group.size > 1 else ""
        taught = "" if config.teacher is None else f", taught by {config.to_dict()['teacher']}"
        _logger.info(printable(f"Training into {_as_typed(folder)}{on_workers}{taught}"))
    if learner.progress == 1:
        stop_workers(group, folder)
        return
    # A finished run that was given more steps is unfinished again.
    (folder / files.EVALUATION).unlink(missing_ok=True)
    saved_at, log = time.monotonic(), tensorboard_log(folder, learner.steps)
    callbacks = Callbacks(given, learner, log, save_player)
    stall_warning = StallWarning()
    stopped = printable(f"Stopped. To go on: {_resume_command(folder, config)}")
    with held_signals(partial(_logger.info, stopped)) as signals, progress_bar(progress) as show:
        callbacks.start()
        while learner.progress < 1 and not signals and not callbacks.stopped:
            start_update(group)
            steps_before = learner.steps
            metrics = callbacks.improve() | exploitability_metrics(learner, steps_before)
            # Metrics come first: a resumed run can drop rows, but can't make up missing ones.
            files.append_metrics(folder, metrics)
            log(metrics)
            show(metrics, learner.progress)
            stall_warning.add(metrics)
            _keep_player(folder, learner, save_player, steps_before)
            if time.monotonic() - saved_at >= config.checkpoint_seconds or learner.updates == 1:
                _checkpoint(folder, learner, save_player)
                if config.exploitability_every:
                    draw_learning_curve(folder, config)
                saved_at = time.monotonic()
        if learner.updates:
            _checkpoint(folder, learner, save_player)
        stop_workers(group, folder)
        callbacks.end()


def _follow(group: WorkerGroup) -> Run:
    """The loop of a process that torchrun started beside the leader."""
    # torchrun signals every process, and the leader needs this one to finish the update.
    with following(group) as learner, held_signals():
        folder = follow(learner)
    return Run(
        folder, learner.config, learner.steps, learner.seconds, [], learner.player(str(folder))
    )


def _finish(
    folder: Path, name: Path, learner: LeaguePPO, save_player: SavePlayer, progress: bool
) -> Run:
    save_player(folder / WEIGHTS_NAME)
    draw_learning_curve(folder, learner.config)
    player = learner.player(str(name))
    results = final_evaluation(player, learner.config, progress)
    files.write_json(folder / files.EVALUATION, [result.to_dict() for result in results])
    return Run(name, learner.config, learner.steps, learner.seconds, results, player)


def _checkpoint(folder: Path, learner: LeaguePPO, save_player: SavePlayer) -> None:
    save_checkpoint(folder / files.CHECKPOINT, learner)
    KeptCode.of(folder).note_progress()
    save_player(folder / WEIGHTS_NAME)


def _keep_player(
    folder: Path, learner: LeaguePPO, save_player: SavePlayer, steps_before: int
) -> None:
    """A kept player is named by the multiple of `keep_every` that its update passed."""
    every = learner.config.keep_every
    if every and learner.steps // every > steps_before // every:
        with errors_prefixed_with(players := folder / PLAYERS):
            players.mkdir(exist_ok=True)
        save_player(players / f"{learner.steps // every * every}.safetensors")


def _player_saver(folder: Path, learner: LeaguePPO) -> SavePlayer:
    settings = files.stored_settings(folder)  # now, as the user may edit them during the run

    def save_player(path: Path) -> None:
        learner.network.save_player(path, {"steps": learner.steps, "config": settings})

    return save_player


def _resume_command(folder: Path, config: TrainConfig) -> str:
    trust = ["--trust"] if code_in(config) else []
    return command_line(["uno", "train", "--resume", str(_as_typed(folder)), *trust])


@contextmanager
def _resumable(folder: Path, learner: LeaguePPO) -> Iterator[None]:
    """Add to the message of a failure how to go on."""
    try:
        yield
    except FloatingPointError:
        kept = "The last good checkpoint is kept. " if learner.updates else ""
        raise UnoError(
            f"The loss stopped being finite in update {learner.updates + 1}. {kept}"
            f"Lower learning_rate in {folder / files.CONFIG}, and resume."
        ) from None
    except UnoError as error:
        if isinstance(error, UserCodeError | AgentError):
            KeptCode.of(folder).note_failure()
        command = _resume_command(folder, learner.config)
        error.args = (f"{error} To go on from the last checkpoint: {command}",)
        raise
