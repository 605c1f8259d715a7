"""What the top card does once nobody has jumped in: it reverses, gives cards, skips or flips."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.asking import ask, ask_next_opponent, end_turn, round_is_over
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.drawing import cards_for_top, draw_for_top, punish
from uno_env.engine.faces import CHOSEN, faces_of
from uno_env.engine.flipping import turn_over
from uno_env.engine.journal import announce
from uno_env.engine.knowledge import show_hand
from uno_env.engine.legal import stacking_cards
from uno_env.engine.seating import is_in, next_seat, seat_at
from uno_env.engine.sets import has, size_of
from uno_env.engine.state import State

CLASSIC_DRAW = 4  # `bluff_penalty` is stated for the +4, and differs by as much for other cards.


@compiled
def take_effect(state: State, seat: int) -> None:
    """Let the top card act on whoever follows `seat`."""
    faces, top = faces_of(state), state.top
    if has(faces.reversing, top):
        state.direction = -state.direction
    if has(faces.penalties, top):
        _raise_penalty(state, seat)
    elif has(faces.roulettes, top):
        ask(state, next_seat(state, seat), engine.ASK_COLOR)
    elif has(faces.flipping, top):
        turn_over(state, seat)
        if state.color == NONE:
            ask(state, seat, engine.ASK_COLOR)
        else:
            end_turn(state, seat)
    elif not has(faces.dealing, top):
        _pass_the_turn(state, seat, _skips(state, seat))
    elif faces.target[top] == CHOSEN:
        ask(state, seat, engine.ASK_TARGET)
    else:
        skips = _skips(state, seat)
        for distance in range(1, state.rules.players):
            other = seat_at(state, seat, distance)
            if is_in(state, other) and not round_is_over(state):
                draw_for_top(state, other, cards_for_top(state), events.PENALTY)
        _pass_the_turn(state, seat, skips)


@compiled
def draw_for_target(state: State, seat: int, target: int) -> None:
    skips = _skips(state, seat)
    announce(state, events.TARGET, seat, target)
    draw_for_top(state, target, cards_for_top(state), events.PENALTY)
    _pass_the_turn(state, seat, skips)


@compiled
def _comes_back(state: State, seat: int) -> bool:
    """Whether the top card reverses past the only opponent."""
    is_reverse = has(faces_of(state).reversing, state.top)
    return is_reverse and size_of(state.seats_in) == 2 and is_in(state, seat)


@compiled
def _skips(state: State, seat: int) -> int:
    """How many players the top card passes over. It is settled before a draw puts anybody out."""
    return max(faces_of(state).skips[state.top], int(_comes_back(state, seat)))


@compiled
def _pass_the_turn(state: State, seat: int, skips: int) -> None:
    player = next_seat(state, seat)
    if skips and not round_is_over(state):
        for _ in range(min(skips, size_of(state.seats_in) - is_in(state, seat))):
            announce(state, events.SKIP, player, NONE)
            player = next_seat(state, player)
    ask(state, player, engine.ASK_TURN)


@compiled
def _raise_penalty(state: State, seat: int) -> None:
    state.penalty += cards_for_top(state)
    victim = next_seat(state, seat)
    if _comes_back(state, seat):
        announce(state, events.SKIP, victim, NONE)
        victim, state.challengeable = seat, False
    if state.challengeable:
        offer_challenge(state, victim)
    elif stacking_cards(state):
        ask(state, victim, engine.ASK_PENALTY)
    else:
        take_penalty(state, victim)


@compiled
def offer_challenge(state: State, asked: int) -> None:
    """Ask the next bystander after `asked`, if there is one to ask, or else the victim."""
    open_to_all = state.challengeable and state.rules.challenger == engine.ANYONE
    if not (open_to_all and ask_next_opponent(state, asked, engine.ASK_CHALLENGE)):
        ask(state, next_seat(state, state.last_player), engine.ASK_PENALTY)


@compiled
def take_penalty(state: State, seat: int) -> None:
    draw_for_top(state, seat, state.penalty, events.PENALTY)
    state.penalty, state.challengeable = 0, False
    end_turn(state, seat)


@compiled
def challenge(state: State, seat: int) -> None:
    accused = state.last_player
    victim = next_seat(state, accused)
    state.challengeable = False
    show_hand(state, accused, 1 << seat)
    if state.bluffed:
        announce(state, events.BLUFF_CAUGHT, seat, accused)
        penalty = state.penalty + state.rules.bluff_penalty - CLASSIC_DRAW
        draw_for_top(state, accused, penalty, events.PENALTY)
        state.penalty = 0
        ask(state, victim, engine.ASK_TURN)
        return
    announce(state, events.CHALLENGE_FAILED, seat, accused)
    if seat == victim:
        state.penalty += state.rules.challenge_penalty
        take_penalty(state, seat)
    else:
        punish(state, seat, state.rules.challenge_penalty, events.PENALTY)
        ask(state, victim, engine.ASK_PENALTY)
