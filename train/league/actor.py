"""Asking the learner's network for a step of the games, on the processor or on a device."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from uno_env.encodings.layout import Floats
from uno_env.train.league.rollout import OpenChoices, Rollout
from uno_env.train.networks.base import Trainable
from uno_env.train.transfer import Parcel, to_host

# The scores, the values and the memory.
Answer = tuple[Floats, ...]
# It writes the inputs, masks and memory of some decisions.
Describe = Callable[[Floats, NDArray[np.bool_], Floats], None]


class Actor:
    """The network as it is now, on the processor. It fills in rows of the rollout."""

    def __init__(self, network: Trainable, rollout: Rollout) -> None:
        self._rollout, self._forward = rollout, network.for_rollout(rollout.device)
        self._inputs = rollout.inputs.numpy()

    def ask(self, rows: slice, describe: Describe) -> tuple[OpenChoices, Callable[[], Answer]]:
        """The decisions, and a function that gives the answer."""
        rollout = self._rollout
        arrays = (self._inputs[rows], rollout.masks[rows], rollout.memory[rows])
        describe(*arrays)
        return OpenChoices(*arrays, rollout.lots[rows]), lambda: self._forward(*arrays)


class DeviceActor:
    """As `Actor`, with one copy each way. The device works while the caller steps other games."""

    def __init__(self, network: Trainable, rollout: Rollout) -> None:
        self._network, self._rollout = network, rollout
        self._outputs: list[Any] = []  # of the last question: tensors, until they are fetched

    def ask(self, rows: slice, describe: Describe) -> tuple[OpenChoices, Callable[[], Answer]]:
        rollout = self._rollout
        masks, memory = rollout.masks[rows], rollout.memory[rows]
        shapes = ((len(masks), rollout.inputs.shape[1]), masks.shape, memory.shape)
        parcel = Parcel(rollout.device, *zip(shapes, (np.float32, bool, np.float32), strict=True))
        describe(*parcel.arrays)
        inputs, masks[:], memory[:] = parcel.arrays
        # Later on, fetching the last answer would wait for this one too.
        _fetch(self._outputs)
        given = parcel.send()
        rollout.inputs[rows] = given[0]
        with torch.no_grad():
            outputs = self._outputs = list(self._network(*given))
        return OpenChoices(inputs, masks, memory, rollout.lots[rows]), lambda: _fetch(outputs)


def _fetch(outputs: list[Any]) -> Answer:
    if outputs and isinstance(outputs[0], torch.Tensor):
        outputs[:] = to_host(*outputs)
    return tuple(outputs)
