"""What one seat can count of the cards that it doesn't hold, from what it was shown."""

from uno_env.engine.compiler.intrinsics import field_or
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import CLASSIC_FACES, Faces
from uno_env.engine.knowledge import entries_for, known_holder
from uno_env.engine.sets import has, lowest, size_of
from uno_env.engine.state import State


@compiled
def idle_faces(state: State) -> Faces:
    """The table of the side that isn't in play, in a two-sided deck."""
    sides = field_or(state, "faces", CLASSIC_FACES)
    return sides[1 - state.side if len(sides) > 1 else 0]


@compiled
def cards_with_back(state: State, back: int) -> int:
    idle = idle_faces(state)
    return idle.of_symbol[idle.symbol[back]] & (idle.of_color[idle.color[back]] | idle.wild)


@compiled
def known_copies(state: State, seat: int, holder: int, card: int) -> int:
    """How many copies `seat` knows another player to hold."""
    copies = 0
    if has(state.known_cards, card):
        for entry in entries_for(state, card):
            copies += known_holder(state, entry, seat) == holder
    return copies


@compiled
def unseen_copies(state: State, seat: int, card: int) -> int:
    """The copies that aren't held by `seat`, discarded, or known to be in a hand."""
    copies = state.deck[card] - state.hands[seat, card] - state.discarded[card]
    if has(state.known_cards, card):
        for entry in entries_for(state, card):
            copies -= known_holder(state, entry, seat) != seat
    return copies


@compiled
def unseen_among(state: State, seat: int, cards: int) -> int:
    copies = 0
    while cards:
        copies += unseen_copies(state, seat, lowest(cards))
        cards &= cards - 1
    return copies


@compiled
def held_among(state: State, seat: int, cards: int) -> int:
    """How many of the seat's own cards are in the set."""
    copies = 0
    cards &= state.hand_sets[seat]
    while cards:
        copies += state.hands[seat, lowest(cards)]
        cards &= cards - 1
    return copies


@compiled
def chance_among(sure: int, possible: int, cards: int) -> float:
    """About the chance that a hand has one of `cards`. A back mostly leaves two `possible`."""
    return 1.0 if sure & cards else 1 - 1 / (1 << min(size_of(possible & cards), 16))
