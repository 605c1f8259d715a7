"""The prior against `draw` and `pass`, which a user's network starts with.

A player who draws at random wins about one game in a hundred, and so has nothing to learn from.
The prior is a buffer of the module, which a hook adds to its logits. So it is in every copy of the
weights, and whoever calls the module gets the policy that was trained.

It has a number for each action. For any deck it is one number, as the two actions' ids vary.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from uno_env.agents.base import FixedActions
from uno_env.agents.neural.network import LINKS, MOVES
from uno_env.agents.neural.weights_file import ANY_DECK, Tensors
from uno_env.encodings import CARD_MOVE
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOVE_ROWS
from uno_env.errors import UnoError
from uno_env.rules import Rules
from uno_env.train.networks.base import set_weights
from uno_env.train.networks.user_module import memory_size_of, try_module
from uno_env.train.sb3.policy_module import PolicyModule

PRIOR = "uno_env_prior"  # the buffer's name
_LOGIT = -4.0


class _Scripted(nn.Module):
    """A TorchScript module takes no new buffers or hooks, so this one takes them in its place."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.memory_size = module, memory_size_of(module)

    def forward(self, *inputs: Tensor) -> Any:
        return self.module(*inputs)


def with_new_prior(
    module: nn.Module, shape: tuple[int, ...], actions: FixedActions, rule_sets: Sequence[Rules]
) -> nn.Module:
    """A new module, made slow to draw and to pass where it isn't so already."""
    if actions == ANY_DECK:
        return _with_prior(module, torch.tensor(_LOGIT))
    logits = torch.tensor(try_module(module, shape, actions.size)[: actions.size])
    prior = torch.zeros(actions.size)
    for action in {rules.actions.index(name) for rules in rule_sets for name in ("draw", "pass")}:
        if logits[action] > logits.median() + _LOGIT / 2:
            prior[action] = _LOGIT
    # A policy has `predict` and `save` of its own, which only a change to its weights reaches.
    if isinstance(module, PolicyModule) and "action_net.bias" in module.policy.state_dict():
        module.policy.action_net.bias.data += prior
        return module
    return _with_prior(module, prior) if prior.any() else module


def is_for_any_deck(weights: Tensors) -> bool:
    return PRIOR in weights and not weights[PRIOR].ndim


def with_weights(module: nn.Module, weights: Tensors, spec: str) -> nn.Module:
    """A new module with a player's weights, and with their prior if they have one."""
    if PRIOR in weights:
        module = _with_prior(module, torch.zeros(weights[PRIOR].shape))
    try:
        set_weights(module, weights)
    except ValueError as error:
        raise UnoError(
            f"The weights don't fit {spec}: {error}. Use the code that trained them."
        ) from None
    return module


def _with_prior(module: nn.Module, prior: Tensor) -> nn.Module:
    if isinstance(module, torch.jit.ScriptModule):
        module = _Scripted(module).eval()
    if not hasattr(module, PRIOR):  # A maker may return a module that was trained before.
        module.register_buffer(PRIOR, prior)
        module.register_forward_hook(_add_prior)
    return module


def _add_prior(module: nn.Module, inputs: Any, outputs: Any) -> Any:
    prior = getattr(module, PRIOR)
    if not prior.ndim:
        prior = prior * _draws_or_passes(inputs[0])
    match outputs:
        case [Tensor() as logits, *others] if logits.shape[-1:] == prior.shape[-1:]:
            return logits + prior, *others
    return outputs  # The caller will say what is wrong with them.


def _draws_or_passes(observations: Tensor) -> Tensor:
    """For each action in observations of `cards`, 1 if it links to `draw` or `pass`."""
    moves = observations[:, MOVES].unflatten(1, (MOVE_ROWS, CARD_MOVE.size))
    flags = moves[..., CARD_MOVE.slices["is_draw"]] + moves[..., CARD_MOVE.slices["is_pass"]]
    rows = ((observations[:, LINKS] * LINK_SCALE - 0.5) / GROUPS).long()
    return flags[..., 0].gather(1, rows.clamp(0, MOVE_ROWS - 1))
