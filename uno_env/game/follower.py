"""Making a move in a game of which only one seat's side is known.

No rule is repeated here. Stand-ins take the place of unknown cards, the engine makes the move, what
the seat sees of it is compared with the history, and the stand-ins go.

Other tables reshuffle before the pile runs out. Every move plays its card before it draws any, so
a reshuffle in the middle of a move leaves the same piles as one right after it.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from uno_env.cards import NONE
from uno_env.cards.editions import SIDES
from uno_env.engine import following, single
from uno_env.engine import state as engine
from uno_env.engine.legal import MAY_PASS
from uno_env.engine.log import NOTE, SIZE, Log, log_of, with_room
from uno_env.engine.state import States, copy_states
from uno_env.errors import UnoError
from uno_env.events import seat_in
from uno_env.game.history import DRAWS, Item, items_in
from uno_env.game.impossible import Impossible, check_cards, check_size, too_many
from uno_env.game.position import set_position
from uno_env.game.stand_ins import Guess, StandIns
from uno_env.game.view_format import CHALLENGES, in_any_order
from uno_env.rules import Rules

_EVENT_PARTS = ("seat", "card", "color", "count", "target")
_IDLE_FACES = ("backs", "hands", "pile_back")
_MAY_BE_LEFT_OUT = ("skip", "reshuffle")
# These may come in a move that another kind of event begins.
_CONSEQUENCES = (
    *("penalty", "skip", "reshuffle", "out", "blocked", "mercy", "discard", "flip", "reveal"),
    *("rotate", "shuffle_hands"),
)
_MOST_ITEMS_IN_A_MOVE = 2 * engine.RECENT_EVENTS
_GUESSES = [Guess(*values) for values in product((False, True), repeat=2)]


class GameSoFar(NamedTuple):
    """The game after the history's first `index` items. Its states are never changed."""

    states: States
    index: int  # type: ignore[assignment]
    log_size: int


class Follower:
    """Makes the moves of a history in the game as `seat` knows it, and logs them."""

    def __init__(self, rules: Rules, seat: int) -> None:
        self.rules, self.seat = rules, seat
        self.items: Sequence[Item] = ()
        self.log: Log = log_of(np.empty(0, np.int32))

    def kind_at(self, index: int) -> str | None:
        return self.items[index]["kind"] if index < len(self.items) else None

    def lay_out(self, so_far: GameSoFar) -> GameSoFar:
        """Start from the position that the next item describes."""
        index, states = so_far.index, self._begin(so_far)
        item = self.items[index]
        hands, pile = self._cards_of_position(index)
        table = item["card"], item.get("color"), pile, item.get("discards", []), "draw_pile"
        turn = item["seat"], item.get("direction")
        try:
            set_position(states, self.rules, hands, *table, *turn, 0, item.get("side", "light"))
        except UnoError as error:
            raise Impossible(index, str(error)) from None
        single.log_position(states, self.log)
        return self._finish(states, index, self._compare(0, index)[0])

    def deal(self, so_far: GameSoFar, is_first: bool) -> GameSoFar:
        """Make the deal that the next item describes."""
        index, states = so_far.index, self._begin(so_far)
        item, states["side"] = self.items[index], 0
        check_size(index, item["cards"], self.rules.hand_size, self.seat)
        StandIns(self.rules, self.seat, states, self._shown(index, True), Guess()).for_deal()
        move = single.FIRST_DEAL + item["seat"] if is_first else single.NEXT_DEAL
        single.make_move(states, self.log, move)
        is_on_top = states["top"] == self.rules._catalog.card_id(item["card"])
        if states["dealer"] == item["seat"] and not is_on_top:
            raise Impossible(index, f"A {item['card']} can't open a round. Give the next card.")
        return self._finish(states, index, self._compare(so_far.log_size, index)[0])

    def reshuffle(self, so_far: GameSoFar) -> GameSoFar:
        """Make the reshuffle that the next item is, which no draw has needed."""
        states = self._begin(so_far)
        self._reshuffle(states, so_far.index)
        return self._finish(states, so_far.index, so_far.index + 1)

    def move(self, so_far: GameSoFar, move: int, item: Item | None = None) -> GameSoFar | None:
        """Make the move that `item` shows, or decline for another seat. None if it is illegal."""
        is_shown = item is not None and item["kind"] != "pass"
        shown, before = self._shown(so_far.index, is_shown), copy_states(so_far.states)
        before["steps"] = -1  # The count is hidden, so `max_steps` must not be reached here.
        if item is None:
            before["options"] |= MAY_PASS  # A drawn card that had to be played didn't fit.
        so_far = so_far._replace(states=before)
        if (after := self._try(so_far, move, shown, Guess())) is None:
            return None
        has_begun = item is None or item["kind"] in ("pass", "silence")
        stop, matched = self._compare(so_far.log_size, so_far.index, has_begun)
        for index, seen in matched.items():
            if "scores" in seen:
                after = self._with_scores(so_far, move, shown, after, index)
        for index, seen in matched.items():
            if seen["kind"] in CHALLENGES and not self.items[index].get("cards"):
                self.log[SIZE] = so_far.log_size  # drops the note of the hand, as none was shown
                following.log_events(after, self.log, before["event_count"].item())
            elif seen["kind"] == "reveal":  # A copy too many would be forgotten with the stand-ins.
                self._check_cards(after, index, stop)
        for index in range(so_far.index, stop):
            if index not in matched:
                self._reshuffle(after, index)
        return self._finish(after, max(stop - 1, so_far.index), stop)

    def _begin(self, so_far: GameSoFar) -> States:
        self.log = with_room(self.log, so_far.log_size)
        return copy_states(so_far.states)

    def _finish(self, states: States, index: int, stop: int) -> GameSoFar:
        following.forget_stand_ins(states, self.seat)
        self._check_cards(states, index, stop)
        return GameSoFar(states, stop, self.log.item(SIZE))

    def _check_cards(self, states: States, index: int, stop: int) -> None:
        # A reshuffle that is told after a draw may have supplied its cards.
        if self.kind_at(stop) != "reshuffle" or self.rules._catalog.is_two_sided:
            check_cards(self.rules._catalog, states, index)

    def _shown(self, start: int, has_its_own: bool) -> dict[int, Item]:
        """The items that may belong to a move, by index. The last ones may be the next move's."""
        shown = {}
        for index, item in enumerate(self.items[start : start + _MOST_ITEMS_IN_A_MOVE], start):
            if not has_its_own and item["kind"] not in _CONSEQUENCES:
                break
            shown[index], has_its_own = item, has_its_own and item["kind"] == "reshuffle"
            if item["kind"] in ("flip", "fine"):  # Nothing that needs a card follows these.
                break
        return shown

    def _reshuffle(self, states: States, index: int) -> None:
        if self.rules.reshuffle == "never":
            raise Impossible(index, "The rules say reshuffle='never'.")
        if self.rules._catalog.is_two_sided:
            raise Impossible(index, "In Flip, a reshuffle waits until a draw finds no pile.")
        if (count := states["discard_size"].item() - 1 + states["aside"].sum()) <= 0:
            return  # A draw has already brought the discards back, or there are none.
        if self.items[index].get("count", count) != count:
            raise Impossible(index, f"The discards under the top card are {count}.")
        following.reshuffle_early(states, self.log)

    def _cards_of_position(self, index: int) -> tuple[list[list[str]], list[str]]:
        """The hands and the top of the pile, with stand-ins that show the right backs."""
        item, deck = self.items[index], Counter(self.rules.cards)
        sizes = item["hand_sizes"]
        check_size(index, item["cards"], sizes[self.seat], self.seat)
        named = Counter([*item["cards"], *item.get("discards", []), item["card"]])
        for card in named - deck:
            raise Impossible(index, too_many(card, deck[card]))
        rest = list((deck - named).elements())
        if sum(sizes) - sizes[self.seat] > len(rest):
            raise Impossible(index, f"Only {len(rest)} cards are left for the other hands.")
        idle = 1 - SIDES.index(item.get("side", "light"))

        def take(back: str) -> str:
            for card in rest:
                if card.split("/")[idle] == back:
                    return rest.pop(rest.index(card))
            raise Impossible(index, f"The deck has too few cards with the back {back!r}.")

        hands: list[list[str]] = [[] for _ in sizes]
        hands[self.seat], pile = item["cards"], []
        if self.rules._catalog.is_two_sided:
            for seat, backs in enumerate(item.get("backs", ())):
                hands[seat] = hands[seat] or list(map(take, backs[: sizes[seat]]))
            pile = [take(item["pile_back"])] if "pile_back" in item else []
        for seat, size in enumerate(sizes):
            hands[seat] = hands[seat] + [rest.pop() for _ in rest[: size - len(hands[seat])]]
        return hands, pile

    def _try(
        self, so_far: GameSoFar, move: int, shown: dict[int, Item], guess: Guess
    ) -> States | None:
        """The states after the move, with stand-ins. None if it is illegal."""
        states = self._begin(so_far)
        StandIns(self.rules, self.seat, states, shown, guess).for_move(move)
        if self.rules.reshuffle == "flip":  # Only a shuffle can bring the cards wanted.
            states["rules"]["reshuffle"] = engine.SHUFFLE
        if single.make_move(states, self.log, move)[0] == single.REFUSED:
            return None
        states["rules"] = so_far.states["rules"]
        return states

    def _compare(
        self, logged: int, index: int, has_begun: bool = False
    ) -> tuple[int, dict[int, Item]]:
        """Match what the seat sees of the log after `logged` entries with the items from `index`.

        Returns the index after the last, and each event under the index of its item. The items
        in between that have no event are early reshuffles. A pass `has_begun` with no event.
        """
        entries = self.log[logged : self.log[SIZE]].tolist()
        seen = [entry for entry in entries if entry < NOTE or seat_in(entry) in (NONE, self.seat)]
        matched: dict[int, Item] = {}
        for event in items_in(np.array(seen, np.int32), self.rules._catalog):
            if event["kind"] == "pass":
                continue
            kinds = self.kind_at(index), self.kind_at(index + 1)
            if (matched or has_begun) and kinds == ("reshuffle", event["kind"]):
                index += 1
            if event["kind"] == self.kind_at(index):
                self._check_item(index, event)
                matched[index] = event
                index += 1
            elif event["kind"] not in _MAY_BE_LEFT_OUT:
                raise Impossible(index, f"By the rules, this comes here: {_public(event)}.")
        return index, matched

    def _check_item(self, index: int, event: Item) -> None:
        item, kind = self.items[index], event["kind"]
        if any(item.get(key, event.get(key)) != event.get(key) for key in _EVENT_PARTS):
            raise Impossible(index, f"By the rules, it would be {_public(event)}.")
        given, is_own_draw = item.get("cards", ()), kind in DRAWS and event["seat"] == self.seat
        if given and "cards" not in event and not is_own_draw:
            raise Impossible(index, f"Seat {self.seat} sees no 'cards' here. Leave them out.")
        if given or kind not in CHALLENGES:
            check_size(index, given, len(event.get("cards", ())), self.seat)
        for key in ("cards", *_IDLE_FACES):
            if key in event and key in item:
                if in_any_order(item[key]) != in_any_order(event[key]):
                    raise Impossible(index, f"By the other cards, {key} would be {event[key]}.")
            elif key in event and key != "cards" and not (key == "backs" and is_own_draw):
                raise Impossible(index, f"Give {key!r}, which every seat sees in Flip.")

    def _with_scores(
        self, so_far: GameSoFar, move: int, shown: dict[int, Item], after: States, index: int
    ) -> States:
        """The move again, so that it ends with the scores that unknown cards really made."""
        players = self.rules.players
        tries: list[Any] = [self._try(so_far, move, shown, guess) for guess in _GUESSES]
        possible = np.array([states["scores"][0, :players] for states in tries])
        least, most = possible.min(0), possible.max(0)
        scores = self.items[index].get("scores")
        if scores is None and self.rules.scoring != "none" and (least != most).any():
            raise Impossible(index, "Give 'scores': each seat's total after this.")
        scores = least if scores is None else np.array(scores)
        if (scores < least).any() or (scores > most).any():
            bounds = f"from {least.tolist()} to {most.tolist()}"
            raise Impossible(index, f"The cards that are left allow scores {bounds}.")
        if self.rules.teams and (scores != np.roll(scores, players // 2)).any():
            raise Impossible(index, "Partners have the same score.")
        shifted, more = copy_states(so_far.states), scores - after["scores"][0, :players]
        for field in ("scores", "round_scores"):
            shifted[field][0, :players] += more.astype(shifted[field].dtype)
        return self._try(so_far._replace(states=shifted), move, shown, Guess())  # type: ignore[return-value]


def _public(event: Item) -> Item:
    """An event without the parts that stand-ins may have made up."""
    return {key: event[key] for key in ("kind", *_EVENT_PARTS) if key in event}
