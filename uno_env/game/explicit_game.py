"""A game in which chance is a player too, as game trees need it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NONE, NUM_CARDS
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.explicit_chance import (
    PENDING_MOVE_DTYPE,
    Odds,
    advance_move,
    choose_card,
    stack_cards,
    start_move,
)
from uno_env.engine.single import FIRST_DEAL, NEXT_DEAL
from uno_env.engine.state import ROUND_OVER, STATE_DTYPE, States, blank_state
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
        game = object.__new__(Game)
        game._begin(rules, blank_state(rules, None))
        game._phase, game._player, game._forced = ROUND_OVER, NONE, NONE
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

    def _advanced(self, move: int, card: int) -> Self:
        pending = np.frombuffer(bytearray(self._pending), PENDING_MOVE_DTYPE)
        trial, odds = np.empty(1, STATE_DTYPE), np.empty(NUM_CARDS)
        if not _advance(self.game._states, pending, move, card, trial, odds):
            outcomes = {card: chance for card, chance in enumerate(odds.tolist()) if chance}
            return type(self)(self.game, outcomes, pending.tobytes())
        game = self.game.copy()
        _stack(game._states, pending)
        game._move(pending["move"].item())
        history = type(self)(game, {}, pending.tobytes())
        return history._advanced(NEXT_DEAL, NONE) if game._phase == ROUND_OVER else history

    def __deepcopy__(self, memo: object) -> Self:
        return self
