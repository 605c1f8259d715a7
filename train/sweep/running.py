"""Training a sweep's runs, in other processes or on a Ray cluster."""

import functools
import logging
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, chdir
from pathlib import Path
from typing import Any, TypeVar

from uno_env import train as training
from uno_env._support.faults import describe
from uno_env._support.files import write_atomically
from uno_env._support.user_code import find_code, names_code
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import executors
from uno_env.agents.arena.execution.team import Workers
from uno_env.agents.loading import standing_in
from uno_env.agents.neural.weights_file import WEIGHTS_NAME
from uno_env.errors import UnoError, printable
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.kept_code import CODE, CODE_SETTINGS, KeptCode
from uno_env.train.networks.choice import starting_point
from uno_env.train.run.folder import CHECKPOINT, CONFIG, EVALUATION, clear_attempt, new_run
from uno_env.train.run.workers import count_workers
from uno_env.train.sweep.grid import Job, compared_settings

Files = dict[str, bytes]
T = TypeVar("T")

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
            if not _has_trained(job) and (failure := _failure_of(_begin, job)):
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
    named = {spec for config in configs for spec in _agents_of(config)}
    settings = {(role, getattr(config, role)) for config in configs for role in CODE_SETTINGS}
    # A mistake in a name is refused before any run starts. Loading may change the working folder.
    with chdir(home := Path.cwd()):
        entrants = {spec: Entrant.of(spec) for spec in named}
        for role, spec in settings:
            if names_code(spec):
                find_code(role, spec)
    if ray is not None:
        recipes = {spec: each.recipe(shared_disk=False) for spec, each in entrants.items()}
        return executors.on_ray(functools.partial(_train_afar, recipes), count, ray)
    cores_a_run = max(config.threads * count_workers(config) for config in configs)
    count = min(count or max(1, executors.count_cores() // cores_a_run), len(configs))
    return executors.in_processes(functools.partial(_train_in, home), count)


def _agents_of(config: TrainConfig) -> list[str]:
    agents = (*config.opponents, *config.eval_against, config.init, config.teacher)
    return [agent for agent in agents if agent not in (SELF, None)]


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
    with chdir(Path.cwd()):  # Loading may change the working folder.
        return starting_point(job.config)[0]


def _train_in(home: Path, config: TrainConfig) -> tuple[str | None, Files]:
    with chdir(home):
        return _failure_of(_train, Path(config.out or "")), {}


def _train(folder: Path) -> None:
    # The folder was just written, or names the same code as the sweep's own file.
    training.resume(folder, progress=False, trust=True)


def _failure_of(work: Callable[[T], None], run: T) -> str | None:
    """Why the work failed, if it did. No failure of one run may stop the others."""
    try:
        work(run)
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
        here = _agents_of(TrainConfig.load(folder / CONFIG))
        pairs = zip(here, _agents_of(config), strict=True)
        with standing_in({name: recipes[typed]().agent for name, typed in pairs}):
            return _failure_of(_train, folder), _pack(folder)


def _pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, folder: Path) -> None:
    # The config marks a run as begun and the evaluation as done, so those two come last.
    for name in sorted(files, key=lambda name: (name == EVALUATION, name == CONFIG)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
