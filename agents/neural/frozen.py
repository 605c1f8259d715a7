"""What an agent needs from a trained network, whatever computes it."""

from abc import ABC, abstractmethod

import numpy as np

from uno_env.agents.neural.kernels import Masks
from uno_env.encodings.layout import Floats
from uno_env.errors import UnoError


class FrozenNetwork(ABC):
    """A policy and a value function with fixed weights, on NumPy arrays."""

    memory_size = 0
    # Set if it plays as it should, but its values are on an unknown scale. It says what to do.
    value_problem = ""

    @abstractmethod
    def step(
        self, observations: Floats, masks: Masks, memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's logits, value and next memory. An illegal action's logit may be anything."""

    def __call__(self, observations: Floats, masks: Masks) -> Floats:
        """The logits of a network without memory."""
        return self.evaluate(observations, masks)[0]

    def evaluate(self, observations: Floats, masks: Masks) -> tuple[Floats, Floats]:
        """The logits and values of a network without memory."""
        self.check_values()
        if self.memory_size:
            raise UnoError(
                "This network has a memory, so it can't judge a position apart from its game. "
                "Call reset(), and then act(view) at each of its seat's decisions."
            )
        return self.step(observations, masks, np.empty((len(masks), 0), np.float32))[:2]

    def check_values(self) -> None:
        if self.value_problem:
            raise UnoError(self.value_problem)
