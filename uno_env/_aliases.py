"""The old paths of modules that have moved. Programs and pickles still import them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED_MODULES = {
    "uno_env.aec": "uno_env.envs.aec",
    "uno_env.agents.seats": "uno_env.agents.envs.seats",
    "uno_env.agents.vector_env": "uno_env.agents.envs.vector_env",
    "uno_env.batch": "uno_env.envs.batch",
    "uno_env.demonstrations": "uno_env.record.arrays",
    "uno_env.trajectories": "uno_env.envs.trajectories",
    "uno_env.view": "uno_env.game.view",
}


class AliasFinder(MetaPathFinder, Loader):
    """Answers an import of an old path with the module at the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED_MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever `sys.modules` holds once the module has run.
        sys.modules[module.__name__] = import_module(MOVED_MODULES[module.__name__])
