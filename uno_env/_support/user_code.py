"""Finding what a spec such as `my_net.py:Net:hidden=64` names in the user's code."""

import functools
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from uno_env._support.faults import is_installed, reporting_faults
from uno_env._support.files import as_path, read_bytes
from uno_env._support.settings import read_number
from uno_env._support.working_folder import working_folder
from uno_env.errors import UnoError, short_repr, unknown

MAX_SOURCE_BYTES = 64 * 2**20
MAX_SPEC_LENGTH = 4096
_OPTION_START = re.compile(r":(?=[A-Za-z_][\w-]*=)")
_CODE = re.compile(r"(?P<source>.+\.py|\w+(\.\w+)*):(?P<attribute>\w+(\.\w+)*)", re.DOTALL)
_NOT_IN_A_FILE = re.compile(r"<.* object>")
_MAIN_GUARD = re.compile(rb"""^if __name__ *== *["']__main__["']""", re.MULTILINE)

# The user's modules that the specs of each folder imported, with their files and their times then.
_imported: dict[Path, dict[ModuleType, tuple[Path, int | None]]] = {}


@dataclass(frozen=True)
class Spec:
    """`my_bot.py:Bot:level=3:name=Bob` in its parts, and the folder in which it was read.

    `source` is a path or a module, or for an agent also a built-in name or a command. Only an
    agent has a display `name`.
    """

    source: str
    attribute: str | None = None
    options: dict[str, str] = field(default_factory=dict, hash=False)
    name: str | None = None
    folder: Path = field(default_factory=working_folder, compare=False)

    @classmethod
    def read(cls, text: str) -> Self:
        """A path that exists may have colons of its own."""
        target, options = (text, {}) if exists(text) else split_options(text.strip())
        if (code := _CODE.fullmatch(target)) and not exists(target):
            return cls(code["source"], code["attribute"], options)
        return cls(target, None, options)

    @property
    def target(self) -> str:
        return f"{self.source}:{self.attribute}" if self.attribute else self.source

    @property
    def is_code(self) -> bool:
        return self.attribute is not None or self.source.endswith(".py")

    def path(self, text: str) -> Path:
        """What a path meant where the spec was read."""
        return self.folder / as_path(text)

    def __str__(self) -> str:
        """The text without the display name."""
        return "".join([self.target, *(f":{key}={value}" for key, value in self.options.items())])


def exists(path: str | Path) -> bool:
    """Path's own would raise for text that is too long, or for an unknown user's home."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111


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


def users_modules() -> dict[ModuleType, Path]:
    """The loaded modules that are neither installed nor ours, with their files."""
    return {
        module: _loaded_from(module, file)
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        if not is_installed(file) and file.endswith(".py")
        if module.__name__ == name and name.partition(".")[0] != "uno_env"
    }


@functools.lru_cache(maxsize=4096)
def _loaded_from(module: ModuleType, file: str) -> Path:
    """Looked up once for each module, as each import of a user's code asks for all of them."""
    return _full_path(file)


def _full_path(file: str) -> Path:
    """A link keeps its place, where an import finds it."""
    return Path(file).parent.resolve() / Path(file).name


def imported_files(folder: Path) -> list[Path]:
    """The user's files that an `import` has loaded from a folder, or for a spec's code in it."""
    files = {each: file for each, file in users_modules().items() if file.is_relative_to(folder)}
    files |= {module: file for module, (file, _) in _imported.get(folder, {}).items()}
    return [
        file
        for module, file in files.items()
        if not module.__name__.startswith(("uno_bot_", "__")) and file.is_file()
    ]


def file_of(code: Spec) -> Path | None:
    """The path of a `.py` file, or of a module that has been imported."""
    if code.source.endswith(".py"):
        return code.path(code.source).resolve()
    file = getattr(sys.modules.get(code.source), "__file__", None)
    return _full_path(file) if file else None


def code_files(code: Spec) -> tuple[Path, list[Path]]:
    """The folder that a user's code imports from, with its own file and then those that it did.

    There are no files for what is installed, or ours, or isn't code.
    """
    file = file_of(code) if code.is_code else None
    if file and code.source.endswith(".py") and file.is_file():
        folder = file.parent
    elif file and file in users_modules().values():
        folder = file.parents[code.source.count(".") + (file.name == "__init__.py")]
    else:
        return code.folder, []
    return folder, [file, *imported_files(folder)]


def import_source(source: str) -> ModuleType:
    """The module that a `.py` file's path or a module's name stands for."""
    with reporting_faults(f"import of {source}"):
        if source.endswith(".py"):
            content = read_bytes(as_path(source), MAX_SOURCE_BYTES)
            with _importing_from((path := as_path(source).resolve()).parent):
                return _run(path, content)
        # `python -m uno_env` finds modules in the current folder, so `uno` should too.
        with _importing_from(Path.cwd()):
            return importlib.import_module(source)


def find_in(found: Any, attribute: str, remedy: str) -> Any:
    """What a dotted name stands for in a module."""
    for name in attribute.split("."):
        if not hasattr(found, name):
            raise UnoError(unknown("name", name, dir(found), remedy))
        found = getattr(found, name)
    return found


@functools.cache
def _run(path: Path, content: bytes) -> ModuleType:
    """Run a file once for each content, under a name that no other module has."""
    name = f"uno_bot_{hashlib.sha256(bytes(path) + content).hexdigest()[:12]}"
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(content, str(path), "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let `old/bot.py` and `new/bot.py` each import the `model.py` that lies beside it.

    The caller's own `model` stands aside meanwhile.
    """
    importlib.invalidate_caches()
    _forget_edited(folder)
    before = users_modules()
    namesakes = [each for each, file in before.items() if _has_another(folder, each.__name__, file)]
    for module in namesakes:
        del sys.modules[module.__name__]
    try:
        with searching(folder):
            yield
    finally:
        for module, file in users_modules().items() - before.items():
            _imported.setdefault(folder, {})[module] = file, _time_of(file)
        for module in set(namesakes).difference(*_imported.values()):
            sys.modules[module.__name__] = module


def _has_another(folder: Path, module: str, file: Path) -> bool:
    ending = "/__init__.py" if file.name == "__init__.py" else ".py"
    own = f"{folder}/{module.replace('.', '/')}{ending}"
    return module != "__main__" and os.path.isfile(own) and _full_path(own) != file  # noqa: PTH113


def _forget_edited(folder: Path) -> None:
    """After an edit, a folder's code is imported afresh. Agents made before keep what they have."""
    imported = _imported.get(folder, {})
    if edited := [file for file, time in imported.values() if _time_of(file) != time]:
        _run.cache_clear()
        for module, (file, _) in list(imported.items()):
            if file in edited or file.is_relative_to(folder):
                del imported[module]
                if sys.modules.get(module.__name__) is module:
                    del sys.modules[module.__name__]


def _time_of(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None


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
    return bool(source_of(text) or _NOT_IN_A_FILE.fullmatch(text))


def source_of(spec: str) -> str | None:
    """The file or module that a spec imports. It is None for an object that no file holds."""
    parts = Spec.read(spec)
    return parts.source if parts.attribute else None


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
    is_loose_file = file.endswith(".py") and not module.__package__ and not is_installed(file)
    if is_loose_file and module.__name__ == "__main__":
        # Importing a script without a guard would run it again, so it is only found while it runs.
        is_loose_file = Path(file).is_file() and bool(_MAIN_GUARD.search(Path(file).read_bytes()))
    return relative_spec(f"{file if is_loose_file else module.__name__}:{name}")


def relative_spec(spec: str) -> str:
    """The spec with a relative path if its file is in the working folder, which may move."""
    path, home = Path(source_of(spec) or ""), working_folder()
    if not (path.is_absolute() and path.is_relative_to(home)):
        return spec
    return with_file(spec, path.relative_to(home))


def with_file(spec: str, path: Path) -> str:
    """The spec of the same name and options in another file."""
    return str(replace(Spec.read(spec), source=path.as_posix()))


def find_code(role: str, given: Any) -> Callable[..., Any]:
    """The class or function that a setting stands for, with a spec's options bound to it."""
    if not isinstance(given, str):
        return given
    if (spec := Spec.read(given)).attribute is None:
        raise UnoError(
            f"The {role} was {short_repr(given)}, which no file holds. Define it at the top of a "
            "file, and name it like my_net.py:Name."
        )
    remedy = f"Name the {role} that {spec.source} defines."
    if spec.source == "__main__":
        remedy = (
            f"The {role} was in the script or notebook that began the run. Move it to a file, "
            f"write my_net.py:{spec.attribute} in the run's config.toml, and resume the run."
        )
    found = find_in(import_source(spec.source), spec.attribute, remedy)
    if not callable(found):
        raise UnoError(f"The {role} {given} must be a class or function, not {short_repr(found)}.")
    options = {key: option_value(text) for key, text in spec.options.items()}
    return functools.partial(found, **options) if options else found
