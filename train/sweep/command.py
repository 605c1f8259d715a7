"""`uno sweep`: a grid of training runs from one TOML file. torch loads only when a run starts."""

import dataclasses
import functools
import hashlib
import itertools
import json
import logging
import math
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import click

from uno_env import train as training
from uno_env._support import checks
from uno_env._support.files import (
    PathLike,
    check_format,
    errors_prefixed_with,
    read_toml,
    write_atomically,
)
from uno_env.agents.arena.commands import worker_flags
from uno_env.errors import UnoError, printable, short_repr
from uno_env.train.config import SELF, TrainConfig, config_keys

FORMAT, VERSION = "uno-env sweep", 1
MAX_RUNS = 10_000
RUNS = "runs"
_LONGEST_FOLDER_NAME = 200

Files = dict[str, bytes]

_logger = logging.getLogger("uno_env")


class Job(NamedTuple):
    """One run. `label` tells its place in the grid, apart from its seed."""

    label: str
    config: TrainConfig

    @property
    def folder(self) -> Path:
        return Path(self.config.out or "")


@click.command()
@click.argument("file", metavar="SWEEP.toml")
@click.option(
    "--out", metavar="DIR", help="Runs here go on.  [default: sweeps/ and the file's name]"
)
@click.option("--dry-run", is_flag=True, help="Check the file and list the runs.")
@worker_flags
def sweep(
    file: str, out: str | None, dry_run: bool, workers: int | None, ray: str | None, as_json: bool
) -> None:
    """Train over a grid of seeds, settings and rule options.

    The file is a training config with a [grid] table, which lists values for any of its keys.
    """
    folder = Path(out).expanduser() if out else Path("sweeps", Path(file).stem)
    jobs = read_sweep(file, folder)
    if dry_run:
        runs = [job.config.to_dict() for job in jobs]
        click.echo(
            json.dumps(runs) if as_json else "\n".join(printable(run["out"]) for run in runs)
        )
        return
    training.train  # noqa: B018 (refuses here if the train extra is missing)
    from uno_env.agents.arena.log import owning
    from uno_env.train.sweep.summary import print_summary, summarise

    with owning(folder, RUNS):
        (folder / RUNS).mkdir(exist_ok=True)
        failures = dict(_run_all(jobs, workers, ray))
        done = [job for job in jobs if job.folder not in failures]
        summary = summarise([(job.label, job.folder) for job in done], folder)
    if as_json:
        click.echo(json.dumps(summary))
    elif done:
        print_summary(summary, folder)
    if failures:
        failed, reason = next(iter(failures.items()))
        raise UnoError(f"{len(failures)} of {len(jobs)} runs failed, {failed} with: {reason}")


def read_sweep(file: PathLike, folder: Path) -> list[Job]:
    """Every run of the grid, checked before any starts."""
    values = read_toml(file)
    with errors_prefixed_with(file):
        check_format(values, FORMAT, VERSION, optional=True)
        grids = [values.pop(key) for key in list(values) if checks.plain_name(key) == "grid"]
        if len(grids) != 1 or not isinstance(grids[0], dict):
            raise UnoError("A sweep needs one table [grid], with lists such as seed = [0, 1, 2].")
        shared, grid = config_keys(values), config_keys(grids[0])
        if len(grid) < len(grids[0]):
            raise UnoError("format and version stand above the grid. Move them there.")
        if "out" in shared | grid:
            raise UnoError("A sweep names its runs' folders itself. Use --out for its own.")
        for key, listed in grid.items():
            if key in shared:
                raise UnoError(f"{key} is both in the grid and above it. Remove one.")
            if not isinstance(listed, list) or not listed:
                raise UnoError(
                    f"In the grid, {key} must be a list of values, not {short_repr(listed)}."
                )
        if (count := math.prod(map(len, grid.values()))) > MAX_RUNS:
            raise UnoError(f"The grid has {short_repr(count)} runs, and the limit is {MAX_RUNS:,}.")
        points = (dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values()))
        jobs = [_job(shared, point, folder) for point in points]
        if len({job.folder for job in jobs}) < len(jobs):
            raise UnoError("The grid lists a value twice. Remove one.")
    return jobs


def _job(shared: dict[str, Any], point: dict[str, Any], folder: Path) -> Job:
    config = TrainConfig.from_dict(shared | point)
    if not config.eval_games:
        raise UnoError("A sweep compares its runs' evaluations, so eval_games can't be 0.")
    # Values as they were understood, so that 1e6 and 1_000_000 name one folder.
    understood = dataclasses.asdict(config.rules[0]) | config.to_dict()
    is_listed = ("rules", "players")
    varied = {
        key: _spelled(value if key in is_listed else understood[key])
        for key, value in point.items()
        if key != "seed"
    }
    label = ", ".join(f"{key}={value}" for key, value in varied.items()) or "all"
    name = quote(label.replace(", ", ","), safe="=,+")
    if len(name) > _LONGEST_FOLDER_NAME:
        name = f"{name[:100]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    out = folder / RUNS / name / f"seed={config.seed}"
    return Job(label, dataclasses.replace(config, out=str(out)))


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return "+".join(map(_spelled, value)) if isinstance(value, list | tuple) else str(value)


def _run_all(jobs: list[Job], count: int | None, ray: str | None) -> Iterator[tuple[Path, str]]:
    """Finish the runs that aren't finished, and give the reason for each that fails."""
    from uno_env.agents.arena.entrants import Entrant
    from uno_env.agents.arena.execution import workers

    count, waiting = workers.checked_workers(count), [job for job in jobs if not _is_done(job)]
    if not waiting:
        return
    configs = [job.config for job in waiting]
    named: set[Any] = {a for one in configs for a in (*one.opponents, *one.eval_against, one.init)}
    entrants = {spec: Entrant.of(spec) for spec in named - {SELF, None}}
    if ray is not None:
        recipes = {spec: each.recipe(shared_disk=False) for spec, each in entrants.items()}
        team = workers.on_ray(functools.partial(_train_afar, recipes), count, ray)
    else:
        cores = max(1, workers.count_cores() // max(config.threads for config in configs))
        count = min(count or cores, len(waiting))
        team = workers.here(_train) if count == 1 else workers.in_processes(_train, count)
    _logger.info(f"Training {len(waiting)} of {len(jobs)} runs.")
    with team as pool:
        running: dict[Future[Any], Job] = {}
        while waiting or running:
            while waiting and len(running) < pool.capacity:
                job = waiting.pop(0)
                begun = () if ray is None else (_pack(job.folder),)
                running[pool.submit(job.config, *begun)] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, (failure, files) = running.pop(future), future.result()
                _unpack(files, job.folder)
                left = len(waiting) + len(running)
                _logger.info(printable(f"{job.folder}: {failure or 'done.'} {left} to go."))
                if failure:
                    yield job.folder, failure


def _is_done(job: Job) -> bool:
    from uno_env.train.run.folder import CONFIG, EVALUATION

    if (job.folder / CONFIG).exists():
        stored = TrainConfig.load(job.folder / CONFIG)
        if dataclasses.replace(stored, out=job.config.out) != job.config:
            raise UnoError(f"{job.folder} holds a run with other settings. Choose another --out.")
    return (job.folder / EVALUATION).exists()


def _train(config: TrainConfig) -> tuple[str | None, Files]:
    """Why the run failed, if it did. One that diverges mustn't stop the others."""
    from uno_env.train.run.folder import CONFIG

    folder = Path(config.out or "")
    try:
        if (folder / CONFIG).exists():
            training.resume(folder, progress=False)
        else:
            training.train(config, progress=False)
    except UnoError as error:
        return str(error), {}
    return None, {}


def _train_afar(
    recipes: dict[str, Callable[[], Any]], config: TrainConfig, begun: Files
) -> tuple[str | None, Files]:
    """Train in a temporary folder, with the caller's agents, and send the run's files back."""
    from uno_env.agents.loading import standing_in

    agents = {spec: recipe().agent for spec, recipe in recipes.items()}
    with tempfile.TemporaryDirectory() as place, standing_in(agents):
        _unpack(begun, folder := Path(place, "run"))
        return _train(dataclasses.replace(config, out=str(folder)))[0], _pack(folder)


def _pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, folder: Path) -> None:
    from uno_env.train.run.folder import CONFIG, EVALUATION

    # The config marks a run as begun and the evaluation as done, so those two come last.
    for name in sorted(files, key=lambda name: (name == EVALUATION, name == CONFIG)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
