"""The `cards` encoding: one shape for every deck, in which a card is what it does."""

import numpy as np

from uno_env.cards import NONE
from uno_env.encodings import version_1 as v1
from uno_env.encodings.layout import Field, Fields, Floats, Layout, record_of
from uno_env.encodings.moves import (
    CARD_MOVE,
    LACKS,
    MOST_ACTIONS,
    MOVE_ROWS,
    closeness,
    write_moves,
)
from uno_env.encodings.rules_field import (
    MORE_RULES_FIELD,
    RULES_FIELD,
    write_more_rules,
    write_rules,
)
from uno_env.encodings.sight import (
    cards_with_back,
    held_among,
    idle_faces,
    known_copies,
    unseen_among,
    unseen_copies,
)
from uno_env.encodings.traits import CARD_TRAITS, add_traits, cards_drawn, squashed
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.flipping import pile_back
from uno_env.engine.knowledge import entries_for, known_holder
from uno_env.engine.legal import matching_cards
from uno_env.engine.seating import is_in, next_seat, previous_seat, same_side, seat_at
from uno_env.engine.sets import has, lowest, only, same_symbol, size_of
from uno_env.engine.state import State

# Seat columns. A player has only the first that fits, and one who is out has none.
NEXT, PREVIOUS, ACROSS, OWN = range(4)
_ROLES, _OTHERS = (OWN + 1,), (OWN,)
_COLORS = (v1.COLORS,)
_DECISIONS = v1.DECISIONS + 1
_MOST_OF_A_TRAIT = 4.0

CARDS = Layout(
    "cards",
    1,
    Field("hand", _COLORS, "Cards held of the colour, ~3"),
    Field("hand_traits", (*_COLORS, CARD_TRAITS.size), "Their traits, summed / 2, capped at 4", 4),
    Field("bridges", _COLORS, "Those of them whose symbol is held in another colour too, ~1"),
    Field("unseen", _COLORS, "Its share of the cards not held, discarded or known to be in a hand"),
    Field("unseen_draw", _COLORS, "Cards that its unseen cards make players draw, ~8"),
    Field("color", _COLORS, "The colour in force"),
    Field("color_before", _COLORS, "The colour that the top card was played on"),
    Field("pile_color", _COLORS, "The chance that the next card drawn has it, by its back"),
    Field("lacks_color", _COLORS + _ROLES, "0.75ⁿ, where draws suggest at most n of the colour"),
    Field("clues", (*_COLORS, *_ROLES, 4), "`drew_on` to `named_color`, as in `standard`"),
    Field("holds", _COLORS + _OTHERS, "Cards of it that are known, or expected by their backs, ~1"),
    Field("holds_draw", _COLORS + _OTHERS, "Cards that those make players draw, ~4"),
    Field("hand_wild", (), "As `hand`, for wild cards"),
    Field("hand_traits_wild", CARD_TRAITS.shape, "As `hand_traits`, for the same", 4),
    Field("unseen_wild", (), "As `unseen`, for the same"),
    Field("unseen_draw_wild", (), "As `unseen_draw`, for the same"),
    Field("lacks_wild", _ROLES, "As `lacks_color`, for the same"),
    Field("holds_wild", _OTHERS, "As `holds`, for the same"),
    Field("holds_draw_wild", _OTHERS, "As `holds_draw`, for the same"),
    Field("known_share", _OTHERS, "The share of the hand that is known"),
    Field("hand_sizes", _ROLES, "Cards held, ~7"),
    Field("closeness", _ROLES, "1 / cards held"),
    Field("near_mercy", _ROLES, "Cards held / `mercy`"),
    Field("partner", _OTHERS, "The observer's partner"),
    Field("last_player", _ROLES, "Who played the top card, or dealt"),
    Field("all_closeness", (v1.SEATS,), "As `closeness`, for the observer and each seat on"),
    Field("scores", (v1.SEATS,), "By the same seats: match total / `target_score`, capped at 1"),
    Field("top_traits", CARD_TRAITS.shape, "What the top card does"),
    Field("matching", (), "Cards held that match it, ~3"),
    Field("pile_matches", (), "The chance that the next card drawn does, by its back"),
    Field(
        "backs",
        (2, 5),
        "Of the observer's backs and the next player's: wild ones, ~1; cards to draw, ~4; skips "
        "and reverses, ~1; colours / 4; those that would match after a Flip, ~1",
    ),
    Field("decision", (_DECISIONS,), f"What is asked, if anything: {v1.DECISION_NAMES}, target"),
    Field("penalty", (), "Cards that the victim faces, ~8"),
    Field("draw_pile", (), "Cards in the draw pile, ~30"),
    Field("unseen_cards", (), "Unseen cards, ~30"),
    Field("players", (), "Players still in / 10"),
    Field("duel", (), "Only two are in"),
    RULES_FIELD,
    MORE_RULES_FIELD,
    Field("moves", (MOVE_ROWS, CARD_MOVE.size), "A row for each playable card and other move"),
    Field("links", (MOST_ACTIONS,), "For each legal action: (1 + 5 × its row + its colour) / 256"),
)
"""The `cards` encoding: one shape for every deck, in which a card is shown by what it does."""
CARDS_RECORD = record_of(CARDS)

_HALF = np.float32(0.5)
_PER_CLUE = np.float32(1 / engine.FRESH_CLUE)


@compiled
def _cap(traits: Floats) -> None:
    for index in range(len(traits)):
        traits[index] = min(traits[index], np.float32(_MOST_OF_A_TRAIT))


@compiled
def _write_hand(state: State, seat: int, out: Fields) -> None:
    """The fields from `hand` to `bridges`, with their twins for wild cards."""
    faces, hand = faces_of(state), state.hand_sets[seat]
    cards = hand
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        color, copies = faces.color[card], np.float32(state.hands[seat, card])
        if color == NONE:
            out.hand_wild += copies
            add_traits(state, card, copies * _HALF, out.hand_traits_wild)
            continue
        out.hand[color] += copies
        add_traits(state, card, copies * _HALF, out.hand_traits[color])
        if hand & same_symbol(state, card) & ~faces.of_color[color]:
            out.bridges[color] += copies
    out.hand_wild = squashed(out.hand_wild, 3)
    for color in range(v1.COLORS):
        out.hand[color] = squashed(out.hand[color], 3)
        out.bridges[color] = squashed(out.bridges[color], 1)
    if state.hand_sizes[seat] + state.aside[seat] > 2 * _MOST_OF_A_TRAIT:
        _cap(out.hand_traits_wild)
        for color in range(v1.COLORS):
            _cap(out.hand_traits[color])


@compiled
def _write_unseen(state: State, seat: int, out: Fields) -> None:
    """The four colours are counted side by side in one integer, as that loop is much faster."""
    faces = faces_of(state)
    counts = draws = wilds = wild_draws = total = 0
    for card in range(faces.cards):
        copies = state.deck[card] - state.hands[seat, card] - state.discarded[card]
        is_wild, shift = faces.color[card] == NONE, 16 * (faces.color[card] & 3)
        drawn = copies * cards_drawn(faces, card)
        counts, draws, total = counts + (copies << shift), draws + (drawn << shift), total + copies
        wilds, wild_draws = wilds + is_wild * copies, wild_draws + is_wild * drawn
    cards = state.known_cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        copies = 0
        for entry in entries_for(state, card):
            copies += known_holder(state, entry, seat) != seat
        is_wild, shift = faces.color[card] == NONE, 16 * (faces.color[card] & 3)
        drawn = copies * cards_drawn(faces, card)
        counts, draws, total = counts - (copies << shift), draws - (drawn << shift), total - copies
        wilds, wild_draws = wilds - is_wild * copies, wild_draws - is_wild * drawn
    # The wild cards were counted with the last colour.
    counts, draws = counts - (wilds << 48), draws - (wild_draws << 48)
    share = np.float32(1) / np.float32(max(total, 1))
    for color in range(v1.COLORS):
        out.unseen[color] = min(np.float32(counts >> 16 * color & 0xFFFF) * share, np.float32(1))
        out.unseen_draw[color] = squashed(draws >> 16 * color & 0xFFFF, 8)
    out.unseen_wild = min(np.float32(wilds) * share, np.float32(1))
    out.unseen_draw_wild, out.unseen_cards = squashed(wild_draws, 8), squashed(total, 30)


@compiled
def _expect(state: State, card: int, copies: float, role: int, out: Fields) -> None:
    faces = faces_of(state)
    color, draws = faces.color[card], copies * cards_drawn(faces, card)
    if color == NONE:
        out.holds_wild[role] += copies
        out.holds_draw_wild[role] += draws
    else:
        out.holds[color, role] += copies
        out.holds_draw[color, role] += draws


@compiled
def _write_holdings(state: State, seat: int, other: int, role: int, out: Fields) -> tuple[int, int]:
    """Returns the cards that `other` is sure to hold, and the further ones that its backs allow."""
    faces, cards, known = faces_of(state), state.known_cards, 0
    sure = possible = shown = cards ^ cards
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        copies = known_copies(state, seat, other, card)
        if copies:
            _expect(state, card, copies, role, out)
            shown, known = shown | only(state, card), known + copies
    for back in range(faces.cards if faces.is_two_sided and known < state.hand_sizes[other] else 0):
        count = state.backs[other, back]
        if not count:
            continue
        fronts = cards_with_back(state, back)
        cards = fronts & shown
        while cards:
            count -= known_copies(state, seat, other, lowest(cards))
            cards &= cards - 1
        unseen = unseen_among(state, seat, fronts) if count else 0
        while fronts and unseen:
            card = lowest(fronts)
            fronts &= fronts - 1
            copies = unseen_copies(state, seat, card)
            _expect(state, card, count * copies / unseen, role, out)
            if count > unseen - copies:
                sure |= only(state, card)
            elif copies:
                possible |= only(state, card)
    if known or faces.is_two_sided:
        out.known_share[role] = known / state.hand_sizes[other]
        out.holds_wild[role] = squashed(out.holds_wild[role], 1)
        out.holds_draw_wild[role] = squashed(out.holds_draw_wild[role], 4)
        for color in range(v1.COLORS):
            out.holds[color, role] = squashed(out.holds[color, role], 1)
            out.holds_draw[color, role] = squashed(out.holds_draw[color, role], 4)
    return sure | shown, possible


@compiled
def _write_role(state: State, seat: int, other: int, role: int, out: Fields) -> None:
    size = state.hand_sizes[other]
    out.hand_sizes[role], out.closeness[role] = squashed(size, 7), closeness(state, other)
    if state.rules.mercy:
        out.near_mercy[role] = min(size / state.rules.mercy, 1.0)
    if role != OWN:
        out.partner[role] = same_side(state, seat, other)
    out.last_player[role] = other == state.last_player
    out.lacks_wild[role] = LACKS[np.uint8(state.may_hold[other, engine.MAY_HOLD_WILD])]
    for color in range(v1.COLORS):
        out.lacks_color[color, role] = LACKS[np.uint8(state.may_hold[other, color])]
        for clue in range(4):
            out.clues[color, role, clue] = state.hand_clues[other, clue, color] * _PER_CLUE


@compiled
def _write_players(state: State, seat: int, out: Fields) -> tuple[int, int]:
    """Returns what `_write_holdings` does for the next player."""
    players, ahead, behind = state.rules.players, next_seat(state, seat), previous_seat(state, seat)
    for distance in range(players):
        other = seat_at(state, seat, distance)
        out.all_closeness[distance] = closeness(state, other)
        if state.rules.scoring != engine.SINGLE_ROUND:
            out.scores[distance] = min(state.scores[other] / state.rules.target_score, 1.0)
    across = seat_at(state, seat, players // 2) if state.rules.teams else next_seat(state, ahead)
    sure = possible = state.known_cards ^ state.known_cards
    for role in range(OWN):
        other = ahead if role == NEXT else behind if role == PREVIOUS else across
        is_repeated = (role > NEXT and other == ahead) or (role > PREVIOUS and other == behind)
        if other != seat and not is_repeated and state.hand_sizes[other]:
            _write_role(state, seat, other, role, out)
            holdings = _write_holdings(state, seat, other, role, out)
            if role == NEXT:
                sure, possible = holdings
    if is_in(state, seat):
        _write_role(state, seat, seat, OWN, out)
    return sure, possible


@compiled
def _write_backs(state: State, holder: int, out: Floats) -> None:
    idle, top = idle_faces(state), state.discards[0]
    after_flip = idle.of_color[idle.color[top]] | idle.of_symbol[idle.symbol[top]] | idle.wild
    wilds = draws = turns = colors = matching = 0
    for back in range(idle.cards):
        count = state.backs[holder, back]
        if count:
            wilds += count * (idle.color[back] == NONE)
            draws += count * cards_drawn(idle, back)
            turns += count * (idle.skips[back] > 0 or has(idle.reversing, back))
            colors |= 1 << (idle.color[back] + 1) >> 1
            matching += count * has(after_flip, back)
    out[0], out[1], out[2] = squashed(wilds, 1), squashed(draws, 4), squashed(turns, 1)
    out[3], out[4] = size_of(colors) / v1.COLORS, squashed(matching, 1)


@compiled
def _write_pile(state: State, seat: int, out: Fields) -> None:
    faces, fronts = faces_of(state), cards_with_back(state, pile_back(state))
    unseen = max(unseen_among(state, seat, fronts), 1)
    out.pile_matches = unseen_among(state, seat, fronts & matching_cards(state)) / unseen
    for color in range(v1.COLORS):
        out.pile_color[color] = unseen_among(state, seat, fronts & faces.of_color[color]) / unseen


@compiled
def write_cards(state: State, seat: int, out: Fields) -> None:
    _write_hand(state, seat, out)
    _write_unseen(state, seat, out)
    sure, possible = _write_players(state, seat, out)
    if faces_of(state).is_two_sided:
        _write_backs(state, seat, out.backs[0])
        _write_backs(state, next_seat(state, seat), out.backs[1])
        if state.draw_size:
            _write_pile(state, seat, out)
    add_traits(state, state.top, np.float32(1), out.top_traits)
    out.matching = squashed(held_among(state, seat, matching_cards(state)), 3)
    if state.color != NONE:
        out.color[state.color] = 1
    if state.color_before != NONE:
        out.color_before[state.color_before] = 1
    out.penalty, out.draw_pile = squashed(state.penalty, 8), squashed(state.draw_size, 30)
    out.players, out.duel = size_of(state.seats_in) * 0.1, size_of(state.seats_in) == 2
    write_rules(state, out)
    write_more_rules(state, out)
    if state.player == seat and state.phase < engine.WAITING:
        if state.phase < _DECISIONS:
            out.decision[state.phase] = 1
        write_moves(state, seat, sure, possible, out)
