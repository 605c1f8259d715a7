"""A game in which chance is a player too, as game trees need it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NONE, NUM_CARDS
from uno_env.engine.chance import game_seed, random_below
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.explicit_chance import (
    PENDING_MOVE_DTYPE,
    Odds,
    advance_move,
    choose_card,
    stack_cards,
    start_move,
)
from uno_env.engine.hidden import redeal
from uno_env.engine.legal import matching_cards, update_legal
from uno_env.engine.single import FIRST_DEAL, NEXT_DEAL
from uno_env.engine.state import (
    ASK_DRAWN,
    ASK_JUMP_IN,
    ASK_RUN,
    ROUND_OVER,
    State,
    States,
    blank_state,
)
from uno_env.game.game import Game
from uno_env.rules import Rules

# A chance outcome is a card's id, or this plus the seat that wins the cut.
FIRST_DEALER = NUM_CARDS


@kernel
def _advance(
    states: States, pending_moves: NDArray[Any], move: int, card: int, trial: States, odds: Odds
) -> bool:
    """Start `move`, or if that is NONE, choose `card` for the pending one."""
    if move == NONE:
        choose_card(pending_moves[0], card)
    else:
        start_move(states[0], pending_moves[0], move)
    return advance_move(states[0], pending_moves[0], trial, odds)


@kernel
def _stack(states: States, pending_moves: NDArray[Any]) -> None:
    stack_cards(states[0], pending_moves[0])


@kernel
def _resample(hidden: States, seat: int, seed: int, true: States, out: States) -> None:
    """Deal a seat's hidden state afresh, until the true player can be asked the true question."""
    phase, attempt = true[0].phase, 0
    while True:
        out[0] = hidden[0]
        state = out[0]
        redeal(state, seat, game_seed(seed, attempt, 0))
        state.player, state.phase = true[0].player, phase
        is_possible = True
        if phase == ASK_DRAWN:
            state.drawn = _random_card(state, state.player)
            is_possible = (matching_cards(state) >> state.drawn) & 1 != 0
        update_legal(state)
        needs_a_card = phase == ASK_DRAWN or phase == ASK_RUN or phase == ASK_JUMP_IN
        if is_possible and (state.playable or not needs_a_card):
            return
        attempt += 1


@compiled
def _random_card(state: State, seat: int) -> int:
    card, skipped = 0, random_below(state.stream, state.hand_sizes[seat])
    while skipped >= state.hands[seat, card]:
        skipped -= state.hands[seat, card]
        card += 1
    return card


@dataclass(frozen=True, eq=False, slots=True)
class ExplicitGame:
    """One history of a game. It never changes: `after` gives the next.

    Where chance is to act, `outcomes` holds the probability of each outcome, and `game` is still as
    it was before the move that needs the cards. Elsewhere `outcomes` is empty.
    """

    game: Game
    outcomes: dict[int, float]
    _pending: bytes = bytes(PENDING_MOVE_DTYPE.itemsize)

    @classmethod
    def before_the_cut(cls, rules: Rules) -> Self:
        states = blank_state(rules, None)
        states["phase"], states["player"] = ROUND_OVER, NONE
        game = Game._resume(rules, states, np.empty(0, np.int32))
        return cls(game, {FIRST_DEALER + seat: 1 / rules.players for seat in range(rules.players)})

    @property
    def is_dealt(self) -> bool:
        """Whether the first deal is complete, so that `game` has something to show."""
        return self.game.current_player != NONE

    def after(self, step: int) -> Self:
        """The history after a legal action or a possible outcome. The caller checks which are."""
        if not self.outcomes:
            return self._advanced(step, NONE)
        if step >= FIRST_DEALER:
            return self._advanced(FIRST_DEAL + step - FIRST_DEALER, NONE)
        return self._advanced(NONE, step)

    def resampled(self, seat: int, seed: int) -> Self:
        """A history that the seat can't tell from this one, where a player is to act."""
        view = self.game.view(seat)
        if seat == self.game.current_player:
            return type(self)(view.sample(seed), {})
        states = np.empty_like(self.game._states)
        _resample(view._states, seat, seed, self.game._states, states)
        return type(self)(Game._resume(view.rules, states, view._entries()), {})

    def _advanced(self, move: int, card: int) -> Self:
        pending = np.frombuffer(bytearray(self._pending), PENDING_MOVE_DTYPE)
        trial, odds = np.empty_like(self.game._states), np.empty(NUM_CARDS)
        if not _advance(self.game._states, pending, move, card, trial, odds):
            outcomes = {card: chance for card, chance in enumerate(odds.tolist()) if chance}
            return type(self)(self.game, outcomes, pending.tobytes())
        game = self.game.copy()
        _stack(game._states, pending)
        game._move(pending["move"].item())
        history = type(self)(game, {}, pending.tobytes())
        return history._advanced(NEXT_DEAL, NONE) if game._phase == ROUND_OVER else history
