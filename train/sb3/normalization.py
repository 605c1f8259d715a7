"""What `VecNormalize` did to a model's observations and rewards. A model's file doesn't hold it."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from uno_env._support.files import errors_prefixed_with, read_bytes
from uno_env.agents.neural.weights_file import MAX_WEIGHTS_BYTES
from uno_env.errors import UnoError
from uno_env.train.sb3.unpickling import rebuilt, unpickled


class Normalization(NamedTuple):
    """The running statistics, shared with their `VecNormalize`. None is for what it left alone."""

    observations: RunningMeanStd | None = None
    returns: RunningMeanStd | None = None
    clip: float = np.inf
    epsilon: float = 0.0

    @classmethod
    def of(cls, env: VecNormalize | None) -> "Normalization":
        if env is None:
            return cls()
        observations = env.obs_rms if env.norm_obs else None
        assert not isinstance(observations, dict)
        return cls(
            observations, env.ret_rms if env.norm_reward else None, env.clip_obs, env.epsilon
        )

    @classmethod
    def load(cls, path: Path, trust: bool) -> "Normalization":
        """Those in a file from `VecNormalize.save`."""
        content = read_bytes(path, MAX_WEIGHTS_BYTES)
        with errors_prefixed_with(path):
            try:
                return cls.of(rebuilt(unpickled(content, trust)))
            except UnoError:
                raise
            except Exception:  # A damaged pickle can raise anything.
                raise UnoError(
                    "This isn't a file from VecNormalize.save, or it is cut off."
                ) from None

    def normalize(self, observations: Tensor) -> Tensor:
        """The observations as the model saw them in training."""
        if self.observations is None:
            return observations
        mean = torch.tensor(self.observations.mean)
        deviation = torch.tensor(np.sqrt(self.observations.var + self.epsilon))
        return ((observations - mean) / deviation).clamp(-self.clip, self.clip).float()

    def in_rewards(self, values: Tensor) -> Tensor:
        """The model's values in units of the game's reward."""
        if self.returns is None:
            return values
        return values * float(np.sqrt(self.returns.var + self.epsilon))


def likely_statistics(model: Path) -> Path:
    """Where `CheckpointCallback` or RL Baselines3 Zoo put a model's statistics, or an example."""
    checkpoint = re.sub(r"(_\d+_steps)$", r"_vecnormalize\1", model.stem)
    places = [model.with_name(f"{checkpoint}.pkl"), model.with_suffix("") / "vecnormalize.pkl"]
    return next((path for path in places if path.is_file()), Path("FILE.pkl"))
