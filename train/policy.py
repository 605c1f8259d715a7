"""The colour-sharing network as a policy for sb3-contrib's MaskablePPO."""

import functools
import inspect
import warnings
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from uno_env._support import checks
from uno_env._support.files import PathLike
from uno_env.agents.envs.learner_games import SPACE_ORIGIN
from uno_env.agents.loading import load
from uno_env.agents.neural import network
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.agents.neural.program import Program
from uno_env.agents.neural.weights_file import (
    ENCODINGS,
    MAX_DEPTH,
    MAX_WIDTH,
    Tensors,
    save_weights,
    shape_of,
)
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import STANDARD
from uno_env.errors import UnoError, short_repr
from uno_env.stored.policies import FILLED_IN_OPTIONS
from uno_env.train.networks.operations import ILLEGAL, run_network

__all__ = ["ColorSharingPolicy"]

# Drawing at random makes a game last 1,000 steps instead of 50, and hides who played well.
_FIRST_DRAW_LOGIT = -3.0
# For a wider network, torch's dense products are faster than the compiled kernels.
_WIDEST_COMPILED = 128
# Stable-Baselines3 builds its own layers from these options, and this policy doesn't.
_IGNORED_OPTIONS = (
    "net_arch",
    "activation_fn",
    "ortho_init",
    "features_extractor_class",
    "features_extractor_kwargs",
    "share_features_extractor",
)


class ColorSharingPolicy(MaskableActorCriticPolicy):
    """A policy for the `standard` encoding that runs the same layers on each colour.

    Its `policy_kwargs` are `width`, `depth` and `bfloat16` (for a GPU: on a processor, float32
    is faster).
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
        if not isinstance(action_space, spaces.Discrete) or action_space.n < network.ACTIONS:
            raise UnoError(f"ColorSharingPolicy chooses among UNO's actions, not {action_space}.")
        self._width = checks.whole_number("width", width, 1, MAX_WIDTH)
        self._depth = checks.whole_number("depth", depth, 0, MAX_DEPTH)
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32
        if ignored := _ignored_among(options):
            warnings.warn(
                f"ColorSharingPolicy ignores {' and '.join(ignored)}. Set its size with width and "
                'depth, or use "MlpPolicy".',
                stacklevel=2,
            )
        super().__init__(observation_space, action_space, lr_schedule, **options)

    @classmethod
    def from_weights(cls, weights: PathLike, learning_rate: float = 3e-4, **options: Any) -> Self:
        """A policy with the weights of `champion`, a run folder or a weights file.

        `learning_rate` is that of its `optimizer`. The other options are its `policy_kwargs`.
        """
        agent: Any = load(weights)
        source = getattr(agent, "_network", None)
        if not isinstance(source, NumpyNetwork):
            raise UnoError(
                f"{short_repr(weights)} isn't a colour-sharing network. Name champion, or a run "
                "folder or weights file that holds one."
            )
        size: dict[str, Any] = dict(zip(("width", "depth"), shape_of(source.tensors), strict=True))
        if any(options.get(name, given) != given for name, given in size.items()):
            raise UnoError(f"These weights have the size {size}. Leave out width and depth.")
        observations, actions = spaces.Box(0, STANDARD.high), spaces.Discrete(NUM_ACTIONS)
        setattr(observations, SPACE_ORIGIN, {"encoding": agent.encoding})
        rate = checks.real_number("learning_rate", learning_rate, 0, np.inf)
        with torch.random.fork_rng(devices=[]):
            policy = cls(observations, actions, lambda _: rate, **options | size)
        policy._load_tensors(source.tensors)
        return policy

    def save_weights(self, path: PathLike, encoding: str | None = None) -> None:
        """Write a weights file, which `agents.load` plays without torch.

        By default the player reads the encoding that the policy learned from.
        """
        learned = getattr(self.observation_space, SPACE_ORIGIN, {}).get("encoding")
        encoding = checks.choice("encoding", encoding or learned or "standard", ENCODINGS)
        save_weights(path, self._tensors(), encoding, {})

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions, values and the actions' log probabilities."""
        log_probs, values = self._log_probs_and_value(obs, action_masks)
        actions = log_probs.argmax(1) if deterministic else log_probs.exp().multinomial(1)[:, 0]
        return actions, values[:, None], log_probs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values, the actions' log probabilities, and entropies."""
        log_probs, values = self._log_probs_and_value(obs, action_masks)
        # The clamp is for speed: exp is slow where it underflows.
        entropy = -(log_probs.clamp(min=-60).exp() * log_probs).sum(1)
        return values[:, None], log_probs.gather(1, actions.long()[:, None])[:, 0], entropy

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
        self._layers = nn.ModuleDict(
            {name: nn.Linear(inputs, outputs) for name, (outputs, inputs) in shapes.items()}
        )
        with torch.no_grad():
            for name, parameter in self._layers.named_parameters():
                if "_out" in name:
                    parameter.mul_(0.01)
            self._layers.get_parameter("table_out.bias")[0] = _FIRST_DRAW_LOGIT

    @functools.cached_property
    def _program(self) -> Program | None:
        if self._width > _WIDEST_COMPILED:
            return None
        layers: Any = self._layers.items()
        shapes = {name: (layer.out_features, layer.in_features) for name, layer in layers}
        return Program(self._network, shapes)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        inherited = super()._get_constructor_parameters()
        return {name: each for name, each in inherited.items() if name not in _IGNORED_OPTIONS} | {
            "width": self._width,
            "depth": self._depth,
            "bfloat16": self._dtype == torch.bfloat16,
        }

    def _log_probs_and_value(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        """Every action's log probability, and the value."""
        actions = int(self.action_space.n)  # type: ignore[attr-defined]
        if masks is not None:
            if not isinstance(masks, Tensor):
                masks = torch.tensor(np.asarray(masks))
            masks = masks.to(observations.device, torch.bool).reshape(-1, actions)
        parameters: dict[str, Tensor] = dict(self._layers.named_parameters())
        logits, values = run_network(
            self._network, self._program, parameters, observations, masks, self._dtype
        )
        if newer := actions - network.ACTIONS:
            logits = _with_newer_actions(logits, newer, masks)
        return logits.log_softmax(1), self._combined_value(values)

    def _network(self, ops: network.Operations, observations: Any) -> tuple[Any, ...]:
        """The logits and the value. A subclass may add layers that give further values."""
        return network.forward(ops, self._depth, observations)[:2]

    def _combined_value(self, values: Tensor) -> Tensor:
        """`values` has a column for each value that `_network` gives."""
        return values[:, 0]

    def _tensors(self) -> Tensors:
        return {
            name: np.array(each.cpu().numpy()) for name, each in self._layers.state_dict().items()
        }

    def _load_tensors(self, tensors: Tensors) -> None:
        given = {name: torch.tensor(each) for name, each in tensors.items()}
        self._layers.load_state_dict(self._layers.state_dict() | given)


def _ignored_among(options: dict[str, Any]) -> list[str]:
    defaults = inspect.signature(MaskableActorCriticPolicy).parameters
    return [
        name
        for name in _IGNORED_OPTIONS
        if name in options and options[name] not in (defaults[name].default, *FILLED_IN_OPTIONS)
    ]


def _with_newer_actions(logits: Tensor, count: int, masks: Tensor | None) -> Tensor:
    """The network has no output for these, so it takes one only when nothing else is legal."""
    newer = logits.new_full((len(logits), count), ILLEGAL / 2)
    if masks is not None:
        newer = newer.masked_fill(~masks[:, network.ACTIONS :], ILLEGAL)
    return torch.cat([logits, newer], 1)
