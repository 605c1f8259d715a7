"""Rebuilding a view from what its seat has seen, by playing that through the engine."""

from collections.abc import Iterator
from typing import Any, TypeVar

from uno_env._support import checks
from uno_env._support.settings import read_keys, read_number
from uno_env.cards import NONE
from uno_env.engine import following, single
from uno_env.engine import state as engine
from uno_env.engine.log import log_of, with_room
from uno_env.engine.state import blank_state, copy_states
from uno_env.errors import UnoError, short_repr
from uno_env.game.follower import Follower, GameSoFar
from uno_env.game.history import DRAWS, Item, SeatLogs
from uno_env.game.impossible import Impossible
from uno_env.game.record_format import read_table
from uno_env.game.seat_state import SeatState
from uno_env.game.view_format import PRESENT_KEYS, in_any_order, joined, read_item, read_present
from uno_env.game.words import QUESTIONS
from uno_env.rules import Rules, resolve_rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

Seen = TypeVar("Seen", bound=SeatState)

PART_KEYS = ["events", *PRESENT_KEYS]
_HEADER_KEYS = ["format", "version", "rules", "cards", "reward", "seat"]

# Another seat's `pass` at these decisions leaves no event.
_UNSEEN_OFFERS = (
    engine.ASK_DRAWN,
    engine.ASK_RUN,
    engine.ASK_JUMP_IN,
    engine.ASK_CHALLENGE,
    engine.ASK_CATCH,
)
# The decisions at which an item of each kind is the player's move.
_ANSWERS = {
    "play": (engine.ASK_TURN, engine.ASK_DRAWN, engine.ASK_PENALTY, engine.ASK_RUN),
    "jump_in": (engine.ASK_JUMP_IN,),
    "draw": (engine.ASK_TURN,),
    "penalty": (engine.ASK_PENALTY,),
    "bluff_caught": (engine.ASK_PENALTY, engine.ASK_CHALLENGE),
    "challenge_failed": (engine.ASK_PENALTY, engine.ASK_CHALLENGE),
    "color": (engine.ASK_COLOR,),
    "swap": (engine.ASK_SWAP,),
    "target": (engine.ASK_TARGET,),
    "uno": (engine.ASK_UNO,),
    "silence": (engine.ASK_UNO,),
    "catch": (engine.ASK_CATCH,),
    "pass": _UNSEEN_OFFERS,
}
_ACTIONS = {
    "draw": "draw",
    "penalty": "draw",
    "bluff_caught": "challenge",
    "challenge_failed": "challenge",
    "uno": "uno",
    "silence": "pass",
    "catch": "catch",
    "pass": "pass",
}
# Declining an offer changes no other fields than these without an event.
_PROGRESS = ("phase", "player", "direction", "penalty")
# However the items before one of these are read, the game is the same after it.
_SETTLING = ("deal", "play", "jump_in", "draw")


class _OutOfTurn(Impossible):
    """An item that doesn't answer what is asked. Any other reason for refusing it says more."""


def read_view(data: object, kind: type[Seen]) -> Seen:
    data = upgraded(data, formats.VIEW, optional=True)
    given = read_table(data, [*_HEADER_KEYS, *PART_KEYS], "view key", ["rules", "seat", "events"])
    reader = ViewReader(given["rules"], given["seat"], given.get("reward"))
    return reader.read({key: given[key] for key in PART_KEYS if key in given}, kind)


class ViewReader:
    """Follows one game from one seat. Each `read` costs only what is new."""

    def __init__(self, rules: Any, seat: object, reward: str | None = None) -> None:
        """`rules` is a `Rules`, a preset's name or a table of options."""
        rules = resolve_rules(rules) if isinstance(rules, str | Rules) else Rules.from_dict(rules)
        self._rules: Rules = rules
        self._seat = checks.whole_number("seat", read_number(seat), 0, rules.players - 1)
        self._follower = Follower(rules, self._seat)
        self._seat_logs: SeatLogs = {}
        states = blank_state(rules, reward)
        states["phase"] = engine.ROUND_OVER
        self._so_far, self._items_read = self._before = GameSoFar(states, 0, 0), 0

    def read(self, part: object, kind: type[Seen]) -> Seen:
        """The view after a part's `events`, as a `kind`. The part's other keys are checked."""
        given = read_keys(part, PART_KEYS, "view key")
        events = given.get("events", [])
        if not isinstance(events, list | tuple):
            raise UnoError(f"events must be a list, not {short_repr(events)}.")
        present = read_present(given, self._rules)
        items: list[Item] = []
        try:
            for event in events:
                items.append(read_item(event, self._rules))
        except UnoError as error:
            raise UnoError(f"In events[{self._items_read + len(items)}]: {error}") from None

        by_index = joined(items, self._rules)
        self._follower.items = list(by_index.values())
        try:
            so_far = self._search(present)
        except Impossible as error:
            index = [*by_index, len(items)][min(error.index, len(by_index))]
            raise UnoError(f"{self._place(items, index)}: {error}") from None
        self._before = self._so_far, self._items_read
        self._so_far = so_far._replace(index=0)
        self._items_read += len(items)
        log = self._follower.log = with_room(self._follower.log, so_far.log_size)
        return kind(self._rules, so_far.states, self._seat, log, self._seat_logs)

    def undo(self) -> None:
        """Forget the last part that was read."""
        self._so_far, self._items_read = self._before
        self._seat_logs = {}

    def _place(self, items: list[Item], index: int) -> str:
        if index == len(items):
            return "After the last event"
        item = items[index]
        words = [f"seat {item['seat']}"] if "seat" in item else []
        words += [item[key] for key in ("kind", "card") if key in item]
        return f"In events[{self._items_read + index}] ({', '.join(words)})"

    def _search(self, present: dict[str, Any]) -> GameSoFar:
        """The game after all items that fits `present`.

        The history doesn't say when an unseen offer was declined. That matters for a fine, which
        can come at any time, and at the end. So this is a depth-first search over those times.
        A reshuffle is taken to be early only if no move needs it.
        """
        follower = self._follower
        steps = {"follow": self._follow, "decline": self._decline, "reshuffle": follower.reshuffle}
        stack = [(self._so_far, self._options(self._so_far, present))]
        tried: set[tuple[int, ...]] = set()
        refusal: Impossible = _OutOfTurn(-1, "")
        while stack:
            start, options = stack[-1]
            option = next(options, None)
            try:
                if option is None:
                    stack.pop()
                    continue
                if option == "stop":
                    return self._ending(start, present)
                so_far = steps[option](start)
            except Impossible as error:
                refusal = max(error, refusal, key=lambda e: (e.index, type(e) is not _OutOfTurn))
                continue
            if option == "follow" and follower.kind_at(start.index) in _SETTLING:
                stack.clear()
                tried.clear()
            key = so_far.index, *(so_far.states[field].item() for field in _PROGRESS)
            if key not in tried:
                tried.add(key)
                stack.append((so_far, self._options(so_far, present)))
        raise refusal

    def _options(self, so_far: GameSoFar, present: dict[str, Any]) -> Iterator[str]:
        kind = self._follower.kind_at(so_far.index)
        options = ["follow" if kind else "stop"]
        state = so_far.states[0]
        if state["phase"] in _UNSEEN_OFFERS and state["player"] != self._seat:
            # Unless the view says what is asked, nothing more is taken to have happened.
            is_open_end = options == ["stop"] and "decision" not in present
            options.insert(0 if is_open_end else 1, "decline")
        if kind == "reshuffle":
            if self._follower.kind_at(so_far.index + 1) not in DRAWS:
                options.remove("follow")
            options.append("reshuffle")
        return iter(options)

    def _decline(self, so_far: GameSoFar) -> GameSoFar:
        return self._follower.move(so_far, self._rules._catalog.action_ids["pass"])  # type: ignore[return-value]

    def _follow(self, so_far: GameSoFar) -> GameSoFar:
        """Make the move that the next item shows."""
        follower, index, state = self._follower, so_far.index, so_far.states[0]
        item = follower.items[index]
        if state["phase"] >= engine.GAME_OVER:
            raise Impossible(index, "The game is over before this.")
        if state["phase"] == engine.ROUND_OVER:
            is_first = so_far.log_size == 0
            if item["kind"] == "position" and is_first:
                return follower.lay_out(so_far)
            if item["kind"] == "deal":
                return follower.deal(so_far, is_first)
            raise Impossible(index, _needs_a_start(so_far))
        if item["kind"] == "reshuffle":
            item = follower.items[index + 1]  # The move that needs the cards comes after it.
        move = self._move_in(item, state, index)
        if item["kind"] == "pass":  # No event stands for it.
            so_far = so_far._replace(index=index + 1)
        if after := follower.move(so_far, move, item):
            return after
        error = _OutOfTurn if state["phase"] in (engine.ASK_RUN, engine.ASK_JUMP_IN) else Impossible
        colors = self._rules._catalog.colors[state["side"]]
        top = repr(self._top_card(state))
        top += "" if state["color"] == NONE else f", with {colors[state['color']]} in force"
        raise error(index, f"{self._rules.actions[move]!r} isn't legal for that seat on {top}.")

    def _top_card(self, state: Any) -> str:
        return self._rules._catalog.face_names[state["side"]][state["top"]]

    def _move_in(self, item: Item, state: Any, index: int) -> int:
        """The engine's move for an item, which must answer what is asked."""
        kind, seat = item["kind"], item.get("seat", NONE)
        phase, player = int(state["phase"]), int(state["player"])
        if kind == "forfeit":
            return single.FIRST_FORFEIT + seat
        if kind == "fine" and not item.get("ends_turn"):
            if not state["hand_sizes"][seat]:
                raise Impossible(index, f"Seat {seat} is out of the round.")
            return single.FIRST_FINE + seat
        if kind == "fine" and (phase, player) == (engine.ASK_TURN, seat):
            return single.WRONG_CARD
        if phase == engine.ASK_JUMP_IN and self._seat not in (player, seat):
            player = NONE if seat == state["last_player"] else seat  # It could be anybody.
        if kind == "pass" and seat != self._seat:
            raise Impossible(index, f"Seat {self._seat} sees only its own passes. Leave it out.")
        if seat != player or phase not in _ANSWERS.get(kind, ()):
            asked = QUESTIONS[engine.DECISIONS[phase]].format(card=self._top_card(state))
            reason = f"Seat {state['player']} is to {asked}."
            if player == self._seat and phase in _UNSEEN_OFFERS:
                reason += f" If it declined, add {{'kind': 'pass', 'seat': {player}}}."
            raise _OutOfTurn(index, reason)
        name = _ACTIONS.get(kind) or self._action_in(item, state, index)
        if (action := self._rules._catalog.action_ids.get(name)) is None:
            raise Impossible(index, f"This game has no move {name!r}.")
        return action

    def _action_in(self, item: Item, state: Any, index: int) -> str:
        """The name of the action that plays a card, names a colour or chooses a seat."""
        kind, catalog, side = item["kind"], self._rules._catalog, int(state["side"])
        if kind == "color":
            return f"color {item['color']}"
        if kind in ("swap", "target"):
            seats = (item["target"] - item["seat"]) * int(state["direction"]) % self._rules.players
            if not seats:
                raise Impossible(index, f"A seat can't {kind.replace('swap', 'swap with')} itself.")
            return f"{kind} {seats}"
        face = catalog.faces[side][catalog.card_id(item["card"])]
        if len(catalog.plays(face, side)) == 1:
            return face.name
        if "color" not in item:
            raise Impossible(index, f"Give the color that was named with the {face.name}.")
        return f"{face.name} {item['color']}"

    def _ending(self, so_far: GameSoFar, present: dict[str, Any]) -> GameSoFar:
        """The game after the last item, with what only `present` can tell. The rest must fit."""
        states = copy_states(so_far.states)
        state = states[0]
        if state["phase"] == engine.ROUND_OVER:
            raise Impossible(so_far.index, _needs_a_start(so_far))
        if present.get("is_truncated") and state["phase"] < engine.ROUND_OVER:
            state["phase"] = engine.TRUNCATED
            following.refresh_legal(states)
        elif state["phase"] == engine.GAME_OVER:
            self._place_the_losers(so_far, state, present.get("places"))
        if present:
            view = SeatState(self._rules, states, self._seat, log_of(self._follower.log[:0]), {})
            for key, found in view._present(present).items():
                compared = in_any_order if key == "backs" else lambda value: value
                if compared(present[key]) != compared(found):
                    reason = f"The events lead to {key}={found!r}, not {short_repr(present[key])}."
                    raise Impossible(so_far.index, reason)
        return so_far._replace(states=states)

    def _place_the_losers(self, so_far: GameSoFar, state: Any, places: list[int] | None) -> None:
        """After a single round, those still in are placed by cards that the seat can't see."""
        rules, items = self._rules, self._follower.items
        if not items or items[-1]["kind"] == "forfeit" or rules.scoring != "none":
            return
        sizes = state["hand_sizes"][: rules.players].tolist()
        if rules.teams:  # A pair is out with either partner.
            sizes = [min(size, sizes[seat - rules.players // 2]) for seat, size in enumerate(sizes)]
        still_in = [seat for seat, size in enumerate(sizes) if size]
        if len(still_in) <= 1 + rules.teams:
            return
        if places is None:
            raise Impossible(so_far.index, "Give 'places', which depend on the hidden cards.")
        if min(places[seat] for seat in still_in) == state["places"][still_in].min():
            state["places"][still_in] = [places[seat] for seat in still_in]


def _needs_a_start(so_far: GameSoFar) -> str:
    if so_far.log_size:
        return "The round is over, so the next 'deal' comes here."
    return "A history starts with a 'deal' or a 'position'."
