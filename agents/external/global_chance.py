"""Seeding the generators that a user's agent draws from when it keeps none of its own."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed_global_chance(seed: int, _agent: object = None) -> None:
    """The second argument lets `IsolatedAgent.apply` call this in the agent's own process."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def restoring_global_chance() -> Iterator[None]:
    """The caller's program goes on as if the block had drawn nothing."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield
