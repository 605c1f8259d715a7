"""SOAP (Vyas et al., 2024): Adam, in axes that are fitted to each matrix's gradients.

A layer's inputs are strongly correlated, so Adam follows a few directions and crawls along the
rest. In the eigenvectors of the gradients' covariance, every direction learns at one rate.
"""

import math
from typing import Any

import torch
from torch import Tensor

from uno_env.train.transfer import to_device, to_host

_STEPS_BETWEEN_FITS = 10
# The first estimates are poor, so the learning rate rises over this many steps.
_WARM_UP_STEPS = 10
# Rotating a larger matrix would cost more than its gradient does.
_LONGEST_SIDE = 1024
# Adam moves all weights of a unit together, so a unit with more inputs than this takes less.
_INPUTS_AT_FULL_RATE = 128
_SIDES, _MOMENTS = ("row", "column"), ("exp_avg", "exp_avg_sq")

State = dict[str, Tensor]


class Soap(torch.optim.Optimizer):
    """Matrices learn in their fitted axes, and all other weights as under Adam.

    Its options are Adam's. The second beta is also the decay of the covariances.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0, "betas": (0.9, 0.99), "eps": 1e-8, "weight_decay": 0})
        for weight in weights:
            moments = {key: torch.zeros_like(weight) for key in _MOMENTS}
            self.state[weight] = {"step": torch.tensor(0.0), **moments, **_first_axes(weight)}
        self._join_moments()

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """torch's own imports its compiler, which takes a second."""
        self.param_groups.append(self.defaults | param_group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copying and `load_state_dict` both come through here."""
        super().__setstate__(state)
        self._join_moments()

    def _join_moments(self) -> None:
        """Make all weights' moments views of two long tensors, which are much quicker to step."""
        weights = self.param_groups[0]["params"]
        states, sizes = [self.state[each] for each in weights], [each.numel() for each in weights]
        self._step, self._is_due = states[0]["step"].clone(), False
        self._momentum, self._variance = (
            torch.cat([state[key].flatten() for state in states]) for key in _MOMENTS
        )
        self._direction, self._parts = torch.empty_like(self._momentum), []
        joined = (each.split(sizes) for each in (self._momentum, self._variance, self._direction))
        for weight, state, *flat in zip(weights, states, *joined, strict=True):
            *moments, direction = (each.view(weight.shape) for each in flat)
            state.update(zip(_MOMENTS, moments, strict=True), step=self._step)
            self._parts.append((weight, state, direction))

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Move each weight against its gradient. The very first gradient only sets the axes."""
        options = self.param_groups[0]
        (first_beta, second_beta), decay = options["betas"], options["weight_decay"]
        for weight, state, direction in self._parts:
            gradient = weight.grad.add(weight, alpha=decay) if decay else weight.grad
            _take_gradient(gradient, state, second_beta, direction)
        if steps := int(self._step.add_(1)) - 1:
            self._momentum.lerp_(self._direction, 1 - first_beta)
            self._variance.lerp_(self._direction.square(), 1 - second_beta)
            spread = self._variance.sqrt().add_(options["eps"])
            torch.div(self._momentum, spread, out=self._direction)
            rate = options["lr"] * min(steps / _WARM_UP_STEPS, 1)
            rate *= (1 - second_beta**steps) ** 0.5 / (1 - first_beta**steps)
            for weight, state, direction in self._parts:
                if "row_axes" in state:
                    turned_back = state["row_axes"] @ direction
                    weight.addmm_(turned_back, state["column_axes"].T, alpha=-rate)
                else:
                    weight.sub_(direction, alpha=rate * _share_of_rate(weight))
        self._is_due |= steps % _STEPS_BETWEEN_FITS == 0
        if not steps or self._direction.is_cpu:
            self.fit_axes()

    @torch.no_grad()
    def fit_axes(self) -> None:
        """If it is time, turn the axes towards the covariances' eigenvectors, with Adam's moments.

        The processor does that best, so on another device `step` leaves it to the caller.
        """
        states = [state for state in self.state.values() if "row_axes" in state]
        if not (self._is_due and states):
            return
        self._is_due, is_first = False, self._step == 1
        sides = [(state, side) for state in states for side in _SIDES]
        momenta = [each["row_axes"] @ each["exp_avg"] @ each["column_axes"].T for each in states]
        matrices = (
            state[f"{side}_covariance"] if is_first else _stretch(state, side)
            for state, side in sides
        )
        fit = _eigenvectors if is_first else _orthogonal
        fitted = (
            fit(torch.from_numpy(each)).numpy() for each in to_host(*map(Tensor.float, matrices))
        )
        for (state, side), axes in zip(
            sides, to_device(self._direction.device, *fitted), strict=True
        ):
            state[f"{side}_axes"].copy_(axes)
        for state, momentum in zip(states, momenta, strict=True):
            state["exp_avg"].copy_(state["row_axes"].T @ momentum @ state["column_axes"])


def step_cost(weight: Tensor) -> int:
    """Roughly the multiplications in a weight's step, with its calls' overhead counted as such."""
    return (
        2**18 + weight.numel() * sum(weight.shape)
        if _is_rotated(weight)
        else 2**14 + weight.numel()
    )


def _is_rotated(weight: Tensor) -> bool:
    return weight.ndim == 2 and 0 < min(weight.shape) <= max(weight.shape) <= _LONGEST_SIDE


def _share_of_rate(weight: Tensor) -> float:
    """For a weight that isn't rotated. A rate that suits SOAP would wreck a wide layer."""
    inputs = max(math.prod(weight.shape[1:]), _INPUTS_AT_FULL_RATE)
    return math.sqrt(_INPUTS_AT_FULL_RATE / inputs)


def _first_axes(weight: Tensor) -> State:
    """The state that a matrix has beyond Adam's."""
    state = {}
    if _is_rotated(weight):
        for side, size in zip(_SIDES, weight.shape, strict=True):
            state[f"{side}_covariance"] = weight.new_zeros(size, size)
            state[f"{side}_axes"] = torch.eye(size).to(weight)
    return state


def _take_gradient(gradient: Tensor, state: State, beta: float, out: Tensor) -> None:
    """Write the gradient in the weight's own axes, and add it to its covariances."""
    if "row_axes" not in state:
        out.copy_(gradient)
        return
    transposed = gradient.T
    state["row_covariance"].addmm_(gradient, transposed, beta=beta, alpha=1 - beta)
    state["column_covariance"].addmm_(transposed, gradient, beta=beta, alpha=1 - beta)
    torch.mm(state["row_axes"].T @ gradient, state["column_axes"], out=out)


def _stretch(state: State, side: str) -> Tensor:
    """A step of power iteration, with the longest axis first. The covariance changes slowly."""
    axes = state[f"{side}_axes"]
    stretched = state[f"{side}_covariance"] @ axes
    order = (axes * stretched).sum(0).argsort(descending=True, stable=True)
    state["exp_avg_sq"].copy_(state["exp_avg_sq"].index_select(_SIDES.index(side), order))
    return stretched.index_select(1, order)


def _eigenvectors(covariance: Tensor) -> Tensor:
    return torch.linalg.eigh(covariance.double()).eigenvectors.flip(1).float()


def _orthogonal(matrix: Tensor) -> Tensor:
    return torch.linalg.qr(matrix).Q
