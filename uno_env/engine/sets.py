"""Sets of cards as the bits of one integer. `lowest` and `size_of` work on any such set."""

from uno_env.engine.compiler.intrinsics import lowest as lowest
from uno_env.engine.compiler.intrinsics import size_of as size_of
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.state import State


@compiled
def has(cards: int, card: int) -> bool:
    return (cards >> card) & 1 != 0


@compiled
def only(state: State, card: int) -> int:
    """The set of that one card. `1 << card` would be too narrow for a wide state."""
    return faces_of(state).one << card


@compiled
def same_symbol(state: State, card: int) -> int:
    """The cards with the same number or symbol."""
    faces = faces_of(state)
    return faces.of_symbol[faces.symbol[card]]


@compiled
def same_face(state: State, card: int) -> int:
    """The cards that show the same. Only in a two-sided deck are there others than itself."""
    faces = faces_of(state)
    if not faces.is_two_sided:
        return only(state, card)
    return same_symbol(state, card) & (faces.of_color[faces.color[card]] | faces.wild)
