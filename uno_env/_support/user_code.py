"""Finding what a spec such as `my_net.py:Net:hidden=64` names in the user's code."""

import functools
import hashlib
import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from uno_env._support.faults import is_installed, reporting
from uno_env._support.files import read_bytes
from uno_env._support.settings import read_number
from uno_env.errors import UnoError, short_repr, unknown

MAX_SOURCE_BYTES = 64 * 2**20
MAX_SPEC_LENGTH = 4096
_OPTION_START = re.compile(r":(?=[A-Za-z_][\w-]*=)")
_SPEC = re.compile(r"(?P<source>.+?\.py|\w+(\.\w+)*):(?P<name>\w+(\.\w+)*)(:[A-Za-z_][\w-]*=.*)?")
_NOT_IN_A_FILE = re.compile(r"<.* object>")
_MAIN_GUARD = re.compile(rb"""^if __name__ *== *["']__main__["']""", re.MULTILINE)

_bot_folders: set[Path] = set()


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


def imported_files() -> list[Path]:
    """The files of the user's modules that an `import` has loaded."""
    return [
        Path(file).resolve()
        for name, module in list(sys.modules.items())
        if not name.startswith(("uno_env.", "uno_bot_", "__")) and name != "uno_env"
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        if file.endswith(".py") and not is_installed(file) and Path(file).is_file()
    ]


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


def names_code(text: object) -> bool:
    """Whether this is a spec, or what `spec_of` writes in place of one."""
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH:
        return False
    return bool(_SPEC.fullmatch(text) or _NOT_IN_A_FILE.fullmatch(text))


def source_of(spec: str) -> str | None:
    """The file or module that a spec imports. It is None for an object that no file holds."""
    parts = _SPEC.fullmatch(spec)
    return parts["source"] if parts else None


def spec_of(code: Any) -> str:
    """The spec that finds a class or function again, or `<NAME object>` if there is none."""
    name = getattr(code, "__qualname__", type(code).__name__)
    module = sys.modules.get(getattr(code, "__module__", None) or "")
    found: object = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if module is None or found is not code:
        return f"<{name.rpartition('.')[2].strip('<>')} object>"
    file = getattr(module, "__file__", None) or ""
    is_loose_file = file.endswith(".py") and not module.__package__ and "-packages" not in file
    if is_loose_file and module.__name__ == "__main__":
        # Importing a script without a guard would run it again, so it is only found while it runs.
        is_loose_file = Path(file).is_file() and bool(_MAIN_GUARD.search(Path(file).read_bytes()))
    return relative_spec(f"{file if is_loose_file else module.__name__}:{name}")


def relative_spec(spec: str) -> str:
    """The spec with a relative path if its file is in the working folder, which may move."""
    path, home = Path(source_of(spec) or ""), working_folder()
    if home is None or not path.is_relative_to(home):
        return spec
    return with_file(spec, path.relative_to(home))


def with_file(spec: str, path: Path) -> str:
    """The spec of the same name and options in another file."""
    return path.as_posix() + spec.removeprefix(source_of(spec) or "")


def find_code(role: str, given: Any) -> Callable[..., Any]:
    """The class or function that a setting stands for, with a spec's options bound to it."""
    if not isinstance(given, str):
        return given
    if not (parts := _SPEC.fullmatch(given)):
        raise UnoError(
            f"The {role} was {short_repr(given)}, which no file holds. Define it at the top of a "
            "file, and name it like my_net.py:Name."
        )
    with reporting(f"Importing {parts['source']}"):
        found: Any = import_source(parts["source"])
    for name in parts["name"].split("."):
        if not hasattr(found, name) and parts["source"] == "__main__":
            raise UnoError(
                f"The {role} {name} was in the script or notebook that began the run. Move it to "
                f"a file, write my_net.py:{name} in the run's config.toml, and resume the run."
            )
        if not hasattr(found, name):
            remedy = f"Name the {role} that {parts['source']} defines."
            raise UnoError(unknown("name", name, dir(found), remedy))
        found = getattr(found, name)
    if not callable(found):
        raise UnoError(f"The {role} {given} must be a class or function, not {short_repr(found)}.")
    options = {key: option_value(text) for key, text in split_options(given)[1].items()}
    return functools.partial(found, **options) if options else found
