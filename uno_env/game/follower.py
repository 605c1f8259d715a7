"""Making a move in a game of which only one seat's side is known.

No rule is repeated here. The other hands hold only the cards that the seat knows. Before a move,
they and the draw pile get the cards that the history shows, and stand-ins for those that it
doesn't. The engine makes the move, its events are compared with the history, and the stand-ins go.

Nobody sees an offer that another seat declines. So stand-ins make the engine offer every run,
jump-in and drawn card that the seat can't rule out, and the reader tries declining each.

Other tables reshuffle before the pile runs out. Every move plays its card before it draws any, so
a reshuffle in the middle of a move leaves the same piles as one right after it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_env import cards
from uno_env.cards import CARD_NAMES, CLASSIC_CATALOG, NONE, PASS, WILD, card_id
from uno_env.engine import following, single
from uno_env.engine import state as engine
from uno_env.engine.faces import CLASSIC_FACES
from uno_env.engine.legal import MAY_PASS
from uno_env.engine.log import SIZE, Log, log_of, with_room
from uno_env.engine.state import RECENT_EVENTS, States, copy_states
from uno_env.errors import UnoError
from uno_env.game.history import Item, event_parts
from uno_env.game.position import set_position
from uno_env.game.view_format import DRAWS
from uno_env.game.words import count_cards
from uno_env.rules import Rules

_CHALLENGES = ("bluff_caught", "challenge_failed")
_EVENT_PARTS = ("seat", "card", "color", "count", "target")
_MAY_BE_LEFT_OUT = ("skip", "reshuffle")
_MOST_EVENTS_IN_A_MOVE = 8
_SAME_RANK = CLASSIC_FACES[0]["of_symbol"][cards.RANK_OF]
# With these as stand-ins, a score comes out as low and as high as unknown cards can make it.
_LOWEST_SCORING, _HIGHEST_SCORING = card_id("red 0"), WILD


class Impossible(UnoError):
    """The history can't go on so. `index` is that of the item at fault."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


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
        item, states = self._begin(so_far)
        sizes, discards = item["hand_sizes"], item.get("discards", [])
        self._check_size(so_far.index, item["cards"], sizes[self.seat])
        rest = self._deck_without(so_far.index, [*item["cards"], *discards, item["card"]])
        if sum(sizes) - sizes[self.seat] > len(rest):
            raise Impossible(so_far.index, f"Only {len(rest)} cards are left for the other hands.")
        hands = [
            item["cards"] if seat == self.seat else [rest.pop() for _ in range(size)]
            for seat, size in enumerate(sizes)
        ]
        table = item["card"], item.get("color"), (), discards, "draw_pile"
        turn = item["seat"], item.get("direction")
        try:
            set_position(states, self.rules, hands, *table, *turn, 0)
        except UnoError as error:
            raise Impossible(so_far.index, str(error)) from None
        single.log_position(states, self.log)
        return self._finish(states, so_far.index, so_far.index + 1)

    def deal(self, so_far: GameSoFar, is_first: bool) -> GameSoFar:
        """Make the deal that the next item describes."""
        item, states = self._begin(so_far)
        index, top = so_far.index, item["card"]
        self._check_size(index, item["cards"], self.rules.hand_size)
        order = self._deck_order(states, index)
        states["order"][0, : len(order)], states["supplied_size"] = order[::-1], len(order)
        move = single.FIRST_DEAL + item["seat"] if is_first else single.NEXT_DEAL
        single.make_move(states, self.log, move)
        if states["dealer"] == item["seat"] and states["top"] != card_id(top):
            raise Impossible(index, f"A {top} can't open a round. Give the next card.")
        return self._finish(states, index, self._compare(states, 0, index)[0])

    def reshuffle(self, so_far: GameSoFar) -> GameSoFar:
        """Make the reshuffle that the next item is, which no draw has needed."""
        _, states = self._begin(so_far)
        self._reshuffle(states, so_far.index)
        return self._finish(states, so_far.index, so_far.index + 1)

    def move(self, so_far: GameSoFar, move: int, item: Item | None = None) -> GameSoFar | None:
        """Make the move that `item` shows, or decline for another seat. None if it is illegal."""
        before = copy_states(so_far.states)
        state = before[0]
        state["steps"] = -1  # The count is hidden, so `max_steps` must not be reached here.
        if item is None:
            state["options"] |= MAY_PASS  # A drawn card that had to be played didn't fit.
        elif item["kind"] in _CHALLENGES and state["challengeable"]:
            self._settle_bluff(before, item, so_far.index)
        elif item["kind"] in ("play", "jump_in") and item["seat"] != self.seat:
            self._name_played_card(before, item, so_far.index)

        after = self._try(so_far, before, move, _LOWEST_SCORING)
        if after is None:
            return None
        logged = state["event_count"]
        stop, matched = self._compare(after, logged, so_far.index, has_begun=move == PASS)
        for index, seen in matched.items():
            if seen["kind"] in ("out", "blocked"):
                after = self._with_scores(so_far, before, after, move, index)
            elif self._moves_own_hand(seen):
                self._receive_hand(after, index)
                self.log[SIZE] = so_far.log_size + (move == PASS)  # keeps the note of a pass
                following.log_events(after, self.log, logged)
            elif seen["kind"] in _CHALLENGES and not self.items[index].get("cards"):
                self.log[SIZE] = so_far.log_size  # drops the note of the hand, as none was shown
                following.log_events(after, self.log, logged)
        for index in range(so_far.index, stop):
            if index not in matched:
                self._reshuffle(after, index)
        return self._finish(after, max(stop - 1, so_far.index), stop)

    def _begin(self, so_far: GameSoFar) -> tuple[Item, States]:
        self.log = with_room(self.log, so_far.log_size)
        return self.items[so_far.index], copy_states(so_far.states)

    def _finish(self, states: States, index: int, stop: int) -> GameSoFar:
        following.forget_stand_ins(states, self.seat)
        # A reshuffle that is told after a draw may have supplied its cards.
        if self.kind_at(stop) != "reshuffle":
            _check_copies(states[0], index)
        return GameSoFar(states, stop, self.log.item(SIZE))

    def _reshuffle(self, states: States, index: int) -> None:
        if self.rules.reshuffle == "never":
            raise Impossible(index, "The rules say reshuffle='never'.")
        if (count := states["discard_size"].item() - 1) <= 0:
            return  # A draw has already brought the discards back, or there are none.
        if self.items[index].get("count", count) != count:
            raise Impossible(index, f"The discards under the top card are {count}.")
        following.reshuffle_early(states, self.log)

    def _deck_order(self, states: States, index: int) -> list[int]:
        """A deck, from the top, that gives the seat what it saw in a deal and just after it."""
        deal, *later = self.items[index : index + _MOST_EVENTS_IN_A_MOVE]
        then = next((item for item in later if item["kind"] != "reshuffle"), deal)
        drawn = then.get("cards", ()) if then["kind"] in DRAWS else ()
        seen = [*deal["cards"], deal["card"], *drawn]
        rest, depths = self._deck_without(index, seen), np.empty(len(seen), np.int64)
        following.depths_in_deal(states, deal["seat"], self.seat, depths)
        if depths[-1] >= (size := len(seen) + len(rest)):
            raise Impossible(index + 1, "The draw pile doesn't have that many cards.")
        placed = dict(zip(depths.tolist(), seen, strict=True))
        return [card_id(placed.get(depth) or rest.pop()) for depth in range(size)]

    def _deck_without(self, index: int, named: list[str]) -> list[str]:
        deck = Counter(self.rules.cards)
        for card in Counter(named) - deck:
            raise Impossible(index, _too_many(card, deck[card]))
        return list((deck - Counter(named)).elements())

    def _check_size(self, index: int, hand: Sequence[str], size: int) -> None:
        if len(hand) != size:
            reason = f"'cards' must list the {count_cards(size)} that seat {self.seat} saw here"
            raise Impossible(index, f"{reason}, not {len(hand)}.")

    def _name_played_card(self, states: States, item: Item, index: int) -> None:
        """Put the card into the hand of the other seat that plays it."""
        state, seat, card = states[0], item["seat"], card_id(item["card"])
        just_drawn = state["phase"] == engine.ASK_DRAWN
        if just_drawn or not state["hands"][seat, card]:
            if not _unknown_cards(state)[seat]:
                raise Impossible(index, f"Seat {seat} is known to hold no {item['card']}.")
            state["hands"][seat, card] += 1
            state["hand_sets"][seat] |= 1 << card
            _check_copies(state, index)
        state["player"], state["drawn"] = seat, card
        following.refresh_legal(states)
        if just_drawn:  # The engine offers a drawn card only if it matches, and then trusts it.
            state["playable"] &= following.cards_that_match(states)

    def _settle_bluff(self, states: States, item: Item, index: int) -> None:
        """Let the challenge of another seat's +4 end as it did, unless the cards say otherwise."""
        state, was_bluff = states[0], item["kind"] == "bluff_caught"
        accused, bluff_cards = state["last_player"], state["bluff_cards"]
        if accused == self.seat:
            return
        if item["seat"] == self.seat and item.get("cards"):  # Not every table shows the hand.
            self._name_hand(state, accused, index, item["cards"])
        holds_one = state["hand_sets"][accused] & bluff_cards != 0
        could_hold_one = holds_one or (bluff_cards != 0 and _unknown_cards(state)[accused] > 0)
        if was_bluff and not could_hold_one:
            raise Impossible(index, f"Seat {accused} holds no card that makes its +4 a bluff.")
        # A card that was drawn after the +4, as for silence, doesn't make it a bluff.
        has_drawn = _has_drawn_since_playing(state, accused)
        if not was_bluff and (state["bluffed"] or (holds_one and not has_drawn)):
            raise Impossible(index, f"Seat {accused} holds a card that makes its +4 a bluff.")
        state["bluffed"] = was_bluff

    def _name_hand(self, state: Any, holder: int, index: int, hand: list[str]) -> None:
        self._check_size(index, hand, state["hand_sizes"][holder])
        ids = list(map(card_id, hand))
        counts = np.bincount(np.array(ids, np.int64), minlength=cards.NUM_CARDS)
        for card in np.flatnonzero(counts < state["hands"][holder]):
            raise Impossible(index, f"That hand is known to hold {CARD_NAMES[card]!r}.")
        state["hands"][holder] = counts
        state["hand_sets"][holder] = sum(1 << card for card in set(ids))
        _check_copies(state, index, holder)

    def _moves_own_hand(self, event: Item) -> bool:
        if event["kind"] == "swap":
            return self.seat in (event["seat"], event["target"])
        return event["kind"] in ("rotate", "shuffle_hands")

    def _receive_hand(self, states: States, index: int) -> None:
        item = self.items[index]
        if item["kind"] == "shuffle_hands":  # All that was dealt out is stand-ins.
            states["hands"][0, self.seat] = 0
        self._name_hand(states[0], self.seat, index, item.get("cards", []))

    def _try(self, so_far: GameSoFar, before: States, move: int, stand_in: int) -> States | None:
        """The states after the move, with `stand_in` for unknown cards. None if it is illegal."""
        states = copy_states(before)
        state = states[0]
        self._add_stand_ins(state, move, stand_in)
        # The cards to draw go on the pile, and the rest in place of the discards, to be flipped.
        to_draw = self._cards_to_draw(states, so_far.index, stand_in)
        pile, discards = int(state["draw_size"]), int(state["discard_size"])
        on_pile, flipped = to_draw[:pile], to_draw[pile : pile + discards]
        state["draw_pile"][pile - len(on_pile) : pile] = on_pile[::-1]
        state["discards"][: len(flipped)] = flipped
        if self.rules.reshuffle == "shuffle":
            state["rules"]["reshuffle"] = engine.TURN_OVER

        self.log = with_room(self.log, so_far.log_size)
        if single.make_move(states, self.log, move)[0] == single.REFUSED:
            return None
        if flipped:
            kinds = [event["kind"] for event in _events_since(state, before["event_count"].item())]
            if "reshuffle" not in kinds:
                state["discards"][:discards] = before["discards"][0, :discards]
        states["rules"] = before["rules"]
        return states

    def _add_stand_ins(self, state: Any, move: int, stand_in: int) -> None:
        """Make the engine offer the other seats whatever they might be offered."""
        rules = self.rules
        played = int(cards.CARD_PLAYED[move]) if move < cards.NUM_ACTIONS else NONE
        pools_hands = played == cards.BLANK and rules.blank_effect == "shuffle_hands"
        if not (rules.multi_play or rules.jump_in or pools_hands or stand_in == _HIGHEST_SCORING):
            return
        top = int(state["top"]) if played == NONE else played
        for seat, unknown in enumerate(_unknown_cards(state).tolist()):
            if unknown and (pools_hands or stand_in == _HIGHEST_SCORING):
                state["hands"][seat, stand_in] += unknown
                state["hand_sets"][seat] |= 1 << stand_in
            elif unknown and cards.COLOR_OF[top] != NONE:
                # The set alone decides an offer, so the counts can stay true.
                may_run = rules.multi_play and played != NONE and seat == state["player"]
                state["hand_sets"][seat] |= _SAME_RANK[top] if may_run else rules.jump_in << top

    def _cards_to_draw(self, states: States, index: int, stand_in: int) -> list[int]:
        """The cards of the history's next draws. Another seat's draw ends on one that fits."""
        to_draw: list[int] = []
        for item in self.items[index : index + _MOST_EVENTS_IN_A_MOVE]:
            if item["kind"] not in DRAWS:
                continue
            if item["seat"] == self.seat:
                to_draw += map(card_id, item.get("cards", ()))
            elif item["kind"] != "draw":
                to_draw += [stand_in] * item.get("count", 2)
            elif count := item.get("count", 1):
                matching = following.cards_that_match(states) if count > 1 else 0
                unplayable = next(card for card in range(WILD) if not matching & (1 << card))
                to_draw += [*[unplayable] * (count - 1), WILD]
        return to_draw

    def _compare(
        self, states: States, logged: int, index: int, has_begun: bool = False
    ) -> tuple[int, dict[int, Item]]:
        """Match a move's events with the items from `index` on.

        Returns the index after the last, and each event under the index of its item. The items
        in between that have no event are early reshuffles. A pass `has_begun` with no event.
        """
        matched: dict[int, Item] = {}
        for event in _events_since(states[0], logged):
            kinds = self.kind_at(index), self.kind_at(index + 1)
            if (matched or has_begun) and kinds == ("reshuffle", event["kind"]):
                index += 1
            item = self.items[index] if index < len(self.items) else None
            if item is None or item["kind"] != event["kind"]:
                if event["kind"] in _MAY_BE_LEFT_OUT:
                    continue
                raise Impossible(index, f"By the rules, this comes here: {event}.")
            if any(item.get(key, event.get(key)) != event.get(key) for key in _EVENT_PARTS):
                raise Impossible(index, f"By the rules, it would be {event}.")
            if event["kind"] in DRAWS and event["seat"] == self.seat:
                self._check_size(index, item.get("cards", ()), event["count"])
            elif item.get("cards") and not self._shows_a_hand(event):
                raise Impossible(index, f"Seat {self.seat} sees no 'cards' here. Leave them out.")
            matched[index] = event
            index += 1
        return index, matched

    def _shows_a_hand(self, event: Item) -> bool:
        if event["kind"] in _CHALLENGES:
            return event["seat"] == self.seat
        return event["kind"] == "deal" or self._moves_own_hand(event)

    def _with_scores(
        self, so_far: GameSoFar, before: States, after: States, move: int, index: int
    ) -> States:
        """The move again, so that it ends with the scores that unknown cards really made."""
        players = self.rules.players
        least = after["scores"][0, :players]
        most = self._try(so_far, before, move, _HIGHEST_SCORING)["scores"][0, :players]  # type: ignore[index]
        scores = self.items[index].get("scores")
        if scores is None and self.rules.scoring != "none" and (least != most).any():
            raise Impossible(index, "Give 'scores': each seat's total after this.")
        scores = least if scores is None else np.array(scores)
        if (scores < least).any() or (scores > most).any():
            bounds = f"from {least.tolist()} to {most.tolist()}"
            raise Impossible(index, f"The cards that are left allow scores {bounds}.")
        if self.rules.teams and (scores != np.roll(scores, players // 2)).any():
            raise Impossible(index, "Partners have the same score.")
        shifted = copy_states(before)
        for field in ("scores", "round_scores"):
            shifted[field][0, :players] += (scores - least).astype(shifted[field].dtype)
        return self._try(so_far, shifted, move, _LOWEST_SCORING)  # type: ignore[return-value]


def _events_since(state: Any, logged: int) -> list[Item]:
    ring = state["events"]
    indices = range(logged, state["event_count"])
    return [event_parts(ring.item(index % RECENT_EVENTS), CLASSIC_CATALOG) for index in indices]


def _has_drawn_since_playing(state: Any, seat: int) -> bool:
    for event in reversed(_events_since(state, max(state["event_count"] - RECENT_EVENTS, 0))):
        if event.get("seat") == seat and event["kind"] in ("play", *DRAWS):
            return event["kind"] != "play"
    return True  # It can't be told any more.


def _unknown_cards(state: Any) -> Any:
    """By seat, how many of its cards have no name."""
    return state["hand_sizes"] - state["hands"].sum(1)


def _check_copies(state: Any, index: int, holder: int | None = None) -> None:
    """Refuse more copies of a card than the deck has, in the discards and in hands, or one hand."""
    held = state["hands"].sum(0) if holder is None else state["hands"][holder]
    extra = held + state["discarded"] > state["deck"]
    if extra.any():
        card = extra.argmax()
        raise Impossible(index, _too_many(CARD_NAMES[card], state["deck"][card]))


def _too_many(card: str, copies: int) -> str:
    if not copies:
        return f"The deck has no {card!r}."
    return f"That makes {copies + 1} of {card!r} in the hands and discards, of the deck's {copies}."
