"""The ways to move a game on. Each leaves the legal actions up to date."""

import numpy as np
from numpy.typing import NDArray

from uno_env import events
from uno_env.cards import DRAW, NONE, PASS
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deal import deal, next_dealer, start_game
from uno_env.engine.deck import punish
from uno_env.engine.journal import extend_log
from uno_env.engine.legal import is_legal, update_legal
from uno_env.engine.scoring import end_by_forfeit
from uno_env.engine.state import State
from uno_env.engine.turn import end_turn, take_action

FINE = 2


@compiled
def is_over(state: State) -> bool:
    return state.phase >= engine.GAME_OVER


@compiled
def _count_decision(state: State) -> None:
    state.steps += 1
    if state.steps >= state.rules.max_steps and state.phase < engine.ROUND_OVER:
        state.phase = engine.TRUNCATED
    update_legal(state)


@compiled
def step_in_round(state: State, action: int) -> None:
    """Take a legal action. Between the rounds of a match, the phase is left at ROUND_OVER."""
    take_action(state, action)
    _count_decision(state)


@compiled
def step(state: State, action: int, log: NDArray[np.int32]) -> None:
    """Take a legal action, and deal if a match goes on. `log` may be empty."""
    logged = state.event_count
    step_in_round(state, action)
    if state.phase == engine.ROUND_OVER:
        deal(state, next_dealer(state))
        logged = 0
    extend_log(state, log, logged)


@compiled
def restart(state: State, seed: int, log: NDArray[np.int32]) -> None:
    """Start a new game under the same rules."""
    deal(state, start_game(state, seed))
    extend_log(state, log, 0)


@compiled
def fine(state: State, seat: int) -> None:
    punish(state, seat, FINE, events.FINE)
    update_legal(state)


@compiled
def fine_wrong_card(state: State) -> int:
    """Fine the player. Return the action then taken for them, or NONE if the turn ended."""
    fine(state, state.player)
    if state.phase == engine.ASK_TURN:
        end_turn(state, state.player)
        _count_decision(state)
        return NONE
    if is_legal(state, PASS):
        return PASS
    if is_legal(state, DRAW):
        return DRAW
    action = 0
    while not is_legal(state, action):
        action += 1
    return action


@compiled
def forfeit(state: State, seat: int) -> None:
    end_by_forfeit(state, seat)
    update_legal(state)
