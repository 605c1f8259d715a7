"""Training of players with MaskablePPO. Needs the `train` extra."""

from typing import TYPE_CHECKING, Any

from uno_env.errors import require_extra
from uno_env.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.train.vec_env import UnoVecEnv

__all__ = [
    "UnoVecEnv",
]

_load, __dir__ = lazy_exports(
    __name__,
    {
        "UnoVecEnv": "vec_env",
    },
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        require_extra("train", f"{__name__}.{name}", "torch", "stable_baselines3", "sb3_contrib")
    return _load(name)
