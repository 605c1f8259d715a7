"""What everybody at the table can see: the part that Game and View have in common."""

import io
from typing import Any

import numpy as np

from uno_env._support import checks
from uno_env.cards import CLASSIC_CATALOG, NONE, Catalog
from uno_env.cards.editions import SIDES
from uno_env.engine import state as engine
from uno_env.engine.faces import WIDE_ROOM
from uno_env.engine.log import NOTE, Log
from uno_env.engine.single import PACKED_ACTIONS, last_events_start, list_legal, pack_legal
from uno_env.engine.state import States
from uno_env.events import Event, event_reader
from uno_env.rules import Rules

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
        catalog = self._rules._catalog
        return catalog.face_names[catalog.is_two_sided and self._side][self._field("top")]

    @property
    def side(self) -> str:
        """The side of the cards that is in play: `light`, or in Flip also `dark`."""
        return SIDES[self._side]

    @property
    def color(self) -> str | None:
        """The colour in force. None until that of a wild is named, and in a deck without any."""
        color, catalog = self._field("color"), self._rules._catalog
        return None if color == NONE else catalog.colors[catalog.is_two_sided and self._side][color]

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
        `run`, `swap`, `uno`, `catch`, `jump_in`, `target` (who draws?) and `color` (of a wild
        that opened the round or was turned up, or of a roulette).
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
        faces = self._catalog.face_names[self._side]
        return [faces[card] for card in under.tolist()]

    @property
    def backs(self) -> list[list[str]]:
        """By seat, the idle faces of the cards held, sorted. They are empty but in Flip.

        In a view, the seat's own come in the order of its `hand`, so that they pair up.
        """
        return [self._backs_of(seat) for seat in range(self._rules.players)]

    @property
    def pile_back(self) -> str | None:
        """In Flip, the idle face of the draw pile's top card. Else None."""
        if not self._catalog.is_two_sided or not (size := self.draw_pile_size):
            return None
        return self._catalog.face_names[1 - self._side][self._states["draw_pile"][0, size - 1]]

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
    def _catalog(self) -> Catalog:
        return self._rules._catalog

    @property
    def _side(self) -> int:
        return self._field("side")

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
        unpack = event_reader(self._rules._catalog)
        return [unpack(entry) for entry in self._entries(start).tolist() if entry < NOTE]

    def _field(self, name: str) -> Any:
        return self._states[name].item()

    def _by_seat(self, name: str) -> list[Any]:
        return self._states[name][0, : self._rules.players].tolist()

    def _cards_of(self, seat: int) -> list[str]:
        rules = self._rules
        if rules.mercy and not self._states["hand_sizes"][0, seat]:
            return []  # Its cards wait aside.
        order, names = rules._catalog.by_name[rules._catalog.is_two_sided and self._side]
        return names.repeat(self._states["hands"][0, seat].take(order)).tolist()

    def _backs_of(self, seat: int) -> list[str]:
        if not self._catalog.is_two_sided or not self._states["hand_sizes"][0, seat]:
            return []
        order, names = self._catalog.by_name[1 - self._side]
        return names.repeat(self._states["backs"][0, seat].take(order)).tolist()

    def _legal_actions(self) -> list[int]:
        count, packed = pack_legal(self._states)
        if count <= PACKED_ACTIONS:  # This is twice as fast as going through an array.
            actions = list(packed.to_bytes(count))
        else:
            room = np.empty(WIDE_ROOM.actions, np.uint8)
            actions = room[: list_legal(self._states, room)].tolist()
        catalog = self._rules._catalog
        return (
            actions if catalog is CLASSIC_CATALOG else [catalog.named_actions[a] for a in actions]
        )

    def _checked_seat(self, seat: object) -> int:
        if type(seat) is int and 0 <= seat < self._rules.players:  # Views are made in hot loops.
            return seat
        return checks.whole_number("seat", seat, 0, self._rules.players - 1)
