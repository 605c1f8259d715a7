"""One seat's view of a game."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, built_in_encoder, call_encoding, observe_one
from uno_env.engine import state as engine
from uno_env.engine.single import hide_from, redeal_for
from uno_env.engine.state import States, copy_states
from uno_env.errors import UnoError
from uno_env.game.public_state import PublicState
from uno_env.rules import Rules

if TYPE_CHECKING:
    from uno_env.game.game import Game

__all__ = ["View"]


class View(PublicState):
    """What one seat may know at one moment, from `Game.view`. It holds no hidden card."""

    __slots__ = ("_seat",)

    def __init__(self, rules: Rules, states: States, events: NDArray[np.int32], seat: int) -> None:
        self._rules, self._seat = rules, seat
        self._states = copy_states(states)
        hide_from(self._states, seat)
        self._log, self._event_count = events.copy(), len(events)

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return self._seat

    @property
    def hand(self) -> list[str]:
        """The seat's own cards, sorted."""
        return self._cards_of(self._seat)

    @property
    def known_cards(self) -> list[list[str]]:
        """By seat, the cards known to be there: those handed over or shown, and one's own."""
        return [self._cards_of(seat) for seat in range(self._rules.players)]

    @property
    def legal_actions(self) -> list[int]:
        """The ids of the actions that the seat may take; none if it isn't the one to act."""
        return self._legal_actions()

    def observation(self, encoding: EncodingLike = "standard") -> Floats:
        """The view as an array, by the name of an encoding or by a function of the view."""
        if callable(encoding):
            return call_encoding(encoding, self)
        encoder = built_in_encoder(encoding)
        out = np.empty(encoder.size, np.float32)
        observe_one(self._states, self._seat, encoder.code, out, np.empty(NUM_ACTIONS, np.int8))
        return out.reshape(encoder.shape)

    def sample(self, seed: int | None = None) -> "Game":
        """A game that fits this view, with the hidden cards and all future draws dealt afresh.

        Only for the seat to act. Cards that it knows stay where they are; the other seats have
        forgotten what they were shown, and the count towards `max_steps` starts again.
        """
        from uno_env.game.game import Game

        if self._field("phase") >= engine.WAITING:
            raise UnoError(f"Seat {self._seat} isn't to act. Sample the current player's view.")
        states = copy_states(self._states)
        redeal_for(states, self._seat, checks.checked_seed(seed))
        return Game._resume(self._rules, states, self._log)

    def __repr__(self) -> str:
        return f"<View of seat {self._seat}: {self.hand} on {self.top_card!r}>"
