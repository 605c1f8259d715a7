"""Trained networks as agents, on NumPy."""

from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uno_env._support.files import PathLike
from uno_env.agents.base import BatchAgent, choices_in, probabilities_of
from uno_env.agents.neural import network
from uno_env.agents.neural.weights_file import Tensors, load_weights, shape_of
from uno_env.cards import ACTION_NAMES, NUM_ACTIONS, NUM_COLORS
from uno_env.encodings.layout import Floats
from uno_env.game.view import View

__all__ = ["NetworkAgent"]

_ROWS_IN_CACHE = 256


class NumpyNetwork:
    """The network of `network.py` with fixed weights. Calling it gives logits."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        self._depth = shape_of(tensors)[1]

    def __call__(self, observations: Floats, masks: object = None) -> Floats:
        ops, logits = self._operations(), np.empty((len(observations), NUM_ACTIONS), np.float32)
        for start in range(0, len(observations), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            inputs = observations[rows].T[network.INPUT_ORDER]
            logits[rows] = network.logits(
                ops, inputs, *network.features(ops, self._depth, inputs)
            ).T
        return logits

    def values(self, observations: Floats) -> Floats:
        ops, inputs = self._operations(), observations.T[network.INPUT_ORDER]
        return network.values(ops, network.features(ops, self._depth, inputs)[1])

    def _operations(self) -> network.Operations:
        return network.Operations(self._linear, np.concatenate, _split, _relu, _pool)

    def _linear(self, layer: str, inputs: Floats) -> Floats:
        outputs = self.tensors[f"{layer}.weight"] @ inputs.reshape(len(inputs), -1)
        outputs += self.tensors[f"{layer}.bias"][:, None]
        return outputs.reshape(-1, *inputs.shape[1:])


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)


def _pool(values: Floats) -> Floats:
    return values.sum(1) * np.float32(1 / NUM_COLORS)


def _split(values: Floats, sizes: tuple[int, ...]) -> list[Floats]:
    return [values[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]


class NetworkAgent(BatchAgent):
    """A network from `uno train`, as `agents.load` gives it. It takes its likeliest action.

    `metadata` is its file's header, whose `training` tells what made it.
    """

    def __init__(self, tensors: Tensors, metadata: dict[str, Any], **options: Any) -> None:
        self._network = NumpyNetwork(tensors)
        self.metadata = metadata
        super().__init__(self._network, metadata["encoding"], **options)

    @classmethod
    def _load(cls, path: PathLike, **options: Any) -> Self:
        return cls(*load_weights(path), **{"name": str(path), **options})

    def probabilities(self, view: View) -> dict[str, float]:
        """The network's probability for each legal action, by name."""
        legal = choices_in(view)
        masks: NDArray[np.bool_] = np.isin(np.arange(NUM_ACTIONS), legal)[None]
        shares = probabilities_of(self._network(view.observation(self.encoding)[None]), masks)
        return {ACTION_NAMES[action]: float(shares[0, action]) for action in legal}

    def win_estimate(self, view: View) -> float:
        """The chance of winning for the seat to act, by a network trained on the `win` reward."""
        choices_in(view)
        value = float(self._network.values(view.observation(self.encoding)[None])[0])
        sides = view.rules.players // (2 if view.rules.teams else 1)
        loss = -1 / (sides - 1)
        return min(max((value - loss) / (1 - loss), 0.0), 1.0)
