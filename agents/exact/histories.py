"""Listing every history of a game with the engine, many at a time, and estimating how many."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.engine.chance import scramble
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.explicit_chance import (
    Odds,
    PendingMove,
    advance_move,
    choose_card,
    make_pending_move,
    pending_move_dtype,
    start_move,
)
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import count_legal, is_legal
from uno_env.engine.log import MOST_ENTRIES_IN_A_MOVE, SIZE, Log, copy_seen, new_logs
from uno_env.engine.single import FIRST_DEAL
from uno_env.engine.state import CLASSIC_STATE, State, States, blank_state
from uno_env.engine.step import is_over
from uno_env.game.explicit_game import first_dealer
from uno_env.rules import Rules

TreeNode = Any  # one NODE_DTYPE record
TreeNodes = NDArray[Any]
Steps = NDArray[np.int16]  # actions and chance outcomes

PLAYERS = 2
# What happens at a node. At a CHOICE the player has several legal actions, and at FORCED one.
CUT, CARD, FORCED, CHOICE, END = range(5)
# The root is nobody's child, so its number also stands for "no choice yet".
ROOT = 0
COUNTLESS = 1e30

NODE_DTYPE = np.dtype(
    (
        np.record,
        [
            ("chance", "f8"),  # the product of chance's probabilities on the way here
            ("reward", "f8"),  # of seat 0, at an END
            ("seen", "u8", PLAYERS),  # a hash of all that each seat has seen and done
            ("information_state", "u8"),  # a hash of the player's, at a CHOICE
            ("number", "i4"),
            ("parent", "i4"),
            ("after_choice", "i4", PLAYERS),  # the node that each seat's last choice led to
            ("step", "i2"),  # the action or chance outcome that led here from the parent
            ("kind", "i1"),
            ("player", "i1"),
            ("dealer", "i1"),
        ],
    ),
    align=True,
)

_BATCH_BYTES = 2048 * CLASSIC_STATE.itemsize
_SAMPLED_HISTORIES = 2048


class Batch(NamedTuple):
    """Some histories, a row each. `branches` has each next step's probability, or 1 if legal."""

    nodes: TreeNodes
    states: States
    pending_moves: NDArray[Any]
    branches: Odds


class _Scratch(NamedTuple):
    """Room for one move: the state after it, its log, and one seat's part of that."""

    trial: States
    log: Log
    seen: Log


def _scratch(batch: Batch) -> _Scratch:
    return _Scratch(np.empty(1, batch.states.dtype), *new_logs(2, MOST_ENTRIES_IN_A_MOVE))


@compiled
def _hashed(so_far: Any, value: int) -> Any:
    return scramble(so_far + scramble(np.uint64(value) + np.uint64(1)))


@compiled
def _make_and_remember(
    node: TreeNode, state: State, pending: PendingMove, scratch: _Scratch
) -> None:
    """Hash each seat's part of the move's log, which `View.information_state` spells out."""
    log = scratch.log
    log[SIZE] = 0
    make_pending_move(state, pending, log)
    for seat in range(PLAYERS):
        for index in range(copy_seen(log, 0, log[SIZE], seat, scratch.seen, 0)):
            node.seen[seat] = _hashed(node.seen[seat], scratch.seen[index])


@compiled
def _take_step(
    node: TreeNode, state: State, pending: PendingMove, step: int, branches: Odds, scratch: _Scratch
) -> None:
    """Turn a history into its child."""
    cards = faces_of(state).cards
    if node.kind == CARD:
        choose_card(pending, step)
    else:
        start_move(state, pending, FIRST_DEAL + step - cards if node.kind == CUT else step)
    clear(branches)
    node.step, node.kind = step, CARD
    if not advance_move(state, pending, scratch.trial, scratch.log[:0], branches[:cards]):
        return
    _make_and_remember(node, state, pending, scratch)
    if is_over(state):
        node.kind, node.reward, node.dealer = END, state.rewards[0], state.dealer
        return
    node.kind = CHOICE if count_legal(state) > 1 else FORCED
    node.player = state.player
    node.information_state = _hashed(node.seen[node.player], state.phase)
    for action in range(faces_of(state).actions):
        branches[action] = is_legal(state, action)


@kernel
def _make_children(
    parents: Batch,
    rows: NDArray[np.int64],
    steps: NDArray[np.int64],
    first_number: int,
    children: Batch,
    scratch: _Scratch,
) -> None:
    for index in range(len(rows)):
        row, step = rows[index], steps[index]
        children.nodes[index] = parents.nodes[row]
        children.states[index] = parents.states[row]
        children.pending_moves[index] = parents.pending_moves[row]
        node = children.nodes[index]
        node.parent, node.number = node.number, first_number + index
        node.chance *= parents.branches[row, step]
        if node.kind == CHOICE:
            node.after_choice[node.player] = node.number
        pending, branches = children.pending_moves[index], children.branches[index]
        _take_step(node, children.states[index], pending, step, branches, scratch)


@kernel
def _follow_paths(paths: Steps, out: Batch, scratch: _Scratch) -> None:
    for row in range(len(paths)):
        node, pending, branches = out.nodes[row], out.pending_moves[row], out.branches[row]
        for step in paths[row]:
            if step >= 0:
                _take_step(node, out.states[row], pending, step, branches, scratch)


def _roots(rules: Rules, count: int) -> Batch:
    nodes, branches = np.zeros(count, NODE_DTYPE), np.zeros((count, len(rules.actions)))
    nodes["chance"], nodes["kind"] = 1, CUT
    branches[:, first_dealer(rules) : first_dealer(rules) + PLAYERS] = 1 / PLAYERS
    blank = blank_state(rules, None)
    states = np.frombuffer(bytearray(blank.tobytes()) * count, blank.dtype)
    return Batch(nodes, states, np.zeros(count, pending_move_dtype(blank.dtype)), branches)


def _children(
    parents: Batch, rows: NDArray[np.int64], steps: NDArray[np.int64], first_number: int
) -> Batch:
    children = Batch(*(np.empty((len(rows), *part.shape[1:]), part.dtype) for part in parents))
    _make_children(parents, rows, steps, first_number, children, _scratch(parents))
    return children


def _next_steps(batch: Batch) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return np.divmod(np.flatnonzero(batch.branches != 0).astype(np.int64), batch.branches.shape[1])


def all_histories(rules: Rules) -> Iterator[TreeNodes]:
    """Every node of the game's tree, numbered as they come. A parent comes before its children.

    The search goes depth first by batches, so it holds only a few thousand states at a time.
    """
    root = _roots(rules, 1)
    yield root.nodes
    most = _BATCH_BYTES // root.states.itemsize
    count, unexpanded = 1, [(root, *_next_steps(root))]
    while unexpanded:
        parents, rows, steps = unexpanded.pop()
        if len(rows) > most:
            unexpanded.append((parents, rows[most:], steps[most:]))
        if len(rows):
            children = _children(parents, rows[:most], steps[:most], count)
            count += len(children.nodes)
            yield children.nodes
            unexpanded.append((children, *_next_steps(children)))


def estimate_histories(rules: Rules) -> float:
    """About how many nodes the tree has, from a random sample of each level.

    It is exact for a small tree, and stops counting once it has passed `COUNTLESS`.
    """
    random, level = np.random.default_rng(0), _roots(rules, 1)
    total = weight = 1.0  # each sampled history stands for `weight` of its level
    while total < COUNTLESS and len((next_steps := _next_steps(level))[0]):
        rows, steps = next_steps
        total += weight * len(rows)
        if len(rows) > _SAMPLED_HISTORIES:
            weight *= len(rows) / _SAMPLED_HISTORIES
            sample = random.choice(len(rows), _SAMPLED_HISTORIES, replace=False)
            rows, steps = rows[sample], steps[sample]
        level = _children(level, rows, steps, 0)
    return total


def states_after(rules: Rules, paths: Steps) -> States:
    """The state that each row of steps leads to from the root. Negative steps are padding."""
    batch = _roots(rules, len(paths))
    _follow_paths(paths, batch, _scratch(batch))
    return batch.states
