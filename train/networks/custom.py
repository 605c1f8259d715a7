"""A user's own torch module or Stable-Baselines3 policy, as a learner and as a player."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from uno_env._support.faults import reporting_faults, wrong_result
from uno_env.agents.base import choices_in, probabilities_of
from uno_env.agents.neural.agent import NetworkAgent, for_all_actions
from uno_env.agents.neural.weights_file import MAX_WEIGHTS_BYTES, Tensors
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder, EncodingLike
from uno_env.errors import UnoError
from uno_env.game.game import View
from uno_env.train.networks.base import Network, copy_weights
from uno_env.train.networks.custom_file import StoredCode, write_custom_weights
from uno_env.train.networks.prior import with_new_prior, with_weights
from uno_env.train.networks.user_module import (
    as_written,
    make_module,
    masked_call,
    memory_size_of,
    try_module,
)

_FEWEST_ROWS_FOR_STATISTICS = 32


class CustomNetwork(Network):
    """A new network, or one with a player's `weights`.

    `code` tells a weights file where the network and the encoding come from.
    """

    def __init__(
        self,
        maker: Callable[..., Any],
        encoding: EncodingLike,
        encoder: Encoder,
        code: StoredCode,
        weights: Tensors | None,
        *,
        seed: int,
        bfloat16: bool,
        device: torch.device,
    ) -> None:
        self.encoder, self._encoding, self._code = encoder, encoding, code
        self._bfloat16, space = bfloat16, spaces.Box(encoder.low, encoder.high)
        self._make = partial(make_module, maker, space, NUM_ACTIONS, seed=seed)
        self.module = self._make()
        self.policy, self.memory_size = as_written(self.module), memory_size_of(self.module)
        self._check_parameters(maker)
        if weights:
            self.module = with_weights(self.module, weights, code.network)
        else:
            self._check_outputs(maker, seed)
            self.module = with_new_prior(self.module, encoder.shape)
        self.module.to(device)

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
        logits = np.array(outputs[:NUM_ACTIONS])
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
        with precision, _steady_batch_norms(self.module, len(inputs)):
            logits, values, memory = masked_call(self.module, observations, masks, memory)
        return logits.log_softmax(1), values, memory

    def player_weights(self) -> Tensors:
        return copy_weights(self.module)

    def player(self, weights: Tensors, name: str) -> NetworkAgent:
        return CustomAgent(self._frozen(weights), self._encoding, {}, name=name)

    def save_player(self, path: Path, training: dict[str, Any]) -> None:
        weights = self.player_weights()
        outputs = self._trial(self._frozen(weights).module)
        write_custom_weights(path, weights, self._code, self.encoder.shape, outputs, training)

    def backward(self, loss: Tensor) -> None:
        with reporting_faults("network", self.policy):
            loss.backward()

    def divergence_error(self) -> Exception:
        problem = "has a gradient that isn't finite. Check it, or lower learning_rate."
        return wrong_result("network", self.policy, problem)

    def _frozen(self, weights: Tensors) -> "RemadeModule":
        return RemadeModule(self._make, weights, self._code.network, NUM_ACTIONS, self.module)

    def _trial(self, module: nn.Module) -> list[float]:
        return try_module(module, self.encoder.shape, NUM_ACTIONS)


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


class FrozenModule:
    """A user's module with fixed weights, on NumPy arrays. It knows the first `actions` actions."""

    def __init__(self, module: nn.Module, actions: int) -> None:
        self.module, self._actions = module, actions
        self.memory_size = memory_size_of(module)

    @property
    def tensors(self) -> Tensors:
        return copy_weights(self.module)

    def evaluate(self, observations: Floats, masks: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        if self.memory_size:
            raise UnoError(
                "This network has a memory, so it can't judge a position apart from its game. "
                "Call reset(), and then act(view) at each of its seat's decisions."
            )
        return self.step(observations, masks, np.zeros((len(masks), 0), np.float32))[:2]

    def step(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's logits, value and next memory."""
        arrays = (observations, masks[:, : self._actions], memory)
        with torch.no_grad():
            logits, values, after = masked_call(self.module, *map(torch.tensor, arrays))
        return logits.detach().numpy(), values.detach().numpy(), after.detach().numpy()


class RemadeModule(FrozenModule):
    """A module from `make`, with these weights. It shares none with `apart_from`, or a new one.

    It travels to another process as that recipe, since `torch.compile` and `weight_norm` make
    modules that can't be pickled.
    """

    def __init__(
        self,
        make: Callable[..., nn.Module],
        weights: Tensors,
        spec: str,
        actions: int,
        apart_from: nn.Module | None = None,
    ) -> None:
        self._make, self._spec = make, spec
        module = make(apart_from=make() if apart_from is None else apart_from)
        super().__init__(with_weights(module, weights, spec), actions)

    def __reduce__(self) -> tuple[Any, ...]:
        return RemadeModule, (self._make, self.tensors, self._spec, self._actions)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class CustomAgent(NetworkAgent):
    """A user's network as a player. `reset` clears its memory, and only `act` moves it on."""

    _network: FrozenModule
    _memory: Floats
    _code: StoredCode  # if it came from a weights file

    def __init__(
        self,
        network: FrozenModule,
        encoding: EncodingLike,
        metadata: dict[str, Any],
        **options: Any,
    ) -> None:
        self._memory_size = network.memory_size
        super().__init__(network, encoding, metadata, **options)

    @property
    def memory_size(self) -> int:
        """How many numbers it carries from each of its seat's choices to the next."""
        return self._memory_size

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's random stream, and clear its memory for a new game."""
        super().reset(seed)
        self._memory = np.zeros((1, self._memory_size), np.float32)

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._memory = self._memory.copy()
        return twin

    def _answer(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats | None
    ) -> ArrayLike:
        if memory is None:
            return super()._answer(observations, masks, memory)
        logits, _, memory[:] = self._network.step(observations, masks, memory)
        return for_all_actions(logits)

    def _predict_view(self, view: View) -> tuple[NDArray[np.float64], Floats]:
        masks = np.zeros((1, NUM_ACTIONS), np.bool_)
        masks[0, choices_in(view)] = True
        observations = view.observation(self.encoding)[None]
        logits, values, _ = self._network.step(observations, masks, self._memory)
        return probabilities_of(for_all_actions(logits), masks)[0], values[0]
