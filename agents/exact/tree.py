"""A finite two-player game in sequence form, and the check that a game is small enough for it."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from uno_env.agents.exact import histories
from uno_env.agents.exact.histories import PLAYERS, ROOT, Steps
from uno_env.cards import NONE
from uno_env.engine.state import States
from uno_env.errors import UnoError
from uno_env.game.explicit_game import ExplicitGame
from uno_env.game.game import View
from uno_env.rules import Rules, resolve_rules

Indices = NDArray[np.int32]

MAX_HISTORIES = 20_000_000
# The estimate of a tree's size is rough, so only a clear excess is refused without counting.
_ESTIMATE_MARGIN = 1.5


class Choices(NamedTuple):
    """The information states in which one seat has several legal actions. Earlier ones come first.

    A sequence is such a state with one of its actions. Those of state `i` are numbered from
    `starts[i]` up to `starts[i + 1]`. Sequence 0 is the empty one, before any choice.
    """

    starts: Indices
    parents: Indices  # for each state, the seat's last sequence before it
    nodes: Indices  # for each state, one history in it
    actions: Steps  # for each sequence


@dataclass(frozen=True, eq=False)
class GameTree:
    """All that the solver and a best response need of a game.

    `rewards[seat]` has a row for each of the seat's sequences and a column for each of the other's.
    An entry sums, over the ends that this pair leads to, chance's probability times the seat's
    reward. `chances` is the same without the reward, and `dealer_rewards` is `rewards[0]` with
    the dealer's reward.
    """

    rules: Rules
    choices: tuple[Choices, ...]
    rewards: tuple[Any, ...]
    chances: tuple[Any, ...]
    dealer_rewards: Any
    parents: Indices  # for each node of the tree
    steps: Steps  # for each node, the action or chance outcome that leads to it

    @property
    def histories(self) -> int:
        return len(self.parents)

    @property
    def information_states(self) -> int:
        """Those with a choice, of both seats together."""
        return sum(len(choices.nodes) for choices in self.choices)

    def states(self, nodes: Indices) -> States:
        """The engine's state at each of these nodes."""
        backwards = []
        while (nodes != ROOT).any():
            backwards.append(np.where(nodes == ROOT, np.int16(NONE), self.steps[nodes]))
            nodes = self.parents[nodes]
        return histories.states_after(self.rules, np.stack(backwards[::-1], axis=1))


class Replayer:
    """Plays to one node of a tree after another, and repeats only the steps that differ."""

    def __init__(self, tree: GameTree) -> None:
        self._parents, self._steps = tree.parents.data, tree.steps.data
        self._line = {ROOT: ExplicitGame.before_the_cut(tree.rules)}

    def view(self, node: int) -> View:
        """The view of the player who is to act at the node."""
        unplayed = []
        while node not in self._line:
            unplayed.append(node)
            node = self._parents[node]
        while next(reversed(self._line)) != node:
            self._line.popitem()
        history = self._line[node]
        for node in reversed(unplayed):
            history = self._line[node] = history.after(self._steps[node])
        return history.game.view(history.game.current_player)

    def earlier_views(self, seat: int) -> list[View]:
        """The views on which the seat acted, on the way to the last node."""
        games = [history.game for history in self._line.values() if not history.outcomes]
        return [game.view(seat) for game in games[:-1] if game.current_player == seat]


def game_tree(rules: Rules | str) -> GameTree:
    """The game's tree, or `UnoError` if it is too large. The last two are kept for reuse."""
    return _built(resolve_rules(rules))


def _plain_obstacle(rules: Rules) -> str | None:
    """What rules out exact play before any history is counted, if anything does."""
    if rules._catalog.is_two_sided:
        return (
            f"Flip is played with all its {len(rules.cards)} cards, and exact play takes about "
            "ten. Use the rules tiny or small, or a few cards of another deck."
        )
    if rules.players != PLAYERS:
        return f"Exact play is for two players, not {rules.players}. Set players=2."
    if rules.scoring != "none":
        return "A match has no last round, so its tree has no end. Set scoring=none."
    if rules.reshuffle != "never":
        return (
            "This game can go on for ever, as the discards come back into play. Set "
            "reshuffle=never on a deck of about ten cards, or use the rules tiny or small."
        )
    return None


def _too_large(rules: Rules, size: str) -> UnoError:
    remedies = ["take cards out of the deck"]
    remedies += ["lower hand_size"] * (rules.hand_size > 2)
    remedies += ["set voluntary_draw=false"] * rules.voluntary_draw
    return UnoError(
        f"This game has {size} histories, and exact play takes at most {MAX_HISTORIES:,}. "
        f"To shrink it, {', or '.join(remedies)}. The rules tiny and small fit."
    )


def _roughly(count: float) -> str:
    digits = math.floor(math.log10(count))
    if count >= histories.COUNTLESS:
        return f"over 10^{digits}"
    return f"about {round(count, 1 - digits):,.0f}" if digits < 12 else f"about 10^{digits}"


@functools.lru_cache(maxsize=2)
def _built(rules: Rules) -> GameTree:
    if reason := _plain_obstacle(rules):
        raise UnoError(reason)
    estimate = histories.estimate_histories(rules)
    if estimate > _ESTIMATE_MARGIN * MAX_HISTORIES:
        raise _too_large(rules, _roughly(estimate))

    kept = {
        None: ("parent", "step"),
        histories.CHOICE: ("number", "player", "information_state", "after_choice"),
        histories.END: ("chance", "reward", "dealer", "after_choice"),
    }
    parts: dict[Any, dict[str, list[NDArray[Any]]]] = {
        kind: {field: [] for field in fields} for kind, fields in kept.items()
    }
    for nodes in histories.all_histories(rules):
        if nodes["number"][-1] >= MAX_HISTORIES:
            raise _too_large(rules, f"over {MAX_HISTORIES:,}")
        for kind, columns in parts.items():
            rows = np.arange(len(nodes)) if kind is None else np.flatnonzero(nodes["kind"] == kind)
            for field, column in columns.items():
                column.append(nodes[field][rows])
    every, deciding, ends = (
        {field: np.concatenate(columns.pop(field)) for field in list(columns)}
        for columns in parts.values()
    )
    return _sequence_form(rules, every, deciding, ends)


Columns = dict[str, NDArray[Any]]


def _sequence_form(rules: Rules, every: Columns, deciding: Columns, ends: Columns) -> GameTree:
    parents, steps = every["parent"], every["step"]
    # For each node that a choice leads to, the chooser's sequence.
    sequences = np.zeros(len(parents), np.int32)
    choices = tuple(_choices(seat, deciding, parents, steps, sequences) for seat in range(PLAYERS))

    pairs = tuple(sequences[ends["after_choice"]].T)
    shape = tuple(len(each.actions) for each in choices)
    rewards, chances, dealer_rewards = (
        scipy.sparse.csr_array((ends["chance"] * factor, pairs), shape)
        for factor in (ends["reward"], 1, np.where(ends["dealer"], -1, 1) * ends["reward"])
    )
    rewards.eliminate_zeros()
    by_seat = (rewards, -rewards.T.tocsr()), (chances, chances.T)
    return GameTree(rules, choices, *by_seat, dealer_rewards, parents, steps)


def _choices(
    seat: int, deciding: Columns, parents: Indices, steps: Steps, sequences: Indices
) -> Choices:
    """Group a seat's nodes into information states, and fill in its part of `sequences`."""
    own = deciding["player"] == seat
    nodes = deciding["number"][own]
    _, firsts, groups = np.unique(
        deciding["information_state"][own], return_index=True, return_inverse=True
    )
    # A node's number is above its parent's, so in this order a state follows those before it.
    order = np.argsort(firsts)
    state_of_node = np.full(len(parents), NONE, np.int64)
    state_of_node[nodes] = np.argsort(order)[groups]

    children = np.flatnonzero(state_of_node[parents] != NONE)
    pairs, numbers = np.unique(
        state_of_node[parents[children]] << 8 | steps[children], return_inverse=True
    )
    sequences[children] = numbers + 1
    return Choices(
        starts=(np.searchsorted(pairs >> 8, np.arange(len(order) + 1)) + 1).astype(np.int32),
        parents=sequences[deciding["after_choice"][own, seat][firsts[order]]],
        nodes=nodes[firsts[order]],
        actions=np.append(NONE, pairs & 255).astype(np.int16),
    )
