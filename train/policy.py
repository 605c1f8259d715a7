"""The colour-sharing network as a policy for sb3-contrib's MaskablePPO."""

import inspect
import warnings
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from uno_env._support import checks
from uno_env._support.files import PathLike
from uno_env.agents.envs.learner_games import SPACE_ORIGIN
from uno_env.agents.loading import load
from uno_env.agents.neural import network
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.home_rules import home_rules, rules_header
from uno_env.agents.neural.weights_file import (
    ENCODINGS,
    MAX_DEPTH,
    MAX_WIDTH,
    save_weights,
    shape_of,
)
from uno_env.encodings import CARDS, LAYOUTS, STANDARD
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules
from uno_env.stored.policies import FILLED_IN_OPTIONS
from uno_env.train.networks.base import copy_weights, set_weights
from uno_env.train.networks.color_sharing import ColorSharingModule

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
    """A policy for the encodings `standard` and `cards` that runs the same layers on each colour.

    Its `policy_kwargs` are `width`, the features of each colour, `depth`, the residual layers, and
    `bfloat16`. That computes the layers in bfloat16, which is faster only on a GPU, and keeps the
    weights in float32. `net_arch`, `activation_fn` and the features extractor don't apply.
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
        if observation_space.shape not in (STANDARD.shape, CARDS.shape):
            raise UnoError("ColorSharingPolicy reads the standard encoding or cards. Use one.")
        self._encoding = CARDS.name if observation_space.shape == CARDS.shape else STANDARD.name
        sizes = range(MOST_ACTIONS + 1) if self._encoding == CARDS.name else [network.ACTIONS]
        if not isinstance(action_space, spaces.Discrete) or action_space.n not in sizes:
            raise UnoError(f"ColorSharingPolicy chooses among UNO's actions, not {action_space}.")
        self._width = checks.whole_number("width", width, 1, MAX_WIDTH)
        self._depth = checks.whole_number("depth", depth, 0, MAX_DEPTH)
        self._bfloat16 = bool(bfloat16)
        if ignored := _ignored_among(options):
            warnings.warn(
                f"ColorSharingPolicy ignores {' and '.join(ignored)}. Set its size with width and "
                'depth, or use "MlpPolicy".',
                stacklevel=2,
            )
        super().__init__(observation_space, action_space, lr_schedule, **options)

    @classmethod
    def from_weights(cls, weights: PathLike, learning_rate: float = 3e-4, **options: Any) -> Self:
        """A policy with the weights of `champion`, a run folder, a weights file or a zip of ours.

        It keeps their encoding and rules. `learning_rate` is that of its `optimizer`. The other
        options are its `policy_kwargs`.
        """
        agent: Any = load(weights)
        architecture = isinstance(agent, NetworkAgent) and agent.metadata.get("architecture")
        if architecture != network.ARCHITECTURE:
            raise UnoError(
                f"{short_repr(weights)} isn't a colour-sharing network. Name champion, generalist, "
                "or a run folder or weights file that holds one."
            )
        tensors = agent._network.tensors
        size: dict[str, Any] = dict(zip(("width", "depth"), shape_of(tensors), strict=True))
        if any(options.get(name, given) != given for name, given in size.items()):
            raise UnoError(f"These weights have the size {size}. Leave out width and depth.")
        observations = spaces.Box(0, LAYOUTS[agent.encoding].high)
        actions = spaces.Discrete(len((home_rules(agent.metadata) or Rules()).actions))
        note = {"encoding": agent.encoding, **rules_header(agent.metadata)}
        setattr(observations, SPACE_ORIGIN, note)
        rate = checks.real_number("learning_rate", learning_rate, 0, np.inf)
        with torch.random.fork_rng(devices=[]):
            policy = cls(observations, actions, lambda _: rate, **options | size)
        set_weights(policy._layers, tensors)
        return policy

    def save_weights(self, path: PathLike, encoding: str | None = None) -> None:
        """Write a weights file, which `agents.load` plays without torch.

        By default the player reads the encoding that the policy learned from.
        """
        note = getattr(self.observation_space, SPACE_ORIGIN, {})
        encoding = encoding or note.get("encoding") or self._encoding
        fitting = [
            name for name in ENCODINGS if LAYOUTS[name].shape == self.observation_space.shape
        ]
        encoding = checks.choice("encoding", encoding, fitting)
        save_weights(path, copy_weights(self._layers), encoding, {}, **rules_header(note))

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
        log_probs = self._log_probs_and_value(obs, action_masks)[0]
        distribution: Any = self.action_dist
        distribution.action_dim = log_probs.shape[1]  # On `cards`, the masks may be any deck's.
        return distribution.proba_distribution(log_probs)

    def predict_values(self, obs: Any) -> Tensor:
        """The reward that the seat expects."""
        return self._log_probs_and_value(obs, None)[1][:, None]

    def _build(self, lr_schedule: Schedule) -> None:
        # Stored models have this attribute's name in the names of their weights.
        self._layers = ColorSharingModule(self._width, self._depth, self._bfloat16, self._encoding)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        inherited = super()._get_constructor_parameters()
        return {name: each for name, each in inherited.items() if name not in _IGNORED_OPTIONS} | {
            "width": self._width,
            "depth": self._depth,
            "bfloat16": self._bfloat16,
        }

    def _log_probs_and_value(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        """Every action's log probability, and the value."""
        if masks is not None:
            if not isinstance(masks, Tensor):
                masks = torch.tensor(np.asarray(masks))
            masks = masks.to(observations.device, torch.bool).reshape(observations.shape[0], -1)
        logits, values = self._layers(observations, masks)
        if masks is None:
            logits = logits[:, : int(self.action_space.n)]  # type: ignore[attr-defined]
        return logits.log_softmax(1), values


def _ignored_among(options: dict[str, Any]) -> list[str]:
    defaults = inspect.signature(MaskableActorCriticPolicy).parameters
    return [
        name
        for name in _IGNORED_OPTIONS
        if name in options and options[name] not in (defaults[name].default, *FILLED_IN_OPTIONS)
    ]
