"""Modules that don't lie where their names say: those that moved, and a clone's upper layers."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from uno_env._support.pickling import other_version_error

MOVED_MODULES = {
    "uno_env.aec": "uno_env.envs.aec",
    "uno_env.agents.seats": "uno_env.agents.envs.seats",
    "uno_env.agents.vector_env": "uno_env.agents.envs.vector_env",
    "uno_env.batch": "uno_env.envs.batch",
    "uno_env.demonstrations": "uno_env.record.arrays",
    "uno_env.train.vec_env": "uno_env.train.sb3.vec_env",
    "uno_env.trajectories": "uno_env.envs.trajectories",
    "uno_env.view": "uno_env.game.view",
}
# Private modules of release 1.0, which the environments that it pickled import first.
_PICKLED_MODULES = {"uno_env.agents.learner", "uno_env.pool"}
_PACKAGE = Path(__file__).parent


class LayerFinder(MetaPathFinder):
    """Finds `agents/` and `train/` beside the package, in a clone that has no symlinks to them."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("uno_env.agents", "uno_env.train"):
            return None
        # In place of a symlink, Git leaves a small text file.
        is_missing = (_PACKAGE / name.removeprefix("uno_env.")).is_file()
        return PathFinder.find_spec(name, [str(_PACKAGE.parent)]) if is_missing else None


class AliasFinder(MetaPathFinder, Loader):
    """Answers an import of an old path with the module at the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED_MODULES or name in _PICKLED_MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _PICKLED_MODULES:
            raise other_version_error("1.0")
        # An import returns whatever `sys.modules` holds once the module has run.
        sys.modules[module.__name__] = import_module(MOVED_MODULES[module.__name__])
