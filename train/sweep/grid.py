"""Reading a sweep's file into its runs, each with a folder of its own."""

import dataclasses
import hashlib
import itertools
import math
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path, errors_prefixed_with, read_toml
from uno_env._support.user_code import Spec, exists
from uno_env.errors import UnoError, short_repr
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.stored.runs import sweep_settings
from uno_env.train.config import NONE, TrainConfig, config_keys, read_config
from uno_env.train.endless_rules import samples_of
from uno_env.train.kept_code import with_sources

MAX_RUNS = 10_000
RUNS = "runs"
# Windows allows 260 characters for a whole path, and a run's own files take up to 80.
_LONGEST_FOLDER_NAME = 64
_SET_BY_INIT = ("width", "depth", "network", "encoding")
_POINTS_A_RUN = 20
_USUAL_STEPS_A_MINUTE = 2_000_000


class Job(NamedTuple):
    """One run. `label` tells its place in the grid, apart from its seed."""

    label: str
    config: TrainConfig

    @property
    def folder(self) -> Path:
        return Path(self.config.out or "")


def read_sweep(file: PathLike, folder: Path) -> list[Job]:
    """Every run of the grid, checked before any starts. All settings get a seed before the next."""
    values = read_config(file)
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
        begun = sorted((folder / RUNS).glob("*/seed=*/config.toml"))
        as_begun = read_toml(begun[0]) if begun else {}
        # Runs are known by their settings, since another release may have named their folders.
        homes = {_kind_of(TrainConfig.load(path)): path.parents[1] for path in begun}
        jobs = []
        for each in itertools.product(*grid.values()):
            point = dict(zip(grid, each, strict=True))
            config = TrainConfig.from_dict(sweep_settings(shared | point, as_begun))
            # A sweep that began without curves goes on so, and its runs stay alike.
            if not config.eval_every and (not begun or "eval_every" in as_begun):
                config = dataclasses.replace(config, eval_every=_usual_eval_every(config))
            label = _label(config, point)
            home = homes.get(_kind_of(config)) or folder / RUNS / _folder_name(label)
            out = str(home / f"seed={config.seed}")
            jobs.append(Job(label, dataclasses.replace(config, out=out)))
        if not all(job.config.eval_games for job in jobs):
            raise UnoError("A sweep compares its runs' evaluations, so eval_games can't be 0.")
        if len({job.folder for job in jobs}) < len(jobs):
            raise UnoError("The grid lists a value twice. Remove one.")
    turns = {seed: turn for turn, seed in enumerate(dict.fromkeys(j.config.seed for j in jobs))}
    return sorted(jobs, key=lambda job: turns[job.config.seed])


def _usual_eval_every(config: TrainConfig) -> int:
    steps = min(config.steps or math.inf, (config.minutes or math.inf) * _USUAL_STEPS_A_MINUTE)
    return config.exploitability_every or math.ceil(steps / _POINTS_A_RUN)


def compared_settings(config: TrainConfig) -> dict[str, Any]:
    """The settings that make two runs one experiment, with each file by its full path."""

    def full(source: str, spec: Spec | None) -> str:
        is_path = ("." in source or "/" in source) and exists(source)
        return str(as_path(source).resolve()) if is_path else source

    settings = with_sources(config.to_dict(), full)
    return {name: settings[name] for name in settings if name not in ("seed", "out")}


def _kind_of(config: TrainConfig) -> str:
    settings, left_out = compared_settings(config), _SET_BY_INIT if config.init else ()
    return repr({name: settings[name] for name in settings if name not in left_out})


def _label(config: TrainConfig, point: dict[str, Any]) -> str:
    # Values as they were understood, so that 1e6 and 1_000_000 name one folder.
    understood = dataclasses.asdict(samples_of(config.rules)[0]) | config.to_dict()
    is_listed = ("rules", "eval_rules", "new_cards", "players", "positions")
    varied = {
        key: _spelled(value if key in is_listed else understood.get(key, NONE))
        for key, value in point.items()
        if key != "seed"
    }
    return ", ".join(f"{key}={value}" for key, value in varied.items()) or "all"


def _folder_name(label: str) -> str:
    """For the runs that differ only in their seed. A long name ends in its hash."""
    name = quote(label.replace(", ", ","), safe="=,+")
    if len(name) <= _LONGEST_FOLDER_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:12]
    return f"{name[: _LONGEST_FOLDER_NAME - len(digest) - 1]}-{digest}"


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return "+".join(map(_spelled, value)) if isinstance(value, list | tuple) else str(value)
