"""A user's own Stable-Baselines3 model as an agent. `agents.load` leads here."""

import json
import logging
import random
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import DQN, PPO

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with
from uno_env.agents.base import BatchAgent
from uno_env.agents.external.user_code import reporting
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import LAYOUTS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import built_in_encoder
from uno_env.errors import UnoError, printable

MAX_UNPACKED_BYTES = 4 * 2**30

_TURN = threading.Lock()
_logger = logging.getLogger("uno_env")


class _Scores:
    """A policy's logits or action values. The agent applies the mask, so any algorithm will do."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def __call__(self, observations: Floats, masks: NDArray[np.bool_]) -> Floats:
        policy = self._policy
        policy.set_training_mode(False)
        inputs = torch.as_tensor(observations, device=policy.device)
        with torch.no_grad():
            if hasattr(policy, "q_net"):
                scores = policy.q_net(inputs)
            elif hasattr(policy, "quantile_net"):
                scores = policy.quantile_net(inputs).mean(dim=1)
            else:
                scores = self._logits(inputs)
        return scores.float().cpu().numpy()

    def _logits(self, inputs: torch.Tensor) -> torch.Tensor:
        # A policy keeps its last distribution in an attribute, so threads must take turns.
        with _TURN:
            return self._policy.get_distribution(inputs).distribution.logits


def model_agent(
    model: Any, encoding: str | None = None, sample: bool = False, seed: int = 0
) -> Any:
    """The encoding is found from the model's observation space, unless it is named."""
    space, actions = model.observation_space, model.action_space
    if not isinstance(space, spaces.Box) or actions != spaces.Discrete(NUM_ACTIONS):
        raise UnoError(
            f"This model wasn't trained on Uno-v0: it takes {type(space).__name__} observations "
            f"and {actions} actions. Wrap it in agents.BatchAgent to adapt it."
        )
    names = list(LAYOUTS) if encoding is None else [checks.choice("encoding", encoding, LAYOUTS)]
    fitting = [name for name in names if built_in_encoder(name).shape == space.shape]
    if not fitting:
        raise UnoError(
            f"This model's observations have the shape {space.shape}, which isn't that of "
            f"{' or '.join(names)}. Wrap it in agents.BatchAgent with its own encoding."
        )
    if len(fitting) > 1:
        _logger.info(f"Taking the encoding to be {fitting[0]}. If not, add :encoding={fitting[1]}.")
    name = type(model).__name__
    return BatchAgent(_Scores(model.policy), fitting[0], name=name, sample=sample, seed=seed)


def load_model(path: Path, encoding: str | None = None, sample: bool = False, seed: int = 0) -> Any:
    """The model in a file from `model.save`."""
    with errors_prefixed_with(path):
        algorithm = _algorithm(path)
        _logger.warning(f"Loading {printable(str(path))} runs pickle. Load only models you trust.")
        # A replay buffer would be allocated at its full size, and schedules needn't unpickle.
        unused = {"buffer_size": 1, "n_envs": 1, "learning_rate": 0.0, "clip_range": 0.0}
        with reporting("Loading the model"), _keeping_random_state():
            model = algorithm.load(path, device="cpu", custom_objects=unused)
        agent = model_agent(model, encoding, sample, seed)
    agent.name = ""  # so that it goes by its path
    return agent


def _algorithm(path: Path) -> Any:
    """The class that can load the file, told from its plain-text part."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UnoError(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB, the limit.")
            settings = json.loads(archive.read("data"))
            module = settings["policy_class"]["__module__"]
    except UnoError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, RecursionError):
        raise UnoError("This isn't a Stable-Baselines3 model, or it is cut off.") from None
    if "exploration_fraction" in settings:
        return QRDQN if "n_quantiles" in settings else DQN
    if "recurrent" in module:
        raise UnoError("A recurrent model has a memory. Give it a class with reset and act(view).")
    # MaskablePPO refuses other policies. PPO loads those of A2C and TRPO as well as its own.
    return PPO if module.startswith("stable_baselines3") else MaskablePPO


@contextmanager
def _keeping_random_state() -> Iterator[None]:
    """Loading a model seeds the global generators."""
    plain, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(plain)
        np.random.set_state(numpy)
