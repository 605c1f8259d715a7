"""The modules that older pickles name, and that are gone."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from uno_env.errors import UnoError

_HOMES = {
    "uno_env.demonstrations": "uno_env.record.arrays",
    "uno_env.game.view": "uno_env.game.game",
    "uno_env.record.format": "uno_env.stored.pickled_records",
    "uno_env.record_format": "uno_env.stored.pickled_records",
    "uno_env.trajectories": "uno_env.envs.trajectories",
    "uno_env.view": "uno_env.game.game",
}
# A pickled environment of these releases names such a module before it says its version.
_ENVIRONMENTS = {
    "uno_env._support.pickling": "1.4.0",
    "uno_env.aec": "1.0",
    "uno_env.agents.envs.learner": "1.4.0",
    "uno_env.agents.seats": "1.0",
    "uno_env.agents.vector_env": "1.0",
    "uno_env.batch": "1.0",
    "uno_env.train.vec_env": "1.0",
}


class PickledModuleFinder(MetaPathFinder, Loader):
    """Gives a pickle the module that has its class today, or refuses a pickled environment."""

    def __init__(self, version: str) -> None:
        self._version = version

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _HOMES or name in _ENVIRONMENTS else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in _ENVIRONMENTS:
            raise other_version_error(_ENVIRONMENTS[name], self._version)
        # An import returns whatever `sys.modules` holds once the module has run.
        sys.modules[name] = import_module(_HOMES[name])


def other_version_error(pickled_by: str, version: str) -> UnoError:
    return UnoError(
        f"This environment was pickled by uno-env {pickled_by}, and a pickled environment opens "
        f"only in the version that wrote it, not in {version}. Make a new environment, or "
        "install that version. To keep a game, store its Record or pickle the Game."
    )
