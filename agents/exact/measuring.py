"""Exact measures of an agent in a small game: exploitability, best response and action values."""

from dataclasses import dataclass
from typing import Any

from uno_env.agents.base import name_of
from uno_env.agents.exact.policies import (
    best_reply,
    counterfactual_values,
    exploitability_of,
    own_reach,
)
from uno_env.agents.exact.table import TableAgent
from uno_env.agents.exact.tabulating import as_table, policies_of
from uno_env.agents.exact.tree import Replayer, game_tree
from uno_env.agents.loading import load, under
from uno_env.game.game import View
from uno_env.rules import Rules


def exploitability(agent: Any, rules: Rules | str) -> float:
    """The reward that a best response expects against the agent, averaged over the two seats.

    That is half the NashConv, as in OpenSpiel: 0 for an equilibrium, and at most 1. The agent is
    measured as it plays, by its `probabilities(view)` if it draws its moves. One that has chance
    of its own and no such method raises `UnoError`, as does a game that is too large.
    """
    tree = game_tree(rules)
    return exploitability_of(tree, policies_of(under(load(agent), [tree.rules]), tree))


def best_response(agent: Any, rules: Rules | str) -> TableAgent:
    """The agent that earns most against this one. That reward is its `metadata["reward"]`.

    It remembers all that its seat has seen, and never sees a hidden card.
    """
    tree = game_tree(rules)
    agent = under(load(agent), [tree.rules])
    policies = policies_of(agent, tree)
    replies, rewards = zip(*(best_reply(tree, seat, policies) for seat in (0, 1)), strict=True)
    metadata = {"best_response_to": name_of(agent), "reward": sum(rewards) / 2}
    return as_table(tree, replies, f"best response to {name_of(agent)}", metadata)


@dataclass(frozen=True)
class ExactValues:
    """One information state in which a seat has a choice, from `exact_values`.

    `reach` is the chance that a game comes here, with the agent in `view.seat`. By action name,
    `probabilities` is the agent's policy, and `values` the reward that it expects from taking the
    action and then playing on as usual.
    """

    view: View
    reach: float
    probabilities: dict[str, float]
    values: dict[str, float]


def exact_values(agent: Any, rules: Rules | str, against: Any = None) -> list[ExactValues]:
    """Each decision that the agent can face, in either seat, against an opponent or itself.

    The hidden cards are weighted by all that the opponent's play reveals. States that the opponent
    never leads to have no values, and are left out. Those that the agent avoids have `reach` 0.
    """
    tree = game_tree(rules)
    own = policies_of(under(load(agent), [tree.rules]), tree, everywhere=True)
    other = own if against is None else policies_of(under(load(against), [tree.rules]), tree)
    decisions, replayer = [], Replayer(tree)
    for seat, choices in enumerate(tree.choices):
        policies = [own[0], other[1]] if seat == 0 else [other[0], own[1]]
        values, weights = counterfactual_values(tree, seat, policies)
        reach = own_reach(choices, own[seat])
        for state, node in enumerate(choices.nodes.tolist()):
            sequences = slice(choices.starts[state], choices.starts[state + 1])
            if weight := weights[sequences.start]:
                names = [tree.rules.actions[action] for action in choices.actions[sequences]]
                decision = ExactValues(
                    replayer.view(node),
                    float(reach[choices.parents[state]] * weight),
                    dict(zip(names, own[seat][sequences].tolist(), strict=True)),
                    dict(zip(names, (values[sequences] / weight).tolist(), strict=True)),
                )
                decisions.append(decision)
    return decisions
