"""From an agent to its policy in every information state of a tree, and back."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import (
    Agent,
    BatchAgent,
    SeededAgent,
    memory_size_of,
    name_of,
    with_columns,
)
from uno_env.agents.envs.seated_games import plays_in_batches
from uno_env.agents.exact.policies import Numbers, Policies, uniform_policy
from uno_env.agents.exact.table import TableAgent, array_types, key_of
from uno_env.agents.exact.tree import Choices, GameTree, Indices, Replayer
from uno_env.agents.external.asking import (
    as_fault_of,
    ask_agent,
    ask_probabilities,
    checked_action,
    has_probabilities,
    reset_agent,
)
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import built_in_encoder, observe_many
from uno_env.errors import UnoError
from uno_env.game.game import View
from uno_env.rules import Rules

_BATCH_SIZE = 2048
# An agent is asked this often in each information state, to find out if its answers vary.
_ASKINGS = 3
_ROUNDING = 1e-5  # of probabilities that were worked out in single precision
_VARIES = (
    "asked again after the same history, it answers differently, so it has chance of its own or "
    "remembers other games"
)


def draws_its_moves(agent: Agent) -> bool:
    """Whether the agent is measured by probabilities, and not by the one action that it takes."""
    if isinstance(agent, BatchAgent):
        return agent._sample and (_answers_in_batches(agent) or has_probabilities(agent))
    return has_probabilities(agent)


def _answers_in_batches(agent: BatchAgent) -> bool:
    """The batches hold only choices, so they don't suit a memory that moves on at forced moves."""
    return plays_in_batches(agent) and not agent._sees_forced_moves


def policies_of(agent: Agent, tree: GameTree, *, everywhere: bool = False) -> list[Numbers]:
    """The agent's policy in each seat.

    Without `everywhere`, it may be left uniform in states that the agent's own moves never reach.
    """
    if isinstance(agent, BatchAgent):
        agent._check_rules([tree.rules])
        if _answers_in_batches(agent):
            return [_batch_policy(agent, tree, seat) for seat in range(len(tree.choices))]
    if isinstance(agent, SeededAgent) and not (
        isinstance(agent, BatchAgent) or draws_its_moves(agent)
    ):
        raise _private_chance(agent, "it has chance of its own")
    return [_asked_policy(agent, tree, choices, everywhere) for choices in tree.choices]


def _private_chance(agent: Agent, reason: str = _VARIES) -> UnoError:
    return UnoError(
        f"The agent {name_of(agent)!r} can't be measured exactly: {reason}. Give it a method "
        "probabilities(view) that returns the odds of its moves, or estimate with `uno exploit` "
        "without --exact."
    )


def _batch_policy(agent: BatchAgent, tree: GameTree, seat: int) -> Numbers:
    choices = tree.choices[seat]
    policy, counts = np.ones(len(choices.actions)), np.diff(choices.starts)
    # For each sequence, a recurrent network's memory after it. No memory is an array of width 0.
    memories = np.zeros((len(policy), memory_size_of(agent)), np.float32)
    for states in _batches(choices):
        observations, masks = _observe(agent, tree, seat, choices.nodes[states])
        memory = memories[choices.parents[states]]
        again = _batch_answer(agent, tree.rules, seat, observations, masks, memory.copy())
        answer = _batch_answer(agent, tree.rules, seat, observations, masks, memory)
        if not np.allclose(answer, again, rtol=0, atol=_ROUNDING):
            raise _private_chance(agent)
        sequences = (choices.starts[states, None] + masks.cumsum(axis=1) - 1)[masks]
        policy[sequences], memories[sequences] = answer[masks], memory.repeat(counts[states], 0)
    return policy


def _batches(choices: Choices) -> Iterator[NDArray[np.intp]]:
    """The states in batches: a seat's first choices, then its second ones, and so on."""
    # These mark the sequences of the last level, and the states that directly follow them.
    in_last_level = np.arange(len(choices.actions)) == 0
    while len(states := np.flatnonzero(in_level := in_last_level[choices.parents])):
        for start in range(0, len(states), _BATCH_SIZE):
            yield states[start : start + _BATCH_SIZE]
        in_last_level = np.append(False, in_level.repeat(np.diff(choices.starts)))


def _observe(
    agent: BatchAgent, tree: GameTree, seat: int, nodes: Indices
) -> tuple[Floats, NDArray[np.bool_]]:
    masks = np.zeros((len(nodes), len(tree.rules.actions)), np.int8)
    if callable(agent.encoding):
        views = list(map(Replayer(tree).view, nodes.tolist()))
        for mask, view in zip(masks, views, strict=True):
            mask[view.legal_actions] = 1
        with as_fault_of(agent):
            return np.stack([view.observation(agent.encoding) for view in views]), masks != 0
    encoder = built_in_encoder(agent.encoding, [tree.rules])
    rows = np.arange(len(nodes), dtype=np.int64)
    out = np.empty((len(nodes), encoder.size), np.float32)
    observe_many(tree.states(nodes), rows, np.full_like(rows, seat), encoder.code, out, masks)
    return out.reshape(-1, *encoder.shape), masks != 0


def _batch_answer(
    agent: BatchAgent,
    rules: Rules,
    seat: int,
    observations: Floats,
    masks: NDArray[np.bool_],
    memory: Floats,
) -> NDArray[np.float64]:
    """A row of probabilities for each observation. A recurrent network updates `memory`."""
    used = memory if memory.size else None
    with as_fault_of(agent):
        if agent._sample:
            given = with_columns(masks, agent._actions.size) if agent._actions else masks
            scores = np.asarray(agent._answer(observations.copy(), given, used))
            if scores.shape == given.shape and not np.isnan(scores[given]).any():
                return with_columns(agent._policy(scores, observations, given), masks.shape[1])
        actions, _ = agent._choose(observations.copy(), masks, np.zeros(len(masks)), used)
        taken = actions[:, None] == np.arange(masks.shape[1])
        for row in np.flatnonzero(~(taken & masks).any(axis=1))[:1]:
            checked_action(rules, actions[row], seat, np.flatnonzero(masks[row]).tolist())
        return taken.astype(np.float64)


def _asked_policy(agent: Agent, tree: GameTree, choices: Choices, everywhere: bool) -> Numbers:
    """Ask the agent in each state. One that has `reset` is first shown its earlier turns."""
    is_stateless = type(agent) in (ScriptedAgent, TableAgent)
    has_memory, draws = hasattr(agent, "reset") and not is_stateless, draws_its_moves(agent)
    policy, replayer = uniform_policy(choices), Replayer(tree)
    is_reached = np.zeros(len(policy), np.bool_)
    is_reached[0] = True
    for state, (node, parent) in enumerate(
        zip(choices.nodes.tolist(), choices.parents, strict=True)
    ):
        if not (everywhere or is_reached[parent]):
            continue
        view, answers = replayer.view(node), []
        earlier_views = replayer.earlier_views(view.seat) if has_memory else []
        for asking in range(1 if is_stateless else _ASKINGS):
            if has_memory:
                reset_agent(agent, state * _ASKINGS + asking)
            for earlier in earlier_views:
                ask_agent(agent, earlier)
            answers.append(
                ask_probabilities(agent, view, _ROUNDING) if draws else _taken(agent, view)
            )
        if any(np.abs(answer - answers[0]).max() > _ROUNDING for answer in answers[1:]):
            raise _private_chance(agent)
        sequences = slice(choices.starts[state], choices.starts[state + 1])
        policy[sequences], is_reached[sequences] = answers[0], answers[0] > 0
    return policy


def _taken(agent: Agent, view: View) -> Numbers:
    return np.equal(view.legal_actions, ask_agent(agent, view)).astype(np.float64)


@functools.lru_cache(maxsize=2)
def table_keys(tree: GameTree) -> NDArray[np.uint64]:
    """The key of each information state, in the order of the seats' choices."""
    replayer = Replayer(tree)
    nodes = np.concatenate([choices.nodes for choices in tree.choices]).tolist()
    return np.array([key_of(replayer.view(node)) for node in nodes], np.uint64)


def as_table(tree: GameTree, policies: Policies, name: str, metadata: dict[str, Any]) -> TableAgent:
    """The agent that plays by these policies."""
    keys = table_keys(tree)
    counts = np.concatenate([np.diff(choices.starts) for choices in tree.choices])
    entries = np.argsort(keys.repeat(counts), kind="stable")
    table = {
        "keys": np.sort(keys),
        "starts": np.append(0, counts[np.argsort(keys)].cumsum()),
        "actions": np.concatenate([choices.actions[1:] for choices in tree.choices])[entries],
        "probabilities": np.concatenate([policy[1:] for policy in policies])[entries],
    }
    table = {name: table[name].astype(dtype) for name, dtype in array_types(tree.rules).items()}
    assert (table["keys"][1:] > table["keys"][:-1]).all(), "two information states have one key"
    return TableAgent(table, tree.rules, metadata, name)
