"""Reading the pickles of Stable-Baselines3, which run code only for a caller who trusts them.

Without trust, every name in a pickle becomes an `Outline`, so the pickle imports nothing and calls
nothing real. `rebuilt` then makes the few objects that a stock model needs, from plain data.
"""

import io
import pickle
import re
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor, NatureCNN
from torch import nn
from torch.nn.modules import activation

from uno_env.agents.envs.learner_games import SPACE_ORIGIN
from uno_env.errors import UnoError, short_repr
from uno_env.train.policy import ColorSharingPolicy

_ALGORITHMS = (PPO, MaskablePPO, RecurrentPPO, DQN, QRDQN, ARS)
# A file may choose among these, and give them numbers. All that they do is build layers.
_KNOWN_CLASSES = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (
        *(policy for algorithm in _ALGORITHMS for policy in algorithm.policy_aliases.values()),
        *(getattr(activation, name) for name in activation.__all__),
        nn.Identity,
        ColorSharingPolicy,
        FlattenExtractor,
        NatureCNN,
    )
}
_NUMPY_CORE = re.compile(r"^numpy\._?core\.\w+\.")  # NumPy 2 renamed its modules.


class Outline(type):
    """What a pickle says of an object: who would make it, from what, and with what state.

    It is a class because a pickle may use anything that it has made as one.
    """

    module: str
    name: str
    arguments: tuple[Any, ...] | None
    state: Any

    def __setitem__(cls, key: Any, value: Any) -> None:
        """No container is rebuilt, so its items are dropped."""

    def extend(cls, items: Any) -> None:
        """As above."""


class _Recording(metaclass=Outline):
    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        return _outline(cls.module, cls.name, arguments)

    @classmethod
    def __setstate__(cls, state: Any) -> None:
        cls.state = state


def _outline(module: str, name: str, arguments: tuple[Any, ...] | None = None) -> Outline:
    facts = {"module": module, "name": name, "arguments": arguments, "state": None}
    return Outline("Recorded", (_Recording,), facts)


class _OutlineUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _outline(module, name)


class _Missing:
    """Stands for a class or function that can't be imported. Only using it is an error."""

    problem: str

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        raise UnoError(cls.problem)


class _TrustingUnpickler(pickle.Unpickler):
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


def unpickled(content: bytes, trust: bool) -> Any:
    """A pickle's value. Without trust, all but its plain data are outlines."""
    return (_TrustingUnpickler if trust else _OutlineUnpickler)(io.BytesIO(content)).load()


def rebuilt(value: Any) -> Any:
    """The value with real objects for its outlines. One that would need other code is refused."""
    if type(value) is dict:
        return {key: rebuilt(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(rebuilt, value))
    if not isinstance(value, Outline):
        return value
    name, state = _NUMPY_CORE.sub("numpy.", f"{value.module}.{value.name}"), value.state
    match name, value.arguments:
        case _, None if name in _KNOWN_CLASSES:
            return _KNOWN_CLASSES[name]
        case "numpy.scalar", (dtype, content):
            return _array(content, dtype, ())[()]
        case "numpy._frombuffer", (content, dtype, shape, "K", axes):
            return _array(content, dtype, shape).transpose(axes)
        case "numpy._frombuffer", (content, dtype, shape, order):
            return _array(content, dtype, shape, order)
        case "numpy._reconstruct", (_, _, _):
            _, shape, dtype, is_fortran, content = state
            return _array(content, dtype, shape, "F" if is_fortran else "C")
        case "gymnasium.spaces.box.Box", ():
            low, high = rebuilt([state["low"], state["high"]])
            box = spaces.Box(low, high, dtype=low.dtype)
            setattr(box, SPACE_ORIGIN, rebuilt(state.get(SPACE_ORIGIN, {})))
            return box
        case "gymnasium.spaces.discrete.Discrete", ():
            return spaces.Discrete(rebuilt(state["n"]), start=rebuilt(state["start"]))
        case "stable_baselines3.common.running_mean_std.RunningMeanStd", ():
            return SimpleNamespace(**rebuilt(state))
        case "stable_baselines3.common.vec_env.vec_normalize.VecNormalize", ():
            wanted = ("norm_obs", "obs_rms", "clip_obs", "norm_reward", "ret_rms", "epsilon")
            return SimpleNamespace(**{key: rebuilt(state.get(key)) for key in wanted})
    needed = "code of its own" if "cloudpickle" in value.module else short_repr(name)
    raise UnoError(
        f"Opening this would run {needed}. If you trust the file, add :trust=true after the "
        "model's path."
    )


def _array(content: bytes, dtype: Outline, shape: tuple[int, ...], order: Any = "C") -> Any:
    """Only numbers: an array of objects would take the file's bytes for addresses."""
    assert dtype.arguments is not None
    code = f"{dtype.state[1]}{dtype.arguments[0]}"
    if not re.fullmatch(r"[<>|][biuf]\d", code):
        raise ValueError(f"an array of {short_repr(code)}")
    return np.frombuffer(content, code).reshape(shape, order=order).copy()
