"""Networks as a user would write them."""

import math

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class Plain(nn.Module):
    def __init__(self, observation_shape, num_actions, hidden=32):
        super().__init__()
        inputs = math.prod(observation_shape)
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, hidden), nn.ReLU())
        self.logits, self.value = nn.Linear(hidden, num_actions), nn.Linear(hidden, 1)

    def forward(self, observations):
        features = self.body(observations)
        return self.logits(features), self.value(features)


class Remembering(Plain):
    memory_size = 16

    def __init__(self, observation_shape, num_actions, hidden=32):
        super().__init__(observation_shape, num_actions, hidden + self.memory_size)
        self.cell = nn.GRUCell(hidden + self.memory_size, self.memory_size)

    def forward(self, observations, memory):
        seen = self.body(observations)
        memory = self.cell(seen, memory)
        features = torch.cat([seen[:, self.memory_size :], memory], 1)
        return self.logits(features), self.value(features), memory


class Extractor(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, features_dim=8)
        linear = nn.Linear(math.prod(observation_space.shape), 8)
        self.layers = nn.Sequential(nn.Flatten(), linear, nn.BatchNorm1d(8), nn.Dropout(0.1))

    def forward(self, observations):
        return self.layers(observations)
