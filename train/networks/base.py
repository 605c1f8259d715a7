"""What the algorithm needs from a network, whoever wrote it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import Tensors
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError
from uno_env.train.transfer import to_device, to_host

# The logit of an illegal action. It is finite, so that its share of the entropy is zero, not NaN.
ILLEGAL = -1e8

Forward = Callable[[Floats, NDArray[np.bool_], Floats], tuple[Floats, ...]]


class DivergenceError(UnoError):
    """The loss stopped being finite, and no code of the user's is to blame."""


class Trainable(ABC):
    """A policy and a value function that can be trained.

    A row of its inputs is a flattened observation, followed by `hidden_columns` numbers that the
    player can't see. `module` holds the weights.
    """

    module: nn.Module
    policy: nn.Module  # what callbacks see as `model.policy`
    encoder: Encoder
    hidden_columns = 0
    memory_size = 0

    @abstractmethod
    def __call__(
        self, inputs: Tensor, masks: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each row: the logits, with `ILLEGAL` where masked, the value and the memory."""

    def for_rollout(self, device: torch.device) -> Forward:
        """The network on NumPy arrays, giving logits. It holds until the weights change."""

        def forward(*arrays: NDArray[Any]) -> tuple[Floats, ...]:
            with torch.no_grad():
                return tuple(to_host(*self(*to_device(device, *arrays))))

        return forward

    @abstractmethod
    def player_weights(self) -> Tensors:
        """A copy of the weights that playing needs."""

    @abstractmethod
    def player(self, weights: Tensors, name: str, sample: bool) -> NetworkAgent:
        """An agent with these `player_weights`, which stays as it is while training goes on."""

    @abstractmethod
    def save_player(self, path: Path, **header: Any) -> None:
        """Write a weights file, with these keys in its header too."""

    @torch.no_grad()
    def move_towards(self, other: "Trainable", share: float) -> None:
        """Move each weight this share of the way to that of another network of the same shape."""
        pairs = zip(self.module.parameters(), other.module.parameters(), strict=True)
        for own, theirs in pairs:
            own.lerp_(theirs, share)
        for buffer, their_buffer in zip(self.module.buffers(), other.module.buffers(), strict=True):
            buffer.copy_(their_buffer)

    def write_hidden_inputs(self, states: States, games: Indices, inputs: Floats) -> None:  # noqa: B027
        """Fill the `hidden_columns` of `inputs`, for the seat to act in each of `games`."""

    def backward(self, loss: Tensor) -> None:
        """Add the loss's gradients to the module's."""
        loss.backward()

    def divergence_error(self) -> Exception:
        """What to raise when the loss or the weights are no longer finite."""
        return DivergenceError()


def copy_weights(module: nn.Module) -> Tensors:
    """The module's parameters and buffers as arrays that share no memory with it."""
    state = module.state_dict()
    return {name: np.array(each.cpu().numpy(), order="C") for name, each in state.items()}


def set_weights(module: nn.Module, weights: Tensors) -> None:
    """The inverse of `copy_weights`. It raises ValueError, with the cause, unless they all fit."""
    state = module.state_dict()
    for name in sorted(state.keys() | weights.keys()):
        if name not in state or name not in weights:
            raise ValueError(f"{name!r} is only in the {'network' if name in state else 'file'}")
        if (shape := tuple(state[name].shape)) != weights[name].shape:
            raise ValueError(
                f"{name!r} has the shape {shape}, and {weights[name].shape} in the file"
            )
    for name, _ in module.named_parameters():
        if not np.isfinite(weights[name]).all():
            raise ValueError(f"{name!r} has numbers that aren't finite")
    module.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
