"""The `planes` encoding: the 4×4×15 layout that RLCard's users know."""

from uno_env.cards import BLANK, DRAW_FOUR, NONE, RANK_OF, WILD
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Layout, record_of
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import State

_PLANE = (v1.COLORS, v1.RANKS + 2)  # the last two columns are wild and +4

PLANES = Layout(
    "planes",
    1,
    Field(
        "copies", (3, *_PLANE), "Cards held 0, 1 and 2 times; any wilds count as 1 of each colour"
    ),
    Field(
        "top", _PLANE, "The top card, in the row of the colour in force; a blank shows as a wild"
    ),
    shape=(4, *_PLANE),
)
"""The `planes` encoding: the hand and the top card, in RLCard's 4×4×15 layout."""
PLANES_RECORD = record_of(PLANES)


@compiled
def write_planes(state: State, seat: int, out: Fields) -> None:
    hand = state.hands[seat]
    for color in range(v1.COLORS):
        for rank in range(v1.RANKS):
            out.copies[hand[color * v1.RANKS + rank], color, rank] = 1
        out.copies[min(hand[WILD] + hand[BLANK], 1), color, RANK_OF[WILD]] = 1
        out.copies[min(hand[DRAW_FOUR], 1), color, RANK_OF[DRAW_FOUR]] = 1
    if state.color != NONE:
        out.top[state.color, RANK_OF[WILD if state.top == BLANK else state.top]] = 1
