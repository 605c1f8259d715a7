"""Gradient steps, which every algorithm takes through `Updater.step`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from uno_env.agents.neural.weights_file import Tensors
from uno_env.train.config import TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.networks.base import Trainable
from uno_env.train.optimizer.soap import Soap, step_cost
from uno_env.train.transfer import to_host

MAX_GRADIENT_NORM = 0.5


def _make_optimizer(config: TrainConfig, weights: list[Any]) -> torch.optim.Optimizer:
    if config.optimizer == "soap":
        return Soap(weights)
    return torch.optim.Adam(weights, eps=1e-5, fused=weights[0].device.type in ("cpu", "cuda"))


def _own_share(weights: Mapping[str, Tensor], group: WorkerGroup) -> set[str]:
    """The names of the weights that this worker steps. The costliest are given out first."""
    loads, own = [0] * group.size, set()
    for name in sorted(weights, key=lambda name: -step_cost(weights[name])):
        rank = loads.index(min(loads))
        loads[rank] += step_cost(weights[name])
        if rank == group.rank:
            own.add(name)
    return own


class Updater:
    """Takes gradient steps, and reads nothing back from the device for them.

    Workers average their gradients. Each then steps its share of the weights, and sends the others
    the result, so `optimizer` has only that share. `is_sound` is a tensor that turns false, on
    every worker, once a gradient hasn't been finite.
    """

    def __init__(
        self, networks: Mapping[str, Trainable], config: TrainConfig, group: WorkerGroup
    ) -> None:
        """`networks` are keyed by what their parameters' names begin with."""
        self._network, self._group = networks[""], group
        weights = {
            prefix + name: each
            for prefix, network in networks.items()
            for name, each in network.module.named_parameters()
            if each.requires_grad
        }
        own, sizes = _own_share(weights, group), [each.numel() for each in weights.values()]
        self.own = {name: each for name, each in weights.items() if name in own}
        # Each gradient is a view of this one tensor, which is sent and clipped as a whole.
        self._gradient = next(iter(weights.values())).new_zeros(sum(sizes))
        self._stepped = torch.zeros_like(self._gradient)
        self._gradients: list[tuple[Tensor, Tensor]] = []
        self._sent: list[tuple[Tensor, Tensor]] = []
        self._received: list[tuple[Tensor, Tensor]] = []
        parts = zip(self._gradient.split(sizes), self._stepped.split(sizes), strict=True)
        for (name, weight), (gradient, stepped) in zip(weights.items(), parts, strict=True):
            weight.data = weight.data.contiguous()
            self._gradients.append((weight, gradient.view_as(weight)))
            (self._sent if name in own else self._received).append(
                (weight, stepped.view_as(weight))
            )
        # An optimiser refuses an empty list, and there may be more workers than weights.
        spare = self._gradient.new_zeros(1)
        spare.grad = torch.zeros_like(spare)
        self.optimizer = _make_optimizer(config, list(self.own.values()) or [spare])
        self.is_sound = self._gradient.new_ones((), dtype=torch.bool)
        self.steps = 0

    def step(self, loss: Tensor) -> None:
        self._gradient.zero_()
        for weight, gradient in self._gradients:
            weight.grad = gradient
        self._network.backward(loss)
        with torch.no_grad():
            self._gradient[0] += 0 * loss.sum()  # A constant NaN has no gradient of its own.
            self._group.add_up(self._gradient)
            norm = self._gradient.norm() / self._group.size
            self.is_sound &= norm.isfinite()
            self._gradient *= (MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1) / self._group.size
            self._gradient.nan_to_num_(0, 0, 0)
            self.optimizer.step()
            if self._group.size > 1:
                self._share_weights()
        self.steps += 1

    def _share_weights(self) -> None:
        self._stepped.zero_()
        for weight, place in self._sent:
            place.copy_(weight)
        self._group.add_up(self._stepped)
        for weight, place in self._received:
            weight.copy_(place)

    def end_update(self) -> None:
        """Do what needs numbers from the device."""
        if isinstance(self.optimizer, Soap):
            self.optimizer.fit_axes()

    def state(self) -> Tensors:
        """The whole optimiser's, as `KEY/WEIGHT`. Every worker must call it."""
        own = {
            f"{key}/{name}": tensor
            for name, weight in self.own.items()
            for key, tensor in self.optimizer.state[weight].items()
            if key != "step"
        }
        shares = self._group.gather(dict(zip(own, to_host(*own.values()), strict=True)))
        return {name: array for share in shares for name, array in share.items()}

    def load_state(self, groups: Mapping[str, Tensors], steps: int) -> None:
        """Take back a `state`, grouped by key. It raises KeyError or ValueError unless it fits."""
        self.steps = steps
        # An algorithm may wait for games to end before its first step.
        for name, weight in self.own.items() if steps else ():
            state = self.optimizer.state[weight]
            if not state:  # Adam makes its own at its first step.
                state |= {key: torch.zeros_like(weight) for key in ("exp_avg", "exp_avg_sq")}
                is_fused = self.optimizer.defaults["fused"]
                state["step"] = torch.zeros((), device=weight.device if is_fused else "cpu")
            for key in state.keys() - {"step"}:
                stored = groups[key][name]
                if stored.shape != state[key].shape or not np.isfinite(stored).all():
                    raise ValueError
                state[key].copy_(torch.tensor(stored))
            state["step"].fill_(steps)
