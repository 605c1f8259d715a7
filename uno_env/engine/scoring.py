"""Scores, places and rewards."""

from uno_env import events
from uno_env.cards import NONE
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.journal import announce
from uno_env.engine.seating import same_side
from uno_env.engine.sets import lowest, size_of
from uno_env.engine.state import State

# A match is truncated after so many rounds in a row in which nobody scores. With a deck of zeros,
# or one whose rounds are always blocked, it would never end.
MAX_SCORELESS_ROUNDS = 100
MERCY_POINTS = 250
_BEHIND_ANY_HAND = 2**20


@compiled
def _was_put_out(state: State, seat: int) -> bool:
    """Under `mercy`, a place other than the first is had only so."""
    return state.rules.mercy > 0 and state.places[seat] > 1


@compiled
def points_held(state: State, seat: int) -> int:
    if _was_put_out(state, seat):
        return MERCY_POINTS
    points, cards = 0, state.hand_sets[seat]
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        points += faces_of(state).points[card] * state.hands[seat, card]
    return points


@compiled
def _partner(state: State, seat: int) -> int:
    return (seat + state.rules.players // 2) % state.rules.players


@compiled
def _side_points(state: State, seat: int) -> int:
    points = points_held(state, seat)
    return points + points_held(state, _partner(state, seat)) if state.rules.teams else points


@compiled
def _score(state: State, seat: int, points: int) -> None:
    state.round_scores[seat] += points
    state.scores[seat] += points


@compiled
def score_going_out(state: State, seat: int) -> None:
    """`seat` has gone out, or is the last one in: give its side a place, and the others' points."""
    points = 0
    place = 1 if state.rules.mercy else state.rules.players - size_of(state.seats_in)
    if state.rules.scoring != engine.LOWEST:
        for other in range(state.rules.players):
            if not same_side(state, seat, other):
                points += points_held(state, other)
    for other in range(state.rules.players):
        if same_side(state, seat, other):
            state.places[other] = place
            _score(state, other, points)


@compiled
def _pay_for_places(state: State) -> None:
    players = state.rules.players
    winners = 0
    for seat in range(players):
        winners += state.places[seat] == 1
    if winners == players:
        return
    for seat in range(players):
        if state.reward == engine.WIN_REWARD:
            state.rewards[seat] += 1 if state.places[seat] == 1 else -winners / (players - winners)
        else:
            # Players behind less players ahead is linear in place, and averages ties.
            lead = 0
            for other in range(players):
                lead += state.places[other] > state.places[seat]
                lead -= state.places[other] < state.places[seat]
            state.rewards[seat] += lead / (players - 1)


@compiled
def _pay_for_points(state: State) -> None:
    players = state.rules.players
    total = 0
    for seat in range(players):
        total += state.round_scores[seat]
    sign = -1 if state.rules.scoring == engine.LOWEST else 1
    for seat in range(players):
        lead = sign * (state.round_scores[seat] * players - total)
        state.rewards[seat] += lead / (players * state.rules.target_score)


@compiled
def _standing(state: State, seat: int) -> int:
    """What decides the seat's final place: the lower, the better."""
    if state.rules.scoring == engine.SINGLE_ROUND:
        went_out = state.places[seat]
        if _was_put_out(state, seat):
            return _BEHIND_ANY_HAND + went_out
        return went_out if went_out else state.rules.players + _side_points(state, seat)
    return state.scores[seat] if state.rules.scoring == engine.LOWEST else -state.scores[seat]


@compiled
def end_round(state: State) -> None:
    players = state.rules.players
    game_over, anyone_scored = state.rules.scoring == engine.SINGLE_ROUND, False
    for seat in range(players):
        if state.rules.scoring == engine.LOWEST:
            _score(state, seat, _side_points(state, seat))
        game_over |= state.scores[seat] >= state.rules.target_score
        anyone_scored |= state.round_scores[seat] != 0
    state.scoreless_rounds = 0 if anyone_scored else state.scoreless_rounds + 1
    if state.reward == engine.POINTS_REWARD:
        _pay_for_points(state)
    state.phase = engine.GAME_OVER if game_over else engine.ROUND_OVER
    if game_over:
        for seat in range(players):
            state.standings[seat] = _standing(state, seat)
        for seat in range(players):
            state.places[seat] = 1
            for other in range(players):
                state.places[seat] += state.standings[other] < state.standings[seat]
        if state.reward != engine.POINTS_REWARD:
            _pay_for_places(state)
    elif state.scoreless_rounds == MAX_SCORELESS_ROUNDS:
        state.phase = engine.TRUNCATED


@compiled
def end_by_forfeit(state: State, offender: int) -> None:
    """The offender's side comes last. The `points` reward pays as `rank`, or it would be free."""
    last_place = state.rules.players - state.rules.teams
    for seat in range(state.rules.players):
        state.places[seat] = last_place if same_side(state, seat, offender) else 1
    _pay_for_places(state)
    state.phase = engine.GAME_OVER
    announce(state, events.FORFEIT, offender, NONE)
