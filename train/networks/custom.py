"""A user's own torch module or Stable-Baselines3 policy, as a learner and as a player."""

import copy
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from uno_env._support.checks import is_whole
from uno_env.agents.base import choices_in, probabilities_of
from uno_env.agents.neural.agent import NetworkAgent, for_all_actions
from uno_env.agents.neural.weights_file import MAX_WEIGHTS_BYTES, Tensors
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder, EncodingLike
from uno_env.errors import UnoError, short_repr
from uno_env.game.view import View
from uno_env.train.networks.base import Network, copy_weights, set_weights
from uno_env.train.networks.custom_file import StoredCode, write_custom_weights
from uno_env.train.networks.operations import ILLEGAL
from uno_env.train.sb3.policy_module import PolicyModule
from uno_env.train.user_code import reporting_faults, unwrapped, wrong_result

MAX_MEMORY_SIZE = 65_536
_TRIAL_ROWS = 3


def make_module(maker: Callable[..., Any], space: spaces.Box, actions: int) -> nn.Module:
    """The user's module, called once so that its lazy layers exist and its faults show early."""
    kind = unwrapped(maker)
    if isinstance(kind, nn.Module):
        raise UnoError(f"Give the network's class, {type(kind).__name__}, and not an instance.")
    with reporting_faults("network", maker):
        module = _construct(maker, space, actions)
    if isinstance(module, MaskableActorCriticPolicy):
        module = PolicyModule(module)
    if isinstance(module, BasePolicy):
        raise wrong_result("network", maker, "has no masks. Subclass MaskableActorCriticPolicy.")
    if not isinstance(module, nn.Module):
        raise wrong_result("network", maker, f"must be a torch module, not {short_repr(module)}.")
    size: Any = getattr(module, "memory_size", 0)
    if not is_whole(size) or not 0 <= size <= MAX_MEMORY_SIZE:
        problem = f"needs a memory_size from 0 to {MAX_MEMORY_SIZE:,}, not {short_repr(size)}."
        raise wrong_result("network", maker, problem)
    module.float().eval()
    try_module(module, space.shape, actions)
    return module


def try_module(module: nn.Module, shape: tuple[int, ...], actions: int) -> list[float]:
    """The logits and value for a fixed input. A network that is loaded again should match them."""
    # Not all zeros, which a network that divides by the size of its hand would fail on.
    observations = torch.ones(_TRIAL_ROWS, *shape)
    memory = torch.zeros(_TRIAL_ROWS, _memory_size(module))
    with torch.no_grad():
        logits, values, _ = _call(module, observations, memory, actions)
    return torch.cat([logits[0], values[:1]]).nan_to_num().tolist()


def _construct(maker: Callable[..., Any], space: spaces.Box, actions: int) -> Any:
    kind, policy_arguments = unwrapped(maker), (space, spaces.Discrete(actions), lambda _: 0.0)
    if isinstance(kind, type) and issubclass(kind, BaseFeaturesExtractor):
        extractor: Any = maker
        return MaskableActorCriticPolicy(*policy_arguments, features_extractor_class=extractor)
    is_policy = isinstance(kind, type) and issubclass(kind, BasePolicy)
    if is_policy or "lr_schedule" in inspect.signature(kind).parameters:
        return maker(*policy_arguments)
    return maker(space.shape, actions)


def _memory_size(module: nn.Module) -> int:
    return int(getattr(module, "memory_size", 0))


def _as_written(module: nn.Module) -> nn.Module:
    """The object that the user wrote, for messages."""
    return module.policy if isinstance(module, PolicyModule) else module


def _call(
    module: nn.Module, observations: Tensor, memory: Tensor, actions: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The module's logits, values and next memory, in float32 and with their shapes checked."""
    rows = len(observations)
    shapes: dict[str, tuple[int, ...]] = {"logits": (rows, actions), "values": (rows,)}
    # The module gets copies, so that one that works in place can't change what was recorded.
    arguments = [observations.clone()]
    if memory.shape[1]:
        shapes["memory"] = tuple(memory.shape)
        arguments.append(memory.clone())
    with reporting_faults("network", _as_written(module)):
        outputs = module(*arguments)
    is_tensors = isinstance(outputs, tuple | list) and all(map(torch.is_tensor, outputs))
    if not is_tensors or len(outputs) != len(shapes):
        given = f"{len(outputs)} tensors" if is_tensors else f"a {type(outputs).__name__}"
        problem = f"must return the tensors ({', '.join(shapes)}), not {given}."
        raise wrong_result("network", _as_written(module), problem)
    checked = []
    for (name, shape), output in zip(shapes.items(), outputs, strict=True):
        if output.shape != shape and (name, output.shape) != ("values", (rows, 1)):
            problem = (
                f"must give {name} of shape {shape} for {rows} rows, not {tuple(output.shape)}."
            )
            raise wrong_result("network", _as_written(module), problem)
        checked.append(output.reshape(shape).float())
    return checked[0], checked[1], checked[2] if memory.shape[1] else memory


def _masked_call(
    module: nn.Module, observations: Tensor, masks: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """As `_call`, with the mask applied, and with every number checked."""
    logits, values, memory = _call(module, observations, memory, masks.shape[1])
    logits = torch.where(masks, logits, ILLEGAL)
    for name, output in (("logits", logits), ("values", values), ("memory", memory)):
        if not math.isfinite(output.detach().sum()):
            problem = f"gave NaN or infinity in its {name}."
            raise wrong_result("network", _as_written(module), problem)
    return logits, values, memory


class CustomNetwork(Network):
    """`code` tells a weights file where the network and the encoding come from."""

    def __init__(
        self,
        maker: Callable[..., Any],
        encoding: EncodingLike,
        encoder: Encoder,
        code: StoredCode,
        bfloat16: bool,
        device: torch.device,
    ) -> None:
        self.encoder, self._encoding, self._code = encoder, encoding, code
        self._bfloat16 = bfloat16
        self.module = make_module(maker, spaces.Box(encoder.low, encoder.high), NUM_ACTIONS)
        if not any(parameter.requires_grad for parameter in self.module.parameters()):
            raise wrong_result("network", maker, "has no parameters to train.")
        # Players are copied from this. After a backward pass, a module may refuse to be copied.
        with reporting_faults("network", maker):
            self._template = copy.deepcopy(self.module)
            size = sum(each.nbytes for each in copy_weights(self.module).values())
        if size > MAX_WEIGHTS_BYTES - 2**20:  # The header needs room too.
            limit = f"a weights file holds under {MAX_WEIGHTS_BYTES // 2**20} MiB"
            raise wrong_result("network", maker, f"takes {size // 2**20} MiB, and {limit}.")
        self.module.to(device)
        self.policy = _as_written(self.module)
        self.memory_size = _memory_size(self.module)

    def __call__(
        self, inputs: Tensor, masks: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        observations = inputs.reshape(len(inputs), *self.encoder.shape)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=self._bfloat16):
            logits, values, memory = _masked_call(self.module, observations, masks, memory)
        return logits.log_softmax(1), values, memory

    def player_weights(self) -> Tensors:
        return copy_weights(self.module)

    def player(self, weights: Tensors, name: str) -> NetworkAgent:
        network = FrozenModule(self._module_with(weights), NUM_ACTIONS)
        return CustomAgent(network, self._encoding, {}, name=name)

    def save_player(self, path: Path, training: dict[str, Any]) -> None:
        weights, shape = self.player_weights(), self.encoder.shape
        with torch.random.fork_rng(devices=[]):
            outputs = try_module(self._module_with(weights), shape, NUM_ACTIONS)
        write_custom_weights(path, weights, self._code, shape, outputs, training)

    def backward(self, loss: Tensor) -> None:
        with reporting_faults("network", self.policy):
            loss.backward()

    def divergence_error(self) -> Exception:
        problem = "has a gradient that isn't finite. Check it, or lower learning_rate."
        return wrong_result("network", self.policy, problem)

    def _module_with(self, weights: Tensors) -> nn.Module:
        module = copy.deepcopy(self._template)
        set_weights(module, weights)
        return module


class FrozenModule:
    """A user's module with fixed weights, on NumPy arrays. It knows the first `actions` actions."""

    def __init__(self, module: nn.Module, actions: int) -> None:
        self.module, self._actions = module, actions
        self.memory_size = _memory_size(module)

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
            logits, values, after = _masked_call(self.module, *map(torch.tensor, arrays))
        return logits.detach().numpy(), values.detach().numpy(), after.detach().numpy()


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
