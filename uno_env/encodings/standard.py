"""The `standard` encoding: one shape for all tables and rules, relative to the observer."""

import numpy as np

from uno_env.cards import COLOR_OF, NONE, RANK_OF, WILD
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Floats, Layout, record_of
from uno_env.encodings.rules_field import RULES_FIELD, write_rules
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.knowledge import entries_for, known_holder
from uno_env.engine.seating import distance_to, next_seat, previous_seat, same_side, seat_at
from uno_env.engine.sets import lowest
from uno_env.engine.state import State

# Seat columns: the observer, those 1 to 9 seats on, then the next and previous players still in.
NEXT, PREVIOUS = v1.SEATS, v1.SEATS + 1
_SEATS = (v1.SEATS + 2,)
_COLOR_BY_SEAT = (v1.COLORS, *_SEATS)
_CARDS = (v1.COLORS, v1.RANKS)

STANDARD = Layout(
    "standard",
    1,
    Field("hand", _CARDS, "Copies held of each coloured card / 2"),
    Field("unseen", _CARDS, "Copies not held, discarded or known to be in a hand / 2"),
    Field("known_next", _CARDS, "Copies that the next player is known to hold / 2"),
    Field("known_rest", _CARDS, "Copies that the other players are known to hold / 2"),
    Field("color", (v1.COLORS,), "The colour in force"),
    Field("color_before", (v1.COLORS,), "The colour that the top card was played on"),
    Field("drawn_color", (v1.COLORS,), "The colour of a drawn card that may be played now"),
    Field("lacks_color", _COLOR_BY_SEAT, "0.75ⁿ, where draws suggest at most n of the colour"),
    Field("drew_on", _COLOR_BY_SEAT, "1 on drawing on the colour; × 0.75 each play or draw since"),
    Field("left_color", _COLOR_BY_SEAT, "The same, for changing away from the colour"),
    Field("played_color", _COLOR_BY_SEAT, "The same, for playing a card of it from the hand"),
    Field("named_color", _COLOR_BY_SEAT, "The same, for naming it"),
    Field("known_color", _COLOR_BY_SEAT, "Cards of the colour known to be held / 4", 6.25),
    Field("hand_wild", (v1.WILDS,), "As `hand`, for wild, +4 and blank", 2),
    Field("unseen_wild", (v1.WILDS,), "As `unseen`, for the same", 2),
    Field("known_next_wild", (v1.WILDS,), "As `known_next`, for the same", 2),
    Field("known_rest_wild", (v1.WILDS,), "As `known_rest`, for the same", 2),
    Field("top_rank", (v1.FACES,), "The top card: 0 to 9, skip, reverse, +2, wild, +4, blank"),
    Field("drawn_rank", (v1.FACES,), "The same, for a drawn card that may be played now"),
    Field("next_lacks_rank", (v1.RANKS,), "As `lacks_color`, for the next player's ranks"),
    Field("hand_sizes", _SEATS, "Cards held / 10", v1.DECK / 10),
    Field("closeness", _SEATS, "1 / cards held; 0 for a seat that is empty or out"),
    Field("lacks_wild", _SEATS, "As `lacks_color`, for wild cards"),
    Field("known_wild", _SEATS, "Wild cards known to be held / 2", 6),
    Field("partner", _SEATS, "The observer's partner"),
    Field("last_player", _SEATS, "Who played the top card, or dealt"),
    Field("scores", _SEATS, "Match total / `target_score`, capped at 1"),
    Field("decision", (v1.DECISIONS,), f"What is asked, if anything: {v1.DECISION_NAMES}"),
    Field("penalty", (), "Cards that the victim faces / 8", 4),
    Field("draw_pile", (), "Cards in the draw pile / 112"),
    Field("players", (), "Seats at the table / 10"),
    RULES_FIELD,
)
"""The `standard` encoding: one shape for every table size and rule set with the classic deck."""
STANDARD_NO_RULES = Layout("standard_no_rules", STANDARD.version, *STANDARD.fields)
STANDARD_RECORD = record_of(STANDARD)

_HALF = np.float32(0.5)
_PER_CLUE = np.float32(1 / engine.FRESH_CLUE)
_LACKS = (0.75 ** np.arange(v1.DECK + 1)).astype(np.float32)
_CLOSENESS = np.array([0, *1 / np.arange(1, v1.DECK + 1)], np.float32)


@compiled
def _lacks(state: State, seat: int, column: int) -> float:
    return _LACKS[np.uint8(state.may_hold[seat, column])]  # unsigned: numba needn't test for -1


@compiled
def _write_cards(state: State, seat: int, out: Fields) -> None:
    for color in range(v1.COLORS):
        for rank in range(v1.RANKS):
            card = color * v1.RANKS + rank
            held = state.hands[seat, card]
            out.hand[color, rank] = np.float32(held) * _HALF
            unseen = np.int32(state.deck[card] - held - state.discarded[card])
            out.unseen[color, rank] = np.float32(unseen) * _HALF
    for index in range(v1.WILDS):
        held = state.hands[seat, WILD + index]
        out.hand_wild[index] = held * _HALF
        unseen = state.deck[WILD + index] - held - state.discarded[WILD + index]
        out.unseen_wild[index] = unseen * _HALF


@compiled
def _write_known(state: State, seat: int, following: int, out: Fields) -> None:
    cards = state.known_cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        color, rank = COLOR_OF[card], RANK_OF[card]
        for entry in entries_for(state, card):
            holder = known_holder(state, entry, seat)
            if holder == seat:
                continue
            column = distance_to(state, seat, holder)
            if card < WILD:
                out.unseen[color, rank] -= _HALF
                (out.known_next if holder == following else out.known_rest)[color, rank] += _HALF
                out.known_color[color, column] += _HALF * _HALF
            else:
                out.unseen_wild[card - WILD] -= _HALF
                known = out.known_next_wild if holder == following else out.known_rest_wild
                known[card - WILD] += _HALF
                out.known_wild[column] += _HALF


@compiled
def _write_seat(state: State, seat: int, other: int, column: int, out: Fields) -> None:
    size = state.hand_sizes[other]
    if state.rules.scoring != engine.SINGLE_ROUND:
        out.scores[column] = min(state.scores[other] / state.rules.target_score, 1.0)
    out.partner[column] = other != seat and same_side(state, seat, other)
    out.last_player[column] = other == state.last_player
    if size == 0:
        return
    out.hand_sizes[column] = np.float32(size) * np.float32(0.1)
    out.closeness[column] = _CLOSENESS[size]
    out.lacks_wild[column] = _lacks(state, other, engine.MAY_HOLD_WILD)
    clues = state.hand_clues
    for color in range(v1.COLORS):
        out.lacks_color[color, column] = _lacks(state, other, color)
        out.drew_on[color, column] = clues[other, engine.DREW_ON, color] * _PER_CLUE
        out.left_color[color, column] = clues[other, engine.LEFT, color] * _PER_CLUE
        out.played_color[color, column] = clues[other, engine.PLAYED, color] * _PER_CLUE
        out.named_color[color, column] = clues[other, engine.NAMED, color] * _PER_CLUE


@compiled
def _repeat(seats: Floats, ahead: int, behind: int) -> None:
    seats[NEXT], seats[PREVIOUS] = seats[np.uint8(ahead)], seats[np.uint8(behind)]


@compiled
def _write_neighbours(out: Fields, ahead: int, behind: int) -> None:
    """Repeat the columns of the next and previous players, who are that many seats on."""
    for color in range(v1.COLORS):
        _repeat(out.lacks_color[color], ahead, behind)
        _repeat(out.drew_on[color], ahead, behind)
        _repeat(out.left_color[color], ahead, behind)
        _repeat(out.played_color[color], ahead, behind)
        _repeat(out.named_color[color], ahead, behind)
        _repeat(out.known_color[color], ahead, behind)
    _repeat(out.hand_sizes, ahead, behind)
    _repeat(out.closeness, ahead, behind)
    _repeat(out.lacks_wild, ahead, behind)
    _repeat(out.known_wild, ahead, behind)
    _repeat(out.partner, ahead, behind)
    _repeat(out.last_player, ahead, behind)
    _repeat(out.scores, ahead, behind)


@compiled
def write_standard(state: State, seat: int, out: Fields, with_rules: bool) -> None:
    following = next_seat(state, seat)
    _write_cards(state, seat, out)
    _write_known(state, seat, following, out)
    for distance in range(state.rules.players):
        _write_seat(state, seat, seat_at(state, seat, distance), distance, out)
    behind = distance_to(state, seat, previous_seat(state, seat))
    _write_neighbours(out, distance_to(state, seat, following), behind)
    for rank in range(v1.RANKS):
        out.next_lacks_rank[rank] = _lacks(state, following, engine.MAY_HOLD_RANK + rank)

    out.top_rank[RANK_OF[state.top]] = 1
    if state.color != NONE:
        out.color[state.color] = 1
    if state.color_before != NONE:
        out.color_before[state.color_before] = 1
    v1.write_decision(state, seat, out.decision)
    if state.player == seat and state.phase == engine.ASK_DRAWN:
        out.drawn_rank[RANK_OF[state.drawn]] = 1
        if state.drawn < WILD:
            out.drawn_color[COLOR_OF[state.drawn]] = 1
    out.penalty = state.penalty * 0.125
    out.draw_pile = state.draw_size * (1 / v1.DECK)
    out.players = state.rules.players * 0.1
    if with_rules:
        write_rules(state, out)
