"""Training of players. Needs the `train` extra."""

import lazy_loader

from uno_env.errors import require_extra

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_NEEDED = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib", "tomli_w")


def __getattr__(name: str) -> object:
    if name in __all__ and name != "TrainConfig":
        require_extra("train", "Training", *_NEEDED)
    return _load(name)
