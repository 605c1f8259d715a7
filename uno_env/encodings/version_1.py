"""The sizes that the first encodings were frozen with.

They are literals, so that the game can grow without moving a field. A decision or a kind of event
that has no column here is shown as zeros.
"""

from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import State

COLORS = 4
RANKS = 13  # of the coloured cards
WILDS = 3  # wild, +4 and blank
FACES = 16  # the ranks, and then the wild cards
CARDS = 55
DECK = 112
SEATS = 10
EVENTS = 32
EVENT_KINDS = 24
DECISION_NAMES = "turn, drawn, penalty, challenge, run, swap, uno, catch, jump_in, color"
DECISIONS = 10


@compiled
def write_decision(state: State, seat: int, field: Floats) -> None:
    """Mark what the seat is asked, if it is asked."""
    if state.player == seat and state.phase < DECISIONS:
        field[state.phase] = 1
