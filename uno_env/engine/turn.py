"""What each action does, and the stages that follow when a card lands."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.asking import ask, ask_next_opponent, end_turn, round_is_over
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import discard, draw_card, take_card
from uno_env.engine.drawing import cards_for_top, draw_for_top, holds_too_many, punish, put_out
from uno_env.engine.effects import (
    challenge,
    draw_for_target,
    offer_challenge,
    take_effect,
    take_penalty,
)
from uno_env.engine.faces import HANDS_PASS, HANDS_SHUFFLE, HANDS_STAY, HANDS_SWAP, faces_of
from uno_env.engine.hand_clues import note_color_gone, note_draw, note_play, note_unknown_cards
from uno_env.engine.hands import rotate_hands, shuffle_hands, swap_hands
from uno_env.engine.journal import announce, announce_on_top
from uno_env.engine.knowledge import forget_played
from uno_env.engine.legal import (
    TO_CALL,
    TO_CATCH,
    TO_CHALLENGE,
    TO_PASS,
    bluff_cards,
    forbidden_discards,
    matching_cards,
    permitted,
    usable_cards,
)
from uno_env.engine.scoring import end_round, score_going_out
from uno_env.engine.seating import distance_to, is_in, next_seat, seat_at
from uno_env.engine.sets import has, lowest, only, same_face, same_symbol, size_of
from uno_env.engine.state import State

UNO_PENALTY = 2

# The stages after a card lands. A decision interrupts them, and its answer says where to go on.
_RUN, _GOING_OUT, _UNO_CALL, _JUMP_IN, _EFFECT, DONE = range(6)


@compiled
def answer(state: State, action: int) -> int:
    """Do what a legal action itself does, and return the stage for `go_on`."""
    faces, seat, phase = faces_of(state), state.player, state.phase
    if faces.card_played[action] != NONE:
        _play(state, seat, faces.card_played[action], faces.color_after[action])
        return _RUN if phase == engine.ASK_TURN or phase == engine.ASK_RUN else _GOING_OUT
    option = action - faces.draw
    if option == TO_PASS:
        return _decline(state, seat)
    if option == TO_CALL:
        announce(state, events.UNO, seat, NONE)
        return _JUMP_IN
    if option == TO_CATCH:
        announce(state, events.CATCH, seat, state.last_player)
        punish(state, state.last_player, UNO_PENALTY, events.PENALTY)
        return _JUMP_IN
    if phase == engine.ASK_SWAP:
        swap_hands(state, seat, seat_at(state, seat, action - faces.first_swap + 1))
        return _JUMP_IN
    if phase == engine.ASK_TURN:
        _draw(state, seat)
    elif phase == engine.ASK_COLOR:
        _name_color(state, seat, faces.color_after[action])
    elif faces.dealing and phase == engine.ASK_TARGET:
        draw_for_target(state, seat, seat_at(state, seat, action - faces.first_target + 1))
    elif option == TO_CHALLENGE:
        challenge(state, seat)
    else:
        take_penalty(state, seat)
    return DONE


@compiled
def go_on(state: State, stage: int) -> int:
    """Go through some stages, and return the next: DONE at a decision or the end of the round.

    It stops when hands have moved, so that a log can note them before anybody draws.
    """
    seat = state.last_player
    if round_is_over(state):
        return DONE
    if stage <= _RUN and _offer_run(state, seat):
        return DONE
    if stage <= _GOING_OUT:
        if state.hand_sizes[seat] == 0:
            if _go_out(state, seat):
                return DONE
        elif _move_hands(state, seat):
            return DONE if state.phase == engine.ASK_SWAP else _JUMP_IN
    if stage <= _UNO_CALL and _offer_uno(state, seat):
        return DONE
    if stage <= _JUMP_IN and _offer_jump_in(state, seat):
        return DONE
    if has(faces_of(state).acting, state.top):
        take_effect(state, seat)
    else:
        end_turn(state, seat)
    return DONE


@compiled
def _decline(state: State, seat: int) -> int:
    """Carry out a `pass`. Only silence about UNO is announced, as other passes reveal cards."""
    if state.phase == engine.ASK_RUN:
        return _GOING_OUT
    if state.phase == engine.ASK_JUMP_IN:
        has_a_third = state.deck[state.top] > 2
        return DONE if has_a_third and _offer_jump_in(state, seat) else _EFFECT
    if state.phase == engine.ASK_DRAWN:
        end_turn(state, seat)
        return DONE
    if state.phase == engine.ASK_CHALLENGE:
        offer_challenge(state, seat)
        return DONE
    if state.phase == engine.ASK_UNO:
        announce(state, events.SILENCE, seat, NONE)
        if state.rules.uno_call == engine.STRICT:
            punish(state, seat, UNO_PENALTY, events.PENALTY)
            return _JUMP_IN
    return DONE if ask_next_opponent(state, seat, engine.ASK_CATCH) else _JUMP_IN


@compiled
def _play(state: State, seat: int, face: int, color: int) -> None:
    faces = faces_of(state)
    card = lowest(state.playable & same_face(state, face)) if faces.is_two_sided else face
    take_card(state, seat, card)
    state.passed = 0
    state.challengeable = (
        has(faces.wild_penalties, card)
        and state.rules.draw_four == engine.CHALLENGEABLE
        and state.hand_sizes[seat] > 0
    )
    state.bluff_cards = bluff_cards(state) if state.challengeable else 0
    state.bluffed = (state.hand_sets[seat] & state.bluff_cards) != 0
    discard(state, card)
    state.last_player, state.color_before, state.color = seat, state.color, color
    just_drawn = state.phase == engine.ASK_DRAWN
    note_play(state, seat, just_drawn)
    if not just_drawn or faces.is_two_sided:  # Both faces of a drawn card may have been seen.
        forget_played(state, seat, card)
    kind = events.JUMP_IN if state.phase == engine.ASK_JUMP_IN else events.PLAY
    announce_on_top(state, kind, seat, NONE)
    if has(faces.discarding, card):
        _discard_color(state, seat)


@compiled
def _discard_color(state: State, seat: int) -> None:
    """Put the hand's cards of the top card's colour under it."""
    top, held = state.top, state.hand_sizes[seat]
    state.discard_size -= 1
    state.discarded[top] -= 1
    of_color = faces_of(state).of_color[state.color]
    while state.hand_sets[seat] & of_color:
        card = lowest(state.hand_sets[seat] & of_color)
        take_card(state, seat, card)
        forget_played(state, seat, card)
        discard(state, card)
    discard(state, top)
    note_color_gone(state, seat)
    if held > state.hand_sizes[seat]:
        announce_on_top(state, events.DISCARD, seat, held - state.hand_sizes[seat])


@compiled
def _name_color(state: State, seat: int, color: int) -> None:
    """For a wild that opened the round or that a Flip turned up, or for a roulette."""
    state.color = color
    state.hand_clues[seat, engine.NAMED, color] = engine.FRESH_CLUE
    announce_on_top(state, events.COLOR, seat, NONE)
    if has(faces_of(state).roulettes, state.top):
        draw_for_top(state, seat, 0, events.REVEAL)
        end_turn(state, seat)
    elif seat == state.last_player:
        end_turn(state, seat)
    else:
        state.phase = engine.ASK_TURN


@compiled
def _draw(state: State, seat: int) -> None:
    count, playable = 0, False
    while not playable and (count == 0 or state.rules.draw_until_playable):
        card = draw_card(state, seat, False)
        if card == NONE:
            break
        count += 1
        if holds_too_many(state, seat):
            break
        fitting = matching_cards(state) & only(state, card) & ~forbidden_discards(state, seat)
        playable = permitted(state, seat, fitting) != 0
        state.drawn = card
    note_unknown_cards(state, seat, count)
    note_draw(state, seat, count)
    announce_on_top(state, events.DRAW, seat, count)
    if playable:
        state.phase = engine.ASK_DRAWN
        return
    if holds_too_many(state, seat):
        put_out(state, seat)
    if count == 0 and state.rules.reshuffle == engine.NEVER:
        state.passed |= 1 << seat
    if state.passed == state.seats_in:
        announce(state, events.BLOCKED, NONE, NONE)
        end_round(state)
    else:
        end_turn(state, seat)


@compiled
def _offer_run(state: State, seat: int) -> bool:
    if not state.rules.multi_play or not has(faces_of(state).numbers, state.top):
        return False
    if not state.hand_sets[seat] & same_symbol(state, state.top):
        return False
    ask(state, seat, engine.ASK_RUN)
    return True


@compiled
def _go_out(state: State, seat: int) -> bool:
    """Take the player out of the round, and tell whether that ends it."""
    state.seats_in ^= 1 << seat
    announce(state, events.OUT, seat, NONE)
    ends_round = state.rules.ending != engine.LAST_LEFT or size_of(state.seats_in) == 1
    if ends_round and has(faces_of(state).penalties, state.top):
        if not state.rules.mercy:
            penalty = state.penalty + cards_for_top(state)
            draw_for_top(state, next_seat(state, seat), penalty, events.PENALTY)
        state.penalty = 0
    score_going_out(state, seat)
    if ends_round:
        end_round(state)
    return ends_round


@compiled
def hands_move(state: State, card: int) -> int:
    """One of HAND_MOVES: what the card does to hands, by its own field or by an option."""
    faces = faces_of(state)
    if has(faces.moving_hands, card):
        return faces.hands[card]
    if state.rules.seven_zero and (faces.symbol[card] == 7 or faces.symbol[card] == 0):
        return HANDS_SWAP if faces.symbol[card] else HANDS_PASS
    if card != faces.blank or state.rules.blank_effect == engine.PLAIN_BLANK:
        return HANDS_STAY
    return HANDS_SWAP if state.rules.blank_effect == engine.SWAP_HANDS else HANDS_SHUFFLE


@compiled
def _move_hands(state: State, seat: int) -> bool:
    """Move hands, or ask whose to take, if the top card says so."""
    move = hands_move(state, state.top)
    if move == HANDS_SWAP:
        ask(state, seat, engine.ASK_SWAP)
    elif move == HANDS_PASS:
        rotate_hands(state, seat)
    elif move == HANDS_SHUFFLE:
        shuffle_hands(state, seat)
    return move != HANDS_STAY


@compiled
def _offer_uno(state: State, seat: int) -> bool:
    if state.rules.uno_call == engine.AUTOMATIC or state.hand_sizes[seat] != 1:
        return False
    ask(state, seat, engine.ASK_UNO)
    return True


@compiled
def _offer_jump_in(state: State, asked: int) -> bool:
    """Ask the next player after `asked` who holds the top card's twin."""
    if state.rules.jump_in and not has(faces_of(state).wild, state.top):
        origin, twins = state.last_player, same_face(state, state.top)
        for distance in range(distance_to(state, origin, asked) + 1, state.rules.players):
            other = seat_at(state, origin, distance)
            if usable_cards(state, other) & twins and is_in(state, other):
                ask(state, other, engine.ASK_JUMP_IN)
                return True
    return False
