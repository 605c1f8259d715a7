"""Gradient steps, which every algorithm takes through `Updater.step`."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from uno_env.train.config import TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.networks.base import Trainable
from uno_env.train.optimizer.soap import Soap

MAX_GRADIENT_NORM = 0.5


def _make_optimizer(config: TrainConfig, weights: list[Any]) -> torch.optim.Optimizer:
    if config.optimizer == "soap":
        return Soap(weights)
    return torch.optim.Adam(weights, eps=1e-5, fused=weights[0].device.type in ("cpu", "cuda"))


class Updater:
    """Takes gradient steps. Workers average their gradients, so their weights stay equal."""

    def __init__(
        self, networks: Mapping[str, Trainable], config: TrainConfig, group: WorkerGroup
    ) -> None:
        """`networks` are keyed by what their parameters' names begin with."""
        self._network, self._group = networks[""], group
        self.parameters = {
            prefix + name: each
            for prefix, network in networks.items()
            for name, each in network.module.named_parameters()
            if each.requires_grad
        }
        weights = list(self.parameters.values())
        self.optimizer = _make_optimizer(config, weights)
        # Each gradient is a view of this one tensor, which is sent and clipped as a whole.
        sizes = [weight.numel() for weight in weights]
        self._gradient = weights[0].new_zeros(sum(sizes))
        self._views = []
        for weight, part in zip(weights, self._gradient.split(sizes), strict=True):
            weight.data = weight.data.contiguous()
            self._views.append((weight, part.view_as(weight)))

    def step(self, loss: Tensor) -> bool:
        """Returns False, on every worker, if the gradient isn't finite. No step is then taken."""
        self._gradient.zero_()
        for weight, view in self._views:
            weight.grad = view
        self._network.backward(loss)
        self._gradient[0] += 0 * loss.detach().sum()  # A constant NaN has no gradient of its own.
        norm = self._group.average(self._gradient).norm()
        if not norm.isfinite():
            return False
        self._gradient *= (MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1)
        self.optimizer.step()
        return True
