"""A Stable-Baselines3 policy on NumPy arrays: with the weights that it has, or that it once had."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from uno_env.encodings.layout import Floats
from uno_env.train.networks.custom import FrozenModule
from uno_env.train.sb3.policy_module import POLICY_LOCK, PolicyModule


class PolicyNetwork(FrozenModule):
    """Each call leaves training mode, as the model may have learned since the last one."""

    module: PolicyModule

    def evaluate(self, observations: Floats, masks: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        self.module.normalization.check_values()
        return super().evaluate(observations, masks)

    def step(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        self.module.policy.set_training_mode(False)
        return super().step(observations, masks, memory)

    def logits(self, observations: Floats) -> Floats:
        self.module.policy.set_training_mode(False)
        with torch.no_grad():
            return self.module.logits(torch.as_tensor(observations)).float().cpu().numpy()


class PastNetwork(PolicyNetwork):
    """A learning policy as it once was: its live layers, which get the old weights for each call.

    The layers aren't copied. In a copy, a lambda or a compiled method would still call the live
    ones, and `weight_norm` can't be copied at all.
    """

    def __init__(self, module: PolicyModule, actions: int) -> None:
        super().__init__(module, actions)
        self._weights = copy.deepcopy({name: each.data for name, each in self._live().items()})

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def step(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        with self._old_weights():
            return super().step(observations, masks, memory)

    def logits(self, observations: Floats) -> Floats:
        with self._old_weights():
            return super().logits(observations)

    def _live(self) -> dict[str, torch.Tensor]:
        return dict([*self.module.named_parameters(), *self.module.named_buffers()])

    @contextmanager
    def _old_weights(self) -> Iterator[None]:
        with POLICY_LOCK:
            live = self._live()
            tensors = [live[name] for name in self._weights]
            newest = [tensor.data for tensor in tensors]
            try:
                _set_data(tensors, self._weights.values())
                yield
            finally:
                _set_data(tensors, newest)


def _set_data(tensors: list[torch.Tensor], values: Iterable[torch.Tensor]) -> None:
    # Ctrl-C could stop a Python loop halfway, and leave the learner with some old weights.
    list(map(setattr, tensors, repeat("data"), values))
