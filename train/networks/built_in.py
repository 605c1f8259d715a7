"""The colour-sharing network, with its critic, as the trainer's default."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.network import ACTIONS
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.agents.neural.weights_file import Tensors, check_layers, save_weights
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import built_in_encoder
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.train.networks.base import Forward, Network, copy_weights
from uno_env.train.networks.critic import HAND_COLUMNS, PeekingPolicy, write_next_hands


class BuiltInNetwork(Network):
    policy: PeekingPolicy
    hidden_columns = HAND_COLUMNS

    def __init__(
        self, encoding: str, width: int, depth: int, bfloat16: bool, device: torch.device
    ) -> None:
        self._encoding, self.encoder = encoding, built_in_encoder(encoding)
        self.policy = PeekingPolicy(
            spaces.Box(self.encoder.low, self.encoder.high),
            spaces.Discrete(NUM_ACTIONS),
            lambda _: 0.0,  # The policy's own optimiser is never used.
            width=width,
            depth=depth,
            bfloat16=bfloat16,
        ).to(device)
        self.module = self.policy._layers

    def __call__(
        self, inputs: Tensor, masks: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        return *self.policy._log_probs_and_value(inputs, masks), memory

    def for_rollout(self, device: torch.device) -> Forward:
        policy, program = self.policy, self.policy._program
        is_plain = device.type == "cpu" and policy._dtype == torch.float32
        if program is None or not is_plain or NUM_ACTIONS > ACTIONS:
            return super().for_rollout(device)
        # Going through torch would lay out the weights for the kernels again at every step.
        weights = program.pack(copy_weights(self.module))

        def forward(inputs: Floats, masks: NDArray[np.bool_], memory: Floats) -> tuple[Floats, ...]:
            logits, values, _ = program.forward(weights, inputs, masks, -np.inf)
            with torch.no_grad():
                return logits, policy._combined_value(torch.from_numpy(values)).numpy(), memory

        return forward

    def write_hidden_inputs(self, states: States, games: Indices, inputs: Floats) -> None:
        write_next_hands(states, games, inputs[:, -HAND_COLUMNS:])

    def player_weights(self) -> Tensors:
        return self.policy._tensors()

    def player(self, weights: Tensors, name: str) -> NetworkAgent:
        check_layers(weights, self.policy._width, self.policy._depth)
        return NetworkAgent(NumpyNetwork(weights), self._encoding, {}, name=name)

    def save_player(self, path: Path, training: dict[str, Any]) -> None:
        save_weights(path, self.player_weights(), self._encoding, training)
