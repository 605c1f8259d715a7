"""Playing actions out with a script, and dropping those that fall behind."""

import numpy as np

from uno_env.agents.scripted.agent import scripted_action
from uno_env.agents.search.belief import deal_likely
from uno_env.agents.search.playouts import Numbers
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_below
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.hidden import hide
from uno_env.engine.legal import forced_action
from uno_env.engine.state import State, States
from uno_env.engine.step import step_in_round
from uno_env.envs.pool import Indices

DROPPED = -np.inf
VIEWED, _DEALT, _PLAYED = range(3)  # rows of the states
# Every so many deals, actions that trail by so many standard errors drop out.
_DEALS_BETWEEN_CUTS, _STANDARD_ERRORS = 32, 2.0
_POINTS_FOR_A_WIN = 50  # makes rewards in a match about as large as in a single round
_SEEDS = 2**31


@compiled
def _play_out(state: State, script: int, action: int) -> float:
    """The player's reward if the script plays every seat from `action` to the round's end."""
    seat = state.player
    step_in_round(state, action)
    while state.phase < engine.ROUND_OVER:
        action = forced_action(state)
        if action == NONE:
            action = scripted_action(state, script, state.stream)
        step_in_round(state, action)
    return state.rewards[seat]


@compiled
def _drop_losers(totals: Numbers, margin: float) -> int:
    """Drop the actions that trail the leader by more than `margin`. Returns how many are left."""
    best, left = DROPPED, 0
    for total in totals:
        best = max(best, total)
    for index in range(len(totals)):
        if totals[index] < best - margin:
            totals[index] = DROPPED
        left += totals[index] != DROPPED
    return left


@compiled
def _prepare(state: State) -> None:
    """Keep the hidden cards, and the reward that the game happens to pay, out of the choice."""
    hide(state, state.player)
    clear(state.rewards)
    is_last_left = state.rules.ending == engine.LAST_LEFT
    state.reward = engine.RANK_REWARD if is_last_left else engine.WIN_REWARD
    if state.rules.scoring != engine.SINGLE_ROUND:
        # A playout stops with the round, so it counts points.
        state.reward, state.rules.target_score = engine.POINTS_REWARD, _POINTS_FOR_A_WIN


@kernel
def race(
    states: States,
    script: int,
    actions: Indices,
    head_starts: Numbers,
    simulations: int,
    stream: Stream,
    scores: Numbers,
) -> None:
    """Score each action by its mean reward plus its head start, or as DROPPED.

    All meet the same deals and draws, so much luck cancels. `states` holds three copies of the
    position, and row VIEWED is left as the playouts began from it.
    """
    viewed = states[VIEWED]
    _prepare(viewed)
    for index in range(len(actions)):
        scores[index] = head_starts[index]
    left, deals, variance = len(actions), 0, 0.0
    while 1 < left <= simulations:
        states[_DEALT] = viewed
        deal_likely(states[_DEALT], viewed.player, random_below(stream, _SEEDS))
        rewards = squares = 0.0
        for index in range(len(actions)):
            if scores[index] != DROPPED:
                states[_PLAYED] = states[_DEALT]
                reward = _play_out(states[_PLAYED], script, actions[index])
                scores[index] += reward + head_starts[index]
                rewards, squares = rewards + reward, squares + reward * reward
        variance += 2 * max(squares - rewards * rewards / left, 0.0) / (left - 1)  # of a lead
        simulations, deals = simulations - left, deals + 1
        if deals % _DEALS_BETWEEN_CUTS == 0:
            left = _drop_losers(scores, _STANDARD_ERRORS * np.sqrt(variance))
    for index in range(len(actions)):
        scores[index] /= max(deals, 1)
