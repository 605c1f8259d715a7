"""The usual ways to write a torch module all train, and their players stay as they are."""

import pickle

import numpy as np
import pytest
import torch
from tiny_run import tiny_config, trained
from torch import nn
from user_networks import Plain, Remembering

from uno_env import Game, UnoError
from uno_env.train.learner import Learner

SMALL = {"rules": "simple", "encoding": "planes", "rollout_size": 64, "batch_size": 32}
SHARED_LAYER, SHARED_TENSOR = nn.Linear(32, 82), torch.zeros(82)


def a_view():
    return Game.from_position("simple", [["red 1", "red skip", "wild"], ["blue 2"]], "red 5").view(
        0
    )


class ThroughLambda(Plain):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.forward = lambda observations: Plain.forward(self, observations)


class Compiled(Plain):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.forward = torch.compile(self.forward, backend="eager", dynamic=True)


def scripted(*sizes):
    with pytest.warns(DeprecationWarning):
        return torch.jit.script(Plain(*sizes))


def with_a_shared_layer(*sizes):
    module = Plain(*sizes)
    module.logits = SHARED_LAYER
    return module


def with_a_shared_tensor(*sizes):
    module = Plain(*sizes)
    module.logits.bias = nn.Parameter(SHARED_TENSOR)
    return module


def weight_normed(*sizes):
    module = Plain(*sizes)
    with pytest.warns(FutureWarning):
        nn.utils.weight_norm(module.logits)
    nn.utils.parametrizations.weight_norm(module.body[1])
    return module


def with_idle_weights(*sizes):
    module = Plain(*sizes)
    module.unused = nn.Linear(3, 3)
    module.body.requires_grad_(False)
    return module


def lazy(*sizes):
    module = Plain(*sizes)
    module.body[1] = nn.LazyLinear(32)
    return module


class Squeezing(Plain):
    def forward(self, observations):
        features = self.body(observations).squeeze()
        return torch.cat([self.logits(features)], dim=1), self.value(features).squeeze()


def normed_memory(*sizes):
    module = Remembering(*sizes)
    module.body.extend([nn.BatchNorm1d(48), nn.Dropout(0.2)])
    return module


@pytest.mark.parametrize(
    "network",
    [
        ThroughLambda,
        Compiled,
        scripted,
        with_a_shared_layer,
        with_a_shared_tensor,
        weight_normed,
        with_idle_weights,
        lazy,
        Squeezing,
        normed_memory,
    ],
)
def test_a_player_is_the_learner_of_its_moment_and_stays_so(network):
    learner = Learner(tiny_config(network=network, **SMALL))
    first = learner.league.snapshots[0].agent
    before = first.probabilities(a_view())
    for _ in range(3):
        learner.improve()
    after = learner.player().probabilities(a_view())
    assert first.probabilities(a_view()) == before != after
    assert pickle.loads(pickle.dumps(first)).probabilities(a_view()) == before

    inputs = torch.tensor(a_view().observation("planes")).reshape(1, -1)
    masks = torch.zeros(1, 82, dtype=torch.bool)
    masks[0, list(a_view().legal_actions)] = True
    with torch.no_grad():
        logits = learner.network(inputs, masks, torch.zeros(1, learner.network.memory_size))[0]
    np.testing.assert_allclose(logits.softmax(1)[masks], list(after.values()), atol=5e-3)


def test_batch_norm_takes_its_statistics_from_large_batches_alone():
    network = Learner(tiny_config(network=normed_memory, **SMALL)).network
    norm = network.module.train().body[-2]
    for rows in (1, 2, 64):
        network(torch.ones(rows, 240), torch.ones(rows, 82).bool(), torch.zeros(rows, 16))
    assert norm.training and norm.num_batches_tracked == 1


def ending_in(last_layer):
    def network(*sizes):
        module = Plain(*sizes)
        module.logits = nn.Sequential(module.logits, last_layer)
        return module

    return network


def test_probabilities_are_refused_at_the_start():
    with pytest.raises(UnoError, match="returns probabilities"):
        Learner(tiny_config(network=ending_in(nn.Softmax(1)), **SMALL))


def test_log_probabilities_train_as_logits_do():
    logs, logits = (
        trained(network=ending_in(last), steps=60, **SMALL).player().probabilities(a_view())
        for last in (nn.LogSoftmax(1), nn.Identity())
    )
    assert logs == pytest.approx(logits, abs=0.02)
