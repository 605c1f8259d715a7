"""SOAP (Vyas et al., 2024): Adam, in axes that are fitted to each matrix's gradients.

A layer's inputs are strongly correlated, so Adam follows a few directions and crawls along the
rest. In the eigenvectors of the gradients' covariance, every direction learns at one rate.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _DECAY, _EPSILON = 0.9, 0.99, 1e-8
_STEPS_BETWEEN_FITS = 10
# The first estimates are poor, so the learning rate rises over this many steps.
_WARM_UP_STEPS = 10
# Rotating a larger matrix would cost more than its gradient does.
_LONGEST_SIDE = 1024
_SIDES = ("row", "column")

State = dict[str, Tensor]


class Soap(torch.optim.Optimizer):
    """Matrices learn in their fitted axes, and all other weights as under Adam.

    Each weight's moments are views of two long tensors, so change its `state` only in place.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})
        sizes, self._step = [weight.numel() for weight in weights], torch.tensor(0.0)
        self._momentum, self._variance, self._direction = weights[0].new_zeros(3, sum(sizes))
        self._directions = []
        parts = (each.split(sizes) for each in (self._momentum, self._variance, self._direction))
        for weight, *flat in zip(weights, *parts, strict=True):
            momentum, variance, direction = (each.view(weight.shape) for each in flat)
            moments = {"step": self._step, "exp_avg": momentum, "exp_avg_sq": variance}
            self.state[weight] = moments | _first_axes(weight)
            self._directions.append((weight, self.state[weight], direction))

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Move each weight against its gradient. The very first gradient only sets the axes."""
        for weight, state, direction in self._directions:
            _take_gradient(weight.grad, state, direction)  # type: ignore[arg-type]
        if steps := int(self._step.add_(1)) - 1:
            self._momentum.lerp_(self._direction, 1 - _MOMENTUM)
            self._variance.lerp_(self._direction.square(), 1 - _DECAY)
            torch.div(self._momentum, self._variance.sqrt().add_(_EPSILON), out=self._direction)
            rate = self.param_groups[0]["lr"] * min(steps / _WARM_UP_STEPS, 1)
            rate *= (1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
            for weight, state, direction in self._directions:
                if "row_axes" in state:
                    weight.addmm_(
                        state["row_axes"] @ direction, state["column_axes"].T, alpha=-rate
                    )
                else:
                    weight.sub_(direction, alpha=rate)
        if steps % _STEPS_BETWEEN_FITS == 0:
            for state in self.state.values():
                if "row_axes" in state:
                    _fit_axes(state, is_first=not steps)


def _first_axes(weight: Tensor) -> State:
    """The state that a matrix has beyond Adam's."""
    state = {}
    if weight.ndim == 2 and 0 < min(weight.shape) <= max(weight.shape) <= _LONGEST_SIDE:
        for side, size in zip(_SIDES, weight.shape, strict=True):
            state[f"{side}_covariance"] = weight.new_zeros(size, size)
            state[f"{side}_axes"] = torch.eye(size).to(weight)
    return state


def _take_gradient(gradient: Tensor, state: State, out: Tensor) -> None:
    """Write the gradient in the weight's own axes, and add it to its covariances."""
    if "row_axes" not in state:
        out.copy_(gradient)
        return
    transposed = gradient.T
    state["row_covariance"].addmm_(gradient, transposed, beta=_DECAY, alpha=1 - _DECAY)
    state["column_covariance"].addmm_(transposed, gradient, beta=_DECAY, alpha=1 - _DECAY)
    torch.mm(state["row_axes"].T @ gradient, state["column_axes"], out=out)


def _fit_axes(state: State, is_first: bool) -> None:
    """Turn the axes towards the covariances' eigenvectors, and take Adam's moments along."""
    momentum = state["row_axes"] @ state["exp_avg"] @ state["column_axes"].T
    for axis, side in enumerate(_SIDES):
        covariance, axes = state[f"{side}_covariance"], state[f"{side}_axes"]
        if is_first:
            axes.copy_(torch.linalg.eigh(covariance.cpu().double()).eigenvectors.flip(1))
            continue
        # One step of power iteration is enough, as the covariance changes slowly.
        stretched = covariance @ axes
        order = (axes * stretched).sum(0).argsort(descending=True, stable=True)
        state["exp_avg_sq"].copy_(state["exp_avg_sq"].index_select(axis, order))
        axes.copy_(torch.linalg.qr(stretched[:, order].cpu()).Q)
    state["exp_avg"].copy_(state["row_axes"].T @ momentum @ state["column_axes"])
