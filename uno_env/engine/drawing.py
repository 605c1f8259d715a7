"""Cards that a player is made to draw, and being put out for holding too many."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import draw_card
from uno_env.engine.faces import TO_COLOR, faces_of
from uno_env.engine.hand_clues import note_unknown_cards
from uno_env.engine.journal import announce, announce_on_top
from uno_env.engine.scoring import end_round, score_going_out
from uno_env.engine.sets import lowest, size_of
from uno_env.engine.state import State


@compiled
def holds_too_many(state: State, seat: int) -> bool:
    return 0 < state.rules.mercy <= state.hand_sizes[seat]


@compiled
def put_out(state: State, seat: int) -> None:
    """Its cards stay where they are, and what is known of them, until a reshuffle takes them."""
    state.places[seat] = size_of(state.seats_in)
    state.seats_in ^= 1 << seat
    state.aside[seat], state.hand_sizes[seat] = state.hand_sizes[seat], 0
    state.challengeable &= seat != state.last_player
    announce(state, events.MERCY, seat, NONE)
    if size_of(state.seats_in) == 1:
        score_going_out(state, lowest(state.seats_in))
        end_round(state)


@compiled
def _draw(state: State, seat: int, to_color: bool, count: int, kind: int) -> None:
    """Draw until the colour in force comes, if `to_color`, and then `count` cards."""
    drawn = 0
    while (to_color or count > 0) and not holds_too_many(state, seat):
        card = draw_card(state, seat, kind == events.REVEAL)
        if card == NONE:
            break
        drawn += 1
        if to_color:
            to_color = faces_of(state).color[card] != state.color
        else:
            count -= 1
    note_unknown_cards(state, seat, drawn)
    announce_on_top(state, kind, seat, drawn)
    if holds_too_many(state, seat):
        put_out(state, seat)


@compiled
def punish(state: State, seat: int, count: int, kind: int) -> None:
    """Make `seat` draw `count` cards, or as many as there are."""
    _draw(state, seat, False, count, kind)


@compiled
def draw_for_top(state: State, seat: int, count: int, kind: int) -> None:
    """As `punish`, for the top card. One that draws to a colour does so before the `count`."""
    _draw(state, seat, faces_of(state).draws[state.top] == TO_COLOR, count, kind)


@compiled
def cards_for_top(state: State) -> int:
    """The number of cards that the top card gives, if it gives a number."""
    return max(faces_of(state).draws[state.top], 0)
