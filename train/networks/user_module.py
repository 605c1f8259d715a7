"""Making a user's torch module or Stable-Baselines3 policy, and calling it with checks."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from uno_env._support.checks import is_whole
from uno_env._support.faults import reporting_faults, unwrapped, wrong_result
from uno_env.encodings import CARDS
from uno_env.encodings.moves import LINK_SCALE
from uno_env.errors import UnoError, short_repr
from uno_env.train.networks.base import ILLEGAL
from uno_env.train.sb3.policy_module import PolicyModule

MAX_MEMORY_SIZE = 65_536
_TRIAL_ROWS = 3


def make_module(
    maker: Callable[..., Any],
    space: spaces.Box,
    actions: int,
    seed: int = 0,
    apart_from: nn.Module | None = None,
) -> nn.Module:
    """The user's module, called once so that its lazy layers exist and its faults show early.

    It shares no weights with `apart_from`, which the same maker made. A deep copy of that one
    wouldn't do: its lambdas and compiled methods would still run the original's layers.
    """
    kind = unwrapped(maker)
    if isinstance(kind, nn.Module):
        raise UnoError(f"Give the network's class, {type(kind).__name__}, and not an instance.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        with reporting_faults("network", maker):
            module = _checked(maker, _construct(maker, space, actions))
            if apart_from is not None:
                module = _unshared(module, apart_from)
        try_module(module.cpu().float().eval(), space.shape, actions)
    return module


def try_module(module: nn.Module, shape: tuple[int, ...], actions: int) -> list[float]:
    """The logits and value for a fixed input. A network that is loaded again should match them."""
    # Not all zeros, which a network that divides by the size of its hand would fail on.
    observations = torch.ones(_TRIAL_ROWS, *shape)
    if shape == CARDS.shape:  # A link of 1 would lead beyond the last move.
        observations[:, CARDS.slices["links"]] = 1 / LINK_SCALE
    memory = torch.zeros(_TRIAL_ROWS, memory_size_of(module))
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        logits, values, _ = _call(module, observations, memory, actions)
    return torch.cat([logits[0], values[:1]]).nan_to_num().tolist()


def _checked(maker: Callable[..., Any], module: Any) -> nn.Module:
    if isinstance(module, MaskableActorCriticPolicy):
        module = PolicyModule(module)
    if isinstance(module, BasePolicy):
        raise wrong_result("network", maker, "has no masks. Subclass MaskableActorCriticPolicy.")
    if not isinstance(module, nn.Module):
        raise wrong_result("network", maker, f"must be a torch module, not {short_repr(module)}.")
    size: Any = getattr(module, "memory_size", 0)
    if not is_whole(size) or not 0 <= size <= MAX_MEMORY_SIZE:
        problem = f"needs a memory_size from 0 to {MAX_MEMORY_SIZE:,}, not {short_repr(size)}."
        raise wrong_result("network", maker, problem)
    return module


def _unshared(module: nn.Module, other: nn.Module) -> nn.Module:
    """A maker may put one layer or tensor, such as a pretrained one, into all that it makes."""
    if set(module.parameters()) & set(other.parameters()):
        return copy.deepcopy(module)
    taken = {weight.data_ptr() for weight in other.parameters()}
    for weight in module.parameters():
        if not nn.parameter.is_lazy(weight) and weight.data_ptr() in taken:
            weight.data = weight.data.clone()
    return module


def _construct(maker: Callable[..., Any], space: spaces.Box, actions: int) -> Any:
    kind, policy_arguments = unwrapped(maker), (space, spaces.Discrete(actions), lambda _: 0.0)
    if isinstance(kind, type) and issubclass(kind, BaseFeaturesExtractor):
        extractor: Any = maker
        return MaskableActorCriticPolicy(*policy_arguments, features_extractor_class=extractor)
    is_policy = isinstance(kind, type) and issubclass(kind, BasePolicy)
    if is_policy or "lr_schedule" in inspect.signature(kind).parameters:
        return maker(*policy_arguments)
    return maker(space.shape, actions)


def memory_size_of(module: nn.Module) -> int:
    return int(getattr(module, "memory_size", 0))


def as_written(module: nn.Module) -> nn.Module:
    """The object that the user wrote, for messages."""
    return module.policy if isinstance(module, PolicyModule) else module


def _call(
    module: nn.Module, observations: Tensor, memory: Tensor, actions: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The module's logits, values and next memory, in float32 and with their shapes checked."""
    rows = len(observations)
    if rows == 1:  # `squeeze()` would drop the batch's axis, so the module sees the row twice.
        twice = _call(module, torch.cat([observations] * 2), torch.cat([memory] * 2), actions)
        return twice[0][:1], twice[1][:1], twice[2][:1]
    shapes: dict[str, tuple[int, ...]] = {"logits": (rows, actions), "values": (rows,)}
    # The module gets copies, so that one that works in place can't change what was recorded.
    arguments = [observations.clone()]
    if memory.shape[1]:
        shapes["memory"] = tuple(memory.shape)
        arguments.append(memory.clone())
    with reporting_faults("network", as_written(module)):
        outputs = module(*arguments)
    is_tensors = isinstance(outputs, tuple | list) and all(map(torch.is_tensor, outputs))
    if not is_tensors or len(outputs) != len(shapes):
        given = f"{len(outputs)} tensors" if is_tensors else f"a {type(outputs).__name__}"
        problem = f"must return the tensors ({', '.join(shapes)}), not {given}."
        raise wrong_result("network", as_written(module), problem)
    checked = []
    for (name, shape), output in zip(shapes.items(), outputs, strict=True):
        if output.shape != shape and (name, output.shape) != ("values", (rows, 1)):
            problem = (
                f"must give {name} of shape {shape} for {rows} rows, not {tuple(output.shape)}."
            )
            raise wrong_result("network", as_written(module), problem)
        checked.append(output.reshape(shape).float())
    return checked[0], checked[1], checked[2] if memory.shape[1] else memory


def masked_call(
    module: nn.Module, observations: Tensor, masks: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """As `_call`, with the mask applied, and with every number checked."""
    logits, values, memory = _call(module, observations, memory, masks.shape[1])
    logits = torch.where(masks, logits, ILLEGAL)
    for name, output in (("logits", logits), ("values", values), ("memory", memory)):
        # Asking a GPU would wait for it. There, the end of the update finds the fault.
        if output.is_cpu and not math.isfinite(output.detach().sum()):
            problem = f"gave NaN or infinity in its {name}."
            raise wrong_result("network", as_written(module), problem)
    return logits, values, memory
