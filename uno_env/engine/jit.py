"""The two decorators of compiled code, and a disk cache that never serves stale code.

numba's own cache misses an edit to a function or constant in another file. So each module gets a
cache folder named by a hash of its source and of every module of ours that it imports.
"""

import functools
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event, types

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (uno_env[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_logger = logging.getLogger("uno_env")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and can't allocate."""
    return _compile(function)


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls. Python must not: it has no entry point."""
    dispatcher: Any = _compile(function, no_cpython_wrapper=True)
    template_for = dispatcher.get_call_template

    def widened(argument: Any) -> Any:
        plain = types.unliteral(argument)
        return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain

    # numba would compile a copy for each literal and each width of integer that callers pass.
    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(widened, arguments)), keywords
    )
    return dispatcher


def _compile(function: Function, **options: bool) -> Function:
    folder = _cache_folder(function.__module__)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder
    try:
        return numba.njit(
            cache=bool(folder),
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            _nrt=False,  # reference counts would cost more than a step of the game
            **options,
        )(function)
    finally:
        numba.config.CACHE_DIR = users_folder


@functools.cache
def _source(module: str) -> str:
    """The text of one of our modules, or "" for a name that isn't a module."""
    parts = module.split(".")[1:]
    path = _PACKAGE.joinpath(*parts)
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate.read_text(encoding="utf-8")
    return ""


@functools.cache
def _imports(module: str) -> set[str]:
    found = set()
    for parent, names in _IMPORT.findall(_source(module)):
        children = (f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))
        found |= {parent, *filter(_source, children)}
    return found - {"uno_env"}


@functools.cache
def _cache_folder(module: str) -> str:
    if (root := _cache_root()) is None:
        return ""
    modules = {module}
    while more := set().union(*map(_imports, modules)) - modules:
        modules |= more
    build = f"{numba.__version__} {np.__version__} {numba.config.BOUNDSCHECK}"
    digest = hashlib.sha256("\0".join([build, *map(_source, sorted(modules))]).encode())
    return str(root / digest.hexdigest()[:20])


@functools.cache
def _cache_root() -> Path | None:
    """The first folder that we may write to. Without one, each process compiles for itself."""
    for folder in _cache_candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            # The cache holds code, so another user's folder won't do.
            if not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid():
                return folder
    return None


def _cache_candidates() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "uno-env")
    with suppress(RuntimeError):  # no home folder
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uno-env")
    yield _PACKAGE / "__pycache__" / "compiled"
    with suppress(OSError):  # no temporary folder
        yield Path(tempfile.gettempdir(), f"uno-env-{os.getuid() if os.name == 'posix' else ''}")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Logs once that the wait is a compilation. The command line shows it."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("uno_env.") and not self.given:
            self.given = True
            _logger.info("Compiling the engine. This happens once, and can take half a minute.")

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
