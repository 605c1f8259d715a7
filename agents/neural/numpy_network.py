"""The colour-sharing network with fixed weights, for playing without torch."""

import functools
from typing import Any

import numpy as np

from uno_env.agents.neural import network
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.kernels import Masks
from uno_env.agents.neural.program import Program
from uno_env.agents.neural.weights_file import Tensors, encoding_of, shape_of
from uno_env.encodings.layout import Floats


class NumpyNetwork(FrozenNetwork):
    """The network of `network.py`. An illegal action's logit is minus infinity."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        self._program = _program(*shape_of(tensors), encoding_of(tensors))
        self._weights = self._program.pack(tensors)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tensors,)

    def step(
        self, observations: Floats, masks: Masks, memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        logits, values, _ = self._program.forward(self._weights, observations, masks, -np.inf)
        return logits, values[:, 0], memory


@functools.cache
def _program(width: int, depth: int, encoding: str) -> Program:
    return Program(
        lambda ops, observations: network.forward(ops, depth, observations, encoding)[:2],
        network.layer_shapes(width, depth, encoding),
    )
