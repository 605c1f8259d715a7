"""One seat's view of a game."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from uno_env._support import checks
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, built_in_encoder, call_encoding, observe_one
from uno_env.engine import state as engine
from uno_env.engine.log import Log
from uno_env.engine.single import last_events_start, redeal_for
from uno_env.engine.state import REWARDS, States, copy_states
from uno_env.errors import UnoError
from uno_env.game import history, view_format
from uno_env.game.public_state import PublicState
from uno_env.rules import Rules
from uno_env.stored import formats

if TYPE_CHECKING:
    from uno_env.game.game import Game

__all__ = ["View"]


class View(PublicState):
    """What one seat may know at one moment, from `Game.view`. It holds no hidden card."""

    __slots__ = ("_seat",)

    def __init__(
        self, rules: Rules, states: States, seat: int, log: Log, seat_logs: history.SeatLogs
    ) -> None:
        self._rules, self._seat = rules, seat
        self._states = copy_states(states)
        self._log, self._log_size = seat_logs.hide_and_read(self._states, log, seat)

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> "View":
        """The view in a table like `to_dict`'s, which may come from another engine or a real table.

        Only `rules`, `seat` and `events` are needed. The events are played through, and one that
        the rules or the cards don't allow raises `UnoError` with its index.
        """
        from uno_env.game.view_reader import read_view

        return read_view(data)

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

    @property
    def draws(self) -> list[str]:
        """The cards that the seat has drawn in this round, oldest first, penalties included.

        The cards of one penalty are taken at once, so they are listed in the order of `CARD_NAMES`.
        """
        seen = self._whole_history()
        return history.draws_in(seen[last_events_start(seen, self._event_count) :])

    def information_state(self) -> str:
        """All that the seat has seen and done in the game, as text with a line for each step.

        Under the same rules, two views give the same text exactly when the seat can't tell their
        histories apart.
        """
        lines = history.lines_in(self._whole_history())
        return "\n".join([f"seat {self._seat}", *lines, self._now_line()])

    def to_dict(self) -> dict[str, Any]:
        """All that the seat has seen in the game, and nothing else, fit for JSON."""
        return {
            **formats.VIEW.header,
            "rules": self._rules.to_dict(),
            "reward": REWARDS[self._field("reward")],
            "seat": self._seat,
            **self._dict_since(0)[0],
        }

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
        from uno_env.game.game import Game  # which imports this module

        if self._field("phase") >= engine.WAITING:
            raise UnoError(f"Seat {self._seat} isn't to act. Sample the current player's view.")
        states = copy_states(self._states)
        redeal_for(states, self._seat, checks.checked_seed(seed))
        return Game._resume(self._rules, states, self._entries())

    def __getstate__(self) -> Any:
        # The array is shared with the seat's later views, whose entries must stay out of this one.
        attributes, slots = cast(tuple[Any, dict[str, Any]], super().__getstate__())
        return attributes, {**slots, "_log": self._entries().copy()}

    def __repr__(self) -> str:
        return f"<View of seat {self._seat}: {self.hand} on {self.top_card!r}>"

    def _dict_since(self, mark: int) -> tuple[dict[str, Any], int]:
        """A part for `ViewReader.read`, and this view's mark.

        The part has only the events since the seat's view that gave `mark`, or all of them for 0.
        """
        events = history.items_in(self._whole_history()[mark:])
        return {**view_format.present_of(self), "events": events}, self._log_size

    def _now_line(self) -> str:
        if (now := self.decision) is None:
            now = "truncated" if self.is_truncated else "over" if self.is_over else "waiting"
            now += f" direction={self.direction} penalty={self.penalty} places={self.places}"
        return f"now {now}"

    def _whole_history(self) -> Log:
        if not history.is_complete(seen := self._entries()):
            raise UnoError(
                f"Seat {self._seat}'s own history isn't known in this game, which was taken up in "
                "the middle: from a batch, or from another seat's view. Use a view of a game that "
                "was followed from its start, such as a Game."
            )
        return seen
