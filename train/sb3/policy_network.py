"""A Stable-Baselines3 policy on NumPy arrays: with the weights that it has, or that it once had."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Self

import torch

from uno_env.agents.neural.kernels import Masks
from uno_env.agents.neural.weights_file import Tensors, check_layers
from uno_env.encodings import CARDS
from uno_env.encodings.layout import Floats
from uno_env.train.networks.base import copy_weights
from uno_env.train.networks.frozen import TorchNetwork
from uno_env.train.policy import ColorSharingPolicy
from uno_env.train.sb3.policy_module import POLICY_LOCK, PolicyModule


class PolicyNetwork(TorchNetwork):
    """It leaves out the critic when it only has to choose."""

    module: PolicyModule

    @property
    def tensors(self) -> Tensors:
        """Those of a `ColorSharingPolicy`, as a weights file names them."""
        layers = self.module.policy._layers
        check_layers(tensors := copy_weights(layers), layers.width, layers.depth)
        return tensors

    @property
    def plays_any_deck(self) -> bool:
        """Whether it is our policy on `cards`, whose logits are as wide as the masks."""
        policy = self.module.policy
        is_ours = type(policy) is ColorSharingPolicy and policy._encoding == CARDS.name
        return is_ours and self.module.normalization.observations is None

    def step(
        self, observations: Floats, masks: Masks, memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        with self._playing():
            if not self.plays_any_deck:
                return super().step(observations, masks, memory)
            policy = self.module.policy
            inputs = (torch.tensor(each, device=policy.device) for each in (observations, masks))
            with torch.no_grad():
                logits, values = policy._layers(*inputs)
            values = self.module.normalization.in_rewards(values)
            return logits.float().cpu().numpy(), values.float().cpu().numpy(), memory

    def __call__(self, observations: Floats, masks: Masks) -> Floats:
        if self.memory_size or self.plays_any_deck:
            return super().__call__(observations, masks)
        with self._playing(), torch.no_grad():
            return self.module.logits(torch.as_tensor(observations)).float().cpu().numpy()

    @contextmanager
    def _playing(self) -> Iterator[None]:
        """Each call leaves training mode, as the model may have learned since the last one."""
        self.module.policy.set_training_mode(False)
        yield


class PastNetwork(PolicyNetwork):
    """A learning policy as it once was: its live layers, which get the old weights for each call.

    The layers aren't copied. In a copy, a lambda or a compiled method would still call the live
    ones, and `weight_norm` can't be copied at all.
    """

    def __init__(self, module: PolicyModule) -> None:
        super().__init__(module)
        self._weights = copy.deepcopy({name: each.data for name, each in self._live().items()})

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _live(self) -> dict[str, torch.Tensor]:
        return dict([*self.module.named_parameters(), *self.module.named_buffers()])

    @contextmanager
    def _playing(self) -> Iterator[None]:
        with POLICY_LOCK, super()._playing():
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
