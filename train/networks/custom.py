"""A user's own torch module or Stable-Baselines3 policy, as a network to train."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from uno_env._support import checks
from uno_env._support.faults import reporting_faults, wrong_result
from uno_env._support.user_code import find_code, names_code
from uno_env.agents.base import FixedActions
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import ANY_DECK, MAX_WEIGHTS_BYTES, Tensors, write_weights
from uno_env.game.game import make_encoder
from uno_env.train.config import TrainConfig
from uno_env.train.endless_rules import count_endless
from uno_env.train.networks.base import Trainable, copy_weights
from uno_env.train.networks.custom_file import ARCHITECTURE, MAX_OBSERVATION_SIZE, StoredCode
from uno_env.train.networks.frozen import RemadeNetwork
from uno_env.train.networks.prior import is_for_any_deck, with_new_prior, with_weights
from uno_env.train.networks.user_module import (
    as_written,
    make_module,
    masked_call,
    memory_size_of,
    try_module,
)

_FEWEST_ROWS_FOR_STATISTICS = 32


class CustomTrainable(Trainable):
    """A new network, or one with a player's `weights`."""

    def __init__(self, config: TrainConfig, weights: Tensors | None) -> None:
        maker, encoding = find_code("network", config.network), config.encoding
        if callable(encoding) or names_code(encoding):
            encoding = find_code("encoding", encoding)
        with reporting_faults("encoding", encoding):
            self.encoder = encoder = make_encoder(encoding, config.rules)
        checks.whole_number("The observation's size", encoder.size, 1, MAX_OBSERVATION_SIZE)
        settings = config.to_dict()
        self._code = StoredCode.of(settings["network"], settings["encoding"])
        self._encoding, self._bfloat16 = encoding, config.precision == "bfloat16"
        space = spaces.Box(encoder.low, encoder.high)
        any_deck = count_endless(config.rules) or is_for_any_deck(weights or {})
        self._actions = ANY_DECK if any_deck else FixedActions.of(config.rules)
        self._actions.check(config._eval_tables())
        self._make = partial(make_module, maker, space, self._actions.size, seed=config.seed)
        self.module = self._make()
        self.policy, self.memory_size = as_written(self.module), memory_size_of(self.module)
        self._check_parameters(maker)
        if weights:
            self.module = with_weights(self.module, weights, self._code.network)
        else:
            self._check_outputs(maker, config.seed)
            self.module = with_new_prior(self.module, encoder.shape, self._actions, config.rules)

    def _check_parameters(self, maker: Callable[..., Any]) -> None:
        if not any(parameter.requires_grad for parameter in self.module.parameters()):
            raise wrong_result("network", maker, "has no parameters to train.")
        with reporting_faults("network", maker):
            size = sum(each.nbytes for each in copy_weights(self.module).values())
        if size > MAX_WEIGHTS_BYTES - 2**20:  # The header needs room too.
            limit = f"a weights file holds under {MAX_WEIGHTS_BYTES // 2**20} MiB"
            raise wrong_result("network", maker, f"takes {size // 2**20} MiB, and {limit}.")

    def _check_outputs(self, maker: Callable[..., Any], seed: int) -> None:
        """Refuse at the start what would otherwise give a poor player, without a word."""
        outputs, again = self._trial(self.module), self._trial(self.module)
        logits = np.array(outputs[: self._actions.size])
        if logits.min() >= 0 and np.isclose(logits.sum(), 1, atol=1e-3):
            problem = "returns probabilities. Take out its softmax, and return the logits."
            raise wrong_result("network", maker, problem)
        other = self._make(seed=seed ^ 1, apart_from=self.module)
        reloaded = self._trial(with_weights(other, self.player_weights(), self._code.network))
        if outputs == again and not np.allclose(reloaded, outputs, rtol=1e-3, atol=1e-4):
            problem = (
                "gives other numbers when it is made again with the same weights, so it can't be "
                "saved. Keep each random tensor of it in register_buffer, and each list of layers "
                "in nn.ModuleList."
            )
            raise wrong_result("network", maker, problem)

    def __call__(
        self, inputs: Tensor, masks: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        observations = inputs.reshape(len(inputs), *self.encoder.shape)
        precision = torch.autocast(inputs.device.type, torch.bfloat16, enabled=self._bfloat16)
        if missing := self._actions.size - (columns := masks.shape[1]):  # It is for more decks.
            masks = nn.functional.pad(masks, (0, missing))
        with precision, _steady_batch_norms(self.module, len(inputs)):
            logits, values, memory = masked_call(self.module, observations, masks, memory)
        return logits[:, :columns] if missing else logits, values, memory

    def player_weights(self) -> Tensors:
        return copy_weights(self.module)

    def player(self, weights: Tensors, name: str, sample: bool) -> NetworkAgent:
        return NetworkAgent(
            self._frozen(weights), self._encoding, {}, sample, self._actions, name=name
        )

    def save_player(self, path: Path, **header: Any) -> None:
        weights = self.player_weights()
        details = {
            **self._code.header(path.parent),
            "observation_shape": self.encoder.shape,
            "trial_outputs": self._trial(self._frozen(weights).module),
            **header,
        }
        write_weights(path, weights, ARCHITECTURE, self._code.encoding, details, self._actions)

    def backward(self, loss: Tensor) -> None:
        with reporting_faults("network", self.policy):
            loss.backward()

    def divergence_error(self) -> Exception:
        problem = "has a gradient that isn't finite. Check it, or lower learning_rate."
        return wrong_result("network", self.policy, problem)

    def _frozen(self, weights: Tensors) -> RemadeNetwork:
        return RemadeNetwork(self._make, weights, self._code.network, self.module)

    def _trial(self, module: nn.Module) -> list[float]:
        return try_module(module, self.encoder.shape, self._actions.size)


@contextmanager
def _steady_batch_norms(module: nn.Module, rows: int) -> Iterator[None]:
    """Have BatchNorm use its running statistics if there are too few rows to tell their own.

    With memory, an update's last steps have only the few sequences that are longest.
    """
    layers = module.modules() if module.training and rows < _FEWEST_ROWS_FOR_STATISTICS else ()
    norms = [layer.eval() for layer in layers if isinstance(layer, _BatchNorm) and layer.training]
    try:
        yield
    finally:
        for norm in norms:
            norm.train()
