"""What each action does, and what follows when a card lands."""

from uno_env import cards, events
from uno_env.cards import BLANK, COLOR_OF, DRAW_FOUR, NONE, PENALTY_OF, RANK_OF
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.deck import discard, draw_card, punish, take_card
from uno_env.engine.hand_clues import note_draw, note_play, note_unknown_cards
from uno_env.engine.hands import rotate_hands, shuffle_hands, swap_hands
from uno_env.engine.journal import announce, announce_on_top
from uno_env.engine.knowledge import forget_played, show_hand
from uno_env.engine.legal import (
    bluff_cards,
    matching_cards,
    permitted,
    stacking_cards,
    usable_cards,
)
from uno_env.engine.scoring import end_round, score_going_out
from uno_env.engine.seating import distance_to, is_in, next_seat, same_side, seat_at
from uno_env.engine.sets import SAME_RANK, size_of
from uno_env.engine.state import State

UNO_PENALTY = 2

# The stages after a card lands. A decision interrupts them, and its answer says where to go on.
_RUN, _GOING_OUT, _UNO_CALL, _JUMP_IN, _EFFECT, _DONE = range(6)


@compiled
def take_action(state: State, action: int) -> None:
    """Carry out a legal action, up to the next decision or the end of the round."""
    stage = _answer(state, action)
    seat = state.last_player
    if stage <= _RUN and _offer_run(state, seat):
        return
    if stage <= _GOING_OUT:
        if state.hand_sizes[seat] == 0:
            if _go_out(state, seat):
                return
        elif _move_hands(state, seat):
            if state.phase == engine.ASK_SWAP:
                return
            stage = _JUMP_IN
    if stage <= _UNO_CALL and _offer_uno(state, seat):
        return
    if stage <= _JUMP_IN and _offer_jump_in(state, seat):
        return
    if stage <= _EFFECT:
        take_effect(state, seat)


@compiled
def ask(state: State, seat: int, phase: int) -> None:
    state.player, state.phase = seat, phase


@compiled
def end_turn(state: State, seat: int) -> None:
    ask(state, next_seat(state, seat), engine.ASK_TURN)


@compiled
def _answer(state: State, action: int) -> int:
    """Do what the action itself does, and return the stage to go on from."""
    seat, phase = state.player, state.phase
    if cards.CARD_PLAYED[action] != NONE:
        _play(state, seat, cards.CARD_PLAYED[action], cards.COLOR_AFTER[action])
        return _RUN if phase == engine.ASK_TURN or phase == engine.ASK_RUN else _GOING_OUT
    if action == cards.PASS:
        return _decline(state, seat)
    if action == cards.UNO:
        announce(state, events.UNO, seat, NONE)
        return _JUMP_IN
    if action == cards.CATCH:
        announce(state, events.CATCH, seat, state.last_player)
        punish(state, state.last_player, UNO_PENALTY, events.PENALTY)
        return _JUMP_IN
    if phase == engine.ASK_SWAP:
        swap_hands(state, seat, seat_at(state, seat, action - cards.FIRST_SWAP + 1))
        return _JUMP_IN
    if phase == engine.ASK_TURN:
        _draw(state, seat)
    elif phase == engine.ASK_COLOR:
        state.color = cards.COLOR_AFTER[action]
        state.hand_clues[seat, engine.NAMED, state.color] = engine.FRESH_CLUE
        announce_on_top(state, events.COLOR, seat, NONE)
        state.phase = engine.ASK_TURN
    elif action == cards.CHALLENGE:
        _challenge(state, seat)
    else:
        _take_penalty(state, seat)
    return _DONE


@compiled
def _decline(state: State, seat: int) -> int:
    """Carry out a `pass`. Only silence about UNO is announced, as other passes reveal cards."""
    if state.phase == engine.ASK_RUN:
        return _GOING_OUT
    if state.phase == engine.ASK_JUMP_IN:
        return _EFFECT
    if state.phase == engine.ASK_DRAWN:
        end_turn(state, seat)
        return _DONE
    if state.phase == engine.ASK_CHALLENGE:
        _offer_challenge(state, seat)
        return _DONE
    if state.phase == engine.ASK_UNO:
        announce(state, events.SILENCE, seat, NONE)
        if state.rules.uno_call == engine.STRICT:
            punish(state, seat, UNO_PENALTY, events.PENALTY)
            return _JUMP_IN
    return _DONE if _ask_next_opponent(state, seat, engine.ASK_CATCH) else _JUMP_IN


@compiled
def _ask_next_opponent(state: State, asked: int, phase: int) -> bool:
    """Ask the last player's next opponent after `asked`, unless all have been asked."""
    origin = state.last_player
    for distance in range(distance_to(state, origin, asked) + 1, state.rules.players):
        seat = seat_at(state, origin, distance)
        if is_in(state, seat) and not same_side(state, seat, origin):
            ask(state, seat, phase)
            return True
    return False


@compiled
def _play(state: State, seat: int, card: int, color: int) -> None:
    take_card(state, seat, card)
    state.passed = 0
    state.challengeable = (
        card == DRAW_FOUR
        and state.rules.draw_four == engine.CHALLENGEABLE
        and state.hand_sizes[seat] > 0
    )
    state.bluff_cards = bluff_cards(state) if state.challengeable else 0
    state.bluffed = (state.hand_sets[seat] & state.bluff_cards) != 0
    discard(state, card)
    state.last_player, state.color_before, state.color = seat, state.color, color
    just_drawn = state.phase == engine.ASK_DRAWN
    note_play(state, seat, just_drawn)
    if not just_drawn:
        forget_played(state, seat, card)
    kind = events.JUMP_IN if state.phase == engine.ASK_JUMP_IN else events.PLAY
    announce_on_top(state, kind, seat, NONE)


@compiled
def _draw(state: State, seat: int) -> None:
    count, playable = 0, False
    while not playable and (count == 0 or state.rules.draw_until_playable):
        card = draw_card(state, seat)
        if card == NONE:
            break
        count += 1
        playable = permitted(state, seat, matching_cards(state) & (1 << card)) != 0
        state.drawn = card
    note_unknown_cards(state, seat, count)
    note_draw(state, seat, count)
    announce_on_top(state, events.DRAW, seat, count)
    if playable:
        state.phase = engine.ASK_DRAWN
        return
    if count == 0 and state.rules.reshuffle == engine.NEVER:
        state.passed |= 1 << seat
    if state.passed == state.seats_in:
        announce(state, events.BLOCKED, NONE, NONE)
        end_round(state)
    else:
        end_turn(state, seat)


@compiled
def _offer_run(state: State, seat: int) -> bool:
    if not state.rules.multi_play or RANK_OF[state.top] >= cards.SKIP:
        return False
    if not state.hand_sets[seat] & SAME_RANK[state.top]:
        return False
    ask(state, seat, engine.ASK_RUN)
    return True


@compiled
def _go_out(state: State, seat: int) -> bool:
    """Take the player out of the round, and tell whether that ends it."""
    state.seats_in ^= 1 << seat
    announce(state, events.OUT, seat, NONE)
    ends_round = state.rules.ending != engine.LAST_LEFT or size_of(state.seats_in) == 1
    if ends_round and PENALTY_OF[state.top]:
        penalty = state.penalty + PENALTY_OF[state.top]
        punish(state, next_seat(state, seat), penalty, events.PENALTY)
        state.penalty = 0
    score_going_out(state, seat)
    if ends_round:
        end_round(state)
    return ends_round


@compiled
def _move_hands(state: State, seat: int) -> bool:
    """Move hands, or ask whose to take, if the top card says so."""
    rank = RANK_OF[state.top] if state.rules.seven_zero else NONE
    effect = state.rules.blank_effect if state.top == BLANK else NONE
    if rank == 7 or effect == engine.SWAP_HANDS:
        ask(state, seat, engine.ASK_SWAP)
    elif rank == 0:
        rotate_hands(state, seat)
    elif effect == engine.SHUFFLE_HANDS:
        shuffle_hands(state, seat)
    else:
        return False
    return True


@compiled
def _offer_uno(state: State, seat: int) -> bool:
    if state.rules.uno_call == engine.AUTOMATIC or state.hand_sizes[seat] != 1:
        return False
    ask(state, seat, engine.ASK_UNO)
    return True


@compiled
def _offer_jump_in(state: State, seat: int) -> bool:
    if state.rules.jump_in and COLOR_OF[state.top] != NONE:
        # The deck has two of each card at most, so there is no race.
        for other in range(state.rules.players):
            if other != seat and usable_cards(state, other) & (1 << state.top):
                ask(state, other, engine.ASK_JUMP_IN)
                return True
    return False


@compiled
def take_effect(state: State, seat: int) -> None:
    """Let the top card act on whoever follows `seat`."""
    skips = RANK_OF[state.top] == cards.SKIP
    if RANK_OF[state.top] == cards.REVERSE:
        state.direction = -state.direction
        skips = size_of(state.seats_in) == 2 and is_in(state, seat)
    target = next_seat(state, seat)
    if skips:
        announce(state, events.SKIP, target, NONE)
        end_turn(state, target)
    elif PENALTY_OF[state.top]:
        state.penalty += PENALTY_OF[state.top]
        if state.challengeable or stacking_cards(state):
            _offer_challenge(state, target)
        else:
            _take_penalty(state, target)
    else:
        ask(state, target, engine.ASK_TURN)


@compiled
def _offer_challenge(state: State, asked: int) -> None:
    """Ask the next bystander after `asked`, if there is one to ask, or else the victim."""
    open_to_all = state.challengeable and state.rules.challenger == engine.ANYONE
    if not (open_to_all and _ask_next_opponent(state, asked, engine.ASK_CHALLENGE)):
        ask(state, next_seat(state, state.last_player), engine.ASK_PENALTY)


@compiled
def _take_penalty(state: State, seat: int) -> None:
    punish(state, seat, state.penalty, events.PENALTY)
    state.penalty, state.challengeable = 0, False
    end_turn(state, seat)


@compiled
def _challenge(state: State, seat: int) -> None:
    accused = state.last_player
    victim = next_seat(state, accused)
    state.challengeable = False
    show_hand(state, accused, seat)
    if state.bluffed:
        announce(state, events.BLUFF_CAUGHT, seat, accused)
        penalty = state.penalty - PENALTY_OF[DRAW_FOUR] + state.rules.bluff_penalty
        punish(state, accused, penalty, events.PENALTY)
        state.penalty = 0
        ask(state, victim, engine.ASK_TURN)
        return
    announce(state, events.CHALLENGE_FAILED, seat, accused)
    if seat == victim:
        state.penalty += state.rules.challenge_penalty
        _take_penalty(state, seat)
    else:
        punish(state, seat, state.rules.challenge_penalty, events.PENALTY)
        ask(state, victim, engine.ASK_PENALTY)
