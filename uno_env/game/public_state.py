"""What everybody at the table can see: the part that Game and View have in common."""

import io
from typing import Any

import numpy as np

from uno_env._support import checks
from uno_env.cards import CARD_NAMES, COLORS, NONE, NUM_ACTIONS
from uno_env.engine import state as engine
from uno_env.engine.log import NOTE, Log
from uno_env.engine.single import PACKED_ACTIONS, last_events_start, list_legal, pack_legal
from uno_env.engine.state import States
from uno_env.events import Event, unpack_event
from uno_env.rules import Rules

_BY_NAME = np.argsort(CARD_NAMES)
_SORTED_NAMES = np.array(CARD_NAMES, object)[_BY_NAME]
_NOTEBOOK_WIDTH = 800


class PublicState:
    """The public side of a game."""

    __slots__ = ("_log", "_log_size", "_rules", "_states")

    _rules: Rules
    _states: States
    _log: Log  # Its first `_log_size` entries count.
    _log_size: int

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._rules

    @property
    def dealer(self) -> int:
        """The seat that dealt this round."""
        return self._field("dealer")

    @property
    def top_card(self) -> str:
        """The top card of the discards."""
        return CARD_NAMES[self._field("top")]

    @property
    def color(self) -> str | None:
        """The colour in force. None until the colour of an opening wild is named."""
        color = self._field("color")
        return None if color == NONE else COLORS[color]

    @property
    def direction(self) -> int:
        """1 towards higher seats, or -1."""
        return self._field("direction")

    @property
    def penalty(self) -> int:
        """The cards that a victim will draw unless they stack or challenge."""
        return self._field("penalty")

    @property
    def decision(self) -> str | None:
        """What is being asked; None after the end, and in the view of a seat that isn't asked.

        One of `turn`, `drawn` (play the drawn card?), `penalty`, `challenge` (of a bystander),
        `run`, `swap`, `uno`, `catch`, `jump_in` and `color` (of an opening wild).
        """
        phase = self._field("phase")
        return engine.DECISIONS[phase] if phase < engine.WAITING else None

    @property
    def hand_sizes(self) -> list[int]:
        """How many cards each seat holds."""
        return self._by_seat("hand_sizes")

    @property
    def draw_pile_size(self) -> int:
        """How many cards are in the draw pile."""
        return self._field("draw_size")

    @property
    def discards(self) -> list[str]:
        """The cards under the top card, oldest first."""
        under = self._states["discards"][0, : self._field("discard_size") - 1]
        return [CARD_NAMES[card] for card in under.tolist()]

    @property
    def scores(self) -> list[int]:
        """Each seat's points so far. Partners have the same."""
        return self._by_seat("scores")

    @property
    def places(self) -> list[int] | None:
        """Each seat's place, from 1. None until the end, and in a truncated game."""
        return self._by_seat("places") if self._field("phase") == engine.GAME_OVER else None

    @property
    def is_over(self) -> bool:
        """Whether the game has ended or been truncated."""
        return self._field("phase") >= engine.GAME_OVER

    @property
    def is_truncated(self) -> bool:
        """Whether the game was cut short, as by `max_steps`, so that nobody won."""
        return self._field("phase") == engine.TRUNCATED

    @property
    def events(self) -> list[Event]:
        """All that the table has seen happen in this round, oldest first."""
        return self._events_from(0)

    def __str__(self) -> str:
        from uno_env.render import render_text

        return render_text(self)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """The picture that a notebook shows."""
        from uno_env.render import render_image

        file = io.BytesIO()
        render_image(self).save(file, "PNG")
        return file.getvalue(), {"width": _NOTEBOOK_WIDTH}

    @property
    def _event_count(self) -> int:
        """How many events this round has had."""
        return self._field("event_count")

    @property
    def _reward(self) -> str:
        return engine.REWARDS[self._field("reward")]

    def _entries(self, start: int = 0) -> Log:
        return self._log[start : self._log_size]

    def _events_from(self, index: int) -> list[Event]:
        """The round's events from that index on."""
        return self._logged_events(last_events_start(self._entries(), self._event_count - index))

    def _logged_events(self, start: int) -> list[Event]:
        """The events among the log's entries from `start` on."""
        return [unpack_event(entry) for entry in self._entries(start).tolist() if entry < NOTE]

    def _field(self, name: str) -> Any:
        return self._states[name].item()

    def _by_seat(self, name: str) -> list[Any]:
        return self._states[name][0, : self._rules.players].tolist()

    def _cards_of(self, seat: int) -> list[str]:
        return _SORTED_NAMES.repeat(self._states["hands"][0, seat].take(_BY_NAME)).tolist()

    def _legal_actions(self) -> list[int]:
        count, packed = pack_legal(self._states)
        if count <= PACKED_ACTIONS:  # This is twice as fast as going through an array.
            return list(packed.to_bytes(count))
        actions = np.empty(NUM_ACTIONS, np.int8)
        return actions[: list_legal(self._states, actions)].tolist()

    def _checked_seat(self, seat: object) -> int:
        if type(seat) is int and 0 <= seat < self._rules.players:  # Views are made in hot loops.
            return seat
        return checks.whole_number("seat", seat, 0, self._rules.players - 1)
