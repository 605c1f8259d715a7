"""Importing a user's file or module, reading its options, and reporting its faults in one line."""

import functools
import hashlib
import importlib.util
import os
import pkgutil
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from uno_env._support.files import read_bytes
from uno_env._support.settings import read_number
from uno_env.errors import UnoError, short_repr, unknown

MAX_SOURCE_BYTES = 64 * 2**20
MAX_SPEC_LENGTH = 4096
_OPTION_START = re.compile(r":(?=[A-Za-z_][\w-]*=)")
_MAX_MESSAGE_LENGTH = 1500
_LAYERS = Path(__file__).parents[2]
_OUR_FOLDERS = (_LAYERS / "agents", _LAYERS / "train", Path(sys.modules["uno_env"].__path__[0]))
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))

_bot_folders: set[Path] = set()


class RemoteError(Exception):
    """A failure in another process, which its message already describes in full."""


def split_options(spec: str) -> tuple[str, dict[str, str]]:
    """`my_bot.py:Bot:level=3` as `my_bot.py:Bot` and `{"level": "3"}`."""
    target, *pairs = _OPTION_START.split(spec)
    options = {}
    for key, _, text in (pair.partition("=") for pair in pairs):
        if (key := key.replace("-", "_")) in options:
            raise UnoError(f"The option {key} is given twice in {short_repr(spec)}. Remove one.")
        options[key] = text
    return target, options


def option_value(text: str) -> Any:
    """The switch, None or number that an option's text spells, or else the text."""
    return {"true": True, "false": False, "none": None}.get(text.lower(), read_number(text))


def describe(error: BaseException) -> str:
    """An exception's kind and message, and the innermost line of the user's own code."""
    if isinstance(error, RemoteError):
        return str(error).rstrip(".")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(Path(frame.filename).is_relative_to(folder) for folder in _OUR_FOLDERS)
        and not frame.filename.endswith(("contextlib.py", ">"))
    ]
    # A library's line is named only if the user's code is itself installed as one.
    frames = [frame for frame in frames if not is_installed(frame.filename)] or frames
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    message = str(error)[:_MAX_MESSAGE_LENGTH].rstrip(".")
    return f"{type(error).__name__}{': ' * bool(message)}{message}{place}"


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    return file.startswith(_LIBRARY_FOLDERS) or "-packages" in file


def imported_files() -> list[Path]:
    """The files of the user's modules that an `import` has loaded."""
    return [
        Path(file).resolve()
        for name, module in list(sys.modules.items())
        if not name.startswith(("uno_env.", "uno_bot_", "__")) and name != "uno_env"
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        if file.endswith(".py") and not is_installed(file) and Path(file).is_file()
    ]


@contextmanager
def reporting(doing: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one of our errors."""
    try:
        yield
    except UnoError:
        raise
    except (Exception, SystemExit) as error:
        raise UnoError(f"{doing} failed with {describe(error)}.") from error


def working_folder() -> Path | None:
    """The current folder, unless it has been deleted."""
    try:
        return Path.cwd()
    except OSError:
        return None


@contextmanager
def returning_to_this_folder() -> Iterator[None]:
    """Undo any `os.chdir` of the block, so that the caller's relative paths keep their meaning."""
    folder = working_folder()
    try:
        yield
    finally:
        _go_to(folder)


@contextmanager
def loading_from(folder: Path | None) -> Iterator[None]:
    """Find an agent in the folder where it was named, though another has called `os.chdir` since.

    Afterwards that other agent has its folder back, unless the new one chose a folder too.
    """
    before = working_folder()
    _go_to(folder)
    try:
        yield
    finally:
        if working_folder() == folder:
            _go_to(before)


def _go_to(folder: Path | None) -> None:
    if folder is not None and folder != working_folder():
        with suppress(OSError):
            os.chdir(folder)


def file_of(source: str) -> Path | None:
    """The path of a `.py` file, or of a module that has been imported."""
    if source.endswith(".py"):
        return Path(source).expanduser()
    file = getattr(sys.modules.get(source), "__file__", None)
    return Path(file) if file else None


def import_source(source: str) -> ModuleType:
    """The module that a `.py` file's path or a module's name stands for."""
    return _run_file(source) if source.endswith(".py") else _import(source)


def find(source: str, attribute: str | None) -> Any:
    """An object in a `.py` file or a module. With no `attribute`, the only class with `act`."""
    with reporting(f"Importing {source}"):
        found: Any = import_source(source)
    classes = [
        name
        for name, value in vars(found).items()
        if isinstance(value, type) and hasattr(value, "act") and value.__module__ == found.__name__
    ]
    if attribute is None and len(classes) != 1:
        raise UnoError(f"Name the agent in the file, as in {source}:{[*classes, 'Bot'][0]}.")
    for part in (attribute or classes[0]).split("."):
        if not hasattr(found, part):
            accepted = f"The classes with act(view) in {source}: {', '.join(classes) or 'none'}"
            raise UnoError(unknown("name", part, dir(found), accepted))
        found = getattr(found, part)
    return found


def _import(module: str) -> ModuleType:
    # `python -m uno_env` finds modules in the current folder, so `uno` should too.
    with searching(Path.cwd()):
        return importlib.import_module(module)


def _run_file(source: str) -> ModuleType:
    content = read_bytes(Path(source).expanduser(), MAX_SOURCE_BYTES)
    return _run(Path(source).expanduser().resolve(), content)


@functools.cache
def _run(path: Path, content: bytes) -> ModuleType:
    """Run a file once for each content, under a name that no other module has."""
    name = f"uno_bot_{hashlib.sha256(bytes(path) + content).hexdigest()[:12]}"
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _forget_namesakes(path.parent)
    with searching(path.parent):
        exec(compile(content, str(path), "exec", dont_inherit=True), vars(module))
    return module


def _forget_namesakes(folder: Path) -> None:
    """Let `old/bot.py` and `new/bot.py` each import the `model.py` that lies beside it."""
    importlib.invalidate_caches()
    beside = {module.name for module in pkgutil.iter_modules([str(folder)])}
    for name, module in list(sys.modules.items()):
        if (top := name.partition(".")[0]) in beside:
            file = Path(getattr(module, "__file__", None) or "")
            for other in _bot_folders - {folder}:
                if file == other / f"{top}.py" or file.is_relative_to(other / top):
                    del sys.modules[name]
    _bot_folders.add(folder)


@contextmanager
def searching(folder: Path) -> Iterator[None]:
    """Search the folder first for now, and last from then on, for imports inside functions."""
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
