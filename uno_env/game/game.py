"""One game in Python, and one seat's view of it. Each makes the other, so they share a module."""

from _thread import RLock
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Self

import numpy as np

from uno_env._support import checks
from uno_env._support.threads import holding_the_lock
from uno_env.cards import NONE
from uno_env.encodings.observe import Encoder, EncodingLike, built_in_encoder, custom_encoder
from uno_env.engine import single
from uno_env.engine import state as engine
from uno_env.engine.log import COUNTERS, MOST_ENTRIES_IN_A_MOVE, Log, log_of, with_room
from uno_env.engine.state import States, blank_state, copy_states
from uno_env.errors import IllegalActionError, UnoError
from uno_env.events import Event
from uno_env.game.history import SeatLogs, is_complete
from uno_env.game.position import read_position, set_position
from uno_env.game.public_state import PublicState
from uno_env.game.record_format import Move, Stored, code_of, move_of, read_record, write_record
from uno_env.game.seat_state import SeatState
from uno_env.game.snapshot import read_snapshot, write_snapshot
from uno_env.game.view_reader import read_view
from uno_env.game.words import checked_names
from uno_env.rules import Rules, resolve_rules
from uno_env.stored.formats import PICKLE
from uno_env.stored.pickles import table_in

ILLEGAL_ACTION_MODES = ("raise", "forfeit", "penalty")
_NO_ENTRIES = np.empty(0, np.int32)
_EMPTY_LOG = log_of(_NO_ENTRIES)
_ROOM_FOR_A_MOVE = MOST_ENTRIES_IN_A_MOVE + COUNTERS


class Game(PublicState):
    """A game from the deal to the last score. The same seed and actions give the same game.

    `reward` is `win`, `rank` or `points`; by default `rank` under `last_left`, and else `win`.
    """

    __slots__ = (
        "_forced",
        "_lock",
        "_log_limit",
        "_moves",
        "_orders",
        "_origin",
        "_phase",
        "_player",
        "_script",
        "_seat_logs",
        "_step_start",
    )

    # A copy borrows the log and the seats' parts of it until it moves, as they only grow. Past
    # this size, which is NONE for a borrower, a game takes a log of its own with room for a move.
    _log_limit: int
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
        self._begin(rules, blank_state(rules, reward), _EMPTY_LOG.copy())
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
        side: str = "light",
        reward: str | None = None,
    ) -> Self:
        """A game at the start of `current_player`'s turn. The top card has no effect.

        `draw_pile` is drawn first, in order, and `discards` lie under the top card, oldest first.
        The other cards go, shuffled, beneath the pile that `rest` names. A preset's name takes its
        table size from `hands`. A card of Flip is named by both faces, as `red 1/pink 3`, or by
        that of the `side` in play if either copy will do.
        """
        seats = len(hands) if isinstance(rules, str) and isinstance(hands, list | tuple) else None
        rules = resolve_rules(rules, seats)
        states = blank_state(rules, reward)
        layout = (hands, top, color, draw_pile, discards, rest, current_player, direction)
        set_position(states, rules, *layout, checks.checked_seed(seed), side)
        game = cls._resume(rules, states, _NO_ENTRIES)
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

    def view(self, seat: int) -> "View":
        """A snapshot of what the seat may know, with no way back to the game."""
        with self._lock:
            seat = self._checked_seat(seat)
            return View(self._rules, self._states, seat, self._log, self._seat_logs, self._log_size)

    def step(self, action: int | str | np.integer, *, illegal_action: str = "raise") -> None:
        """Take an action, by id or name, for the current player.

        One that the rules don't allow raises `IllegalActionError` and changes nothing, unless
        `illegal_action` is `forfeit` (the game is lost) or `penalty` (it costs two cards).
        """
        if type(illegal_action) is not str or illegal_action not in ILLEGAL_ACTION_MODES:
            illegal_action = checks.choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        move = self._rules._catalog.action_id(action)
        self._lock.acquire()  # `with` takes twice as long, which would show in so short a call.
        try:
            if self._play(move):
                return
            if self.is_over:
                raise IllegalActionError("The game is over. Start a new one.")
            if illegal_action == "raise":
                raise IllegalActionError(
                    refusal(self._rules, move, self._player, self.legal_actions())
                )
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
        other._lock, other._log_limit = RLock(), NONE
        self._lock.acquire()
        try:
            other._states, other._moves = copy_states(self._states), self._moves.copy()
            other._log, other._seat_logs = self._log, self._seat_logs
            other._rules, other._origin = self._rules, self._origin
            other._orders, other._script = self._orders, self._script
            other._phase, other._player, other._forced = self._phase, self._player, self._forced
            other._log_size, other._step_start = self._log_size, self._step_start
        finally:
            self._lock.release()
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = self.copy()
        for name, value in getattr(self, "__dict__", {}).items():  # those of a subclass
            setattr(other, name, deepcopy(value, memo))
        return other

    @holding_the_lock
    def __getstate__(self) -> dict[str, Any]:
        table = PICKLE.header | {"stream": self._field("stream")}
        table["attributes"] = getattr(self, "__dict__", {})
        if self._origin is None:
            snapshot = write_snapshot(self._rules, self._states, self._entries())
            return table | {"snapshot": snapshot, "step_start": self._step_start}
        names = checked_names(None, self._rules.players)
        # A replay that was stopped early also knows the shuffles that are to come.
        stored = self._stored(names, names)._replace(orders=self._orders + self._script)
        return table | {"record": write_record(stored)}

    def __setstate__(self, pickled: Any) -> None:
        table = table_in(pickled)
        if "record" in table:
            stored = read_record(table["record"], limited=False)
            game = Game._replayed(stored, stored.moves)
        else:
            game = Game._resume(*read_snapshot(table["snapshot"]))
            game._step_start = table["step_start"]
        game._states["stream"] = table["stream"]
        slots = {name: getattr(game, name) for name in (*PublicState.__slots__, *Game.__slots__)}
        for name, value in (slots | table["attributes"]).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        now = "over" if self.is_over else f"seat {self._player} to act on {self.top_card!r}"
        return f"<Game ({self._rules}): {now}, hand sizes {self.hand_sizes}>"

    def _begin(self, rules: Rules, states: States, log: Log) -> None:
        self._rules, self._states, self._lock = rules, states, RLock()
        self._log, self._log_limit = log, len(log) - _ROOM_FOR_A_MOVE
        self._seat_logs: SeatLogs = {}
        self._log_size = self._step_start = 0
        # Enough to play the game again: the first dealer or position, every move, and the order
        # of every shuffle as card ids, first drawn first. `_script` supplies the next orders.
        self._origin: int | dict[str, Any] | None = None
        self._moves = bytearray()
        self._orders: tuple[bytes, ...] = ()
        self._script: tuple[bytes, ...] = ()

    def _deal_first(self, dealer: int) -> None:
        self._origin = dealer
        self._move(single.FIRST_DEAL + dealer)

    @classmethod
    def _scripted(cls, rules: Rules, origin: int | dict[str, Any], orders: Sequence[bytes]) -> Self:
        """A game whose shuffles come out as `orders`. One that doesn't fit is shuffled afresh."""
        if isinstance(origin, dict):
            game = cls.from_position(rules, **origin)
            game._script = tuple(orders)
            return game
        game = object.__new__(cls)
        game._begin(rules, blank_state(rules, None), _EMPTY_LOG.copy())
        game._script = tuple(orders)
        game._deal_first(game._checked_seat(origin))
        return game

    @classmethod
    def _replayed(cls, stored: Stored, moves: Sequence[Move], reward: str | None = None) -> Self:
        """A record's game after some of its moves, which must be legal."""
        paid = engine.reward_name(stored.rules, stored.reward if reward is None else reward)
        game = cls._scripted(stored.rules, stored.origin, stored.orders)
        game._states["reward"] = engine.REWARDS.index(paid)
        for move in moves:
            game._play(code_of(move, stored.rules))
        return game

    @holding_the_lock
    def _stored(self, names: Sequence[str], identities: Sequence[str | None]) -> Stored:
        """The parts of the record of a game whose start is known."""
        start = self._origin, self._orders
        stored = Stored(self._rules, self._reward, names, identities, *start, [], self._result())
        again = Game._replayed(stored, [])
        for code in self._moves:
            stored.moves.append(move_of(code, again._player, self._rules))
            again._play(code)
        return stored

    def _result(self) -> dict[str, Any] | None:
        if not self.is_over:
            return None
        return {"places": self.places, "scores": self.scores, "truncated": self.is_truncated}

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
        if self._log_size > self._log_limit:
            self._log, self._seat_logs = with_room(self._log.copy(), self._log_size), {}
            self._log_limit = len(self._log) - _ROOM_FOR_A_MOVE
        if self._script:
            order = np.frombuffer(self._script[0], np.int8)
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
            self._script = self._script[1:]
        return imposed == NONE or self._move(imposed)


class View(SeatState):
    """What one seat may know at one moment, from `Game.view`. It holds no hidden card."""

    __slots__ = ()

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> "View":
        """The view in a table like `to_dict`'s, which may come from another engine or a real table.

        Only `rules`, `seat` and `events` are needed. The events are played through, and one that
        the rules or the cards don't allow raises `UnoError` with its index.
        """
        return read_view(data, View)

    def sample(self, seed: int | None = None) -> Game:
        """A game that fits this view, with the hidden cards and all future draws dealt afresh.

        Only for the seat to act. Cards that it knows stay where they are; the other seats have
        forgotten what they were shown, and the count towards `max_steps` starts again.
        """
        if self._field("phase") >= engine.WAITING:
            raise UnoError(f"Seat {self._seat} isn't to act. Sample the current player's view.")
        states = copy_states(self._states)
        single.redeal_for(states, self._seat, checks.checked_seed(seed))
        return Game._resume(self._rules, states, self._entries())

    def __copy__(self, memo: object = None) -> Self:
        return self  # It never changes.

    __deepcopy__ = __copy__

    def __getstate__(self) -> dict[str, Any]:
        if is_complete(self._entries()):
            return PICKLE.header | {"view": self.to_dict()}
        snapshot = write_snapshot(self._rules, self._states, self._entries())
        return PICKLE.header | {"snapshot": snapshot, "seat": self._seat}

    def __setstate__(self, pickled: Any) -> None:
        table = table_in(pickled)
        if "view" in table:
            view = read_view(table["view"], View)
            self._hold(view._rules, view._states, view._entries(), view._seat)
        else:
            self._hold(*read_snapshot(table["snapshot"]), table["seat"])

    def __repr__(self) -> str:
        return f"<View of seat {self._seat}: {self.hand} on {self.top_card!r}>"

    def _hold(self, rules: Rules, states: States, entries: Log, seat: int) -> Self:
        self._rules, self._states, self._seat = rules, states, seat
        self._log, self._log_size = entries, len(entries)
        return self


class RawView(NamedTuple):
    """Unpickles as its view, many times sooner than that would, but only in this version."""

    view: View

    def __reduce__(self) -> tuple[Any, ...]:
        view = self.view
        return _view_in, (view._rules, view._states.tobytes(), view._entries().tobytes(), view.seat)


def _view_in(rules: Rules, state: bytes, entries: bytes, seat: int) -> View:
    is_wide = len(state) == engine.WIDE_STATE.itemsize
    states = np.frombuffer(bytearray(state), engine.WIDE_STATE if is_wide else engine.CLASSIC_STATE)
    log = np.frombuffer(bytearray(entries), np.int32)
    return object.__new__(View)._hold(rules, states, log, seat)


def refusal(rules: Rules, action: int, seat: int, legal: Sequence[int]) -> str:
    """The message for an action that the rules don't allow now."""
    names = rules.actions
    options = ", ".join(f"{names[option]!r} ({option})" for option in legal)
    return f"{names[action]!r} ({action}) isn't legal for seat {seat} now. Legal: {options}."


def make_encoder(encoding: EncodingLike | None, rules: Rules | Sequence[Rules]) -> Encoder:
    """The encoder for a name that fits all these rules, or for a function, tried on a deal."""
    rule_sets = [rules] if isinstance(rules, Rules) else rules
    if not callable(encoding):
        return built_in_encoder(encoding, rule_sets)
    game = Game(rule_sets[0], seed=0)
    return custom_encoder(encoding, game.view(game.current_player))
