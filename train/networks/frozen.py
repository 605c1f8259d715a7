"""A user's torch module as a network that plays."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import nn

from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.kernels import Masks
from uno_env.agents.neural.weights_file import Tensors
from uno_env.encodings.layout import Floats
from uno_env.train.networks.base import copy_weights
from uno_env.train.networks.prior import with_weights
from uno_env.train.networks.user_module import masked_call, memory_size_of


class TorchNetwork(FrozenNetwork):
    def __init__(self, module: nn.Module) -> None:
        self.module, self.memory_size = module, memory_size_of(module)

    @property
    def tensors(self) -> Tensors:
        return copy_weights(self.module)

    def step(
        self, observations: Floats, masks: Masks, memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        inputs = map(torch.tensor, (observations, masks, memory))
        with torch.no_grad():
            logits, values, after = masked_call(self.module, *inputs)
        return logits.detach().numpy(), values.detach().numpy(), after.detach().numpy()


class RemadeNetwork(TorchNetwork):
    """A module from `make`, with these weights. It shares none with `apart_from`, or a new one.

    It travels to another process as that recipe, since `torch.compile` and `weight_norm` make
    modules that can't be pickled.
    """

    def __init__(
        self,
        make: Callable[..., nn.Module],
        weights: Tensors,
        spec: str,
        apart_from: nn.Module | None = None,
    ) -> None:
        self._make, self._spec = make, spec
        module = make(apart_from=make() if apart_from is None else apart_from)
        super().__init__(with_weights(module, weights, spec))

    def __reduce__(self) -> tuple[Any, ...]:
        return RemadeNetwork, (self._make, self.tensors, self._spec)

    def __deepcopy__(self, memo: object) -> Self:
        return self
