"""Training a sweep's runs, in other processes or on a Ray cluster."""

import dataclasses
import functools
import logging
import pickle
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, chdir
from pathlib import Path
from typing import Any

from uno_env import train as training
from uno_env._support.files import write_atomically
from uno_env._support.settings import settings_of
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import workers
from uno_env.agents.arena.execution.packing import pickle_with_code
from uno_env.agents.external.user_code import describe
from uno_env.agents.loading import standing_in
from uno_env.errors import UnoError, printable
from uno_env.train.config import CODE_SETTINGS, SELF, TrainConfig
from uno_env.train.run.folder import CONFIG, EVALUATION
from uno_env.train.run.workers import count_workers
from uno_env.train.sweep.grid import Job
from uno_env.train.user_code import code_standing_in, find_code, names_code

Files = dict[str, bytes]

_logger = logging.getLogger("uno_env")


def run_all(jobs: list[Job], count: int | None, ray: str | None) -> Iterator[tuple[Path, str]]:
    """Finish the runs that aren't finished, and give the reason for each that fails."""
    count, waiting = workers.checked_workers(count), [job for job in jobs if not _is_done(job)]
    if not waiting:
        return
    team = _make_workers([job.config for job in waiting], count, ray)
    _logger.info(f"Training {len(waiting)} of {len(jobs)} runs.")
    with team as pool:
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
                except workers.WorkerDiedError as error:
                    failure, files = str(error), {}
                _unpack(files, job.folder)
                left = len(waiting) + len(running)
                _logger.info(printable(f"{job.folder}: {failure or 'done.'} {left} to go."))
                if failure:
                    yield job.folder, failure


def _make_workers(
    configs: list[TrainConfig], count: int | None, ray: str | None
) -> AbstractContextManager[workers.Workers]:
    """Even one worker is another process, so that the sweep outlives a run that is killed."""
    named: set[Any] = {
        a for c in configs for a in (*c.opponents, *c.eval_against, c.init, c.teacher)
    }
    settings = {(role, getattr(config, role)) for config in configs for role in CODE_SETTINGS}
    # A mistake in a name is refused before any run starts. Loading may change the working folder.
    with chdir(home := Path.cwd()):
        entrants = {spec: Entrant.of(spec) for spec in named - {SELF, None}}
        code = {spec: find_code(role, spec) for role, spec in settings if names_code(spec)}
    if ray is not None:
        recipes = {spec: each.recipe(shared_disk=False) for spec, each in entrants.items()}
        train_afar = functools.partial(_train_afar, recipes, pickle_with_code(code))
        return workers.on_ray(train_afar, count, ray)
    cores_a_run = max(config.threads * count_workers(config) for config in configs)
    count = min(count or max(1, workers.count_cores() // cores_a_run), len(configs))
    return workers.in_processes(functools.partial(_train_in, home), count)


def _is_done(job: Job) -> bool:
    if (job.folder / CONFIG).exists():
        stored = TrainConfig.load(job.folder / CONFIG)
        set_by_init = ("width", "depth", "network", "encoding") if job.config.init else ()
        left_open = ("out", "optimizer") if job.config.optimizer is None else ("out",)
        for name in settings_of(TrainConfig).keys() - {*left_open, *set_by_init}:
            if getattr(stored, name) != getattr(job.config, name):
                raise UnoError(
                    f"{job.folder} holds a run with other settings, such as {name}. "
                    "Choose another --out."
                )
    return (job.folder / EVALUATION).exists()


def _train_in(home: Path, config: TrainConfig) -> tuple[str | None, Files]:
    with chdir(home):
        return _train(config), {}


def _train(config: TrainConfig) -> str | None:
    """Why the run failed, if it did. No failure of one may stop the others."""
    folder = Path(config.out or "")
    try:
        if (folder / CONFIG).exists():
            training.resume(folder, progress=False)
        else:
            training.train(config, progress=False)
    except UnoError as error:
        return str(error)
    except MemoryError:
        return "Out of memory. Use fewer games or workers, or a smaller rollout_size."
    except (Exception, SystemExit) as error:
        return f"{describe(error)}."
    return None


def _train_afar(
    recipes: dict[str, Callable[[], Any]], code: bytes, config: TrainConfig, begun: Files
) -> tuple[str | None, Files]:
    """Train in a temporary folder, with the caller's agents and code, and send the files back."""
    agents = {spec: recipe().agent for spec, recipe in recipes.items()}
    with (
        tempfile.TemporaryDirectory() as place,
        standing_in(agents),
        code_standing_in(pickle.loads(code)),
    ):
        _unpack(begun, folder := Path(place, "run"))
        return _train(dataclasses.replace(config, out=str(folder))), _pack(folder)


def _pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, folder: Path) -> None:
    # The config marks a run as begun and the evaluation as done, so those two come last.
    for name in sorted(files, key=lambda name: (name == EVALUATION, name == CONFIG)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
