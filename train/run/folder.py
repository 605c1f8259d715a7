"""A run folder: its files, and the lock that keeps a second process out."""

import csv
import io
import json
import math
import operator
import os
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from uno_env import __version__
from uno_env._support.checks import is_whole
from uno_env._support.files import (
    PARTIAL_FILES,
    as_path,
    errors_prefixed_with,
    read_json,
    read_text,
    read_toml,
    write_atomically,
)
from uno_env._support.locking import LOCK_NAME, locked
from uno_env.agents.arena.csv_files import marked_as_utf8
from uno_env.errors import UnoError
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.train.config import TrainConfig, config_keys
from uno_env.train.kept_code import CODE, KeptCode
from uno_env.train.networks.custom_file import PLAYERS
from uno_env.train.run.copying import keep_code
from uno_env.train.run.trust import refuse_code

CONFIG, RUN, METRICS = "config.toml", "run.json", "metrics.csv"
CHECKPOINT, EVALUATION = "checkpoint.safetensors", "evaluation.json"
CURVE, POINTS, TENSORBOARD = "learning_curve.png", "learning_curve.csv", "tensorboard"
POSITIONS = "positions.json"
MAX_METRICS_BYTES = 2**30

_NEEDED_COLUMNS = {"update", "steps", "seconds", "rated_games", "win_rate", "fair_share"}
_LIBRARIES = ("numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")


def _partial_files(folder: Path) -> set[Path]:
    return set(folder.glob(PARTIAL_FILES))


def _visible_files(folder: Path) -> set[str]:
    ours = {folder / LOCK_NAME, *_partial_files(folder)}
    return {path.name for path in folder.iterdir() if path not in ours}


def _refuse_used(folder: Path) -> None:
    """Refuse a place for a new run that already holds something."""
    if (folder / CONFIG).exists():
        raise UnoError(
            f"{folder} already holds a run. Choose another --out, or go on with --resume {folder}."
        )
    if folder.exists() and (not folder.is_dir() or _visible_files(folder)):
        raise UnoError(f"{folder} exists and isn't an empty folder. Choose another --out.")


def _fresh_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    for attempt in count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        with errors_prefixed_with(folder):
            folder.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


@contextmanager
def new_run(config: TrainConfig) -> Iterator[Path]:
    """Make and lock the folder of a new run."""
    folder = _fresh_folder() if config.out is None else as_path(config.out)
    _refuse_used(folder)
    with errors_prefixed_with(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder.absolute()):
        _refuse_used(folder)
        if config.positions:
            header = formats.POSITIONS.header
            text = json.dumps({**header, "positions": config.positions}, default=operator.index)
            write_atomically(folder / POSITIONS, text + "\n")
        settings = {name: value for name, value in config.to_dict().items() if name != "out"}
        settings |= {"positions": POSITIONS} if config.positions else {}
        write_atomically(folder / CONFIG, tomli_w.dumps(keep_code(settings, folder)))
        yield folder


def clear_attempt(folder: Path) -> None:
    """Delete what a run wrote before its first checkpoint, so that it can begin again."""
    if (folder / CONFIG).exists() or (folder / CODE).exists():
        with locked(folder), errors_prefixed_with(folder):
            for name in (CODE, TENSORBOARD, PLAYERS):
                shutil.rmtree(folder / name, ignore_errors=True)
            for name in (RUN, METRICS, POINTS, POSITIONS, CONFIG):
                (folder / name).unlink(missing_ok=True)


@contextmanager
def existing_run(folder: Path, trust: bool) -> Iterator[TrainConfig]:
    """Lock a run's folder, and read its config. Without `trust`, that may name no code."""
    if not (folder / CONFIG).is_file():
        raise UnoError(f"{folder} isn't a run folder: it has no {CONFIG}. Start one with --out.")
    # A run that was killed at once has only its config. Among other files, that is somebody else's.
    names = _visible_files(folder) - {POSITIONS, CODE}
    if len(names) > 1 and not names & {RUN, CHECKPOINT}:
        raise UnoError(f"{folder} isn't a run folder: it has no {RUN}. Start one with --out.")
    with locked(folder), ExitStack() as stack:
        if (folder / RUN).exists():
            description = read_json(folder / RUN)
            with errors_prefixed_with(folder / RUN):
                upgraded(description, formats.RUN)
        if trust:
            stack.enter_context(KeptCode.of(folder).trying_mended())
        config = TrainConfig.load(folder / CONFIG)
        if not trust:
            with errors_prefixed_with(folder / CONFIG):
                refuse_code(config)
        for partial in _partial_files(folder) | _partial_files(folder / PLAYERS):
            partial.unlink()
        yield config


@contextmanager
def with_added_code(folder: Path) -> Iterator[Path]:
    """Copy the code that the user has written into the config of a run that keeps copies."""
    written = read_toml(folder / CONFIG)
    if written.get("version") == formats.CONFIG.version:
        stored = keep_code(written, folder, is_resumed=True)
        if stored != written:
            write_atomically(folder / CONFIG, tomli_w.dumps(stored))
    yield folder


def stored_settings(folder: Path) -> dict[str, Any]:
    """The settings as the run holds them, with each path from its folder."""
    written = read_toml(folder / CONFIG)
    return formats.CONFIG.header | config_keys(upgraded(written, formats.CONFIG, optional=True))


def describe_start(folder: Path, config: TrainConfig) -> None:
    """Note when and where the run began to train, unless that is known."""
    if (folder / RUN).exists():
        return
    versions = {"uno-env": __version__, "python": platform.python_version()}
    description = {
        **formats.RUN.header,
        "started": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "seed": config.seed,
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }
    write_json(folder / RUN, description)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")


def append_metrics(folder: Path, row: dict[str, float]) -> None:
    """Add a row to the metrics, and a column for each new one, and sync them to disk."""
    path = folder / METRICS
    with errors_prefixed_with(path), path.open("a+", encoding="utf-8-sig", newline="") as file:
        file.seek(0)
        names = next(csv.reader(file), [])
        added = [name for name in row if name not in names]
        rows = list(csv.reader(file)) if added else []
    if added:
        table = io.StringIO()
        padded = ([*each, *["nan"] * len(added)] for each in rows)
        csv.writer(table, lineterminator="\n").writerows([names := names + added, *padded])
        write_atomically(path, marked_as_utf8(table.getvalue()))
    with errors_prefixed_with(path), path.open("a", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        values = (row.get(name, math.nan) for name in names)
        writer.writerow(each if is_whole(each) else f"{each:.6g}" for each in values)
        file.flush()
        os.fsync(file.fileno())


def rewind_metrics(folder: Path, updates: int) -> None:
    """Drop the rows that were written after the checkpoint, since they will be made again."""
    path = folder / METRICS
    if updates == 0:
        path.unlink(missing_ok=True)
        return
    text = "".join(read_text(path, MAX_METRICS_BYTES).splitlines(keepends=True)[: updates + 1])
    with errors_prefixed_with(path):
        if not text.endswith("\n") or _columns(text)["update"] != list(range(1, updates + 1)):
            raise UnoError(f"It lacks some of the run's {updates:,} updates. Restore the file.")
    write_atomically(path, marked_as_utf8(text))


def read_metrics(folder: Path) -> dict[str, list[float]]:
    """The columns of a run's metrics."""
    text = read_text(folder / METRICS, MAX_METRICS_BYTES)
    with errors_prefixed_with(folder / METRICS):
        return _columns(text)


def _columns(text: str) -> dict[str, list[float]]:
    with suppress(ValueError, csv.Error):
        names, *rows = csv.reader(io.StringIO(text))
        columns = zip(names, zip(*rows, strict=True), strict=True)
        if _NEEDED_COLUMNS.issubset(names):
            return {name: [float(value) for value in column] for name, column in columns}
    raise UnoError("This isn't the table of numbers that training wrote. Restore the file.")
