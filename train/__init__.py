"""Training of players with PPO. Needs the `train` extra."""

from typing import TYPE_CHECKING, Any

from uno_env._support.lazy import lazy_exports
from uno_env.errors import require_extra

if TYPE_CHECKING:
    from uno_env.train.config import TrainConfig
    from uno_env.train.policy import ColorSharingPolicy
    from uno_env.train.run.loop import Run, resume, train
    from uno_env.train.sb3.self_play import SelfPlayCallback
    from uno_env.train.sb3.vec_env import UnoVecEnv

__all__ = [
    "ColorSharingPolicy",
    "Run",
    "SelfPlayCallback",
    "TrainConfig",
    "UnoVecEnv",
    "resume",
    "train",
]

_load, __dir__ = lazy_exports(
    __name__,
    {
        "ColorSharingPolicy": "policy",
        "Run": "run.loop",
        "SelfPlayCallback": "sb3.self_play",
        "TrainConfig": "config",
        "UnoVecEnv": "sb3.vec_env",
        "resume": "run.loop",
        "train": "run.loop",
    },
)

_NEEDED = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib", "tomli_w")


def __getattr__(name: str) -> Any:
    if name in __all__ and name != "TrainConfig":
        require_extra("train", "Training", *_NEEDED)
    return _load(name)
