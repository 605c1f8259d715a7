import math

import torch
from torch import nn

from uno_env.cards import DRAW


class Recurrent(nn.Module):
    memory_size = 32

    def __init__(self, observation_shape, num_actions, hidden=96):
        super().__init__()
        inputs = math.prod(observation_shape)
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, hidden), nn.ReLU())
        self.cell = nn.GRUCell(hidden, self.memory_size)
        self.logits = nn.Linear(hidden + self.memory_size, num_actions)
        self.value = nn.Linear(hidden + self.memory_size, 1)
        # A player that draws at random hardly ever ends a game.
        self.logits.bias.data[DRAW] = -3

    def forward(self, observations, memory):
        seen = self.body(observations)
        memory = self.cell(seen, memory)
        features = torch.cat([seen, memory], dim=1)
        return self.logits(features), self.value(features), memory
