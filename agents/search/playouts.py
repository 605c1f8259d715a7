"""Playing one position on many times: each of several actions, on the same random deals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent, memory_size_of
from uno_env.agents.envs.seated_games import SeatedGames, plays_in_batches
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.search.belief import deal_likely
from uno_env.engine.chance import Stream, game_seed, seat_seed, seed_stream, shuffle
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.hidden import hide, redeal
from uno_env.engine.seating import same_side
from uno_env.engine.state import GAME_OVER, State, States
from uno_env.envs.pool import Indices
from uno_env.game.game import Game, View
from uno_env.rules import Rules

Numbers = NDArray[np.float64]

# How a position's hidden cards are dealt for a playout. The first two use only what the seat to
# act knows. The others keep the true hands, and shuffle the draw pile or leave it as it lies.
LIKELY, UNIFORM, TRUE_HANDS, TRUE_CARDS = range(4)
# This many states stay in the processor's cache, and a network's batch is large enough.
CAPACITY = 1024


@compiled
def _shuffle_unseen(state: State) -> None:
    """Shuffle the draw pile, but for the ends of a two-sided one, which the players have seen."""
    first, stop = int(state.bottom_is_seen), state.draw_size - faces_of(state).is_two_sided
    if stop > first:
        shuffle(state.stream, state.draw_pile[first:], stop - first)


@kernel
def _branch(
    start: States,
    dealing: int,
    seed: int,
    first_deal: int,
    width: int,
    states: States,
    streams: Stream,
) -> None:
    """Fill `states` with `width` copies of each deal, whose agents get the same random streams.

    The deals take the rows of `start` in turn.
    """
    for row in range(0, len(states), width):
        deal = first_deal + row // width
        deal_seed = game_seed(seed, deal, 0)
        states[row] = start[deal % len(start)]
        state = states[row]
        clear(state.rewards)
        if dealing == LIKELY or dealing == UNIFORM:
            hide(state, state.player)
        if dealing == LIKELY:
            deal_likely(state, state.player, deal_seed)
        elif dealing == UNIFORM:
            redeal(state, state.player, deal_seed)
        else:
            state.supplied_size = 0
            seed_stream(state.stream, deal_seed)
            if dealing == TRUE_HANDS:
                _shuffle_unseen(state)
        for copy in range(row, row + width):
            states[copy] = state
            for seat in range(state.rules.players):
                seed_stream(streams[copy, seat:], seat_seed(deal_seed, seat))


@compiled
def win_share(state: State, seat: int) -> float:
    """The seat's share of the win. A tie splits it, and a truncated game has none."""
    winners = ours = 0
    for other in range(state.rules.players):
        if state.phase == GAME_OVER and state.places[other] == 1:
            winners += 1
            ours += same_side(state, seat, other)
    return ours / max(winners, 1)


@kernel
def win_shares(states: States, seat: int, out: Numbers) -> None:
    for row in range(len(out)):
        out[row] = win_share(states[row], seat)


def share_won(game: Game, seat: int) -> float:
    share = np.zeros(1)
    win_shares(game._states, seat, share)
    return share.item()


class Playouts(SeatedGames):
    """Games that start from copies of a position. Each agent must pass `can_play_out`.

    `seating` has an index into `agents`, or CALLER, for each seat. Every action meets the same
    deals and the same later chance, so much of the luck cancels in a difference between two.
    """

    def __init__(
        self, rules: Rules, agents: Sequence[Agent], seating: Sequence[int], size: int = CAPACITY
    ) -> None:
        super().__init__([rules], size, agents)
        self.seating[:, : len(seating)] = seating

    def branch(
        self, start: States, actions: Indices, dealing: int, seed: int, deals: range
    ) -> Indices:
        """Take each action in each of the numbered deals. Returns those games, deal by deal."""
        games = np.arange(len(deals) * len(actions), dtype=np.int64)
        states = self.states[: len(games)]
        _branch(start, dealing, seed, deals.start, len(actions), states, self._streams)
        self.step(games, np.tile(actions, len(deals)))
        return games

    def wins(
        self, start: States, actions: Indices, dealing: int, seed: int, deals: range, seat: int
    ) -> Numbers:
        """The seat's share of the win in games played to their end: deals × actions."""
        wins, batch = np.empty((len(deals), len(actions))), self.size // len(actions)
        for first in range(0, len(deals), batch):
            part = slice(first, first + batch)
            self._play_out(start, actions, dealing, seed, deals[part], seat, wins[part])
        return wins

    def _play_out(
        self,
        start: States,
        actions: Indices,
        dealing: int,
        seed: int,
        deals: range,
        seat: int,
        out: Numbers,
    ) -> None:
        self.branch(start, actions, dealing, seed, deals)
        self.play_on()
        win_shares(self.states, seat, out.ravel())


def can_play_out(agent: Agent) -> bool:
    """Whether the agent plays in batches, and needs nothing of a game but its present state."""
    is_built_in = isinstance(getattr(agent, "encoding", ""), str)
    return plays_in_batches(agent) and is_built_in and not memory_size_of(agent)


def policy_of(agent: Agent, view: View) -> Numbers:
    """The probability of each legal action in the agent's playouts, or one sample of them."""
    if isinstance(agent, ScriptedAgent):
        return np.array([*agent.probabilities(view).values()])
    return np.equal(view.legal_actions, agent.act(view)).astype(np.float64)
