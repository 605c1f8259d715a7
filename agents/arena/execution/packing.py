"""Sending a user's agent to a process that can't see the user's files."""

import atexit
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from uno_env._support.files import write_atomically
from uno_env._support.user_code import Spec, code_files, exists, users_modules
from uno_env.agents.base import Agent
from uno_env.agents.loading import load

Files = dict[str, bytes]  # by their paths in a folder


def pickle_with_code(value: object) -> bytes:
    """A pickle that holds the code of modules that aren't installed, not just their names."""
    known = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in users_modules() if module.__name__ not in known]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)


class Sources(NamedTuple):
    """All that makes an agent afresh: its code, and the files that its options name."""

    spec: Spec  # with the paths of `files`
    files: Files

    def load(self) -> Agent:
        """Write the files to a temporary folder, and load the agent from there."""
        folder = Path(tempfile.mkdtemp(prefix="uno-env-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        write_files(self.files, folder)
        if self.spec.source not in self.files:  # It is a module.
            sys.path.insert(0, str(folder))

        def moved(text: str) -> str:
            return str(folder / text) if text in self.files else text

        options = {key: moved(text) for key, text in self.spec.options.items()}
        return load(replace(self.spec, source=moved(self.spec.source), options=options))


def pack_sources(spec: Spec) -> Sources:
    """Of the agent's folder, only its own file and the modules imported from there are taken."""
    folder, files = code_files(spec)
    beside = (file for file in files if file.is_relative_to(folder))
    paths, options = {file.relative_to(folder).as_posix(): file for file in beside}, {}
    for key, text in spec.options.items():
        if text and exists(path := spec.path(text)) and path.is_file():
            options[key] = f".options/{key}/{path.name}"
            paths[options[key]] = path
    source = files[0].name if files and spec.source.endswith(".py") else spec.source
    packed = replace(spec, source=source, options=spec.options | options)
    return Sources(packed, {name: path.read_bytes() for name, path in paths.items()})
