"""The ways to move a game on. Each leaves the legal actions up to date."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.asking import end_turn
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deal import deal, next_dealer, start_game
from uno_env.engine.drawing import punish
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import TO_PASS, is_legal, update_legal
from uno_env.engine.log import Log, extend_log, log_action, log_lost_turn, start_log
from uno_env.engine.scoring import end_by_forfeit
from uno_env.engine.seating import is_in
from uno_env.engine.state import State
from uno_env.engine.turn import DONE, answer, go_on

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
    stage = answer(state, action)
    while stage != DONE:
        stage = go_on(state, stage)
    _count_decision(state)


@compiled
def step_and_log(state: State, action: int, log: Log) -> None:
    logged = state.event_count
    log_action(state, log, action)
    stage = answer(state, action)
    while True:
        extend_log(state, log, logged)
        if stage == DONE:
            break
        logged, stage = state.event_count, go_on(state, stage)
    _count_decision(state)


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
    """Under `mercy`, a fine puts nobody out while a card is still being answered.

    One who has gone out may still be asked about their last card, and draws nothing.
    """
    logged, count = state.event_count, FINE * is_in(state, seat)
    if state.rules.mercy and state.phase != engine.ASK_TURN:
        count = min(count, state.rules.mercy - 1 - state.hand_sizes[seat])
    punish(state, seat, count, events.FINE)
    if seat == state.player and not is_in(state, seat) and state.phase == engine.ASK_TURN:
        end_turn(state, seat)
    update_legal(state)
    extend_log(state, log, logged)


@compiled
def fine_wrong_card(state: State, log: Log) -> int:
    """Fine the player. Return the action then taken for them, or NONE if the turn ended."""
    seat, has_the_turn = state.player, state.phase == engine.ASK_TURN
    fine(state, seat, log)
    if has_the_turn:
        if is_in(state, seat):
            log_lost_turn(log)
            end_turn(state, seat)
        _count_decision(state)
        return NONE
    draw = faces_of(state).draw
    if is_legal(state, draw + TO_PASS):
        return draw + TO_PASS
    if is_legal(state, draw):
        return draw
    action = 0
    while not is_legal(state, action):
        action += 1
    return action


@compiled
def forfeit(state: State, seat: int, log: Log) -> None:
    end_by_forfeit(state, seat)
    update_legal(state)
    extend_log(state, log, state.event_count - 1)
