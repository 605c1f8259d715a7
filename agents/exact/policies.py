"""Compiled passes over a seat's information states: how often it gets where, and what it earns.

A policy has a probability for each of a seat's sequences: that of its last action, in its state.
A sequence's counterfactual value is the reward that follows it, weighted by how likely chance and
the other seat are to lead there.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.exact.tree import Choices, GameTree
from uno_env.engine.compiler.jit import kernel

Numbers = NDArray[np.float64]
Policies = Sequence[Numbers]  # one for each seat


@kernel
def _multiply_down(choices: Choices, policy: Numbers, reach: Numbers) -> None:
    reach[0] = 1
    for state in range(len(choices.parents)):
        for sequence in range(choices.starts[state], choices.starts[state + 1]):
            reach[sequence] = reach[choices.parents[state]] * policy[sequence]


@kernel
def _add_up(choices: Choices, policy: Numbers, values: Numbers) -> None:
    for state in range(len(choices.parents) - 1, -1, -1):
        for sequence in range(choices.starts[state], choices.starts[state + 1]):
            values[choices.parents[state]] += policy[sequence] * values[sequence]


@kernel
def _add_up_best(choices: Choices, policy: Numbers, values: Numbers) -> None:
    for state in range(len(choices.parents) - 1, -1, -1):
        best = choices.starts[state]
        for sequence in range(choices.starts[state], choices.starts[state + 1]):
            if values[sequence] > values[best]:
                best = sequence
        policy[best] = 1
        values[choices.parents[state]] += values[best]


@kernel
def normalize(choices: Choices, weights: Numbers, policy: Numbers) -> None:
    """Make `policy` proportional to `weights` in each state, or uniform where they are all 0."""
    for state in range(len(choices.parents)):
        start, stop = choices.starts[state], choices.starts[state + 1]
        total = 0.0
        for sequence in range(start, stop):
            total += weights[sequence]
        for sequence in range(start, stop):
            policy[sequence] = weights[sequence] / total if total else 1 / (stop - start)


def uniform_policy(choices: Choices) -> Numbers:
    policy = np.ones(len(choices.actions))
    normalize(choices, policy, policy)
    return policy


def own_reach(choices: Choices, policy: Numbers) -> Numbers:
    """For each sequence, the product of the seat's own probabilities on the way to it."""
    reach = np.empty_like(policy)
    _multiply_down(choices, policy, reach)
    return reach


def counterfactual_values(tree: GameTree, seat: int, policies: Policies) -> tuple[Numbers, Numbers]:
    """For each of the seat's sequences, its counterfactual value and the weight in that value."""
    others_reach = own_reach(tree.choices[1 - seat], policies[1 - seat])
    values, weights = tree.rewards[seat] @ others_reach, tree.chances[seat] @ others_reach
    _add_up(tree.choices[seat], policies[seat], values)
    _add_up(tree.choices[seat], policies[seat], weights)
    return values, weights


def best_reply(tree: GameTree, seat: int, policies: Policies) -> tuple[Numbers, float]:
    """The seat's best response to the other's policy, and the reward that it expects."""
    values = tree.rewards[seat] @ own_reach(tree.choices[1 - seat], policies[1 - seat])
    policy = np.zeros_like(values)
    _add_up_best(tree.choices[seat], policy, values)
    return policy, float(values[0])


def exploitability_of(tree: GameTree, policies: Policies) -> float:
    """The best responses' mean reward. In a zero-sum game that is half the NashConv."""
    total = best_reply(tree, 0, policies)[1] + best_reply(tree, 1, policies)[1]
    return max(total / 2, 0.0)  # Rounding can take it below zero.


def dealer_value(tree: GameTree, policies: Policies) -> float:
    """The reward that the dealer expects. A seat's own is 0 in an equilibrium: either may deal."""
    first, second = map(own_reach, tree.choices, policies)
    return float(first @ (tree.dealer_rewards @ second))
