"""A game in which chance is a player too, as game trees need it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import NONE
from uno_env.engine.chance import game_seed, random_below
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.explicit_chance import (
    Odds,
    advance_move,
    choose_card,
    pending_move_dtype,
    stack_cards,
    start_move,
)
from uno_env.engine.faces import faces_of
from uno_env.engine.hidden import redeal, unnamed_cards
from uno_env.engine.legal import matching_cards, update_legal
from uno_env.engine.log import Log
from uno_env.engine.sets import has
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

_NO_LOG = np.empty(0, np.int32)


def first_dealer(rules: Rules) -> int:
    """A chance outcome is a card's id, or this plus the seat that wins the cut."""
    return len(rules._catalog.cards)


@kernel
def _advance(
    states: States,
    pending_moves: NDArray[Any],
    move: int,
    card: int,
    trial: States,
    log: Log,
    odds: Odds,
) -> bool:
    """Start `move`, or if that is NONE, choose `card` for the pending one."""
    if move == NONE:
        choose_card(pending_moves[0], card)
    else:
        start_move(states[0], pending_moves[0], move)
    return advance_move(states[0], pending_moves[0], trial, log, odds)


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
            is_possible = _pick_drawn_card(state, hidden[0], true[0].drawn)
        update_legal(state)
        needs_a_card = phase == ASK_DRAWN or phase == ASK_RUN or phase == ASK_JUMP_IN
        if is_possible and (state.playable or not needs_a_card):
            return
        attempt += 1


@compiled
def _pick_drawn_card(state: State, hidden: State, true_card: int) -> bool:
    """Make one of the player's unknown cards the drawn one, and tell whether it could be that."""
    faces, seat = faces_of(state), state.player
    if state.bottom_is_seen and not state.draw_size:  # Everybody has seen both its faces.
        state.drawn = true_card
        return True
    card, skipped = NONE, random_below(state.stream, unnamed_cards(hidden, seat))
    while skipped >= 0:
        card += 1
        skipped -= state.hands[seat, card] - hidden.hands[seat, card]
    state.drawn = card
    has_its_back = not faces.is_two_sided or faces.back[card] == faces.back[true_card]
    return has_its_back and has(matching_cards(state), card)


@dataclass(frozen=True, eq=False, slots=True)
class ExplicitGame:
    """One history of a game. It never changes: `after` gives the next.

    Where chance is to act, `outcomes` holds the probability of each outcome, and `game` is still as
    it was before the move that needs the cards. Elsewhere `outcomes` is empty.
    """

    game: Game
    outcomes: dict[int, float]
    _pending: bytes = b""

    @classmethod
    def before_the_cut(cls, rules: Rules) -> Self:
        states = blank_state(rules, None)
        states["phase"], states["player"] = ROUND_OVER, NONE
        game = Game._resume(rules, states, _NO_LOG)
        dealers = range(first_dealer(rules), first_dealer(rules) + rules.players)
        return cls(game, dict.fromkeys(dealers, 1 / rules.players))

    @property
    def is_dealt(self) -> bool:
        """Whether the first deal is complete, so that `game` has something to show."""
        return self.game.current_player != NONE

    def after(self, step: int) -> Self:
        """The history after a legal action or a possible outcome. The caller checks which are."""
        if not self.outcomes:
            return self._advanced(int(step), NONE)
        if (dealer := step - first_dealer(self.game.rules)) >= 0:
            return self._advanced(FIRST_DEAL + dealer, NONE)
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
        states, dtype = self.game._states, pending_move_dtype(self.game._states.dtype)
        pending = np.frombuffer(bytearray(self._pending or dtype.itemsize), dtype)
        trial, odds = np.empty_like(states), np.empty(len(self.game._catalog.cards))
        if not _advance(states, pending, move, card, trial, _NO_LOG, odds):
            outcomes = {card: chance for card, chance in enumerate(odds.tolist()) if chance}
            return type(self)(self.game, outcomes, pending.tobytes())
        game = self.game.copy()
        _stack(game._states, pending)
        game._move(pending["move"].item())
        history = type(self)(game, {}, pending.tobytes())
        return history._advanced(NEXT_DEAL, NONE) if game._phase == ROUND_OVER else history
