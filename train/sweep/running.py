"""Training a sweep's runs, in other processes or on a Ray cluster."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from uno_env import train as training
from uno_env._support.faults import describe
from uno_env._support.user_code import find_code, names_code
from uno_env._support.working_folder import returning_to_this_folder
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import executors
from uno_env.agents.arena.execution.packing import Files, write_files
from uno_env.agents.arena.execution.team import Workers
from uno_env.agents.loading import standing_in
from uno_env.agents.naming import with_specs
from uno_env.agents.neural.weights_file import WEIGHTS_NAME
from uno_env.errors import UnoError, printable
from uno_env.train.config import TrainConfig
from uno_env.train.kept_code import CODE, CODE_SETTINGS, KeptCode
from uno_env.train.networks.choice import starting_point
from uno_env.train.run.folder import CHECKPOINT, CONFIG, EVALUATION, clear_attempt, new_run
from uno_env.train.run.workers import count_workers
from uno_env.train.sweep.grid import Job, compared_settings

_logger = logging.getLogger("uno_env")


def run_all(jobs: list[Job], count: int | None, ray: str | None) -> Iterator[tuple[Path, str]]:
    """Finish the runs that aren't finished, and give the reason for each that fails."""
    count, waiting = executors.checked_workers(count), [job for job in jobs if not _is_done(job)]
    if not waiting:
        return
    team = _make_workers([job.config for job in waiting], count, ray)
    _logger.info(f"Training {len(waiting)} of {len(jobs)} runs.")
    with team as pool:
        # Every run takes its copy of the code now, so that an edit during the sweep reaches none.
        for job in waiting.copy():
            if not _has_trained(job) and (failure := _failure_of(partial(_begin, job))):
                waiting.remove(job)
                _logger.info(printable(f"{job.folder}: {failure}"))
                yield job.folder, failure
        running: dict[Future[Any], Job] = {}
        while waiting or running:
            while waiting and len(running) < pool.capacity:
                job = waiting.pop(0)
                begun = () if ray is None else (_pack(job.folder),)
                running[pool.submit(job.config, *begun)] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    failure, files = future.result()
                except executors.WorkerDiedError as error:
                    failure, files = str(error), {}
                _unpack(files, job.folder)
                left = len(waiting) + len(running)
                _logger.info(printable(f"{job.folder}: {failure or 'done.'} {left} to go."))
                if failure:
                    yield job.folder, failure


def _make_workers(
    configs: list[TrainConfig], count: int | None, ray: str | None
) -> AbstractContextManager[Workers]:
    """Even one worker is another process, so that the sweep outlives a run that is killed."""
    named = list({text for config in configs for text in config._named_agents()})
    settings = {(role, getattr(config, role)) for config in configs for role in CODE_SETTINGS}
    with returning_to_this_folder():  # A mistake in a name is refused before any run starts.
        entrants = dict(zip(named, map(Entrant.of, with_specs(named)), strict=True))
    with returning_to_this_folder():
        for role, spec in settings:
            if names_code(spec):
                find_code(role, spec)
    if ray is not None:
        recipes = {spec: each.recipe(shared_disk=False) for spec, each in entrants.items()}
        return executors.on_ray(partial(_train_afar, recipes), count, ray)
    cores_a_run = max(config.threads * count_workers(config) for config in configs)
    count = min(count or max(1, executors.count_cores() // cores_a_run), len(configs))
    return executors.in_processes(_train_here, count)


def _has_trained(job: Job) -> bool:
    return any((job.folder / name).exists() for name in (CHECKPOINT, WEIGHTS_NAME, EVALUATION))


def _is_done(job: Job) -> bool:
    """Refuses a run that was made by other code or settings than the sweep's."""
    if not _has_trained(job):
        return False
    if changed := KeptCode.of(job.folder).changed_file():
        raise UnoError(
            f"{changed} has changed since {job.folder} was trained with it. Put it back (the run "
            f"keeps its code in {CODE}/), or choose another --out."
        )
    stored = compared_settings(TrainConfig.load(job.folder / CONFIG))
    wanted = compared_settings(_with_init_applied(job))
    for name in wanted | stored:
        if stored.get(name) != wanted.get(name):
            raise UnoError(
                f"{job.folder} holds a run with other settings, such as {name}. "
                "Choose another --out."
            )
    return (job.folder / EVALUATION).exists()


def _begin(job: Job) -> None:
    """Write a run's config and code, in place of those of an attempt that trained nothing."""
    clear_attempt(job.folder)
    with new_run(_with_init_applied(job)):
        pass


def _with_init_applied(job: Job) -> TrainConfig:
    with returning_to_this_folder():
        return starting_point(job.config)[0]


def _train(folder: Path) -> str | None:
    # The folder was just written, or names the same code as the sweep's own file.
    return _failure_of(lambda: training.resume(folder, progress=False, trust=True))


def _train_here(config: TrainConfig) -> tuple[str | None, Files]:
    return _train(Path(config.out or "")), {}


def _failure_of(work: Callable[[], object]) -> str | None:
    """Why the work failed, if it did. No failure of one run may stop the others."""
    try:
        work()
    except UnoError as error:
        return str(error)
    except MemoryError:
        return "Out of memory. Use fewer games or workers, or a smaller rollout_size."
    except (Exception, SystemExit) as error:
        return f"{describe(error)}."
    return None


def _train_afar(
    recipes: dict[str, Callable[[], Any]], config: TrainConfig, begun: Files
) -> tuple[str | None, Files]:
    """Train in a temporary folder, with the caller's agents, and send the files back."""
    with tempfile.TemporaryDirectory() as place:
        _unpack(begun, folder := Path(place, "run"))
        here = TrainConfig.load(folder / CONFIG)._named_agents()
        pairs = zip(here, config._named_agents(), strict=True)
        with standing_in({name: recipes[typed]().agent for name, typed in pairs}):
            return _train(folder), _pack(folder)


def _pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, folder: Path) -> None:
    # The config marks a run as begun and the evaluation as done, so those two come last.
    names = sorted(files, key=lambda name: (name == EVALUATION, name == CONFIG))
    write_files({name: files[name] for name in names}, folder)
