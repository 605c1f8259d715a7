"""What one seat may know: all of a `View` that needs no `Game`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from uno_env.cards import CLASSIC_CATALOG, NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, built_in_encoder, call_encoding, observe_one
from uno_env.engine.log import Log
from uno_env.engine.single import last_events_start
from uno_env.engine.state import States, copy_states
from uno_env.errors import UnoError
from uno_env.game import history
from uno_env.game.public_state import PublicState
from uno_env.game.record_format import write_rules
from uno_env.game.view_format import ONE_SIDED_KEYS, PRESENT_KEYS, cards_table
from uno_env.rules import Rules
from uno_env.stored import formats


class SeatState(PublicState):
    """The public side of a game, and one seat's own."""

    __slots__ = ("_seat",)

    def __init__(
        self,
        rules: Rules,
        states: States,
        seat: int,
        log: Log,
        seat_logs: history.SeatLogs,
        log_size: int = NONE,
    ) -> None:
        self._rules, self._seat = rules, seat
        self._states = states = copy_states(states)
        self._log, self._log_size = history.hide_and_read(states, seat, log, log_size, seat_logs)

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

        The cards of one penalty are taken at once, so they come in the order of `rules.cards`.
        In Flip they come one by one, and each is named by both its faces.
        """
        seen = self._whole_history()
        in_round = seen[last_events_start(seen, self._event_count) :]
        return history.draws_in(in_round, self._catalog, self._seat)

    def information_state(self) -> str:
        """All that the seat has seen and done in the game, as text with a line for each step.

        Under the same rules, two views give the same text exactly when the seat can't tell their
        histories apart.
        """
        lines = history.lines_in(self._whole_history(), self._catalog)
        return "\n".join([f"seat {self._seat}", *lines, self._now_line()])

    def to_dict(self) -> dict[str, Any]:
        """All that the seat has seen in the game, and nothing else, fit for JSON."""
        return {
            **formats.VIEW.header,
            "rules": write_rules(self._rules),
            **({} if self._catalog is CLASSIC_CATALOG else {"cards": cards_table(self._rules)}),
            "reward": self._reward,
            "seat": self._seat,
            **self._dict_since(0)[0],
        }

    def observation(self, encoding: EncodingLike | None = None) -> Floats:
        """The view as an array, by the name of an encoding or by a function of the view."""
        if callable(encoding):
            return call_encoding(encoding, self)
        encoder = built_in_encoder(encoding, (self._rules,))
        out = np.empty(encoder.size, np.float32)
        mask = np.empty(len(self._rules.actions), np.int8)
        observe_one(self._states, self._seat, encoder.code, out, mask)
        return out.reshape(encoder.shape)

    def _present(self, keys: Iterable[str]) -> dict[str, Any]:
        """How things stand, under the names of the properties."""
        present = {key: getattr(self, key) for key in keys}
        if "legal_actions" in present:
            present["legal_actions"] = [self._rules.actions[a] for a in present["legal_actions"]]
        return present

    def _backs_of(self, seat: int) -> list[str]:
        backs = super()._backs_of(seat)
        if seat != self._seat or not backs:
            return backs
        order, _ = self._catalog.by_name[self._side]
        held = order.repeat(self._states["hands"][0, seat].take(order))
        return [self._catalog.face_names[1 - self._side][card] for card in held]

    def _dict_since(self, mark: int) -> tuple[dict[str, Any], int]:
        """A part for `ViewReader.read`, and this view's mark.

        The part has only the events since the seat's view that gave `mark`, or all of them for 0.
        """
        events = history.items_in(self._whole_history()[mark:], self._catalog)
        keys = PRESENT_KEYS if self._catalog.is_two_sided else ONE_SIDED_KEYS
        return {**self._present(keys), "events": events}, self._log_size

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
