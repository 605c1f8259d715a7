"""Copying the user's files that a config names into a new run's folder.

Data that their code opens by itself isn't copied, since it may be secret or large.
"""

import os
from pathlib import Path
from typing import Any

from uno_env._support.files import as_path
from uno_env._support.user_code import MAX_SOURCE_BYTES, Spec, code_files, exists
from uno_env._support.working_folder import working_folder
from uno_env.agents.envs.seating import SELF
from uno_env.agents.naming import BUILT_IN
from uno_env.agents.neural.weights_file import weights_path
from uno_env.encodings import LAYOUTS
from uno_env.train.config import ALGORITHMS, NONE
from uno_env.train.kept_code import CODE, KeptCode, Origins, copy_file, digest_of, with_sources

# An agent may be writing these, so a change says nothing of how it plays.
_LOGS = (".log", ".jsonl", ".csv")
_IMPORTER = '''"""Stands for the module {module}, whose copy lies beside this file."""

import {module} as module


def __getattr__(name):
    return getattr(module, name)
'''


def keep_code(settings: dict[str, Any], run: Path, is_resumed: bool = False) -> dict[str, Any]:
    """Copy the files, once they have been imported. Returns the settings that name the copies."""
    kept = KeptCode.of(run)
    copier = _Copier(run.resolve(), kept.origins)

    def stored_name(source: str, spec: Spec | None) -> str:
        is_known = kept.holds(source) or source in (*kept.origins.others, "__main__")
        return source if is_resumed and is_known else copier.stored_name(source, spec)

    stored = with_sources(settings, stored_name)
    if kept.origins != Origins():
        kept.origins.run = kept.origins.run or _path_from(working_folder(), run.resolve())
        kept.save()
    return stored


class _Copier:
    def __init__(self, run: Path, origins: Origins) -> None:
        self._run, self._origins = run, origins
        self._places: dict[Path, str] = {}  # Earlier copies are never written over.

    def stored_name(self, source: str, spec: Spec | None) -> str:
        if spec and spec.is_code:
            return self._copy_code(spec)
        if source in (*BUILT_IN, *LAYOUTS, *ALGORITHMS, SELF, NONE) or not exists(source):
            return source
        path = as_path(source).absolute()
        path = path.parent.resolve() / path.name  # A link keeps its name, as a venv's Python must.
        weights = weights_path(path)
        if spec is None:
            # An argument that is a plain word, or an absolute path, holds anywhere as it is.
            is_path = "." in source or "/" in source or weights.is_file()
            name = self._note(path) if is_path else source
            return source if as_path(source).is_absolute() else name
        if not weights.is_file():
            return source
        # Weights that need code of their own find it from where they lie.
        if "trust" in spec.options or weights.stat().st_size > MAX_SOURCE_BYTES:
            return self._note(path)
        name = self._copy(weights, weights.parent)
        return name if weights == path else name.rpartition("/")[0]

    def _copy_code(self, spec: Spec) -> str:
        """A module of the user's is stored as a file that imports it from the copy."""
        folder, files = code_files(spec)
        # A part of a package from elsewhere would hide the rest of it, so that isn't copied.
        names = [
            self._copy(file, folder) if file.is_relative_to(folder) else self._note(file)
            for file in files
        ]
        if not files or spec.source == "__main__":  # Importing this script would start a run again.
            return spec.source
        if spec.source.endswith(".py"):
            return names[0]
        name = f"{self._place_of(folder, files[0])}/{spec.source}.import.py"
        (self._run / name).write_text(_IMPORTER.format(module=spec.source), "utf-8")
        self._origins.modules[name] = spec.source
        return name

    def _copy(self, file: Path, folder: Path) -> str:
        name = f"{self._place_of(folder, file)}/{file.relative_to(folder).as_posix()}"
        copy_file(file, self._run / name)
        return name

    def _place_of(self, folder: Path, file: Path) -> str:
        """The first folder of Python files is copied to `code/`, and any other to a part of it."""
        if folder not in self._places:
            folders = self._origins.folders
            is_first = file.suffix == ".py" and CODE not in folders
            self._places[folder] = CODE if is_first else f"{CODE}/{len(folders) + 1}-{folder.name}"
            folders[self._places[folder]] = _path_from(self._run, folder)
        return self._places[folder]

    def _note(self, path: Path) -> str:
        name = _path_from(self._run, path)
        self._origins.others.setdefault(name, None if path.suffix in _LOGS else digest_of(path))
        return name


def _path_from(folder: Path, path: Path) -> str:
    """A relative path holds when the project is moved, and tells little of the machine."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # Windows has no path from one drive to another.
        return path.as_posix()
