"""Agents as users write them, for the arena's tests."""

import random

import numpy as np

from uno_env.agents.neural.network import layer_shapes
from uno_env.agents.neural.weights_file import save_weights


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
        while self.how == "hang":
            pass
        if self.how == "exit":
            raise SystemExit(3)
        return {"illegal": "catch", "nonsense": None}[self.how]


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
