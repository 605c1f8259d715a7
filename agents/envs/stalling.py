"""Judging a game that reached `max_steps`: who stalled it, and who wins."""

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NONE
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import honest
from uno_env.engine.state import ASK_DRAWN, ASK_TURN, State, States
from uno_env.envs.pool import Indices
from uno_env.record.record import Record
from uno_env.rules import Rules

# A seat stalled if, in the round's second half, it refused to play this often.
_SHARE_OF_TURNS, _FEWEST_REFUSALS = 0.1, 3
# Good players hold cards back too, so a seat is excused if another refused this much more of the
# chances that it had.
_PLAINLY_MORE = 0.1


@compiled
def count_late_choice(state: State, action: int, refusals: Indices, plays: Indices) -> None:
    """Past half of `max_steps`, count for this round who keeps a card, or plays one, by choice."""
    if state.steps == 0:
        clear(refusals)
        clear(plays)
    if state.steps < state.rules.max_steps // 2:
        return
    has_the_turn = state.phase == ASK_TURN or state.phase == ASK_DRAWN
    if has_the_turn and honest(state, state.player, state.playable):
        is_play = faces_of(state).card_played[action] != NONE
        refusals[state.player] += not is_play
        plays[state.player] += is_play and state.options != 0


def have_stalled(rules: Rules, refusals: Indices, plays: Indices) -> NDArray[np.bool_]:
    """Whether each seat stalled, from the counts of truncated games. Seats are the last axis."""
    turns = rules.max_steps / 2 / rules.players
    is_often = refusals >= max(_SHARE_OF_TURNS * turns, _FEWEST_REFUSALS)
    shares = is_often * refusals / np.maximum(refusals + plays, 1)
    return is_often & (shares > shares.max(axis=-1, keepdims=True) - _PLAINLY_MORE)


def are_out_first(rules: Rules, states: States) -> NDArray[np.bool_]:
    """The seats that had won a truncated game already, while the others played for places."""
    return (states["places"][:, : rules.players] == 1) & (rules.scoring == "none")


def guilty_sides(offended: NDArray[np.bool_], teams: bool) -> NDArray[np.bool_]:
    """The seats of each side that offended, in games where another side didn't."""
    if teams:
        offended = offended | np.roll(offended, offended.shape[-1] // 2, axis=-1)
    return offended & ~offended.all(axis=-1, keepdims=True)


@kernel
def _count_in(states: States, action: int, refusals: Indices, plays: Indices) -> None:
    count_late_choice(states[0], action, refusals, plays)


def stallers_in(record: Record) -> list[int]:
    """The seats that stalled a recorded game which was truncated."""
    refusals, plays = np.zeros((2, record.rules.players), np.int64)
    for game, move in record.steps():
        if move.name in record.rules.actions:
            _count_in(game._states, record.rules.actions.index(move.name), refusals, plays)
    return np.flatnonzero(have_stalled(record.rules, refusals, plays)).tolist()


def win_shares_in(record: Record) -> list[float]:
    """Each seat's share of the win in a game that is over. Partners both get their side's."""
    game, rules = record.replay(), record.rules
    if game.places is not None:
        won = np.equal(game.places, 1)
    elif not (won := are_out_first(rules, game._states)[0]).any():
        guilty = guilty_sides(np.isin(range(rules.players), stallers_in(record)), rules.teams)
        won = ~guilty & guilty.any()
    return (won * (1 + rules.teams) / max(won.sum(), 1)).tolist()
