"""Sending a user's agent to a process that can't see the user's files."""

import atexit
import re
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import cloudpickle

from uno_env._support.faults import is_installed
from uno_env.agents import loading

_IN_A_FILE = re.compile(r".*\.py(:[\w.]+)?", re.DOTALL)


def pickle_with_code(value: object) -> bytes:
    """A pickle that holds the code of modules that aren't installed, not just their names."""
    known = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _users_modules() if module.__name__ not in known]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class Sources(NamedTuple):
    """All that makes an agent afresh: its code, and the files that its options name."""

    spec: loading.Spec
    files: dict[str, bytes]  # by their paths in a new folder
    options: dict[str, str]  # the options that name one of those

    def unpack(self) -> str:
        """Write the files to a temporary folder, and give the text that loads the agent there."""
        folder = Path(tempfile.mkdtemp(prefix="uno-env-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        target = self.spec.target
        if _IN_A_FILE.fullmatch(target):
            target = str(folder / Path(target).name)
        else:
            sys.path.insert(0, str(folder))
        moved = {key: str(folder / name) for key, name in self.options.items()}
        return str(loading.Spec(target, self.spec.options | moved, None))


def pack_sources(spec: loading.Spec) -> Sources:
    """Of the agent's folder, only its own file and the modules imported from there are taken."""
    paths = {}
    if (file := loading.source_file(spec)) and file.suffix == ".py":
        root = loading.import_root(spec)
        if _IN_A_FILE.fullmatch(spec.target):
            paths[file.name] = file
        beside = (path for path in _users_modules().values() if path.is_relative_to(root))
        paths |= {path.relative_to(root).as_posix(): path for path in beside if path.exists()}
    named = loading.option_files(spec)
    options = {key: f".options/{key}/{path.name}" for key, path in named.items()}
    paths |= {options[key]: path for key, path in named.items()}
    return Sources(spec, {name: path.read_bytes() for name, path in paths.items()}, options)


def _users_modules() -> dict[ModuleType, Path]:
    """The imported modules that are neither installed nor ours."""
    return {
        module: Path(file).resolve()
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] != "uno_env"
        and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and file.endswith(".py")
        and module.__name__ == name
        and not is_installed(file)
    }
