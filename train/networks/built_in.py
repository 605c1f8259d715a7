"""The colour-sharing network, with its critic, as the trainer's default."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.agents.neural.weights_file import Tensors, check_layers, save_weights, shape_of
from uno_env.encodings import CARDS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import built_in_encoder, encoding_name
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.train.config import TrainConfig
from uno_env.train.networks.base import Forward, Trainable, copy_weights, set_weights
from uno_env.train.networks.critic import (
    HAND_COLUMNS,
    PeekingModule,
    without_critic,
    write_next_hands,
    write_next_traits,
)


class BuiltInTrainable(Trainable):
    """A new network, or one with a player's `weights` and a new critic."""

    module: PeekingModule
    hidden_columns = HAND_COLUMNS

    def __init__(self, config: TrainConfig, weights: Tensors | None) -> None:
        self._encoding = encoding = encoding_name(config.encoding, config.rules)
        self.encoder = built_in_encoder(encoding)
        width, depth = shape_of(weights) if weights else (config.width, config.depth)
        self.module = self.policy = PeekingModule(
            width, depth, config.precision == "bfloat16", encoding
        )
        if weights:
            check_layers(weights, width, depth, encoding)
            set_weights(self.module, copy_weights(self.module) | weights)

    def __call__(
        self, inputs: Tensor, masks: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.module(inputs, masks)
        return logits, values, memory

    def for_rollout(self, device: torch.device) -> Forward:
        module, program = self.module, self.module.program
        if program is None or device.type != "cpu":
            return super().for_rollout(device)
        # Going through torch would lay out the weights for the kernels again at every step.
        weights = program.pack(copy_weights(module))

        def forward(inputs: Floats, masks: NDArray[np.bool_], memory: Floats) -> tuple[Floats, ...]:
            logits, values, _ = program.forward(weights, inputs, masks, -np.inf)
            with torch.no_grad():
                return logits, module.combined_value(torch.from_numpy(values)).numpy(), memory

        return forward

    def write_hidden_inputs(self, states: States, games: Indices, inputs: Floats) -> None:
        write = write_next_traits if self._encoding == CARDS.name else write_next_hands
        write(states, games, inputs)

    def player_weights(self) -> Tensors:
        return without_critic(copy_weights(self.module))

    def player(self, weights: Tensors, name: str, sample: bool) -> NetworkAgent:
        check_layers(weights, self.module.width, self.module.depth, self._encoding)
        return NetworkAgent(NumpyNetwork(weights), self._encoding, {}, sample, name=name)

    def save_player(self, path: Path, **header: Any) -> None:
        save_weights(path, self.player_weights(), self._encoding, **header)
