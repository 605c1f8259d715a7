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
from typing import Any, NamedTuple

import torch
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.policies import ActorCriticPolicy

from uno_env.agents.external.user_code import searching
from uno_env.errors import UnoError, short_repr

MAX_UNPACKED_BYTES = 4 * 2**30
_SERIALIZED = ":serialized:"


class Archive(NamedTuple):
    """The parts of a model's file that playing needs. Nothing in them has been unpickled."""

    folder: Path
    settings: dict[str, Any]
    weights: bytes

    @classmethod
    def read(cls, path: Path) -> "Archive":
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    limit = MAX_UNPACKED_BYTES // 2**30
                    raise UnoError(f"It unpacks to over {limit} GiB, the limit.")
                settings = json.loads(archive.read("data"))
                if _SERIALIZED not in settings["policy_class"]:
                    raise ValueError
                return cls(path.absolute().parent, settings, archive.read("policy.pth"))
        except UnoError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, RecursionError):
            raise UnoError("This isn't a Stable-Baselines3 model, or it is cut off.") from None

    def setting(self, name: str) -> Any:
        """An attribute of the saved model, or None. This runs pickle."""
        stored = self.settings.get(name)
        if not (isinstance(stored, dict) and _SERIALIZED in stored):
            return stored
        with searching(self.folder), searching(Path.cwd()):
            return _Unpickler(io.BytesIO(base64.b64decode(stored[_SERIALIZED]))).load()

    def policy(self) -> Any:
        """The policy with its weights, on the processor."""
        kind, options = self.setting("policy_class"), dict(self.setting("policy_kwargs") or {})
        if issubclass(options.get("optimizer_class", object), _Missing):
            del options["optimizer_class"]
            options.pop("optimizer_kwargs", None)
        if issubclass(kind, ActorCriticPolicy):
            options["use_sde"] = False
        spaces = self.setting("observation_space"), self.setting("action_space")
        schedules = [] if issubclass(kind, ARSPolicy) else [lambda _: 0.0]
        with torch.random.fork_rng(devices=[]):  # Making a policy draws its first weights.
            policy = kind(*spaces, *schedules, **options)
        policy.load_state_dict(torch.load(io.BytesIO(self.weights), "cpu", weights_only=True))
        return policy


class _Missing:
    """Stands for a class or function that can't be imported. Only using it is an error."""

    problem: str

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        raise UnoError(cls.problem)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError) as error:
            problem = (
                f"The model needs {short_repr(name)} from the module {short_repr(module)} "
                f"({str(error)[:200]}). Install that module, or put it in the working folder or "
                "beside the model."
            )
            return type("Missing", (_Missing,), {"problem": problem})
