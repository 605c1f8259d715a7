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

State = dict[str, Tensor]


class Soap(torch.optim.Optimizer):
    """Matrices learn in their fitted axes, and all other weights as under Adam."""

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})
        for weight in weights:
            self.state[weight] = _new_state(weight)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Move each weight against its gradient."""
        for group in self.param_groups:
            for weight in group["params"]:
                _update(weight, weight.grad, self.state[weight], group["lr"])


def _new_state(weight: Tensor) -> State:
    state = {key: torch.zeros_like(weight) for key in ("exp_avg", "exp_avg_sq")}
    if weight.ndim == 2 and 0 < min(weight.shape) <= max(weight.shape) <= _LONGEST_SIDE:
        for side, size in zip(("row", "column"), weight.shape, strict=True):
            state[f"{side}_covariance"] = weight.new_zeros(size, size)
            state[f"{side}_axes"] = torch.eye(size).to(weight)
    return state | {"step": torch.tensor(0.0)}


def _update(weight: Tensor, gradient: Tensor, state: State, learning_rate: float) -> None:
    """The first gradient only sets the axes, so `step` is one ahead of Adam's count."""
    steps, is_rotated = int(state["step"].add_(1)) - 1, "row_axes" in state
    if is_rotated:
        state["row_covariance"].addmm_(gradient, gradient.T, beta=_DECAY, alpha=1 - _DECAY)
        state["column_covariance"].addmm_(gradient.T, gradient, beta=_DECAY, alpha=1 - _DECAY)
    if steps:
        rate = learning_rate * min(steps / _WARM_UP_STEPS, 1)
        rate *= (1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
        if is_rotated:
            rows, columns = state["row_axes"], state["column_axes"]
            direction = _adam_direction(rows.T @ gradient @ columns, state)
            weight.addmm_(rows @ direction, columns.T, alpha=-rate)
        else:
            weight.sub_(_adam_direction(gradient, state), alpha=rate)
    if is_rotated and steps % _STEPS_BETWEEN_FITS == 0:
        _fit_axes(state, is_first=not steps)


def _adam_direction(gradient: Tensor, state: State) -> Tensor:
    state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM)
    state["exp_avg_sq"].lerp_(gradient.square(), 1 - _DECAY)
    return state["exp_avg"] / state["exp_avg_sq"].sqrt().add_(_EPSILON)


def _fit_axes(state: State, is_first: bool) -> None:
    """Turn the axes towards the covariances' eigenvectors, and take Adam's moments along."""
    momentum = state["row_axes"] @ state["exp_avg"] @ state["column_axes"].T
    for axis, side in enumerate(("row", "column")):
        covariance, axes = state[f"{side}_covariance"], state[f"{side}_axes"]
        if is_first:
            axes.copy_(torch.linalg.eigh(covariance.cpu().double()).eigenvectors.flip(1))
            continue
        # One step of power iteration is enough, as the covariance changes slowly.
        stretched = covariance @ axes
        order = (axes * stretched).sum(0).argsort(descending=True, stable=True)
        state["exp_avg_sq"] = state["exp_avg_sq"].index_select(axis, order)
        axes.copy_(torch.linalg.qr(stretched[:, order].cpu()).Q)
    state["exp_avg"] = state["row_axes"].T @ momentum @ state["column_axes"]
