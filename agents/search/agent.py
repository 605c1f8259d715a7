"""The `search` agent: it plays each action out on many deals that fit its view."""

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env.agents.base import SeededAgent, choices_in
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.scripted.agent import HEURISTIC, ask_script
from uno_env.agents.scripted.heuristic_v1.policy import heuristic_v1_action
from uno_env.agents.search.belief import deal_likely
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_below
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.hidden import hide
from uno_env.engine.legal import forced_action
from uno_env.engine.state import STATE_DTYPE, State, States
from uno_env.engine.step import step_in_round
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError, short_repr
from uno_env.game.view import View

MAX_SIMULATIONS = 10**8

# Playouts are noisy, so the heuristic's own choice starts ahead, and a guide's choices by their log
# probability. The head start is this much reward over the whole budget: a small one trusts advice.
_HEAD_START = 80
_LEAST_PROBABILITY = 0.05  # of a guide's likeliest action's; the rest aren't searched
# Every so many deals, actions that trail by so many standard errors drop out.
_DEALS_BETWEEN_CUTS, _STANDARD_ERRORS = 32, 2.0
_POINTS_FOR_A_WIN = 50  # makes rewards in a match about as large as in a single round
_DROPPED = -np.inf
_SEEDS = 2**31
_VIEWED, _DEALT, _PLAYED = range(3)  # rows of the states

Numbers = NDArray[np.float64]


@compiled
def _play_out(state: State, action: int) -> float:
    """The player's reward if the heuristic plays every seat from `action` to the round's end."""
    seat = state.player
    step_in_round(state, action)
    while state.phase < engine.ROUND_OVER:
        action = forced_action(state)
        step_in_round(state, heuristic_v1_action(state, state.stream) if action == NONE else action)
    return state.rewards[seat]


@compiled
def _drop_losers(totals: Numbers, margin: float) -> int:
    """Drop the actions that trail the leader by more than `margin`. Returns how many are left."""
    best, left = _DROPPED, 0
    for total in totals:
        best = max(best, total)
    for index in range(len(totals)):
        if totals[index] < best - margin:
            totals[index] = _DROPPED
        left += totals[index] != _DROPPED
    return left


@kernel
def _race(
    states: States,
    actions: Indices,
    head_starts: Numbers,
    totals: Numbers,
    simulations: int,
    stream: Stream,
) -> None:
    """Add up each action's rewards. All meet the same deals and draws, so much luck cancels."""
    viewed = states[_VIEWED]
    hide(viewed, viewed.player)
    clear(viewed.rewards)
    # The choice mustn't depend on the reward that the game happens to pay its learner.
    is_last_left = viewed.rules.ending == engine.LAST_LEFT
    viewed.reward = engine.RANK_REWARD if is_last_left else engine.WIN_REWARD
    if viewed.rules.scoring != engine.SINGLE_ROUND:
        # A playout stops with the round, so it counts points.
        viewed.reward, viewed.rules.target_score = engine.POINTS_REWARD, _POINTS_FOR_A_WIN
    left, deals, variance = len(actions), 0, 0.0
    while 1 < left <= simulations:
        states[_DEALT] = viewed
        deal_likely(states[_DEALT], viewed.player, random_below(stream, _SEEDS))
        rewards = squares = 0.0
        for index in range(len(actions)):
            if totals[index] != _DROPPED:
                states[_PLAYED] = states[_DEALT]
                reward = _play_out(states[_PLAYED], actions[index])
                totals[index] += reward + head_starts[index]
                rewards, squares = rewards + reward, squares + reward * reward
        variance += 2 * max(squares - rewards * rewards / left, 0.0) / (left - 1)  # of a lead
        simulations, deals = simulations - left, deals + 1
        if deals % _DEALS_BETWEEN_CUTS == 0:
            left = _drop_losers(totals, _STANDARD_ERRORS * np.sqrt(variance))


class SearchAgent(SeededAgent):
    """Plays at most `simulations` rounds out for a move. `guide` names a network that advises."""

    def __init__(
        self, simulations: int = 4000, guide: str | None = None, seed: int | None = 0
    ) -> None:
        super().__init__("search", seed)
        self._simulations = checks.whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        network = None if guide is None else load(guide)
        if not isinstance(network, NetworkAgent | None):
            raise UnoError(
                f"guide={short_repr(guide)} is no network. Name champion, or a run folder."
            )
        self._guide = network

    def act(self, view: View) -> int:
        """The action that does best over the deals."""
        legal = np.array(choices_in(view))
        if len(legal) == 1:
            return legal.item()
        actions, advice = self._candidates(view, legal)
        head_starts = advice * (_HEAD_START / self._simulations)
        states = np.frombuffer(bytearray(view._states.tobytes() * 3), STATE_DTYPE)
        totals = head_starts.copy()
        _race(states, actions, head_starts, totals, self._simulations, self._stream)
        return actions[totals.argmax()].item()

    def __deepcopy__(self, memo: object) -> "SearchAgent":
        """Each seat of a batch gets a copy, and they share the guide's weights."""
        return self._twin()

    def _candidates(self, view: View, legal: Indices) -> tuple[Indices, Numbers]:
        """The actions worth searching, and how strongly each is advised."""
        if self._guide is None:
            return legal, 1.0 * (legal == ask_script(view._states, HEURISTIC, self._stream))
        shares = np.array([*self._guide.probabilities(view).values()])
        likely = shares >= _LEAST_PROBABILITY * shares.max()
        return legal[likely], np.log(shares[likely])
