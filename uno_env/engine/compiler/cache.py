"""A disk cache of compiled code that never serves stale code.

numba's own misses an edit to a function or constant in another file, and processes that compile at
once can mix up its numbered files. Here each file is named by a hash of all that went into it: the
function's source file, every module of ours that it imports, the types, the versions and the CPU.
"""

import functools
import hashlib
import os
import pickle
import re
import secrets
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
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from uno_env._support.lazy import IMPORTED_AT

_PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) (uno_env[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_VERSIONS = (sys.implementation.cache_tag, *(each.__version__ for each in (llvmlite, numba, np)))
_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    """The function's cache, or one that keeps nothing if its sources can't be vouched for."""
    file = Path(function.__code__.co_filename)
    try:
        # After an edit, the files no longer tell which code this process holds.
        edited = any(map(_changed_since_import, _sources(file)))
        if edited or function.__closure__ or (root := _root()) is None:
            return NullCache()
        return _DiskCache(root / _fingerprint(file), function)
    except OSError:
        return NullCache()


def _changed_since_import(file: Path) -> bool:
    status = file.stat()  # a file that is moved or unpacked into place keeps its old mtime
    return any(IMPORTED_AT < moment <= time.time() for moment in (status.st_mtime, status.st_ctime))


class _DiskCache(NullCache):  # type: ignore[misc]
    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, function

    def _file(self, signature: Any, context: Any) -> Path:
        place = (self._function.__module__, self._function.__code__.co_firstlineno)
        build = (_VERSIONS, numba.config.BOUNDSCHECK, context.codegen().magic_tuple())
        return self._folder / f"{self._function.__name__}-{_hash(place, build, signature)}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            content = self._file(signature, context).read_bytes()
        except OSError:
            return None
        digest, stored = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        if hashlib.sha256(stored).digest() != digest:  # damaged machine code would run unnoticed
            return None
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses in this process
            return
        draft = self._folder / f"draft-{secrets.token_hex(8)}"
        with suppress(OSError):  # on a full disk, the next process compiles again
            try:
                self._folder.mkdir(exist_ok=True)
                stored = serialize.dumps(result._reduce())
                draft.write_bytes(hashlib.sha256(stored).digest() + stored)
                draft.replace(self._file(signature, result.target_context))
            finally:
                draft.unlink(missing_ok=True)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@functools.cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@functools.cache
def _file_of(module: str) -> Path | None:
    """The source of one of our modules. The package's own `__init__` holds nothing compiled."""
    if module == "uno_env":
        return None
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@functools.cache
def _imports(file: Path) -> set[Path]:
    modules = []
    for parent, names in _IMPORT.findall(_text(file)):
        modules += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]\w*", names))]
    return set(filter(None, map(_file_of, modules)))


@functools.cache
def _sources(file: Path) -> set[Path]:
    files = {file}
    while more := set().union(*map(_imports, files)) - files:
        files |= more
    return files


@functools.cache
def _fingerprint(file: Path) -> str:
    texts = (f"{path.parent.name}/{path.name}\0{_text(path)}" for path in _sources(file))
    return hashlib.sha256("\0".join(sorted(texts)).encode()).hexdigest()[:20]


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
    with suppress(RuntimeError):  # no home folder
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uno-env")
    yield _PACKAGE / "__pycache__" / "compiled"
    with suppress(OSError):  # no temporary folder
        yield Path(tempfile.gettempdir(), f"uno-env-{os.getuid() if os.name == 'posix' else ''}")
