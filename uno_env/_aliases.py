"""The upper layers of a clone, which don't lie where their names say."""

from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_PACKAGE = Path(__file__).parent


class LayerFinder(MetaPathFinder):
    """Finds `agents/` and `train/` beside the package, in a clone that has no symlinks to them."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("uno_env.agents", "uno_env.train"):
            return None
        # In place of a symlink, Git leaves a small text file.
        is_missing = (_PACKAGE / name.removeprefix("uno_env.")).is_file()
        return PathFinder.find_spec(name, [str(_PACKAGE.parent)]) if is_missing else None
