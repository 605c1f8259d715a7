"""Agents as users write them, for the arena's tests."""

import random
import time

import numpy as np

from uno_env.agents import NetworkAgent
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.network import layer_shapes
from uno_env.agents.neural.weights_file import save_weights
from uno_env.encodings import STANDARD


class First:
    def act(self, view):
        return view.legal_actions[0]


class Dice:
    """Has its own chance, and a memory that would show if two seats shared one object."""

    def __init__(self):
        self.counters = {"moves": 0}

    def reset(self, seed):
        self.chance, self.seat = random.Random(seed), None

    def act(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        self.counters["moves"] += 1
        return self.chance.choice(view.legal_actions[:2])


class Faulty:
    """Fails when it holds ten cards."""

    def __init__(self, how="raise"):
        self.how = how

    def act(self, view):
        if len(view.hand) < 10:
            return view.legal_actions[0]
        if self.how == "hang":
            time.sleep(1000)
        if self.how == "exit":
            raise SystemExit(3)
        return {"illegal": "catch", "nonsense": None}[self.how]


class Regular:
    """Takes the last legal action, mostly a draw, until it has seen a game end at its table."""

    def __init__(self):
        self.counters = {"tables": 0, "ends": 0}

    def reset(self, seed):
        self.counters["tables"] += 1
        self.seat = None

    def next_game(self, view, seed):
        assert view.places or view.is_truncated
        assert self.seat in (None, view.seat)
        self.counters["ends"] += 1
        self.seat = view.seat

    def act(self, view):
        assert self.seat in (None, view.seat)
        return view.legal_actions[-(self.seat is None)]


class _CountingEnds(FrozenNetwork):
    memory_size = 2

    def step(self, observations, masks, memory):
        is_end = ~STANDARD.split(observations)["decision"].any(axis=1)
        memory = memory + np.stack([is_end, (observations > 0).sum(axis=1)], axis=1)
        logits = (np.arange(masks.shape[1]) * memory[:, 1:] % 7).astype(np.float32)
        logits[:, 60:62] = np.where(memory[:, :1] == 0, 9, -9)  # draw and pass
        return logits, np.zeros(len(logits), np.float32), memory


def remembering_network():
    """It draws until it has seen a game end. Its other moves depend on all that it has seen."""
    return NetworkAgent(_CountingEnds(), "standard", {}, name="remembering")


def save_random_network(path, seed=0):
    chance, tensors = np.random.default_rng(seed), {}
    for layer, shape in layer_shapes(8, 1).items():
        tensors[f"{layer}.weight"] = chance.normal(0, 0.2, shape).astype(np.float32)
        tensors[f"{layer}.bias"] = np.zeros(shape[0], np.float32)
    save_weights(path, tensors, "standard", {})
    return path


def spread_of_errors(estimates, truth):
    """The errors' size, in the standard errors that their 95% intervals claim. It should be 1.

    At 0.85 the intervals hold the truth 98% of the time, and at 1.15, 91%. Over n estimates its own
    standard error is 1 / sqrt(2n), which is far sharper than a count of the intervals that hold.
    """
    values, intervals = map(np.array, zip(*estimates, strict=True))
    claimed = (intervals[:, 1] - intervals[:, 0]) / 2 / 1.96
    return np.sqrt(np.mean(((values - truth) / claimed) ** 2))
