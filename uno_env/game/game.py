"""One game in Python: it checks its arguments, and then calls the engine."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np

from uno_env._support import checks
from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.cards import ACTION_NAMES, NONE, action_id
from uno_env.encodings.observe import Encoder, EncodingLike, built_in_encoder, custom_encoder
from uno_env.engine import single
from uno_env.engine import state as engine
from uno_env.engine.log import COUNTERS, MOST_ENTRIES_IN_A_MOVE, Log, log_of, with_room
from uno_env.engine.state import States, blank_state, copy_states
from uno_env.errors import IllegalActionError, UnoError
from uno_env.events import Event
from uno_env.game.history import SeatLogs
from uno_env.game.position import read_position, set_position
from uno_env.game.public_state import PublicState
from uno_env.game.view import View
from uno_env.rules import Rules, resolve_rules

__all__ = ["Game"]

ILLEGAL_ACTION_MODES = ("raise", "forfeit", "penalty")
_EMPTY_LOG = log_of(np.empty(0, np.int32))


class Game(PublicState):
    """A game from the deal to the last score. The same seed and actions give the same game.

    `reward` is `win`, `rank` or `points`; by default `rank` under `last_left`, and else `win`.
    """

    __slots__ = (
        "_forced",
        "_lock",
        "_moves",
        "_orders",
        "_origin",
        "_phase",
        "_player",
        "_script",
        "_seat_logs",
        "_step_start",
    )

    _moves: bytearray
    _step_start: int  # the size of the log before the last step

    def __init__(
        self,
        rules: Rules | str = "official",
        seed: int | None = None,
        *,
        players: int | None = None,
        reward: str | None = None,
    ) -> None:
        rules = resolve_rules(rules, players)
        self._begin(rules, blank_state(rules, reward))
        self._deal_first(single.cut_for_dealer(self._states, checks.checked_seed(seed)))

    @classmethod
    def from_position(
        cls,
        rules: Rules | str,
        hands: Sequence[Sequence[str]],
        top: str,
        color: str | None = None,
        draw_pile: Sequence[str] = (),
        discards: Sequence[str] = (),
        rest: str = "draw_pile",
        current_player: int = 0,
        direction: int | None = None,
        seed: int | None = 0,
        *,
        reward: str | None = None,
    ) -> Self:
        """A game at the start of `current_player`'s turn. The top card has no effect.

        `draw_pile` is drawn first, in order, and `discards` lie under the top card, oldest first.
        The other cards go, shuffled, beneath the pile that `rest` names. A preset's name takes its
        table size from `hands`.
        """
        seats = len(hands) if isinstance(rules, str) and isinstance(hands, list | tuple) else None
        rules = resolve_rules(rules, seats)
        states = blank_state(rules, reward)
        layout = (hands, top, color, draw_pile, discards, rest, current_player, direction)
        set_position(states, rules, *layout, checks.checked_seed(seed))
        game = cls._resume(rules, states, _EMPTY_LOG[:0])
        game._log_size = game._step_start = single.log_position(states, game._log)
        game._origin = read_position(states, rules)
        return game

    @property
    def current_player(self) -> int:
        """The seat that is asked for the next action."""
        return self._player

    @property
    def is_over(self) -> bool:
        """Whether the game has ended or been truncated."""
        return self._phase >= engine.GAME_OVER

    @property
    def rewards(self) -> list[float]:
        """What each seat has been paid so far. They sum to zero."""
        return self._by_seat("rewards")

    @property
    def last_events(self) -> list[Event]:
        """The events of the last step, including those of a round that it closed."""
        return self._logged_events(self._step_start)

    def hand(self, seat: int) -> list[str]:
        """A seat's cards, sorted."""
        return self._cards_of(self._checked_seat(seat))

    def legal_actions(self) -> list[int]:
        """The ids of the current player's actions, in order; none after the end."""
        return self._legal_actions()

    def view(self, seat: int) -> View:
        """A snapshot of what the seat may know, with no way back to the game."""
        with self._lock:
            seat = self._checked_seat(seat)
            return View(self._rules, self._states, seat, self._log, self._seat_logs)

    def step(self, action: int | str | np.integer, *, illegal_action: str = "raise") -> None:
        """Take an action, by id or name, for the current player.

        One that the rules don't allow raises `IllegalActionError` and changes nothing, unless
        `illegal_action` is `forfeit` (the game is lost) or `penalty` (it costs two cards).
        """
        if type(illegal_action) is not str or illegal_action not in ILLEGAL_ACTION_MODES:
            illegal_action = checks.choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        move = action_id(action)
        self._lock.acquire()  # `with` takes twice as long, which would show in so short a call.
        try:
            if self._play(move):
                return
            if self.is_over:
                raise IllegalActionError("The game is over. Start a new one.")
            if illegal_action == "raise":
                raise IllegalActionError(refusal(move, self._player, self.legal_actions()))
            forfeit = single.FIRST_FORFEIT + self._player
            self._play(forfeit if illegal_action == "forfeit" else single.WRONG_CARD)
        finally:
            self._lock.release()

    @holding_the_lock
    def penalize(self, seat: int) -> None:
        """Fine a seat two cards, as for talking a player into a move. The turn does not pass."""
        seat = self._live_seat(seat)
        if not self.hand_sizes[seat]:
            raise UnoError(f"Seat {seat} is out of the round. Fine a player who holds cards.")
        self._play(single.FIRST_FINE + seat)

    @holding_the_lock
    def forfeit(self, seat: int) -> None:
        """End the game with the seat's side last, and all others tied first."""
        self._play(single.FIRST_FORFEIT + self._live_seat(seat))

    def copy(self) -> Self:
        """An independent game that plays on as this one would, future shuffles included."""
        other = object.__new__(type(self))
        other._lock, other._seat_logs = CopyableLock(), SeatLogs()
        with self._lock:
            other._states, other._log = copy_states(self._states), self._log.copy()
            other._moves = self._moves.copy()
            other._rules, other._origin = self._rules, self._origin
            other._orders, other._script = self._orders, self._script
            other._phase, other._player, other._forced = self._phase, self._player, self._forced
            other._log_size, other._step_start = self._log_size, self._step_start
        return other

    __copy__ = copy

    def __getstate__(self) -> tuple[Any, dict[str, Any]]:
        # A copy holds still while it is pickled, whatever other threads do to this game.
        _, slots = cast(tuple[Any, dict[str, Any]], object.__getstate__(self.copy()))
        del slots["_lock"], slots["_seat_logs"]
        return getattr(self, "__dict__", None), slots

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        self._lock, self._seat_logs = CopyableLock(), SeatLogs()
        if "_event_count" in state[1]:  # It is from release 1.0, which numbered phases otherwise.
            self._phase = self._field("phase")
            self._rebuild_log()

    def __repr__(self) -> str:
        now = "over" if self.is_over else f"seat {self._player} to act on {self.top_card!r}"
        return f"<Game ({self._rules}): {now}, hand sizes {self.hand_sizes}>"

    def _rebuild_log(self) -> None:
        """Give a game of release 1.0 today's log, by playing it again if its start is known."""
        if self._origin is None:
            self._log = log_of(self._entries())
            return
        again = Game._scripted(self._rules, self._origin, self._orders)
        for move in self._moves:
            again._play(move)
        self._log, self._log_size, self._step_start = again._log, again._log_size, again._step_start

    def _begin(self, rules: Rules, states: States, log: Log | None = None) -> None:
        self._rules, self._states, self._lock = rules, states, CopyableLock()
        self._log, self._seat_logs = _EMPTY_LOG.copy() if log is None else log, SeatLogs()
        self._log_size = self._step_start = 0
        # Enough to play the game again: the first dealer or position, every move, and the order
        # of every shuffle as card ids, first drawn first. `_script` supplies such orders.
        self._origin: int | dict[str, Any] | None = None
        self._moves = bytearray()
        self._orders: tuple[bytes, ...] = ()
        self._script: Sequence[bytes] = ()

    def _deal_first(self, dealer: int) -> None:
        self._origin = dealer
        self._move(single.FIRST_DEAL + dealer)

    @classmethod
    def _scripted(cls, rules: Rules, origin: int | dict[str, Any], orders: Sequence[bytes]) -> Self:
        """A game whose shuffles come out as `orders`. One that doesn't fit is shuffled afresh."""
        if isinstance(origin, dict):
            game = cls.from_position(rules, **origin)
            game._script = orders
            return game
        game = object.__new__(cls)
        game._begin(rules, blank_state(rules, None))
        game._script = orders
        game._deal_first(game._checked_seat(origin))
        return game

    @classmethod
    def _resume(cls, rules: Rules, states: States, entries: Log) -> Self:
        """A game that takes over a state, with as much of its log as is known."""
        game = object.__new__(cls)
        game._begin(rules, states, log_of(entries))
        game._log_size = game._step_start = len(entries)
        game._phase, game._player, game._forced = single.whose_move(states)
        return game

    def _live_seat(self, seat: object) -> int:
        if self.is_over:
            raise UnoError("The game is over. Start a new one.")
        return self._checked_seat(seat)

    def _play(self, move: int) -> bool:
        """Make a move with all that follows from it, unless it is an illegal action."""
        start = self._log_size
        if not self._move(move):
            return False
        self._moves.append(move)
        self._step_start = start
        if self._phase == engine.ROUND_OVER:
            self._move(single.NEXT_DEAL)
        return True

    def _move(self, move: int) -> bool:
        if len(self._script) > len(self._orders):
            order = np.frombuffer(self._script[len(self._orders)], np.int8)
            self._states["order"][0, : len(order)] = order[::-1]
            self._states["supplied_size"] = len(order)
        phase, player, logged, shuffled, forced, imposed = single.make_move(
            self._states, self._log, move
        )
        if phase == single.REFUSED:
            return False
        self._phase, self._player, self._log_size, self._forced = phase, player, logged, forced
        if shuffled:
            self._orders += (self._states["order"][0, :shuffled].tobytes()[::-1],)
        if logged + MOST_ENTRIES_IN_A_MOVE + COUNTERS > len(self._log):
            self._log = with_room(self._log, logged)
        return imposed == NONE or self._move(imposed)


def refusal(action: int, seat: int, legal: Sequence[int]) -> str:
    """The message for an action that the rules don't allow now."""
    options = ", ".join(f"{ACTION_NAMES[option]!r} ({option})" for option in legal)
    return f"{ACTION_NAMES[action]!r} ({action}) isn't legal for seat {seat} now. Legal: {options}."


def make_encoder(encoding: EncodingLike, rules: Rules) -> Encoder:
    """The encoder for a name, or for a user's function, which is tried on a first deal."""
    if not callable(encoding):
        return built_in_encoder(encoding)
    game = Game(rules, seed=0)
    return custom_encoder(encoding, game.view(game.current_player))
