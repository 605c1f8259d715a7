"""The heuristic's rules: what playing a card is worth, where drawing or passing is worth 0.

A rule is a weight times something that the player can see. Many grow with a seat's `urgency`.
"""

from typing import NamedTuple

import numpy as np

from uno_env.agents.scripted.baselines import cards_of_color, copies_held
from uno_env.agents.scripted.heuristic_v2.reading import (
    Reading,
    cards_behind,
    chance_lacks,
    idle_faces_of,
    read_hand,
)
from uno_env.agents.scripted.heuristic_v2.weights import Weights
from uno_env.cards import MAX_DECK, NONE, NUM_COLORS, NUM_RANKS
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import (
    CHOSEN,
    HANDS_PASS,
    HANDS_STAY,
    HANDS_SWAP,
    OTHERS,
    TO_COLOR,
    Faces,
    faces_of,
)
from uno_env.engine.flipping import pile_back
from uno_env.engine.legal import allowed_last_cards, honest
from uno_env.engine.seating import is_in, next_seat, previous_seat, same_side, seat_at
from uno_env.engine.sets import has, lowest, only, same_face, same_symbol, size_of
from uno_env.engine.state import FRESH_CLUE, NAMED, State
from uno_env.engine.turn import hands_move

_URGENCY = 1 / np.maximum(np.arange(MAX_DECK + 1), 1)
_USUAL_URGENCY = _URGENCY[5]
_LONG_ENOUGH = 6
_CARDS_TO_A_COLOR = 4  # about what a draw to a colour takes
_USUAL_COPIES = 8  # of a symbol
_SHORT_PILES = 45
_GOING_OUT = 1000.0
_DEAD_END = -60.0  # for keeping only cards that `last_card` forbids a hand to end on


class Outlook(NamedTuple):
    """What the rules need to know whichever card is played."""

    seat: int
    cards_left: int  # the cards left in the hand after one is played
    wilds: int  # none where every card is wild, as none is then worth keeping for that
    leader: int  # the opponent with the fewest cards
    ahead: Reading  # the next player


@compiled
def outlook_of(state: State) -> Outlook:
    seat: int = np.int64(state.player)  # type: ignore[assignment]
    ahead = leader = next_seat(state, seat)
    for distance in range(2, state.rules.players):
        other = seat_at(state, seat, distance)
        if is_rival(state, other) and state.hand_sizes[other] < state.hand_sizes[leader]:
            leader = other
    wilds = state.hand_sets[seat] & faces_of(state).wild
    count = copies_held(state, seat, wilds) if state.colors else 0
    return Outlook(seat, state.hand_sizes[seat] - 1, count, leader, read_hand(state, ahead))


@compiled
def is_rival(state: State, other: int) -> bool:
    return is_in(state, other) and not same_side(state, state.player, other)


@compiled
def urgency(state: State, seat: int) -> float:
    """How near a seat is to going out: 1 with one card, a half with two, and so on."""
    return _URGENCY[state.hand_sizes[seat]]


@compiled
def cards_dealt(faces: Faces, card: int) -> int:
    return _CARDS_TO_A_COLOR if faces.draws[card] == TO_COLOR else faces.draws[card]


@compiled
def drawing_worth(state: State, weights: Weights) -> float:
    """It is 0, unless the back of the draw pile's top card may be a wild card's."""
    back = pile_back(state)
    if back == NONE or state.phase != engine.ASK_TURN:
        return 0.0
    fronts = cards_behind(state, back)
    return weights.draw_a_wild * size_of(fronts & faces_of(state).wild) / size_of(fronts)


@compiled
def card_worth(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    """The sum of the rules that don't depend on the colour that the card leaves in force."""
    faces = faces_of(state)
    worth = _shedding(state, outlook, card, weights)
    if has(faces.wild, card) and state.colors:
        worth += weights.save_wilds
        worth += weights.spare_wilds * (outlook.wilds - 1)
        worth += weights.wilds_in_time * urgency(state, outlook.leader)
    if has(faces.wild_penalties, card) and state.colors:
        is_honest = honest(state, outlook.seat, only(state, card)) != 0
        worth += weights.strike_early if is_honest else weights.bluff
    if _run_goes_on(state, card):
        return worth
    if hands_move(state, card) != HANDS_STAY:
        worth += _trading(state, outlook, card, weights)
    if faces.draws[card]:
        worth += _dealing(state, outlook, card, weights)
    if has(faces.flipping, card):
        worth += _flipping(state, outlook, weights)
    follower = follower_of(state, outlook, card)
    if follower == outlook.seat and not state.colors:  # Any card can follow, so the turn is free.
        worth += weights.free_turn
    threat_after = urgency(state, follower) if is_rival(state, follower) else _USUAL_URGENCY
    return worth + weights.deny_turn * (urgency(state, outlook.ahead.holder) - threat_after)


@compiled
def color_worth(
    state: State, outlook: Outlook, card: int, color: int, follower: int, weights: Weights
) -> float:
    """The sum of the rules for leaving `card` on top and `color` in force for `follower`."""
    faces, seat = faces_of(state), outlook.seat
    if color == NONE or has(faces.flipping, card):
        return 0.0
    if hands_move(state, card) != HANDS_STAY:  # Another player will have to follow from this hand.
        matching = faces.of_color[color] | same_symbol(state, card) | faces.wild
        return weights.strand * (_left_after(state, card) & matching == 0)
    is_wild = has(faces.wild, card)
    length = min(cards_of_color(state, seat, color) - (not is_wild), _LONG_ENOUGH)
    length *= not has(faces.discarding, card)
    if _run_goes_on(state, card):
        # Only a run's last card stays on top, so the best one is kept for last.
        return weights.run_order * (length / _LONG_ENOUGH)
    worth = weights.long_color * length
    if is_wild:
        worth += weights.name_own_color * (length > 0)
        worth += weights.name_another * (color != weights.favorite_color)
    else:
        others = state.hand_sets[seat] & same_symbol(state, card) & ~faces.of_color[color]
        twins = state.hand_sets[seat] & same_face(state, card)
        worth += weights.clear_color * (length == 0)
        worth += weights.shed_twins * (copies_held(state, seat, twins) > 1)
        worth += weights.keep_bridges * (others != 0)
    if follower == seat:
        worth += _playing_again(state, outlook, card, color, weights)
    elif is_rival(state, follower):
        worth += _blocking(state, outlook, card, color, follower, weights)
    if state.rules.teams:
        partner = seat_at(state, seat, state.rules.players // 2)
        named = state.hand_clues[partner, NAMED, color] / FRESH_CLUE
        worth += weights.partners_color * urgency(state, partner) * named
    return worth


@compiled
def harm(state: State, victim: int, count: int, weights: Weights) -> float:
    """What it is worth that a seat draws. Attacks wait for one that is near to going out."""
    if victim == state.player:
        return weights.backfire * count
    if not is_rival(state, victim):
        return weights.spare_partner * count
    worth = count * (weights.deal_out + weights.punish * (urgency(state, victim) - _USUAL_URGENCY))
    if not state.colors and state.draw_size + state.discard_size < _SHORT_PILES:
        # Early attacks would soon be drawn and played again, and never let the game end.
        worth += weights.save_attacks * count
    if state.rules.mercy:
        worth += weights.knock_out * (state.hand_sizes[victim] + count >= state.rules.mercy)
    return worth


@compiled
def _crowding(state: State, size: int) -> float:
    """How near a hand is to the mercy limit, from 0 to 1."""
    share = min(size / state.rules.mercy, 1.0)
    return share * share


@compiled
def _left_after(state: State, card: int) -> int:
    faces, hand = faces_of(state), state.hand_sets[state.player]
    if has(faces.discarding, card):
        return hand & ~faces.of_color[faces.color[card]]
    return hand ^ only(state, card) if state.hands[state.player, card] == 1 else hand


@compiled
def _shedding(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    faces, seat, left = faces_of(state), outlook.seat, _left_after(state, card)
    worth = 0.0 if left else _GOING_OUT
    worth += weights.sprint * urgency(state, seat)
    worth += weights.avoid_drawing * (state.phase == engine.ASK_TURN)
    if has(faces.discarding, card):
        under = cards_of_color(state, seat, faces.color[card]) - 1
        worth += weights.save_discard + weights.shed_color * under
    if state.rules.mercy:
        worth += weights.fear_mercy * _crowding(state, state.hand_sizes[seat] + state.penalty)
    if state.rules.last_card != engine.ANY_LAST_CARD:
        hand, allowed = state.hand_sets[seat], allowed_last_cards(state)
        worth += _DEAD_END * (left != 0 and (hand & allowed) != 0 and (left & allowed) == 0)
    if state.rules.scoring != engine.SINGLE_ROUND:
        worth += weights.dump_points * faces.points[card] * urgency(state, outlook.leader)
    return worth


@compiled
def _run_goes_on(state: State, card: int) -> bool:
    """True if the player will be asked for another card of this number."""
    on_turn = state.phase == engine.ASK_TURN or state.phase == engine.ASK_RUN
    can_run = state.rules.multi_play and on_turn and has(faces_of(state).numbers, card)
    return can_run and (_left_after(state, card) & same_symbol(state, card)) != 0


@compiled
def _trading(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    move = hands_move(state, card)
    if move == HANDS_SWAP or move == HANDS_PASS:
        giver = outlook.leader if move == HANDS_SWAP else previous_seat(state, outlook.seat)
        size = 1.0 * state.hand_sizes[giver]
    else:
        size = -1.0
        for seat in range(state.rules.players):
            size += state.hand_sizes[seat]
        size /= size_of(state.seats_in)
    worth = weights.trade_up * (outlook.cards_left - size)
    return worth + weights.trade_wilds * max(outlook.wilds - has(faces_of(state).wild, card), 0)


@compiled
def _dealing(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    """For a card that makes somebody draw."""
    faces = faces_of(state)
    count, worth = cards_dealt(faces, card), 0.0
    if faces.target[card] == CHOSEN:
        return harm(state, outlook.leader, count, weights)
    if faces.target[card] == OTHERS:
        for other in range(state.rules.players):
            if other != outlook.seat and is_in(state, other):
                worth += harm(state, other, count, weights)
        return worth / (size_of(state.seats_in) - 1)
    victim = outlook.ahead.holder
    if has(faces.reversing, card) and size_of(state.seats_in) > 2:
        victim = previous_seat(state, outlook.seat)
    elif has(faces.reversing, card) and not _can_pass_on(state, card):
        others = state.hand_sets[outlook.seat] & ~faces.wild & ~same_symbol(state, card)
        if state.rules.voluntary_draw and not others:  # To wait would only put it off, for ever.
            return 0.0
        victim = outlook.seat
    if victim != outlook.seat:
        worth += weights.stack * state.penalty
    if state.rules.stacking != engine.STACK_OFF and has(faces.stackable, card):
        worth += weights.keep_shield * count
    return worth + harm(state, victim, count + state.penalty, weights)


@compiled
def _can_pass_on(state: State, card: int) -> bool:
    """Whether the hand can stack on a penalty of its own that came back to it."""
    faces, stacking = faces_of(state), state.rules.stacking
    cards = _left_after(state, card) & faces.stackable & ~faces.reversing
    if stacking == engine.STACK_MIXED:
        return cards & faces.wild != 0
    while cards and stacking == engine.STACK_AT_LEAST:
        if faces.draws[lowest(cards)] >= faces.draws[card]:
            return True
        cards &= cards - 1
    return False


@compiled
def follower_of(state: State, outlook: Outlook, card: int) -> int:
    """Who will have the next turn, if nobody stacks, challenges or jumps in."""
    faces, follower = faces_of(state), outlook.ahead.holder
    if not has(faces.acting, card):
        return follower
    reverses, costs_a_turn = (
        has(faces.reversing, card),
        has(faces.penalties | faces.roulettes, card),
    )
    if reverses and size_of(state.seats_in) == 2:
        return follower if costs_a_turn else outlook.seat
    follower = outlook.seat
    for _ in range(min(1 + faces.skips[card] + costs_a_turn, size_of(state.seats_in))):
        follower = previous_seat(state, follower) if reverses else next_seat(state, follower)
    return follower


@compiled
def _flipping(state: State, outlook: Outlook, weights: Weights) -> float:
    """Compare the hands on both sides. The backs show just what the next player would hold."""
    faces, idle, ahead = faces_of(state), idle_faces_of(state), outlook.ahead
    top = state.discards[0]  # Its idle face comes to lie on top.
    matching = idle.wild | idle.of_color[idle.color[top]] | idle.of_symbol[idle.symbol[top]]
    worth, is_stuck = 0.0, True
    for card in range(faces.cards):
        mine, shown = state.hands[outlook.seat, card], state.backs[ahead.holder, card]
        theirs = has(ahead.held, card) + has(ahead.possible, card) / 2
        if mine or shown or theirs:
            worth += (mine - shown) * _strength(idle, card, weights)
            worth -= (mine - theirs) * _strength(faces, card, weights)
            is_stuck = is_stuck and not (shown and has(matching, card))
    return worth + weights.block * urgency(state, ahead.holder) * is_stuck


@compiled
def _strength(faces: Faces, card: int, weights: Weights) -> float:
    as_wild = weights.flip_to_wilds * has(faces.wild, card)
    return as_wild + weights.flip_to_attacks * cards_dealt(faces, card)


@compiled
def _playing_again(
    state: State, outlook: Outlook, card: int, color: int, weights: Weights
) -> float:
    faces, left = faces_of(state), _left_after(state, card)
    suited = faces.of_color[color]
    gap = chance_lacks(state, outlook.ahead, suited, color, NONE)
    keepers = faces.acting & ~faces.flipping & ~faces.dealing
    all_follow = (left & ~suited & ~faces.wild) == 0
    can_finish = all_follow and copies_held(state, outlook.seat, left & ~keepers) <= 1
    return weights.follow_to_gap * (left & suited != 0) * gap + weights.finish * can_finish


@compiled
def discards_of(state: State, cards: int) -> int:
    total = 0
    while cards:
        total += state.discarded[lowest(cards)]
        cards &= cards - 1
    return total


@compiled
def _blocking(
    state: State, outlook: Outlook, card: int, color: int, rival: int, weights: Weights
) -> float:
    """Leave a top card that the rival who plays next is unlikely to match."""
    faces, threat = faces_of(state), urgency(state, rival)
    matching, symbol = faces.of_color[color], NONE
    worth = weights.spent_color * (discards_of(state, matching) - state.discard_size / NUM_COLORS)
    if not has(faces.wild, card):
        cards, symbol, spent = same_symbol(state, card), faces.symbol[card], _USUAL_COPIES
        matching |= cards
        while cards:
            spent -= state.deck[lowest(cards)] - state.discarded[lowest(cards)]
            cards &= cards - 1
        worth += weights.spent_symbol * (spent - state.discard_size / NUM_RANKS)
    reading = outlook.ahead if rival == outlook.ahead.holder else read_hand(state, rival)
    worth += weights.block * threat * chance_lacks(state, reading, matching, color, symbol)
    return worth + weights.avoid_named * threat * state.hand_clues[rival, NAMED, color] / FRESH_CLUE
