"""Show that good play in `tiny` and `small` must mix its moves and infer the hidden hand.

Run `python benchmarks/small_games.py tiny`, which takes seconds, or `small --parts 1`, minutes.
Every figure is a reward lost in each game, where a win is 1 and a loss is -1.
"""

import functools

import click
import numpy as np
import scipy.sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from uno_env.agents.exact import histories
from uno_env.agents.exact.cfr import Solver
from uno_env.agents.exact.policies import Policies, dealer_value, own_reach
from uno_env.agents.exact.tree import Choices, GameTree, game_tree
from uno_env.cards import CARD_PLAYED, CHALLENGE, DRAW_FOUR

# HiGHS stops within an absolute gap, so the small rewards are scaled up.
SCALE = 1000
SECONDS_FOR_A_PART = 600


def state_of_sequence(choices: Choices) -> np.ndarray:
    """For each sequence but the empty one, the information state of its last action."""
    return np.arange(len(choices.parents)).repeat(np.diff(choices.starts))


def one_hot(columns: np.ndarray, width: int) -> scipy.sparse.csr_array:
    rows = np.arange(len(columns))
    return scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(rows), width))


def flow(choices: Choices) -> scipy.sparse.csr_array:
    """A row for each state: the reach of its sequences, less that of the sequence before it."""
    sequences, states = len(choices.actions), len(choices.parents)
    own = one_hot(state_of_sequence(choices), states).T
    with_empty = scipy.sparse.hstack([scipy.sparse.csr_array((states, 1)), own])
    return scipy.sparse.csr_array(with_empty - one_hot(choices.parents, sequences))


def least_exploitability(tree: GameTree, is_marked: np.ndarray, parts: int | None) -> float:
    """A lower bound for any player that never mixes in a state that has a marked action.

    This is the game's linear program in sequence form, with a binary variable for each action of
    those states. Each of its independent parts adds what the binaries cost there, so solving only
    some `parts`, or running out of time in one, leaves the bound true.
    """
    own, other, rewards = flow(tree.choices[0]), flow(tree.choices[1]), tree.rewards[0] * SCALE
    states = state_of_sequence(tree.choices[0])
    unmixed = np.flatnonzero(np.isin(states, states[is_marked[1:]]))
    groups = np.unique(states[unmixed], return_inverse=True)[1]
    # The variables: seat 0's reach of each sequence, the value of each state of seat 1, and those.
    matrix = scipy.sparse.bmat(
        [
            [own, None, None],
            [-rewards.T, other.T, None],
            [one_hot(unmixed + 1, own.shape[1]), None, -scipy.sparse.eye(len(unmixed))],
            [None, None, one_hot(groups, groups.max() + 1).T],
        ],
        format="csr",
    )
    heights = [own.shape[0], other.shape[1], len(unmixed), groups.max() + 1]
    widths = [own.shape[1] - 1, other.shape[0], len(unmixed)]
    # The empty sequence has reach 1, and its row for seat 1 is what seat 0 loses. Without those
    # two, the program falls apart into one for each dealer and opening card.
    constants, matrix = matrix[:, [0]].toarray().ravel(), matrix[:, 1:]
    low = np.repeat([0, -np.inf, -np.inf, 1], heights) - constants
    high = np.repeat([0, 0, 0, 1], heights) - constants
    loss_row = own.shape[0]
    loss = matrix[[loss_row]].toarray().ravel()
    kept = np.arange(len(low)) != loss_row
    matrix, low, high = matrix[kept], low[kept], high[kept]
    links = scipy.sparse.bmat([[None, matrix], [matrix.T, None]])
    row_parts, column_parts = np.split(connected_components(links)[1], [len(low)])
    floors, is_binary = np.repeat([0, -np.inf, 0], widths), np.repeat([0, 0, 1], widths)
    total, sizes = 0.0, np.bincount(column_parts)
    for part in [part for part in sizes.argsort() if sizes[part] > sizes.max() / 10][:parts]:
        rows, columns = row_parts == part, column_parts == part
        solve = functools.partial(
            milp,
            loss[columns],
            bounds=Bounds(floors[columns], np.inf),
            constraints=LinearConstraint(matrix[rows][:, columns], low[rows], high[rows]),
        )
        found = solve(integrality=is_binary[columns], options={"time_limit": SECONDS_FOR_A_PART})
        if found.mip_dual_bound is not None:
            total += max(found.mip_dual_bound - solve().fun, 0)
    return total / SCALE


def loss_without_inference(tree: GameTree, equilibrium: Policies) -> float:
    """What seat 0 loses to the equilibrium if it draws no conclusion from the other's choices.

    It counts the cards, rules out the hands that the rules exclude, and knows what each move is
    worth against each remaining hand. But it weighs those hands by the deal's odds alone.
    """
    batches = list(histories.all_histories(tree.rules))
    nodes = np.concatenate(batches)
    parents = nodes[nodes["parent"]]
    odds, sequences = nodes["chance"] / parents["chance"], []
    for seat, choices in enumerate(tree.choices):
        children = np.flatnonzero(
            (parents["kind"] == histories.CHOICE) & (parents["player"] == seat)
        )
        keys = nodes["information_state"][choices.nodes][state_of_sequence(choices)]
        keys += choices.actions[1:].astype(np.uint64)
        wanted = parents["information_state"][children] + nodes["step"][children].astype(np.uint64)
        taken = 1 + keys.argsort()[np.sort(keys).searchsorted(wanted)]
        odds[children] = equilibrium[seat][taken]
        sequences.append((children, taken))
    values = np.where(nodes["kind"] == histories.END, nodes["reward"], 0)
    for batch in reversed(batches[1:]):
        np.add.at(values, batch["parent"], odds[batch["number"]] * values[batch["number"]])

    (children, taken), choices = sequences[0], tree.choices[0]
    worths = np.bincount(taken, nodes["chance"][children] * values[children])[1:]
    states, starts = state_of_sequence(choices), choices.starts[:-1] - 1
    # Among the moves that look best, it takes the one that the equilibrium likes most.
    looks_best = worths >= np.maximum.reduceat(worths, starts)[states] - 1e-9
    order = np.lexsort((-equilibrium[0][1:], ~looks_best, states))
    policy = np.zeros(len(choices.actions))
    policy[1 + order[starts]] = 1
    reaches = map(own_reach, tree.choices, (policy, equilibrium[1]))
    return float(-next(reaches) @ (tree.rewards[0] @ next(reaches)))


@click.command(help=__doc__)
@click.argument("rules")
@click.option("--parts", type=int, help="Solve only this many parts of each program, the smallest.")
def main(rules: str, parts: int | None) -> None:
    tree = game_tree(rules)
    print(f"{tree.histories:,} histories, {tree.information_states:,} information states")
    solver, actions = Solver(tree), tree.choices[0].actions
    for _ in range(1000):
        solver.iterate()
    equilibrium = solver.average_policies()
    print(f"The dealer expects {dealer_value(tree, equilibrium):.3f}")
    loss = loss_without_inference(tree, equilibrium)
    print(f"Infers nothing from the other's choices: loses {loss:.4f} to the equilibrium")
    for player, is_marked in {
        "Never mixes when it can challenge": actions == CHALLENGE,
        "Never mixes when it can play a +4": CARD_PLAYED[actions] == DRAW_FOUR,
        "Never mixes": actions >= 0,
    }.items():
        bound = least_exploitability(tree, is_marked, parts)
        print(f"{player}: loses at least {bound:.5f} to a best response", flush=True)


if __name__ == "__main__":
    main()
