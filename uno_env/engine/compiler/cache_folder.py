"""Where compiled code is kept, and when it is thrown away."""

import functools
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from uno_env.engine.compiler.sources import PACKAGE, changed_since_import, fingerprint

MAX_IDLE_SECONDS = 30 * 24 * 3600
MAX_BYTES = 256 * 2**20

_FINGERPRINTS = "[0-9a-f]" * 20
_HARMLESS_SETTING = re.compile("CACHE|CUDA|THREAD|COLOR_SCHEME|TRACEBACKS|SHOW_HELP|WARNINGS")


def folder_for(function: Callable[..., Any]) -> Path | None:
    """The folder for the function's code, or None if that code must not or can't be kept."""
    file = Path(function.__code__.co_filename)
    try:
        if changed_since_import(file) or function.__closure__ or (root := _root()) is None:
            return None
        return root / fingerprint(file)
    except OSError:  # The function has no source file.
        return None


def mark_used(file: Path) -> None:
    """Note the time of use as the file's mtime, because many disks keep no access times."""
    with suppress(OSError):
        os.utime(file)


def prune() -> None:
    """Delete what has gone unused for too long, and the least recently used beyond `MAX_BYTES`.

    Other versions and checkouts share the folder, so it doesn't matter whose an entry is.
    """
    root, entries, folders = _root(), [], []
    for top in root.glob(_FINGERPRINTS) if root else ():
        # `os.walk` skips what another process has just deleted.
        for folder, _, names in () if top.is_symlink() else os.walk(top, topdown=False):
            folders.append(Path(folder))
            for name in names:
                with suppress(OSError):
                    status = (file := Path(folder, name)).lstat()
                    entries.append((status.st_mtime, status.st_size, file))
    oldest, total = time.time() - MAX_IDLE_SECONDS, 0
    for used, size, file in sorted(entries, reverse=True):
        total += size
        if used < oldest or total > MAX_BYTES:
            with suppress(OSError):
                file.unlink()
    for emptied in folders:
        with suppress(OSError):  # It isn't empty.
            emptied.rmdir()


@functools.cache
def _root() -> Path | None:
    """The first folder that we may write to. Without one, each process compiles for itself."""
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            # The cache holds code, so another user's folder won't do.
            if not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid():
                return folder
    return None


def _candidates() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "uno-env")
    with suppress(RuntimeError):  # There is no home folder.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uno-env")
    yield PACKAGE / "__pycache__" / "compiled"
    with suppress(OSError):  # There is no temporary folder.
        yield Path(tempfile.gettempdir(), f"uno-env-{os.getuid() if os.name == 'posix' else ''}")


def build_settings() -> tuple[object, ...]:
    """The versions, and every setting of numba's but those known to leave compiled code alone."""
    settings = sorted(
        (name, value)
        for name, value in vars(numba.config).items()
        if name.isupper()
        and isinstance(value, int | float | str)
        and not _HARMLESS_SETTING.search(name)
    )
    return (
        sys.implementation.cache_tag,
        llvmlite.__version__,
        numba.__version__,
        np.__version__,
        *settings,
    )
