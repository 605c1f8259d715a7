"""Reading the policy out of a file from `model.save`.

The algorithm isn't rebuilt. So its class, schedules, buffers and optimiser needn't exist any more.
"""

import base64
import io
import json
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import Any

import torch
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.policies import ActorCriticPolicy

from uno_env._support.user_code import searching
from uno_env.errors import UnoError
from uno_env.train.sb3.unpickling import rebuilt, unpickled

MAX_UNPACKED_BYTES = 4 * 2**30
_SERIALIZED = ":serialized:"


class Archive:
    """The parts of a model's file that playing needs. Nothing in them has been unpickled."""

    def __init__(self, path: Path, trust: bool) -> None:
        self.folder, self.trust = path.absolute().parent, trust
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    limit = MAX_UNPACKED_BYTES // 2**30
                    raise UnoError(f"It unpacks to over {limit} GiB, the limit.")
                self.settings = json.loads(archive.read("data"))
                if _SERIALIZED not in self.settings["policy_class"]:
                    raise ValueError
                self.weights = archive.read("policy.pth")
        except UnoError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, RecursionError):
            raise UnoError("This isn't a Stable-Baselines3 model, or it is cut off.") from None

    def setting(self, name: str) -> Any:
        """An attribute of the saved model, or None."""
        return rebuilt(self._stored(name))

    def policy(self) -> Any:
        """The policy with its weights, on the processor."""
        kind = self.setting("policy_class")
        options = {
            key: rebuilt(value)
            for key, value in (self._stored("policy_kwargs") or {}).items()
            if key not in ("optimizer_class", "optimizer_kwargs")
        }
        if issubclass(kind, ActorCriticPolicy):
            options["use_sde"] = False
        spaces = self.setting("observation_space"), self.setting("action_space")
        schedules = [] if issubclass(kind, ARSPolicy) else [lambda _: 0.0]
        with torch.random.fork_rng(devices=[]):  # Making a policy draws its first weights.
            policy = kind(*spaces, *schedules, **options)
        try:
            weights = torch.load(io.BytesIO(self.weights), "cpu", weights_only=True)
        except pickle.UnpicklingError:  # Its message would advise running the pickle.
            raise UnoError("Its weights are damaged, or hold more than tensors.") from None
        policy.load_state_dict(weights)
        return policy

    def _stored(self, name: str) -> Any:
        stored = self.settings.get(name)
        if not (isinstance(stored, dict) and _SERIALIZED in stored):
            return stored
        content = base64.b64decode(stored[_SERIALIZED])
        if not self.trust:  # A file beside the model mustn't become importable either.
            return unpickled(content, trust=False)
        with searching(self.folder), searching(Path.cwd()):
            return unpickled(content, trust=True)
