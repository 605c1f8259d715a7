"""Reading a sweep's file into its runs, each with a folder of its own."""

import dataclasses
import hashlib
import itertools
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from uno_env._support import checks
from uno_env._support.files import (
    PathLike,
    errors_prefixed_with,
    read_toml,
)
from uno_env.errors import UnoError, short_repr
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.train.config import NONE, TrainConfig, config_keys

MAX_RUNS = 10_000
RUNS = "runs"
# Windows allows 260 characters for a whole path, and a run's own files take up to 80.
_LONGEST_FOLDER_NAME = 64
# A sweep goes on with the defaults of the release that began it, so its runs stay comparable. A
# run's config lists every setting, so an older release shows by a setting that it didn't have.
_DEFAULTS_BEFORE: dict[str, dict[str, Any]] = {
    "workers": {"learning_rate": 2e-3},
    "optimizer": {"optimizer": "adam", "batch_size": 1024, "entropy": 0.01},
}


class Job(NamedTuple):
    """One run. `label` tells its place in the grid, apart from its seed."""

    label: str
    config: TrainConfig

    @property
    def folder(self) -> Path:
        return Path(self.config.out or "")


def read_sweep(file: PathLike, folder: Path) -> list[Job]:
    """Every run of the grid, checked before any starts."""
    values = read_toml(file)
    with errors_prefixed_with(file):
        values = upgraded(values, formats.SWEEP, optional=True)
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
        begun = {
            path.parent: read_toml(path) for path in (folder / RUNS).glob("*/seed=*/config.toml")
        }
        defaults = _defaults_when_begun(begun.values())
        points = (dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values()))
        jobs = [_job(defaults | shared, point, folder) for point in points]
        if len({job.folder for job in jobs}) < len(jobs):
            raise UnoError("The grid lists a value twice. Remove one.")
    return jobs


def _job(shared: dict[str, Any], point: dict[str, Any], folder: Path) -> Job:
    config = TrainConfig.from_dict(shared | point)
    if not config.eval_games:
        raise UnoError("A sweep compares its runs' evaluations, so eval_games can't be 0.")
    # Values as they were understood, so that 1e6 and 1_000_000 name one folder.
    understood = dataclasses.asdict(config.rules[0]) | config.to_dict()
    is_listed = ("rules", "players", "positions")
    varied = {
        key: _spelled(value if key in is_listed else understood.get(key, NONE))
        for key, value in point.items()
        if key != "seed"
    }
    label = ", ".join(f"{key}={value}" for key, value in varied.items()) or "all"
    out = _settings_folder(folder / RUNS, label) / f"seed={config.seed}"
    return Job(label, dataclasses.replace(config, out=str(out)))


def _settings_folder(runs: Path, label: str) -> Path:
    """The folder for the runs that differ only in their seed. A long name ends in its hash."""
    name = quote(label.replace(", ", ","), safe="=,+")
    digest = hashlib.sha256(name.encode()).hexdigest()[:12]
    of_release_1_0 = runs / (name if len(name) <= 200 else f"{name[:100]}-{digest}")
    if len(name) <= _LONGEST_FOLDER_NAME or os.path.isdir(of_release_1_0):  # noqa: PTH112
        return of_release_1_0
    return runs / f"{name[: _LONGEST_FOLDER_NAME - len(digest) - 1]}-{digest}"


def _defaults_when_begun(configs: Iterable[dict[str, Any]]) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for config in configs:
        for setting in _DEFAULTS_BEFORE.keys() - config.keys():
            defaults |= _DEFAULTS_BEFORE[setting]
    return defaults


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return "+".join(map(_spelled, value)) if isinstance(value, list | tuple) else str(value)
