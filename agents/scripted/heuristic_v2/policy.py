"""How `heuristic_v2` chooses: the play that is worth most, and by chance where it challenges."""

from typing import NamedTuple

from uno_env.agents.scripted.baselines import Probabilities, cards_of_color
from uno_env.agents.scripted.heuristic_v2.card_worth import (
    Outlook,
    card_worth,
    cards_dealt,
    color_worth,
    discards_of,
    drawing_worth,
    follower_of,
    harm,
    is_rival,
    outlook_of,
    urgency,
)
from uno_env.agents.scripted.heuristic_v2.reading import chance_lacks, read_hand
from uno_env.agents.scripted.heuristic_v2.weights import Weights, WeightTable
from uno_env.cards import NONE, NUM_COLORS
from uno_env.engine import state as engine
from uno_env.engine.chance import Stream, random_fraction
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import has_card_to_draw
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import MAY_CHALLENGE, TO_CALL, TO_CATCH, TO_CHALLENGE, TO_PASS
from uno_env.engine.seating import distance_to, seat_at
from uno_env.engine.sets import has, lowest, size_of
from uno_env.engine.state import State

_BELOW_ANY = -1e9


class Choice(NamedTuple):
    """The action that is taken, unless `chance` brings `other`."""

    usual: int
    other: int
    chance: float


@compiled
def heuristic_v2_action(state: State, table: WeightTable, stream: Stream) -> int:
    usual, other, chance = _choice(state, table)
    return other if chance > 0 and random_fraction(stream) < chance else usual


@compiled
def add_heuristic_v2_probabilities(state: State, table: WeightTable, out: Probabilities) -> None:
    usual, other, chance = _choice(state, table)
    chance = min(max(chance, 0.0), 1.0)
    out[usual] += 1 - chance
    out[other] += chance


@compiled
def _choice(state: State, table: WeightTable) -> Choice:
    faces, phase = faces_of(state), state.phase
    weights = table[int(size_of(state.seats_in) > 2)]
    if phase == engine.ASK_UNO:
        return Choice(faces.draw + TO_CALL, faces.draw + TO_PASS, weights.forget_to_call)
    if phase == engine.ASK_CATCH:
        return Choice(faces.draw + TO_CATCH, faces.draw + TO_PASS, weights.forget_to_catch)
    outlook = outlook_of(state)
    if phase == engine.ASK_SWAP:
        action = faces.first_swap + distance_to(state, outlook.seat, _giver(state, outlook)) - 1
    elif phase == engine.ASK_TARGET:
        action = faces.first_target + distance_to(state, outlook.seat, _target(state, weights)) - 1
    elif phase == engine.ASK_COLOR:
        action = faces.first_color + _color_to_name(state, outlook, weights)
    else:
        action = _best_play(state, outlook, weights)
    if action != NONE:
        return Choice(action, action, 0.0)
    action = faces.draw + lowest(state.options)  # `draw`, or else `pass`
    if state.options & MAY_CHALLENGE:
        return Choice(action, faces.draw + TO_CHALLENGE, _challenge_chance(state, weights))
    return Choice(action, action, 0.0)


@compiled
def _best_play(state: State, outlook: Outlook, weights: Weights) -> int:
    """The play that is worth most, or NONE if all cards are better kept."""
    faces, cards = faces_of(state), state.playable
    # With nothing to draw, declining to play could stall the game.
    may_wait = state.options != 0 and has_card_to_draw(state) and state.phase != engine.ASK_RUN
    best, most = NONE, drawing_worth(state, weights) if may_wait else _BELOW_ANY
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        base, follower = (
            card_worth(state, outlook, card, weights),
            follower_of(state, outlook, card),
        )
        names_one = has(faces.naming, card)
        for index in range(NUM_COLORS if names_one else 1):
            if names_one and not has(state.colors, index):
                continue
            color = index if names_one else faces.color[card]
            worth = base + color_worth(state, outlook, card, color, follower, weights)
            if worth > most:
                best, most = faces.action_of[card, index], worth
    return best


@compiled
def _color_to_name(state: State, outlook: Outlook, weights: Weights) -> int:
    """For a roulette, the colour that most unseen cards have, so that the draw is short."""
    faces, seat, top = faces_of(state), outlook.seat, state.top
    follower = outlook.ahead.holder if seat == state.last_player else seat
    best, most = NONE, _BELOW_ANY
    for color in range(NUM_COLORS):
        if has(faces.roulettes, top):
            cards = faces.of_color[color]
            worth = -1.0 * (discards_of(state, cards) + cards_of_color(state, seat, color))
            while cards:
                worth += state.deck[lowest(cards)]
                cards &= cards - 1
        else:
            worth = color_worth(state, outlook, top, color, follower, weights)
        if worth > most and has(state.colors, color):
            best, most = color, worth
    return best


@compiled
def _giver(state: State, outlook: Outlook) -> int:
    """The leading opponent, unless that is a bad trade and a partner can take it instead."""
    if state.rules.teams and state.hand_sizes[outlook.leader] > state.hand_sizes[outlook.seat]:
        return seat_at(state, outlook.seat, state.rules.players // 2)
    return outlook.leader


@compiled
def _target(state: State, weights: Weights) -> int:
    """The opponent who is nearest to going out, or whom the cards would put out."""
    best, most, count = NONE, _BELOW_ANY, cards_dealt(faces_of(state), state.top)
    for distance in range(1, state.rules.players):
        other = seat_at(state, state.player, distance)
        worth = harm(state, other, count, weights) + weights.deny_turn * urgency(state, other)
        if is_rival(state, other) and worth > most:
            best, most = other, worth
    return best


@compiled
def _challenge_chance(state: State, weights: Weights) -> float:
    """A victim challenges at random, so that no bluff is safe. Others only if they saw it."""
    accused = read_hand(state, state.last_player)
    doubt = 1 - chance_lacks(state, accused, state.bluff_cards, state.color_before, NONE)
    if accused.held & state.bluff_cards:
        return weights.challenge_seen
    if doubt == 0 or not state.bluff_cards or state.phase != engine.ASK_PENALTY:
        return 0.0
    return weights.challenge * doubt + weights.last_chance * (state.hand_sizes[accused.holder] == 1)
