"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021), with alternating updates."""

import numpy as np

from uno_env.agents.exact.policies import Numbers, normalize, own_reach, uniform_policy
from uno_env.agents.exact.tree import Choices, GameTree
from uno_env.engine.compiler.jit import kernel


@kernel
def _update(choices: Choices, values: Numbers, regrets: Numbers, policy: Numbers) -> None:
    """Add this iteration's regrets, and match the next policy to them as if they will recur."""
    for state in range(len(choices.parents) - 1, -1, -1):
        start, stop = choices.starts[state], choices.starts[state + 1]
        expected = 0.0
        for sequence in range(start, stop):
            expected += policy[sequence] * values[sequence]
        values[choices.parents[state]] += expected
        total = 0.0
        for sequence in range(start, stop):
            regret = values[sequence] - expected
            regrets[sequence] = max(regrets[sequence] + regret, 0.0)
            policy[sequence] = max(regrets[sequence] + regret, 0.0)
            total += policy[sequence]
        for sequence in range(start, stop):
            policy[sequence] = policy[sequence] / total if total else 1 / (stop - start)


class Solver:
    """The solver's state. Its average policies converge to an equilibrium."""

    def __init__(self, tree: GameTree) -> None:
        self.tree, self.iterations = tree, 0
        self._policies = [uniform_policy(choices) for choices in tree.choices]
        self._reaches = list(map(own_reach, tree.choices, self._policies))
        self._regrets = [np.zeros_like(policy) for policy in self._policies]
        self._summed_reaches = [np.zeros_like(policy) for policy in self._policies]

    def iterate(self) -> None:
        """Update each seat once, over the whole tree."""
        self.iterations += 1
        for seat, choices in enumerate(self.tree.choices):
            values = self.tree.rewards[seat] @ self._reaches[1 - seat]
            _update(choices, values, self._regrets[seat], self._policies[seat])
            self._reaches[seat] = own_reach(choices, self._policies[seat])
            self._summed_reaches[seat] += float(self.iterations) ** 2 * self._reaches[seat]

    def average_policies(self) -> list[Numbers]:
        """The iterations' policies, weighted by the square of their number."""
        averages = [np.ones_like(policy) for policy in self._policies]
        for choices, summed, average in zip(
            self.tree.choices, self._summed_reaches, averages, strict=True
        ):
            normalize(choices, summed, average)
        return averages
