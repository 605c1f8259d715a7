"""The colour-sharing network as a policy for sb3-contrib's MaskablePPO."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from uno_env._support import checks
from uno_env._support.files import PathLike
from uno_env.agents.neural import network
from uno_env.agents.neural.weights_file import (
    ENCODINGS,
    MAX_DEPTH,
    MAX_WIDTH,
    Tensors,
    save_weights,
)
from uno_env.cards import NUM_COLORS
from uno_env.encodings import STANDARD
from uno_env.errors import UnoError

__all__ = ["ColorSharingPolicy"]

_ILLEGAL = -1e8
# Drawing at random makes a game last 1,000 steps instead of 50, and hides who played well.
_FIRST_DRAW_LOGIT = -3.0


class _Pool(torch.autograd.Function):
    """The mean over the colours. In bfloat16, three additions take a third of `mean`'s time."""

    @staticmethod
    def forward(context: Any, colors: Tensor) -> Tensor:
        red, green, blue, yellow = colors.unbind(1)
        return (red + green).add_(blue + yellow).mul_(1 / NUM_COLORS)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return (gradients[0] * (1 / NUM_COLORS))[:, None].expand(-1, NUM_COLORS, -1)


pool: Callable[[Tensor], Tensor] = _Pool.apply


class ColorSharingPolicy(MaskableActorCriticPolicy):
    """A policy for the `standard` encoding that runs the same layers on each colour.

    Its `policy_kwargs` are `width`, `depth` and `bfloat16` (faster where the processor has it).
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        width: int = 64,
        depth: int = 2,
        bfloat16: bool = False,
        **options: Any,
    ) -> None:
        if observation_space.shape != STANDARD.shape:
            raise UnoError("ColorSharingPolicy reads the standard encoding. Use that one.")
        self._width = checks.whole_number("width", width, 1, MAX_WIDTH)
        self._depth = checks.whole_number("depth", depth, 0, MAX_DEPTH)
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def save_weights(self, path: PathLike, encoding: str = "standard") -> None:
        """Write a weights file, which `agents.load` plays on NumPy."""
        save_weights(path, self._tensors(), checks.choice("encoding", encoding, ENCODINGS), {})

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions, values and the actions' log probabilities."""
        log_shares, values = self._log_probs_and_value(obs, action_masks)
        actions = log_shares.argmax(1) if deterministic else log_shares.exp().multinomial(1)[:, 0]
        return actions, values[:, None], log_shares.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values, the actions' log probabilities, and entropies."""
        log_shares, values = self._log_probs_and_value(obs, action_masks)
        # Clamped, because exp is slow where it underflows.
        entropy = -(log_shares.clamp(min=-60).exp() * log_shares).sum(1)
        return values[:, None], log_shares.gather(1, actions.long()[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """The distribution over the legal actions."""
        return self.action_dist.proba_distribution(self._log_probs_and_value(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        """The reward that the seat expects."""
        return self._log_probs_and_value(obs, None)[1][:, None]

    def _build(self, lr_schedule: Schedule) -> None:
        self._build_layers()
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _build_layers(self) -> None:
        shapes = network.layer_shapes(self._width, self._depth)
        self._layers = nn.ModuleDict({n: nn.Linear(i, o) for n, (o, i) in shapes.items()})
        with torch.no_grad():
            for name, parameter in self._layers.named_parameters():
                if "_out" in name:
                    parameter.mul_(0.01)
            self._layers.get_parameter("table_out.bias")[0] = _FIRST_DRAW_LOGIT

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"width": self._width, "depth": self._depth}

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        layer: Any = self._layers[name]
        weight, bias = layer.weight.to(self._dtype), layer.bias.to(self._dtype)
        if inputs.ndim == 2:
            return torch.addmm(bias[:, None], weight, inputs)
        return torch.addmm(bias[:, None], weight, inputs.flatten(1)).unflatten(1, inputs.shape[1:])

    def _log_probs_and_value(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        """Every action's log probability, and the value."""
        ops = network.Operations(self._linear, torch.cat, torch.split, torch.relu_, pool)
        order = torch.as_tensor(network.INPUT_ORDER, device=observations.device)
        inputs = observations.to(self._dtype).T.contiguous().index_select(0, order)
        colors, summary = network.features(ops, self._depth, inputs)
        logits = network.logits(ops, inputs, colors, summary).T.contiguous().float()
        if masks is not None:
            legal = torch.as_tensor(masks, device=logits.device).reshape(logits.shape).float()
            logits = logits + (1 - legal) * _ILLEGAL
        values = network.values(ops, summary).float()
        return logits.log_softmax(1), values + self._value_correction(observations, colors)

    def _value_correction(self, observations: Tensor, colors: Tensor) -> Tensor | float:
        """For a critic that is given more than the observation."""
        return 0.0

    def _tensors(self) -> Tensors:
        return {
            name: np.array(each.cpu().numpy()) for name, each in self._layers.state_dict().items()
        }

    def _load_tensors(self, tensors: Tensors) -> None:
        given = {name: torch.tensor(each) for name, each in tensors.items()}
        self._layers.load_state_dict(self._layers.state_dict() | given)
