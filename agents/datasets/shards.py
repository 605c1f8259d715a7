"""A data set on disk: a folder of safetensors files, each of which describes itself."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path, errors_prefixed_with, write_atomically
from uno_env.agents.datasets.decisions import Decisions, blank_decisions
from uno_env.agents.neural.weights_file import Tensors, read_tensors
from uno_env.errors import UnoError, printable
from uno_env.rules import Rules
from uno_env.stored import formats

MAX_DECISIONS = 10**10
MAX_SHARD_BYTES = 2**30
_SHARDS = "shard-*.safetensors"
_TYPE_NAMES = {"int64": "I64", "float32": "F32", "int16": "I16", "int8": "I8", "bool": "BOOL"}

_logger = logging.getLogger("uno_env")


def write_shard(
    folder: Path, number: int, first_row: int, rows: Decisions, setup: dict[str, Any]
) -> Path:
    """Write one shard, whole or not at all. `setup` says what made the data set."""
    path = folder / _SHARDS.replace("*", f"{number:07}")
    header = {**formats.DECISIONS.header, **setup, "first_row": first_row}
    write_atomically(path, _as_safetensors(rows, header))
    return path


def _as_safetensors(rows: Decisions, header: dict[str, Any]) -> list[memoryview]:
    """The parts of the file. The library would copy them, which takes as long as playing did."""
    table: dict[str, Any] = {"__metadata__": {"uno_env": json.dumps(header)}}
    parts, end = [], 0
    # The widest types go first, so that every array is aligned.
    for name, array in sorted(rows._asdict().items(), key=lambda pair: -pair[1].itemsize):
        start, end = end, end + array.nbytes
        kind = _TYPE_NAMES[array.dtype.name]
        table[name] = {"dtype": kind, "shape": array.shape, "data_offsets": [start, end]}
        parts.append(array.data)
    text = json.dumps(table).encode()
    text += b" " * (-len(text) % 8)
    return [memoryview(len(text).to_bytes(8, "little") + text), *parts]


def load_shards(path: PathLike) -> Iterator[Decisions]:
    """The shards of a folder that `generate` wrote, one at a time and in order, or one shard."""
    path = as_path(path)
    if not path.is_dir():
        return iter([_read_shard(path)[0]])
    if not (files := sorted(path.glob(_SHARDS))):
        raise UnoError(f"{path}: This folder has no shards. Give one that uno generate wrote.")
    return _read_in_order(path, files)


def _read_in_order(folder: Path, files: list[Path]) -> Iterator[Decisions]:
    rows, first_setup = 0, None
    for file in files:
        shard, setup = _read_shard(file)
        del setup["first_row"]
        first_setup = first_setup or setup
        if setup != first_setup:
            raise UnoError(
                f"{file}: This shard is of another data set than {files[0].name}. "
                "Give each data set a folder of its own."
            )
        rows += len(shard.actions)
        yield shard
    if rows != setup["decisions"]:
        _logger.warning(
            f"{printable(str(folder))} holds {rows:,} decisions, and {setup['decisions']:,} were "
            "asked for: the run was stopped, or shards were moved or copied."
        )


def _read_shard(file: Path) -> tuple[Decisions, dict[str, Any]]:
    arrays, header = read_tensors(file, formats.DECISIONS, MAX_SHARD_BYTES)
    with errors_prefixed_with(file):
        for key in ("decisions", "first_row"):
            checks.whole_number(key, header.get(key), 0, MAX_DECISIONS)
        return _checked_arrays(arrays), header


def _checked_arrays(arrays: Tensors) -> Decisions:
    rows = arrays["actions"].shape[:1] if "actions" in arrays else ()
    for name, blank in blank_decisions(0, (), Rules())._asdict().items():
        found, types = arrays.get(name), [blank.dtype, *["int16"] * (name == "hands")]
        if found is None or found.dtype not in types or not rows or found.shape[:1] != rows:
            raise UnoError(f"The array {name!r} is missing or doesn't fit: the shard is damaged.")
    return Decisions(*(arrays[name] for name in Decisions._fields))
