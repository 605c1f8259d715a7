"""The heuristic's rules: what playing a card is worth, where drawing or passing is worth 0.

A rule is a weight times something that the player can see. Many grow with a seat's `urgency`.
"""

from typing import Any, NamedTuple

import numpy as np

from uno_env.agents.scripted.baselines import cards_of_color
from uno_env.cards import (
    BLANK,
    CLASSIC_SIZE,
    DRAW_FOUR,
    DRAW_TWO,
    NUM_COLORS,
    NUM_RANKS,
    PENALTY_OF,
    POINTS,
    RANK_OF,
    REVERSE,
    SKIP,
    WILD,
)
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import CLASSIC_FACES
from uno_env.engine.legal import allowed_last_cards, honest
from uno_env.engine.seating import is_in, next_seat, previous_seat, same_side, seat_at
from uno_env.engine.sets import size_of
from uno_env.engine.state import FRESH_CLUE, MAY_HOLD_RANK, NAMED, State

# Each rule's weight with two players in the round, and with more, tuned by play.
# A player's urgency is 1 / their cards. benchmarks/heuristic_rules.py measures each rule's worth.
_WEIGHTS = {
    "avoid_drawing": (5.4, 4.4),  # Play rather than draw.
    "sprint": (61.6, 31.5),  # Play more eagerly as the hand shrinks.
    "save_wilds": (-41.8, -21.4),  # Keep wild cards,
    "spare_wilds": (11.3, 4.1),  # but less so when there are several,
    "wilds_in_time": (25.3, 7.8),  # or as the leading opponent's urgency grows.
    "name_own_color": (11.3, 4.8),  # Name a colour that is in the hand.
    "long_color": (0.2, 0.44),  # Leave the hand's longest colour in force.
    "clear_color": (3.7, -1.0),  # Play a colour's last card with two players; keep it with more.
    "shed_twins": (1.7, 0.7),  # Play one of two identical cards.
    "keep_bridges": (-3.8, 0.0),  # Keep a card whose rank is also held in another colour.
    "follow_to_gap": (5.0, 0.0),  # Keep the turn in a held colour that the opponent lacks.
    "finish": (38.9, 0.0),  # Keep the turn when the whole hand can follow.
    "deny_turn": (21.2, 8.0),  # Take the turn from an urgent player.
    "punish": (5.7, 2.8),  # Save a +2 or +4 for an urgent player.
    "block": (29.1, 6.8),  # Leave a card that the next player is unlikely to match.
    "avoid_named": (-16.8, -9.0),  # Avoid the colour that the next player named.
    "spent_color": (0.35, 0.25),  # Leave a colour that is mostly discarded,
    "spent_rank": (0.48, 0.25),  # or such a rank.
    "stack": (7.6, 3.7),  # Pass a penalty on.
    "keep_shield": (-1.5, -1.4),  # Keep a +2 to stack with.
    "run_order": (-4.0, -3.0),  # End a run in the longest colour.
    "trade_up": (13.4, 5.5),  # Swap for a shorter hand,
    "trade_wilds": (-14.6, -7.4),  # but don't give wild cards away.
    "bluff": (-25.0, -2.1),  # Seldom bluff.
    "dump_points": (0.43, 0.12),  # In a match, shed dear cards when an opponent is urgent.
    "partners_color": (0.0, 15.6),  # Leave the colour that the partner named.
    "challenge": (0.6, 0.6),  # Challenge as often as the accused seems to hold the colour,
    "last_chance": (1.0, 0.0),  # and always when they have one card left.
}
WEIGHTS = np.array(
    list(zip(*_WEIGHTS.values(), strict=True)), (np.record, [(rule, "f8") for rule in _WEIGHTS])
)
Weights = Any  # one record of WEIGHTS

_FACES = CLASSIC_FACES[0]
COLOR_CARDS, SAME_RANK = _FACES["of_color"].copy(), _FACES["of_symbol"][RANK_OF]
WILD_CARDS, DRAW_FOURS = int(_FACES["wild"]), 1 << DRAW_FOUR
_URGENCY = 1 / np.maximum(np.arange(CLASSIC_SIZE), 1)
_USUAL_URGENCY = _URGENCY[5]
# The chance that so many unknown cards have none of one colour, or of one rank.
_MISSES_COLOR, _MISSES_RANK = 0.75 ** np.arange(128), 0.92 ** np.arange(128)
_LONG_ENOUGH = 6
_DEAD_END = -60.0  # for keeping only cards that `last_card` forbids a hand to end on
_TURN_KEEPERS = int(SAME_RANK[SKIP] | SAME_RANK[REVERSE] | SAME_RANK[DRAW_TWO] | DRAW_FOURS)


class Outlook(NamedTuple):
    """What the rules need to know whichever card is played."""

    seat: int
    cards_left: int  # the cards left in the hand after one is played
    wilds: int
    ahead: int  # the next player
    behind: int
    leader: int  # the opponent with the fewest cards


@compiled
def outlook_of(state: State) -> Outlook:
    seat = state.player
    ahead = next_seat(state, seat)
    leader = ahead
    for distance in range(2, state.rules.players):
        other = seat_at(state, seat, distance)
        is_rival = is_in(state, other) and not same_side(state, seat, other)
        if is_rival and state.hand_sizes[other] < state.hand_sizes[leader]:
            leader = other
    wilds = state.hands[seat, WILD] + state.hands[seat, DRAW_FOUR] + state.hands[seat, BLANK]
    cards_left = state.hand_sizes[seat] - 1
    return Outlook(seat, cards_left, wilds, ahead, previous_seat(state, seat), leader)


@compiled
def urgency(state: State, seat: int) -> float:
    """How near a seat is to going out: 1 with one card, a half with two, and so on."""
    return _URGENCY[state.hand_sizes[seat]]


@compiled
def chance_lacks_color(state: State, seat: int, color: int) -> float:
    """The chance that a seat holds no card of the colour, going by its draws."""
    return _MISSES_COLOR[state.may_hold[seat, color]]


@compiled
def card_worth(state: State, outlook: Outlook, card: int, color: int, weights: Weights) -> float:
    """The sum of all rules for playing `card` and leaving `color` in force."""
    seat = outlook.seat
    worth = _shedding(state, outlook, card, weights)
    if card >= WILD:
        worth += _spending_wild(state, outlook, card, weights)
    length = min(cards_of_color(state, seat, color) - (card < WILD), _LONG_ENOUGH)
    if _run_goes_on(state, seat, card):
        # Only a run's last card stays on top, so the best one is kept for last.
        worth += weights.run_order * (length / _LONG_ENOUGH)
        return worth
    giver = _hand_giver(state, outlook, card)
    if giver != seat:
        return worth + _trading(state, outlook, card, giver, weights)
    worth += _shaping_hand(state, seat, card, length, weights)
    follower = _follower(state, outlook, card)
    worth += _attacking(state, outlook, card, follower, weights)
    if follower == seat:
        worth += _playing_again(state, outlook, card, color, weights)
    elif not same_side(state, seat, follower):
        worth += _blocking(state, card, color, follower, weights)
    if state.rules.teams:
        partner = seat_at(state, seat, state.rules.players // 2)
        named = state.hand_clues[partner, NAMED, color] / FRESH_CLUE
        worth += weights.partners_color * urgency(state, partner) * named
    return worth


@compiled
def _shedding(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    worth = 0.0
    worth += weights.sprint * urgency(state, outlook.seat)
    worth += weights.avoid_drawing * (state.phase == engine.ASK_TURN)
    worth += weights.stack * state.penalty
    if state.rules.last_card != engine.ANY_LAST_CARD:
        hand, allowed = state.hand_sets[outlook.seat], allowed_last_cards(state)
        left = _left_after(state, outlook.seat, card)
        worth += _DEAD_END * (left != 0 and (hand & allowed) != 0 and (left & allowed) == 0)
    if state.rules.scoring != engine.SINGLE_ROUND:
        worth += weights.dump_points * POINTS[card] * urgency(state, outlook.leader)
    return worth


@compiled
def _spending_wild(state: State, outlook: Outlook, card: int, weights: Weights) -> float:
    worth = 0.0
    worth += weights.save_wilds
    worth += weights.spare_wilds * (outlook.wilds - 1)
    worth += weights.wilds_in_time * urgency(state, outlook.leader)
    worth += weights.bluff * (not honest(state, outlook.seat, 1 << card))
    return worth


@compiled
def _run_goes_on(state: State, seat: int, card: int) -> bool:
    """True if the player will be asked for another card of this number."""
    on_turn = state.phase == engine.ASK_TURN or state.phase == engine.ASK_RUN
    can_run = state.rules.multi_play and on_turn and RANK_OF[card] < SKIP
    return can_run and (_left_after(state, seat, card) & SAME_RANK[card]) != 0


@compiled
def _left_after(state: State, seat: int, card: int) -> int:
    return state.hand_sets[seat] ^ ((state.hands[seat, card] == 1) << card)


@compiled
def _hand_giver(state: State, outlook: Outlook, card: int) -> int:
    """Whose hand the player holds after playing the card."""
    if state.rules.seven_zero and RANK_OF[card] == 0:
        return outlook.behind
    if state.rules.seven_zero and RANK_OF[card] == 7:
        return outlook.leader
    if card == BLANK and state.rules.blank_effect == engine.SWAP_HANDS:
        return outlook.leader
    return outlook.seat


@compiled
def _trading(state: State, outlook: Outlook, card: int, giver: int, weights: Weights) -> float:
    worth = 0.0
    worth += weights.trade_up * (outlook.cards_left - state.hand_sizes[giver])
    worth += weights.trade_wilds * (outlook.wilds - (card >= WILD))
    return worth


@compiled
def _shaping_hand(state: State, seat: int, card: int, length: int, weights: Weights) -> float:
    """`length` is how many cards of the new colour stay in the hand."""
    worth = 0.0
    worth += weights.long_color * length
    if card >= WILD:
        worth += weights.name_own_color * (length > 0)
    else:
        worth += weights.clear_color * (length == 0)
        worth += weights.shed_twins * (state.hands[seat, card] > 1)
        worth += weights.keep_bridges * (size_of(state.hand_sets[seat] & SAME_RANK[card]) > 1)
    return worth


@compiled
def _follower(state: State, outlook: Outlook, card: int) -> int:
    """Who will have the next turn, if nobody stacks, challenges or jumps in."""
    if not (_TURN_KEEPERS >> card) & 1:
        return outlook.ahead
    if RANK_OF[card] == REVERSE and outlook.behind != outlook.ahead:
        return outlook.behind
    return next_seat(state, outlook.ahead)


@compiled
def _attacking(state: State, outlook: Outlook, card: int, follower: int, weights: Weights) -> float:
    """Attacks wait for a next player who is nearer to going out than usual."""
    threat = urgency(state, outlook.ahead)
    is_ours = same_side(state, outlook.seat, follower)
    threat_after = _USUAL_URGENCY if is_ours else urgency(state, follower)
    worth = 0.0
    worth += weights.deny_turn * (threat - threat_after)
    worth += weights.punish * PENALTY_OF[card] * (threat - _USUAL_URGENCY)
    if state.rules.stacking != engine.STACK_OFF and not state.penalty:
        worth += weights.keep_shield * (RANK_OF[card] == DRAW_TWO)
    return worth


@compiled
def _playing_again(
    state: State, outlook: Outlook, card: int, color: int, weights: Weights
) -> float:
    left = _left_after(state, outlook.seat, card)
    suited = left & COLOR_CARDS[color]
    all_playable = (left & ~suited & ~WILD_CARDS) == 0
    worth = 0.0
    worth += weights.follow_to_gap * (suited != 0) * chance_lacks_color(state, outlook.ahead, color)
    worth += weights.finish * (all_playable and size_of(left & ~_TURN_KEEPERS) <= 1)
    return worth


@compiled
def _blocking(state: State, card: int, color: int, rival: int, weights: Weights) -> float:
    """Leave a top card that the rival who plays next is unlikely to match."""
    threat, stuck = urgency(state, rival), chance_lacks_color(state, rival, color)
    discards = 0
    for rank in range(NUM_RANKS):
        discards += state.discarded[color * NUM_RANKS + rank]
    worth = 0.0
    worth += weights.spent_color * (discards - state.discard_size / NUM_COLORS)
    if card < WILD:
        rank = RANK_OF[card]
        stuck *= _MISSES_RANK[state.may_hold[rival, MAY_HOLD_RANK + rank]]
        discards = NUM_COLORS * (rank == 0)  # the deck is short of a 0 in each colour
        for suit in range(NUM_COLORS):
            discards += state.discarded[suit * NUM_RANKS + rank]
        worth += weights.spent_rank * (discards - state.discard_size / NUM_RANKS)
    worth += weights.block * threat * stuck
    worth += weights.avoid_named * threat * state.hand_clues[rival, NAMED, color] / FRESH_CLUE
    return worth
