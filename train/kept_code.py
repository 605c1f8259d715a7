"""A run's copy of the user's code, through which its config holds in any folder. Imports no torch.

A stored config names each file by its path from the run. While the originals are as they were
copied, they are used in place of the copies, since they may read data that lies beside them.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from uno_env._support.files import errors_prefixed_with, read_json, write_atomically
from uno_env._support.user_code import Spec, exists, imported_files, names_code
from uno_env.errors import UnoError

CODE = "code"
ORIGINS = f"{CODE}/origins.json"
_REPLACED = ".old"
AGENT_SETTINGS = ("opponents", "partners", "eval_against", "teacher", "init")
# With an example of a name for each.
CODE_SETTINGS = {"network": "Net", "encoding": "encode", "shaping": "bonus", "algorithm": "Mine"}

# Given a file, folder or module, and the spec whose source it is. That is None for an argument.
Rename = Callable[[str, Spec | None], str]

_WORD = re.compile(r""""[^"]*"|'[^']*'|[^\s=:"']+""")


def with_sources(settings: Mapping[str, Any], rename: Rename) -> dict[str, Any]:
    """The settings, after `rename` has had each part of them that may name a file."""

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return _renamed(value, rename) if value and isinstance(value, str) else value

    naming = [name for name in (*CODE_SETTINGS, *AGENT_SETTINGS) if name in settings]
    return {**settings, **{name: renamed(settings[name]) for name in naming}}


def _renamed(text: str, rename: Rename) -> str:
    def renamed_word(found: re.Match[str]) -> str:
        word = found[0].strip("\"'")
        if (new := rename(word, None)) == word:
            return found[0]
        return shlex.quote(new if "/" in new else f"./{new}")  # A bare word is sought on the PATH.

    if text.lstrip().startswith("exec:"):
        return "exec:" + _WORD.sub(renamed_word, text.partition(":")[2])
    spec = Spec.read(text)
    options = {
        key: _renamed(value, rename) if names_code(value) else rename(value, None)
        for key, value in spec.options.items()
    }
    return str(replace(spec, source=rename(spec.source, spec), options=options))


@dataclass
class Origins:
    """Where a run's files came from. Every path is from the run's folder."""

    folders: dict[str, str] = field(default_factory=dict)  # each copy, with its original
    modules: dict[str, str] = field(default_factory=dict)  # each file that stands for a module
    others: dict[str, str | None] = field(default_factory=dict)  # not copied, with their digests
    run: str = ""  # This one is the run itself, from the folder in which it was begun.
    failed: list[str] = field(default_factory=list)  # the copies that are yet to be mended


class KeptCode:
    """The copy in one run folder, which may have none."""

    def __init__(self, run: Path, origins: Origins) -> None:
        self._run, self.origins = run.resolve(), origins

    @classmethod
    def of(cls, run: Path) -> Self:
        if not (run / ORIGINS).exists():
            return cls(run, Origins())
        stored = read_json(run / ORIGINS)
        try:
            origins = Origins(**stored)
            texts = [*origins.folders.values(), *origins.modules.values(), *origins.others.keys()]
            if "\0" in "".join([*texts, origins.run, *origins.failed]):
                raise TypeError
        except (TypeError, AttributeError):
            raise UnoError(f"{run / ORIGINS}: This is damaged. Delete it.") from None
        return cls(run, origins)

    def save(self) -> None:
        with errors_prefixed_with(self._run / CODE):
            (self._run / CODE).mkdir(exist_ok=True)
        write_atomically(self._run / ORIGINS, json.dumps(asdict(self.origins), indent=2) + "\n")

    def located(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """A run's settings, with each file named as it is found from the working folder."""
        return with_sources(settings, self._locate)

    def holds(self, source: str) -> bool:
        """Whether a source in the run's config is a copy."""
        return source.startswith(f"{CODE}/") and exists(self._run / source)

    def changed_code(self) -> Path | None:
        """An original that is gone, or differs from its copy."""
        pairs = self._copies_and_originals()
        return next((old for copy, old in pairs if not _is_same(copy, old)), None)

    def changed_file(self) -> Path | None:
        """The same, or a file that the run names but has no copy of."""
        others = {self._from_run(name): old for name, old in self.origins.others.items() if old}
        changed = (path for path, old in others.items() if old != digest_of(path))
        return self.changed_code() or next(changed, None)

    def note_failure(self, message: str) -> None:
        """The user will now mend the files that the message names, and that is for this run."""
        names = {copy.name for copy, _ in self._copies_and_originals("*.py")}
        if named := {name for name in names if f"({name}, line" in message}:
            self.origins.failed = sorted(named.union(self.origins.failed))
            self.save()

    @contextmanager
    def trying_mended(self) -> Iterator[None]:
        """Replace each copy that failed and whose original was edited, but keep it beside.

        It is put back if the run makes no progress with the new one.
        """
        replaced = {}
        for copy, original in list(self._copies_and_originals("*.py")):
            is_newer = original.is_file() and original.stat().st_mtime_ns >= copy.stat().st_mtime_ns
            if copy.name in self.origins.failed and is_newer and not _is_same(copy, original):
                with errors_prefixed_with(copy):
                    old = copy.with_name(f"{copy.name}.{copy.stat().st_mtime_ns}{_REPLACED}")
                    replaced[copy] = Path(shutil.copy2(copy, old))
                copy_file(original, copy)
        weights = digest_of(self._run) if replaced else None
        try:
            yield
        except BaseException:
            for copy, old in replaced.items() if digest_of(self._run) == weights else ():
                old.replace(copy)
            raise

    def note_progress(self) -> None:
        """The code works. Copy what it has imported since the run began, inside its functions."""
        if self.origins.failed:
            self.origins.failed = []
            self.save()
        for name, origin in self.origins.folders.items():
            folder, original = self._run / name, self._from_run(origin)
            for file in imported_files(original) if any(folder.glob("*.py")) else ():
                is_theirs = file.is_relative_to(original) and not file.is_relative_to(self._run)
                if is_theirs and not (copy := folder / file.relative_to(original)).exists():
                    copy_file(file, copy)

    def _locate(self, source: str, spec: Spec | None) -> str:
        if source in self.origins.others:
            return _as_seen_from_here(self._from_run(source))
        if not self.holds(source):
            return self._found_by_name(source) if spec else source
        copy = self._run / source
        original = self._original(Path(source)) or copy
        # Python files import each other, so they are all originals or all copies.
        pairs = self._copies_and_originals("*.py") if copy.suffix == ".py" else [(copy, original)]
        if not all(_is_same(*pair) for pair in pairs):
            return _as_seen_from_here(copy)
        if module := self.origins.modules.get(source):
            return module if _finds(module, original.parent) else _as_seen_from_here(copy)
        return _as_seen_from_here(original)

    def _from_run(self, path: str | Path) -> Path:
        """A run that was moved away from its files finds them as it did where it was begun."""
        runs = (self._run, Path(self.origins.run).absolute())
        places = [Path(os.path.normpath(run / path)) for run in runs]
        return next(filter(exists, places), places[0])

    def _copies_and_originals(self, pattern: str = "[!.]*") -> Iterator[tuple[Path, Path]]:
        ours = {ORIGINS, *self.origins.modules}
        for copy in sorted((self._run / CODE).rglob(pattern)):
            name = copy.relative_to(self._run)
            is_copy = copy.is_file() and copy.suffix not in (".pyc", _REPLACED)
            if is_copy and name.as_posix() not in ours and (original := self._original(name)):
                yield copy, original

    def _original(self, name: Path) -> Path | None:
        for folder in (name, *name.parents):
            if origin := self.origins.folders.get(folder.as_posix()):
                return self._from_run(origin / name.relative_to(folder))
        return None

    def _found_by_name(self, source: str) -> str:
        """A Python file that isn't where the config says may have been put in the run's folder."""
        path = Path(source)
        if path.suffix != ".py" or exists(source):
            return source
        present = filter(os.path.isfile, (self._run / path.name, Path.cwd() / path.name))
        return next(map(_as_seen_from_here, present), source)


def _finds(module: str, folder: Path) -> bool:
    """Whether importing the module would take it from this folder."""
    top = module.partition(".")[0]
    for place in (Path(each).resolve() for each in (".", *sys.path)):
        if (place / top).is_dir() or (place / f"{top}.py").exists():
            return place == folder
    return False


def copy_file(original: Path, copy: Path) -> None:
    with errors_prefixed_with(original):
        content = original.read_bytes()
    with errors_prefixed_with(copy):
        copy.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(copy, content)


def digest_of(path: Path) -> str | None:
    """Of a file, or of the weights in a run's folder."""
    file = path / "weights.safetensors" if os.path.isdir(path) else path  # noqa: PTH112
    if not os.path.isfile(file):  # noqa: PTH113 (Path's own may raise)
        return None
    with errors_prefixed_with(file), file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _is_same(copy: Path, original: Path) -> bool:
    return digest_of(copy) == digest_of(original)


def _as_seen_from_here(path: Path) -> str:
    from uno_env.agents.naming import path_text  # It imports numba.

    here = Path.cwd()
    return path_text((path.relative_to(here) if path.is_relative_to(here) else path).as_posix())
