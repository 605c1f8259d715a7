"""The source files that a compiled function is built from, found by following their imports."""

import functools
import hashlib
import importlib.util
import re
import time
from pathlib import Path

from uno_env import _IMPORTED_AT

PACKAGE = Path(__file__).parents[2]

_IMPORT = re.compile(r"^(?:from|import) (uno_env[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@functools.cache
def fingerprint(file: Path) -> str:
    """A hash of the file and of all that it depends on."""
    return short_hash(*sorted((path.parent.name, path.name, _hash(path)) for path in sources(file)))


@functools.cache
def sources(file: Path) -> set[Path]:
    """The file, every module of ours that it imports directly or not, and the compiler itself."""
    files = newest = {file, *Path(__file__).parent.glob("*.py")}
    while newest := set().union(*map(_imports, newest)) - files:
        files = files | newest
    return files


def changed_since_import(file: Path) -> bool:
    """Whether one of the file's sources may differ from the code that this process holds."""
    statuses = [path.stat() for path in sources(file)]
    # A file that is moved or unpacked into place keeps its old mtime, so ctime counts too.
    moments = [moment for status in statuses for moment in (status.st_mtime, status.st_ctime)]
    now = time.time()
    return any(_IMPORTED_AT < moment <= now for moment in moments)


@functools.cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@functools.cache
def _hash(file: Path) -> str:
    return short_hash(_text(file))


@functools.cache
def _imports(file: Path) -> set[Path]:
    modules = []
    for parent, names in _IMPORT.findall(_text(file)):
        modules += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]\w*", names))]
    return set(filter(None, map(_file_of, modules)))


@functools.cache
def _file_of(module: str) -> Path | None:
    """The source of one of our modules. The package's own `__init__` holds nothing compiled."""
    if module == "uno_env":
        return None
    _, first, *rest = module.split(".")
    path = _location(first).joinpath(*rest)
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@functools.cache
def _location(name: str) -> Path:
    """Where `uno_env.NAME` is imported from. In a clone, two subpackages lie beside the package."""
    spec = importlib.util.find_spec(f"uno_env.{name}")
    folders = list(spec.submodule_search_locations or ()) if spec else []
    return Path(folders[0]) if folders else PACKAGE / name
