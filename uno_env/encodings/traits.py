"""What a card does, as numbers. The `cards` encoding describes every card by these."""

import numpy as np

from uno_env.encodings.layout import Field, Floats, Layout, record_of
from uno_env.engine import faces as table
from uno_env.engine.compiler.intrinsics import as_record
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import Faces, faces_of
from uno_env.engine.sets import has, size_of
from uno_env.engine.state import State
from uno_env.engine.turn import hands_move

CARD_TRAITS = Layout(
    "card traits",
    1,
    Field("wild", (), "It goes on anything"),
    Field("number", (), "It is one of 0 to 9"),
    Field("points", (), "Its points / 100"),
    Field("draw", (), "Cards to draw, ~4; 4 if it draws to the colour in force"),
    Field("to_color", (), "The draw goes on to a colour; with no `draw`, the victim names it"),
    Field("chosen", (), "A chosen player draws"),
    Field("others", (), "All the others draw"),
    Field("skip", (), "Players whom it skips, ~1"),
    Field("reverse", (), "It reverses"),
    Field("swaps", (), "It swaps two hands, by its own field or by an option"),
    Field("passes", (), "The same, for passing all hands on"),
    Field("shuffles", (), "The same, for dealing all hands afresh"),
    Field("discards", (), "It takes the hand's cards of its colour along"),
    Field("flips", (), "It turns every card over"),
    Field("again", (), "At this table, the turn comes back to its player"),
)
"""What a card does, as `CARDS` shows it. In its table, "~k" shows a count n as n / (n + k)."""
_RECORD = record_of(CARD_TRAITS)
_USUAL_DRAW_TO_COLOR = 4


@compiled
def squashed(count: float, half: float) -> np.float32:
    """A count of any size as a number under 1, which is one half at `half`."""
    return np.float32(count) / np.float32(count + half)


@compiled
def cards_drawn(faces: Faces, card: int) -> int:
    """How many cards it makes somebody draw, or about how many."""
    return _USUAL_DRAW_TO_COLOR if faces.draws[card] == table.TO_COLOR else faces.draws[card]


@compiled
def turns_lost(state: State, card: int) -> int:
    """How many players in a row lose their turn to the card, if nobody answers it."""
    faces, others = faces_of(state), size_of(state.seats_in) - 1
    comes_back = others == 1 and has(faces.reversing, card)
    if has(faces.penalties | faces.roulettes, card):
        return 0 if comes_back else 1  # A penalty that comes back falls on its own player.
    return min(max(faces.skips[card], int(comes_back)), others)


@compiled
def add_traits(state: State, card: int, weight: np.float32, traits: Floats) -> None:
    faces, out = faces_of(state), as_record(traits, _RECORD)
    out.points += weight * np.float32(faces.points[card]) * np.float32(0.01)
    move = hands_move(state, card)
    if move != table.HANDS_STAY:
        out.swaps += weight * (move == table.HANDS_SWAP)
        out.passes += weight * (move == table.HANDS_PASS)
        out.shuffles += weight * (move == table.HANDS_SHUFFLE)
    if has(faces.numbers, card):
        out.number += weight
        return
    out.wild += weight * has(faces.wild, card)
    if not has(faces.roulettes, card):
        out.draw += weight * squashed(cards_drawn(faces, card), 4)
    out.to_color += weight * (faces.draws[card] == table.TO_COLOR)
    out.chosen += weight * (faces.target[card] == table.CHOSEN)
    out.others += weight * (faces.target[card] == table.OTHERS)
    out.skip += weight * squashed(faces.skips[card], 1)
    out.reverse += weight * has(faces.reversing, card)
    out.discards += weight * has(faces.discarding, card)
    out.flips += weight * has(faces.flipping, card)
    out.again += weight * (turns_lost(state, card) == size_of(state.seats_in) - 1)
