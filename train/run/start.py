"""Starting a training run, and going on with one that was stopped."""

import logging
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path, errors_prefixed_with
from uno_env._support.working_folder import loading_from, returning_to_this_folder
from uno_env.agents.base import Agent
from uno_env.agents.envs.seating import SELF
from uno_env.agents.loading import load
from uno_env.agents.neural.weights_file import WEIGHTS_NAME
from uno_env.cli.signals import held_signals
from uno_env.errors import UnoError, printable, short_repr
from uno_env.train.config import TrainConfig
from uno_env.train.kept_code import CODE, KeptCode
from uno_env.train.league.group import WorkerGroup
from uno_env.train.networks.choice import starting_point
from uno_env.train.run import folder as files
from uno_env.train.run import workers as team
from uno_env.train.run.callbacks import checked_callbacks
from uno_env.train.run.checkpoint import Checkpoint
from uno_env.train.run.evaluation import eval_opponents
from uno_env.train.run.job import Job
from uno_env.train.run.loop import Loop, Run
from uno_env.train.run.points import check_measurable

_logger = logging.getLogger("uno_env")


def train(config: TrainConfig, *, progress: bool = True, callback: Any = None) -> Run:
    """Train a player into a new run folder. Ctrl-C saves a checkpoint that `resume` takes up.

    `callback` is a Stable-Baselines3 callback, or a list of them. One that returns False ends the
    run after the update under way. It is then saved and evaluated as usual, and can be resumed.

    | a callback's | is here |
    |---|---|
    | `_on_step` | Called after each step of the games, with `actions` and `dones` in `locals`. |
    | `_on_rollout_end` | Called after the update, whose metrics are in `logger.name_to_value`. |
    | `logger` | Writes to the run's TensorBoard. One from `model.set_logger` gets the metrics. |
    | `model.policy`, `model.predict` | The torch module in training, and its moves. |
    | `model.save` | Writes a weights file, as `.safetensors`. |
    | `training_env` | Has only `num_envs` and the spaces. |

    On a GPU, a step is one of half the games. With several workers, callbacks run on the first and
    see its games. Their changes to the weights reach the others after the next rollout, and
    `model.policy.optimizer` has only the first worker's share of the weights.
    """
    if not isinstance(config, TrainConfig):
        raise UnoError(f"train takes a TrainConfig, not {short_repr(config)}.")
    if (group := team.torchrun_group()) and group.rank:
        return _follow(group, config)
    # Whatever can be refused is, before a folder is made.
    callbacks = checked_callbacks(callback)
    opponents = list(map(_loaded, eval_opponents(config)))
    check_measurable(config)
    with returning_to_this_folder():
        job = Job(*starting_point(config))
    return _lead(job, files.new_run(job.config), opponents, callbacks, progress)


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
    network, a reward or a bot, is resumed only with `trust`. Code that was added to the config is
    copied into the run. So is a file that a failure named and that has been edited since, and its
    former copy is kept as `.old`.
    """
    if (group := team.torchrun_group()) and group.rank:
        return _follow(group, None, checks.flag("trust", trust))
    name, callbacks = as_path(folder), checked_callbacks(callback)
    with files.existing_run(name.absolute(), checks.flag("trust", trust)) as config:
        if progress and (changed := KeptCode.of(name).changed_code()):
            _logger.info(printable(f"{changed} has changed, so the run goes on with {name / CODE}"))
        with errors_prefixed_with(name / files.CONFIG):
            for agent in (*config.opponents, *config.partners, config.teacher):
                if agent not in (SELF, None):
                    _loaded(agent)
            opponents = list(map(_loaded, eval_opponents(config)))
            check_measurable(config)
        job = _stored_job(name, config if workers is None else replace(config, workers=workers))
        return _lead(job, files.with_added_code(name), opponents, callbacks, progress)


def _loaded(agent: Any) -> Agent:
    if isinstance(agent, str) and agent.startswith("<"):
        raise UnoError(
            f"The run was given {short_repr(agent)}, which a file can't hold. Write where "
            "the agent is in its place, like my_bot.py:Bot."
        )
    with returning_to_this_folder():
        return load(agent)


def _stored_job(folder: Path, config: TrainConfig) -> Job:
    if (folder / files.CHECKPOINT).exists():
        return Job(config, checkpoint=Checkpoint.read(folder / files.CHECKPOINT))
    if (folder / WEIGHTS_NAME).exists():
        raise UnoError(
            f"{folder} has weights but no {files.CHECKPOINT}. "
            f"Start a new run from them with --init {folder}."
        )
    with returning_to_this_folder():
        return Job(*starting_point(config))


def _lead(
    job: Job,
    run_folder: AbstractContextManager[Path],
    opponents: list[Agent],
    callbacks: list[BaseCallback],
    progress: bool,
) -> Run:
    """`run_folder` is entered only once the learner has been made."""
    with team.using_threads(job.config.threads), ExitStack() as stack:
        with returning_to_this_folder() as home, team.leading(job) as learner:
            with loading_from(home):
                loop = Loop(stack.enter_context(run_folder), learner, opponents, progress)
            stack.enter_context(loop.resumable())
            loop.learn(callbacks)
        return loop.finish()


def _follow(group: WorkerGroup, own: TrainConfig | None, trust: bool = False) -> Run:
    """The loop of a process that torchrun started beside the leader."""
    # torchrun signals every process, and the leader needs this one to finish the update.
    with team.following(group, own, trust) as learner, held_signals():
        folder = team.follow(learner)
    return Run(
        folder, learner.config, learner.steps, learner.seconds, [], learner.player(str(folder))
    )
