"""The ways to move a game on. Each leaves the legal actions up to date."""

from uno_env import events
from uno_env.cards import DRAW, NONE, PASS
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deal import deal, next_dealer, start_game
from uno_env.engine.deck import punish
from uno_env.engine.legal import is_legal, update_legal
from uno_env.engine.log import Log, extend_log, log_action, log_lost_turn, start_log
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
def step_and_log(state: State, action: int, log: Log) -> None:
    logged = state.event_count
    log_action(state, log, action)
    step_in_round(state, action)
    extend_log(state, log, logged)


@compiled
def deal_next_round(state: State, log: Log) -> None:
    deal(state, next_dealer(state))
    extend_log(state, log, 0)


@compiled
def step(state: State, action: int, log: Log) -> None:
    """Take a legal action, and deal if a match goes on. `log` may be empty."""
    step_and_log(state, action, log)
    if state.phase == engine.ROUND_OVER:
        deal_next_round(state, log)


@compiled
def restart(state: State, seed: int, log: Log) -> None:
    """Start a new game under the same rules."""
    deal(state, start_game(state, seed))
    start_log(state, log)


@compiled
def fine(state: State, seat: int, log: Log) -> None:
    logged = state.event_count
    punish(state, seat, FINE, events.FINE)
    update_legal(state)
    extend_log(state, log, logged)


@compiled
def fine_wrong_card(state: State, log: Log) -> int:
    """Fine the player. Return the action then taken for them, or NONE if the turn ended."""
    fine(state, state.player, log)
    if state.phase == engine.ASK_TURN:
        log_lost_turn(log)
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
def forfeit(state: State, seat: int, log: Log) -> None:
    end_by_forfeit(state, seat)
    update_legal(state)
    extend_log(state, log, state.event_count - 1)
