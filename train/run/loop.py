"""The leader's part of a run: updates with their reports and checkpoints, then the evaluation."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

from uno_env._support.faults import UserCodeError
from uno_env._support.files import errors_prefixed_with
from uno_env.agents.arena.results import Result
from uno_env.agents.base import Agent, AgentError
from uno_env.agents.naming import listed
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import WEIGHTS_NAME
from uno_env.cli.flags import command_line
from uno_env.cli.signals import held_signals
from uno_env.errors import UnoError, printable
from uno_env.train.config import TrainConfig
from uno_env.train.kept_code import KeptCode
from uno_env.train.learner import Learner
from uno_env.train.networks.base import DivergenceError
from uno_env.train.networks.custom_file import PLAYERS
from uno_env.train.run import folder as files
from uno_env.train.run.callbacks import Callbacks
from uno_env.train.run.checkpoint import save_checkpoint
from uno_env.train.run.curves import draw_learning_curve
from uno_env.train.run.evaluation import final_evaluation
from uno_env.train.run.points import Curve
from uno_env.train.run.report import StallWarning, progress_bar, tensorboard_log
from uno_env.train.run.trust import code_in
from uno_env.train.run.workers import SAVE, UPDATE, give_order, share_options, stop_workers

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


class Loop:
    """A learner and its run folder. `name` is the folder's path as the user knows it.

    `opponents` are those of `eval_against`, as the run began.
    """

    def __init__(
        self, name: Path, learner: Learner, opponents: list[Agent], progress: bool
    ) -> None:
        self._name, self._folder, self._opponents = name, name.absolute(), opponents
        self._learner, self._config, self._progress = learner, learner.config, progress
        files.rewind_metrics(self._folder, learner.updates)
        # These are read now, as the user may edit them during the run.
        self._settings = files.stored_settings(self._folder)
        stored = self._settings.get("eval_against", self._config.eval_against)
        names = listed(stored) if isinstance(stored, str) else stored
        self._curve = Curve(self._folder, learner, list(zip(names, opponents, strict=False)))
        trust = ["--trust"] if code_in(self._config) else []
        self._resume_command = command_line(["uno", "train", "--resume", str(name), *trust])

    def learn(self, callbacks: list[BaseCallback]) -> None:
        """Train up to the config's limit, unless a signal or a callback ends it sooner."""
        config, group = self._config, self._learner.group
        files.describe_start(self._folder, config)
        if self._progress:
            on_workers = f", on {group.size} workers" if group.size > 1 else ""
            taught = "" if config.teacher is None else f", taught by {config.to_dict()['teacher']}"
            _logger.info(printable(f"Training into {self._name}{on_workers}{taught}"))
        if self._learner.progress < 1:
            self._update_to_the_end(callbacks)
        else:
            stop_workers(group, self._folder)

    def finish(self) -> Run:
        """Save and evaluate the player."""
        learner, config, kept = self._learner, self._config, KeptCode.of(self._folder)
        self._save_player(self._folder / WEIGHTS_NAME)
        draw_learning_curve(self._folder, config)
        if self._opponents and kept.changed_file():
            partners = tuple(learner.league.partners)
            config = replace(config, eval_against=tuple(self._opponents), partners=partners)
        player = learner.player(str(self._name))
        results = final_evaluation(player, config, self._progress)
        files.write_json(self._folder / files.EVALUATION, [result.to_dict() for result in results])
        kept.note_progress()
        return Run(self._name, self._config, learner.steps, learner.seconds, results, player)

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Add to the message of a failure how to go on."""
        try:
            yield
        except DivergenceError:
            kept = "The last good checkpoint is kept. " if self._learner.updates else ""
            raise UnoError(
                f"The loss stopped being finite in update {self._learner.updates + 1}. {kept}"
                f"Lower learning_rate in {self._name / files.CONFIG}, and resume."
            ) from None
        except UnoError as error:
            if isinstance(error, UserCodeError | AgentError):
                KeptCode.of(self._folder).note_failure(str(error))
            error.args = (f"{error} To go on from the last checkpoint: {self._resume_command}",)
            raise

    def _update_to_the_end(self, given: list[BaseCallback]) -> None:
        learner, config, folder = self._learner, self._config, self._folder
        # A finished run that was given more steps is unfinished again.
        (folder / files.EVALUATION).unlink(missing_ok=True)
        saved_at, log = time.monotonic(), tensorboard_log(folder, learner.steps)
        callbacks = Callbacks(given, learner, log, self._save_player)
        stall_warning = StallWarning()
        say_stopped = partial(_logger.info, printable(f"Stopped. To go on: {self._resume_command}"))
        with held_signals(say_stopped) as signals, progress_bar(self._progress) as show:
            callbacks.start()
            self._curve.measure_if_due(learner.steps, not learner.updates, log)
            while learner.progress < 1 and not signals and not callbacks.stopped:
                if given:
                    share_options(learner)
                give_order(learner.group, UPDATE)
                steps_before = learner.steps
                metrics = callbacks.improve()
                is_last = learner.progress == 1 or callbacks.stopped
                metrics |= self._curve.measure_if_due(steps_before, is_last, log)
                # Metrics come first: a resumed run can drop rows, but can't make up missing ones.
                files.append_metrics(folder, metrics)
                log(metrics)
                show(metrics, learner.progress)
                stall_warning.add(metrics)
                self._keep_player(steps_before)
                if time.monotonic() - saved_at >= config.checkpoint_seconds or learner.updates == 1:
                    self._checkpoint()
                    if self._curve.periods:
                        draw_learning_curve(folder, config)
                    saved_at = time.monotonic()
            if learner.updates:
                self._checkpoint()
            stop_workers(learner.group, folder)
            callbacks.end()

    def _checkpoint(self) -> None:
        give_order(self._learner.group, SAVE)
        save_checkpoint(self._folder / files.CHECKPOINT, self._learner)
        KeptCode.of(self._folder).note_progress()
        self._save_player(self._folder / WEIGHTS_NAME)

    def _keep_player(self, steps_before: int) -> None:
        """A kept player is named by the multiple of `keep_every` that its update passed."""
        steps, every = self._learner.steps, self._config.keep_every
        if every and steps // every > steps_before // every:
            with errors_prefixed_with(players := self._folder / PLAYERS):
                players.mkdir(exist_ok=True)
            self._save_player(players / f"{steps // every * every}.safetensors")

    def _save_player(self, path: Path) -> None:
        training = {"steps": self._learner.steps, "config": self._settings}
        sample = self._learner.algorithm.draws_moves
        self._learner.network.save_player(path, training=training, sample=sample)
