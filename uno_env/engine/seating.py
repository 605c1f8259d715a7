"""Who sits where."""

from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import State


@compiled
def is_in(state: State, seat: int) -> bool:
    return (state.seats_in & (1 << seat)) != 0


@compiled
def seat_at(state: State, seat: int, distance: int) -> int:
    """The seat that is `distance` seats on in the direction of play, at most once round."""
    seat += distance * state.direction
    if seat < 0:
        return seat + state.rules.players
    return seat - state.rules.players if seat >= state.rules.players else seat


@compiled
def distance_to(state: State, seat: int, other: int) -> int:
    """How many seats on `other` sits, in the direction of play."""
    distance = (other - seat) * state.direction
    return distance + state.rules.players if distance < 0 else distance


@compiled
def _neighbour(state: State, seat: int, side: int) -> int:
    seat = seat_at(state, seat, side)
    while not is_in(state, seat):
        seat = seat_at(state, seat, side)
    return seat


@compiled
def next_seat(state: State, seat: int) -> int:
    """The next player who is still in the round."""
    return _neighbour(state, seat, 1)


@compiled
def previous_seat(state: State, seat: int) -> int:
    """The previous player who is still in the round."""
    return _neighbour(state, seat, -1)


@compiled
def same_side(state: State, seat: int, other: int) -> bool:
    """True for one player, or two partners."""
    return seat == other or (state.rules.teams and 2 * abs(seat - other) == state.rules.players)
