"""The legal moves of the `cards` encoding: a row for each, and the way from an action to it."""

import numpy as np

from uno_env.cards import NONE, NUM_RANKS
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Layout, record_of
from uno_env.encodings.sight import chance_among, held_among, idle_faces, unseen_copies
from uno_env.encodings.traits import CARD_TRAITS, add_traits, cards_drawn, squashed, turns_lost
from uno_env.engine import state as engine
from uno_env.engine.compiler.intrinsics import as_record
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import TO_DRAW, TO_PASS, honest
from uno_env.engine.seating import next_seat, previous_seat, same_side, seat_at
from uno_env.engine.sets import has, lowest, only, same_face, same_symbol, size_of
from uno_env.engine.state import State

# A deck has at most 35 symbols, and a draw takes one row more.
MOVE_ROWS = 36
MOST_ACTIONS = 168
# A move's group is the colour that it leaves in force, or the last if it sets none.
NO_COLOR, GROUPS = v1.COLORS, v1.COLORS + 1
# The links are whole numbers over this, which even 16-bit floats hold exactly.
LINK_SCALE = 256

CARD_MOVE = Layout(
    "move",
    1,
    Field("traits", CARD_TRAITS.shape, "What the card does"),
    Field("is_draw", (), "The move is `draw`"),
    Field("is_pass", (), "The move is `pass`. Any other that plays no card goes by `decision`"),
    Field("held", (), "Copies held, ~1"),
    Field("unseen", (), "Unseen copies, ~1"),
    Field("symbol_held", (), "Cards held with its symbol in another colour, ~1"),
    Field("symbol_unseen", (2,), "The same unseen, in colours that the hand lacks, and has, ~3"),
    Field("next_has_symbol", (), "The chance of one with the next player, by known cards or backs"),
    Field("next_lacks_symbol", (), "As `lacks_color`, for its symbol and the next player"),
    Field("next_answers", (), "As `next_has_symbol`, for its colour or symbol, or another penalty"),
    Field("bluff", (), "It would be a dishonest wild penalty card"),
    Field("aim_closeness", (), "1 / cards held by the player whom it meets first, or chooses"),
    Field("aim_is_ours", (), "That player is the observer or the partner"),
    Field("turn_closeness", (), "1 / cards held by the player who then has a turn"),
    Field("back_wild", (), "Its back is wild"),
    Field("back_draw", (), "Cards that its back makes a player draw, ~4"),
    Field("back_color", (), "Cards held whose backs have the colour of its own, ~3"),
)
"""One row of `moves` in `CARDS`. In its table, "~k" shows a count n as n / (n + k)."""
_RECORD = record_of(CARD_MOVE)
LACKS = (0.75 ** np.arange(128)).astype(np.float32)


@compiled
def closeness(state: State, seat: int) -> np.float32:
    size = state.hand_sizes[seat]
    return np.float32(1) / np.float32(size) if size else np.float32(0)


@compiled
def _aim_at(state: State, seat: int, other: int, move: Fields) -> None:
    move.aim_closeness, move.aim_is_ours = closeness(state, other), same_side(state, seat, other)


@compiled
def _write_seats(state: State, seat: int, card: int, move: Fields) -> None:
    faces, lost = faces_of(state), turns_lost(state, card)
    reverses, other = has(faces.reversing, card), seat
    for step in range(lost + 1):
        other = previous_seat(state, other) if reverses else next_seat(state, other)
        if step == 0:
            _aim_at(state, seat, seat if has(faces.penalties, card) and not lost else other, move)
    move.turn_closeness = closeness(state, other)


@compiled
def _write_copies(state: State, seat: int, card: int, move: Fields) -> None:
    faces, twins = faces_of(state), same_face(state, card)
    cards, unseen, lacked, kept = same_symbol(state, card), 0, 0, 0
    move.held = squashed(held_among(state, seat, twins), 1)
    move.symbol_held = squashed(held_among(state, seat, cards & ~twins), 1)
    while cards:
        other = lowest(cards)
        cards &= cards - 1
        copies = unseen_copies(state, seat, other)
        if has(twins, other):
            unseen += copies
        elif state.hand_sets[seat] & faces.of_color[faces.color[other]]:
            kept += copies
        else:
            lacked += copies
    move.unseen = squashed(unseen, 1)
    move.symbol_unseen[0], move.symbol_unseen[1] = squashed(lacked, 3), squashed(kept, 3)


@compiled
def _write_card(state: State, seat: int, card: int, sure: int, possible: int, move: Fields) -> None:
    faces = faces_of(state)
    add_traits(state, card, np.float32(1), move.traits)
    _write_copies(state, seat, card, move)
    _write_seats(state, seat, card, move)
    color, symbol = faces.color[card], faces.symbol[card]
    if color != NONE and symbol < NUM_RANKS:
        most = state.may_hold[next_seat(state, seat), engine.MAY_HOLD_RANK + symbol]
        move.next_lacks_symbol = LACKS[most]
    if sure | possible:
        of_color, of_symbol = faces.of_color[color], same_symbol(state, card)
        move.next_has_symbol = chance_among(sure, possible, of_symbol & ~of_color)
        answers = faces.stackable if has(faces.penalties, card) else of_color | of_symbol
        move.next_answers = chance_among(sure, possible, answers)
    move.bluff = not honest(state, seat, only(state, card))
    if faces.is_two_sided:
        idle = idle_faces(state)
        move.back_wild, move.back_draw = has(idle.wild, card), squashed(cards_drawn(idle, card), 4)
        move.back_color = squashed(held_among(state, seat, idle.of_color[idle.color[card]]), 3)


@compiled
def _link(out: Fields, action: int, row: int, color: int) -> None:
    group = NO_COLOR if color == NONE else color
    out.links[action] = (1 + row * GROUPS + group) / LINK_SCALE


@compiled
def _link_card(state: State, card: int, row: int, out: Fields) -> None:
    faces = faces_of(state)
    if not has(faces.naming, card):
        _link(out, faces.action_of[card, 0], row, faces.color[card])
        return
    for color in range(v1.COLORS):
        if has(state.colors, color):
            _link(out, faces.action_of[card, color], row, color)


@compiled
def write_moves(state: State, seat: int, sure: int, possible: int, out: Fields) -> None:
    """For the seat to act. The next player holds the `sure` cards, and maybe the `possible`."""
    faces, cards, options, row = faces_of(state), state.playable, state.options, 0
    is_crowded = size_of(cards) + size_of(options) > MOVE_ROWS
    while cards:
        card = lowest(cards)
        _write_card(state, seat, card, sure, possible, as_record(out.moves[row], _RECORD))
        alike = cards & (same_symbol(state, card) if is_crowded else only(state, card))
        cards ^= alike
        while alike:
            _link_card(state, lowest(alike), row, out)
            alike &= alike - 1
        row += 1
    while options:
        option, move = lowest(options), as_record(out.moves[row], _RECORD)
        options &= options - 1
        action = faces.draw + option
        move.is_draw, move.is_pass = option == TO_DRAW, option == TO_PASS
        if state.phase == engine.ASK_SWAP or state.phase == engine.ASK_TARGET:
            first = faces.first_swap if state.phase == engine.ASK_SWAP else faces.first_target
            _aim_at(state, seat, seat_at(state, seat, action - first + 1), move)
        _link(out, action, row, faces.color_after[action])
        row += 1
