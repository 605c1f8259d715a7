"""A run's copy of the user's code, through which its config holds in any folder. Imports no torch.

A stored config names each file by its path from the run. While the originals are as they were
copied, they are used in place of the copies, since they may read data that lies beside them.
"""

import hashlib
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from uno_env._support.files import errors_prefixed_with, read_json, write_atomically
from uno_env._support.user_code import Spec, imported_files
from uno_env.errors import UnoError

CODE = "code"
ORIGINS = f"{CODE}/origins.json"
AGENT_SETTINGS = ("opponents", "eval_against", "teacher", "init")
CODE_SETTINGS = {"network": "Net", "encoding": "encode", "shaping": "bonus"}  # with examples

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
    options = {key: rename(value, None) for key, value in spec.options.items()}
    return str(replace(spec, source=rename(spec.source, spec), options=options))


@dataclass
class Origins:
    """Where a run's files came from. Every path is from the run's folder."""

    folders: dict[str, str] = field(default_factory=dict)  # each copy, with its original
    modules: dict[str, str] = field(default_factory=dict)  # each file that stands for a module
    others: dict[str, str | None] = field(default_factory=dict)  # not copied, with their digests
    has_failed: bool = False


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
            if "\0" in "".join(texts):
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
        is_unchanged = self.changed_code() is None

        def locate(source: str, spec: Spec | None) -> str:
            if source in self.origins.others:
                return _as_seen_from_here(self._from_run(source))
            if not (source.startswith(f"{CODE}/") and (self._run / source).exists()):
                return self._found_by_name(source) if spec else source
            if (module := self.origins.modules.get(source)) and is_unchanged:
                if self._imports_original(module, self._original(Path(source).parent)):
                    return module
            elif is_unchanged and (original := self._original(Path(source))):
                return _as_seen_from_here(original)
            return _as_seen_from_here(self._run / source)

        return with_sources(settings, locate)

    def changed_code(self) -> Path | None:
        """An original that is gone, or differs from its copy."""
        pairs = self._copies_and_originals()
        return next((old for copy, old in pairs if digest_of(copy) != digest_of(old)), None)

    def changed_file(self) -> Path | None:
        """The same, or a file that the run names but has no copy of."""
        others = {self._from_run(name): old for name, old in self.origins.others.items() if old}
        changed = (path for path, old in others.items() if old != digest_of(path))
        return self.changed_code() or next(changed, None)

    def note_failure(self) -> None:
        """The user will now mend their code, so the next edit is meant for this run."""
        if self.origins.folders:
            self.origins.has_failed = True
            self.save()

    def take_mended(self) -> None:
        """After a failure, replace each copy whose original was edited after it."""
        for copy, original in self._copies_and_originals() if self.origins.has_failed else ():
            if original.is_file() and original.stat().st_mtime_ns >= copy.stat().st_mtime_ns:
                copy_file(original, copy)

    def note_progress(self) -> None:
        """The code works. Copy what it has imported since the run began, inside its functions."""
        if self.origins.has_failed:
            self.origins.has_failed = False
            self.save()
        for name, origin in self.origins.folders.items():
            folder, original = self._run / name, self._from_run(origin)
            for file in imported_files(original) if any(folder.glob("*.py")) else ():
                copy = folder / file.relative_to(original)
                if not (copy.exists() or file.is_relative_to(self._run)):
                    copy_file(file, copy)

    def _from_run(self, path: str) -> Path:
        return Path(os.path.normpath(self._run / path))

    def _copies_and_originals(self) -> Iterator[tuple[Path, Path]]:
        ours = {ORIGINS, *self.origins.modules}
        for copy in sorted((self._run / CODE).rglob("[!.]*")):
            name = copy.relative_to(self._run)
            is_copy = copy.is_file() and copy.suffix != ".pyc" and name.as_posix() not in ours
            if is_copy and (original := self._original(name)):
                yield copy, original

    def _original(self, name: Path) -> Path | None:
        for folder in (name, *name.parents):
            if origin := self.origins.folders.get(folder.as_posix()):
                return self._from_run(origin) / name.relative_to(folder)
        return None

    @staticmethod
    def _imports_original(module: str, folder: Path | None) -> bool:
        top = module.partition(".")[0]
        for place in (Path(each).resolve() for each in (".", *sys.path)):
            if (place / top).is_dir() or (place / f"{top}.py").exists():
                return place == folder
        return False

    def _found_by_name(self, source: str) -> str:
        """A Python file that isn't where the config says may have been put in the run's folder."""
        path = Path(source)
        if path.suffix != ".py" or os.path.isfile(os.path.expanduser(source)):  # noqa: PTH111, PTH113
            return source
        present = filter(os.path.isfile, (self._run / path.name, Path.cwd() / path.name))
        return next(map(_as_seen_from_here, present), source)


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


def _as_seen_from_here(path: Path) -> str:
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
