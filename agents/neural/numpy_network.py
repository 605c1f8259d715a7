"""The colour-sharing network with fixed weights, for playing without torch."""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.neural import network
from uno_env.agents.neural.weights_file import Tensors, shape_of
from uno_env.encodings.layout import Floats

_ROWS_IN_CACHE = 256


class NumpyNetwork:
    """The network of `network.py` with fixed weights. Calling it gives logits."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        self._depth = shape_of(tensors)[1]

    def __call__(self, observations: Floats, masks: NDArray[np.bool_]) -> Floats:
        return self.evaluate(observations, masks)[0]

    def evaluate(self, observations: Floats, masks: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Each row's logits and value."""
        ops = network.Operations(self._linear, np.concatenate, _split, _relu, _pool)
        logits = np.empty((len(observations), network.ACTIONS), np.float32)
        values = np.empty(len(observations), np.float32)
        for start in range(0, len(observations), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            inputs = observations[rows].T[network.INPUT_ORDER]
            colors, summary = network.features(ops, self._depth, inputs)
            logits[rows] = network.logits(ops, inputs, colors, summary).T
            values[rows] = network.values(ops, summary)
        return logits, values

    def _linear(self, layer: str, inputs: Floats) -> Floats:
        outputs = self.tensors[f"{layer}.weight"] @ inputs.reshape(len(inputs), -1)
        outputs += self.tensors[f"{layer}.bias"][:, None]
        return outputs.reshape(-1, *inputs.shape[1:])


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)


def _pool(values: Floats) -> Floats:
    return values.sum(1) * np.float32(1 / network.COLORS)


def _split(values: Floats, sizes: tuple[int, ...]) -> list[Floats]:
    return [values[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]
