"""Whom the next question goes to."""

from uno_env.engine.compiler.jit import compiled
from uno_env.engine.seating import distance_to, is_in, next_seat, same_side, seat_at
from uno_env.engine.state import ASK_TURN, ROUND_OVER, State


@compiled
def round_is_over(state: State) -> bool:
    return state.phase >= ROUND_OVER


@compiled
def ask(state: State, seat: int, phase: int) -> None:
    """Ask, unless the round is over. Under `mercy`, any draw may have ended it."""
    if not round_is_over(state):
        state.player, state.phase = seat, phase


@compiled
def end_turn(state: State, seat: int) -> None:
    ask(state, next_seat(state, seat), ASK_TURN)


@compiled
def ask_next_opponent(state: State, asked: int, phase: int) -> bool:
    """Ask the last player's next opponent after `asked`, unless all have been asked."""
    origin = state.last_player
    for distance in range(distance_to(state, origin, asked) + 1, state.rules.players):
        seat = seat_at(state, origin, distance)
        if is_in(state, seat) and not same_side(state, seat, origin):
            ask(state, seat, phase)
            return True
    return False
