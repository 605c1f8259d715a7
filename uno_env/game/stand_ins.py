"""Readying a game of which only one seat's side is known, so that the engine can make a move.

The other hands hold only the cards that the seat knows. Before a move, they and the draw pile get
the cards that the history shows, and stand-ins for those that it doesn't. Nobody sees an offer that
another seat declines, so stand-ins make the engine offer every run, jump-in and drawn card that the
seat can't rule out.

Sets of cards are Python's integers here, with a bit for each id.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_env.cards import NONE, Catalog
from uno_env.engine import following
from uno_env.engine import state as engine
from uno_env.engine.compiler.wide_bits import as_field, read_bits
from uno_env.engine.deck import IMPOSED
from uno_env.engine.effects import CLASSIC_DRAW
from uno_env.engine.faces import TO_COLOR, faces_in
from uno_env.engine.state import RECENT_EVENTS, States
from uno_env.game.history import DRAWS, Item, event_parts
from uno_env.game.impossible import Impossible, check_cards, check_size
from uno_env.game.view_format import CHALLENGES, PLAYS, count_drawn
from uno_env.game.words import count_cards
from uno_env.rules import Rules

_ANY = -1  # the set of all cards
_BEFORE_JUMP_IN = (
    engine.ASK_RUN,
    engine.ASK_SWAP,
    engine.ASK_UNO,
    engine.ASK_CATCH,
    engine.ASK_JUMP_IN,
)


class Guess(NamedTuple):
    """Which stand-ins to take. Between them, the guesses bound what unknown cards can score."""

    is_highest: bool = False
    finds_color: bool = True  # A draw to a colour may also have ended as the cards ran out.


class _Wanted(NamedTuple):
    """A card of the pile: one of `cards`, and as far as that allows, of each set in `better`."""

    item: int
    seat: int
    cards: int
    better: tuple[int, ...] = ()


@functools.lru_cache(maxsize=256)
def _showing(catalog: Catalog, side: int) -> Mapping[str, int]:
    """The cards that have each face on that side."""
    cards: dict[str, int] = defaultdict(int)
    for card, name in enumerate(catalog.face_names[side]):
        cards[name] |= 1 << card
    return dict(cards)


@functools.lru_cache(maxsize=256)
def _by_points(catalog: Catalog, side: int, is_highest: bool) -> list[int]:
    points = [face.card.points or 0 for face in catalog.faces[side]]
    return sorted(range(len(points)), key=points.__getitem__, reverse=is_highest)


def _set_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


class StandIns:
    """Changes `states` for the move that `shown` tells of: the history's next items, by index."""

    def __init__(
        self, rules: Rules, seat: int, states: States, shown: dict[int, Item], guess: Guess
    ) -> None:
        self._rules, self._seat, self._catalog = rules, seat, rules._catalog
        self._states, self._state, self._shown, self._guess = states, states[0], shown, guess
        self._faces, self._side = faces_in(states), states["side"].item()
        self._top, self._color = states["top"].item(), states["color"].item()
        self._player = NONE  # who plays a card in this move
        self._leaving: list[int] = []  # that card, and any that go under it

    def for_deal(self) -> None:
        """Stack the deck. The state must be on the light side."""
        (index, deal), rules = next(iter(self._shown.items())), self._rules
        self._top = self._catalog.card_id(deal["card"])
        self._color = int(self._faces["color"][self._top])
        dealt = [_ANY] * (rules.players * rules.hand_size)
        hands = {
            seat: [self._with_back(back, index) for back in backs]
            for seat, backs in enumerate(deal.get("backs", ()) if self._is_two_sided else ())
        }
        hands[self._seat] = [1 << card for card in self._ids(deal["cards"])]
        depths = np.empty(rules.hand_size, np.int64)
        for seat, hand in hands.items():
            following.depths_in_deal(self._states, deal["seat"], seat, depths)
            for depth, cards in zip(depths.tolist(), hand, strict=False):
                dealt[depth] = cards
        after = [self._pick(each.cards, *each.better) for each in self._wanted()]
        # With an opener below it, the engine puts back a card that can't open.
        opener = self._pick(_ANY, self._set("openers"), self._set("numbers"))
        self._impose([*map(self._pick, dealt), self._top, *after], opener)

    def for_move(self, move: int) -> None:
        """Name the cards that the move shows, and put those that it draws on the pile."""
        for index, item in self._shown.items():
            kind = item["kind"]
            if kind in PLAYS:
                self._color = int(self._faces["color_after"][move])
                self._name_played_card(index, item)
            elif kind == "discard" and item["seat"] == self._player != self._seat:
                self._leaving += self._ids(item["cards"])
                self._name_cards(index, self._player, self._leaving)
            elif kind in CHALLENGES and self._state["challengeable"]:
                self._settle_bluff(index, item)
            elif kind in ("swap", "rotate") and (giver := self._giver(item)) != NONE:
                self._name_hand(index, giver, self._ids(item.get("cards", ())))
        if pooling := self._first("shuffle_hands"):
            self._deal_pooled_hands(pooling)
        else:
            self._stack_pile()
        self._invite_offers()
        if self._guess.is_highest:  # Of another colour, it is neither discarded nor offered.
            card = self._pick(~self._of_color(self._faces["color"][self._top]))
            for seat, count in enumerate(self._unknown()):
                self._add(seat, [card] * count)

    @property
    def _is_two_sided(self) -> bool:
        return self._catalog.is_two_sided

    def _ids(self, names: Iterable[str]) -> list[int]:
        return list(map(self._catalog.card_id, names))

    def _set(self, name: str) -> int:
        return read_bits(self._faces[name])

    def _of_color(self, color: int) -> int:
        return read_bits(self._faces["of_color"][color])

    def _with_back(self, back: str, index: int) -> int:
        if back not in (backs := _showing(self._catalog, 1 - self._side)):
            raise Impossible(index, f"{back!r} is on the side in play, so it is no card's back.")
        return backs[back]

    def _like(self, card: int, side: int) -> int:
        """The cards that have the same face on that side."""
        return _showing(self._catalog, side)[self._catalog.face_names[side][card]]

    def _matching(self) -> int:
        matches = np.empty(len(self._catalog.cards), bool)
        following.mark_matching(self._states, matches)
        return int.from_bytes(np.packbits(matches, bitorder="little").tobytes(), "little")

    def _pick(self, cards: int, *better: int) -> int:
        """One of `cards` that suits the guess, from as many of the `better` sets as allow it."""
        ranked = _by_points(self._catalog, self._side, self._guess.is_highest)
        cards &= (1 << len(ranked)) - 1
        for others in better:
            cards = cards & others or cards
        return next(card for card in ranked if cards >> card & 1)

    def _first(self, kind: str) -> Item | None:
        return next((item for item in self._shown.values() if item["kind"] == kind), None)

    def _unknown(self) -> list[int]:
        """By seat, how many cards of a hand that is still in have no name."""
        return np.maximum(self._state["hand_sizes"] - self._state["hands"].sum(1), 0).tolist()

    def _add(self, seat: int, cards: Sequence[int]) -> None:
        for card in cards:
            self._state["hands"][seat, card] += 1
        self._pretend(seat, _set_of(cards))

    def _pretend(self, seat: int, cards: int) -> None:
        """The set of a hand's cards alone decides an offer, so the counts can stay true."""
        sets = self._state["hand_sets"]
        sets[seat] = as_field(read_bits(sets[seat]) | cards, sets.dtype)

    def _held(self, seat: int) -> Counter[int]:
        hand = self._state["hands"][seat]
        return Counter({card: hand.item(card) for card in hand.nonzero()[0].tolist()})

    def _size(self, seat: int) -> int:
        return int(self._state["hand_sizes"][seat] + self._state["aside"][seat])

    def _name_cards(self, index: int, holder: int, cards: Sequence[int]) -> None:
        """The hand has at least these."""
        held = self._held(holder)
        if not (new := list((Counter(cards) - held).elements())):
            return
        if held.total() + len(new) > self._size(holder):
            name = self._catalog.cards[new[-1]]
            raise Impossible(index, f"Seat {holder} is known to hold no {name}.")
        self._add(holder, new)
        check_cards(self._catalog, self._states, index)

    def _name_hand(self, index: int, holder: int, hand: list[int]) -> None:
        """The hand has just these, once its holder has played."""
        leaving = self._leaving if holder == self._player else []
        check_size(index, hand, self._size(holder) - len(leaving), self._seat)
        for card in self._held(holder) - Counter(hand + leaving):
            raise Impossible(index, f"That hand is known to hold {self._catalog.cards[card]!r}.")
        self._name_cards(index, holder, hand + leaving)

    def _name_played_card(self, index: int, item: Item) -> None:
        state, seat, card = self._state, item["seat"], self._catalog.card_id(item["card"])
        self._player, self._top, self._leaving = seat, card, [card]
        if seat == self._seat:
            return
        just_drawn, copies = state["phase"] == engine.ASK_DRAWN, 1
        if just_drawn and not self._is_two_sided:
            copies += state["hands"].item(seat, card)
        elif just_drawn and not self._like(state["drawn"], 1 - self._side) >> card & 1:
            raise Impossible(index, "The card that was drawn has another back.")
        self._name_cards(index, seat, [card] * copies)
        state["player"], state["drawn"] = seat, card
        # The engine offers a drawn card only if it matches, and then trusts it.
        if just_drawn and not self._matching() >> card & 1:
            state["phase"] = engine.ASK_TURN
        following.refresh_legal(self._states)

    def _giver(self, item: Item) -> int:
        """Whose hand the seat gets, if any."""
        if item["kind"] == "swap":
            pair = item["seat"], item["target"]
            return sum(pair) - self._seat if self._seat in pair else NONE
        behind = self._seats_in(self._seat, -self._state["direction"])
        return behind[0] if self._seat in behind else NONE

    def _seats_in(self, seat: int, direction: int) -> list[int]:
        """Those who hold cards, from the one after `seat` on."""
        players = self._rules.players
        seats = ((seat + int(direction) * step) % players for step in range(1, players + 1))
        return [other for other in seats if self._state["hand_sizes"][other]]

    def _settle_bluff(self, index: int, item: Item) -> None:
        """Let the challenge of another seat end as it did, unless the cards say otherwise."""
        state, was_bluff = self._state, item["kind"] == "bluff_caught"
        accused, bluff_cards = int(state["last_player"]), read_bits(state["bluff_cards"])
        if accused == self._seat:
            return
        if item["seat"] == self._seat and item.get("cards"):  # Not every table shows the hand.
            self._name_hand(index, accused, self._ids(item["cards"]))
        since = self._kinds_since_playing(accused)
        has_moved = not since.isdisjoint(("swap", "rotate"))
        holds_one = read_bits(state["hand_sets"][accused]) & bluff_cards
        could_hold_one = holds_one or (bluff_cards and (has_moved or self._unknown()[accused]))
        bluff = f"card that makes its {self._catalog.face_names[self._side][self._top]} a bluff"
        if was_bluff and not could_hold_one:
            raise Impossible(index, f"Seat {accused} holds no {bluff}.")
        # A card that came after the play, as for silence, doesn't make it a bluff.
        is_same_hand = not has_moved and since.isdisjoint(DRAWS)
        if not was_bluff and (state["bluffed"] or (holds_one and is_same_hand)):
            raise Impossible(index, f"Seat {accused} holds a {bluff}.")
        state["bluffed"] = was_bluff

    def _kinds_since_playing(self, seat: int) -> set[str]:
        """The kinds of the seat's own events since it played."""
        kinds, count = set[str](), int(self._state["event_count"])
        for index in reversed(range(count)[-RECENT_EVENTS:]):
            event = event_parts(self._state["events"].item(index % RECENT_EVENTS), self._catalog)
            if event.get("seat") == seat:
                if event["kind"] == "play":
                    return kinds
                kinds.add(event["kind"])
        return {"swap"}  # It can't be told any more, so the hand may be any.

    def _unseen_twin(self, placed: Any) -> int:
        """A card with which somebody could jump in, if `placed` leaves one, and else NONE."""
        if not self._rules.jump_in or self._faces["color"][self._top] == NONE:
            return NONE
        left = self._state["deck"] - self._state["discarded"] - placed
        twins = self._like(self._top, self._side) & _set_of(np.flatnonzero(left > 0).tolist())
        return self._pick(twins) if twins else NONE

    def _invite_offers(self) -> None:
        """Make the engine offer each run and jump-in that unknown cards might allow."""
        rules, player, is_play = self._rules, self._player, self._player != NONE
        if not (rules.jump_in or rules.multi_play) or self._first("shuffle_hands"):
            return
        unknown = self._unknown()
        if (
            is_play
            and unknown[player]
            and rules.multi_play
            and self._set("numbers") >> self._top & 1
        ):
            symbol = read_bits(self._faces["of_symbol"][self._faces["symbol"][self._top]])
            self._pretend(player, symbol & ~self._like(self._top, self._side))
        if not is_play and self._state["phase"] not in _BEFORE_JUMP_IN:
            return
        if (twin := self._unseen_twin(self._state["hands"].sum(0))) == NONE:
            return
        for seat in np.flatnonzero(unknown).tolist():
            if seat != player:
                self._pretend(seat, 1 << twin)
            elif self._first("rotate") and not self._set("discarding") >> twin & 1:
                self._add(seat, [twin])  # The play would take it out of a mere set.

    def _deal_pooled_hands(self, item: Item) -> None:
        own = self._ids(item.get("cards", ()))
        placed = np.bincount([*own, *self._leaving], minlength=len(self._state["deck"]))
        if (other := self._unseen_twin(placed)) == NONE:
            other = self._pick(_ANY, ~(1 << self._top))
        seats = self._seats_in(item["seat"], self._state["direction"])
        self._impose(
            [card if seat == self._seat else other for card in own for seat in seats], other
        )

    def _wanted(self) -> list[_Wanted]:
        """The cards that are drawn, and in a two-sided deck the one that is then on top."""
        wanted, index, last, on_top = [], NONE, NONE, _ANY
        for index, item in self._shown.items():
            if item["kind"] in DRAWS and (item["seat"] == self._seat or item["kind"] == "reveal"):
                named = self._ids(item.get("cards", ()))
                wanted += [_Wanted(index, item["seat"], 1 << card) for card in named]
            elif item["kind"] in DRAWS:
                wanted += self._unseen_draws(index, item)
            if self._is_two_sided and item["kind"] in ("deal", *DRAWS) and count_drawn(item):
                last, back = index, item.get("pile_back")
                on_top = self._with_back(back, index) if back else _ANY
        return [*wanted, _Wanted(last, NONE, on_top)] if self._is_two_sided else wanted

    def _unseen_draws(self, index: int, item: Item) -> list[_Wanted]:
        """Another seat's cards, such that its draw stops where it did."""
        count = count_drawn(item)
        cards = [_ANY] * count
        if self._is_two_sided and count:
            if len(item.get("backs", ())) != count:
                raise Impossible(index, f"Give the 'backs' of the {count_cards(count)} drawn.")
            cards = [self._with_back(back, index) for back in item["backs"]]
        better: list[tuple[int, ...]] = [()] * count
        if item["kind"] == "draw":
            matching, restricted = self._matching(), self._set("wild_penalties")
            fits = matching, ~restricted, ~self._set("discarding")
            better = [*[(~matching, restricted | ~matching)] * (count - 1), fits]
        elif item["kind"] == "penalty" and self._faces["draws"][self._top] == TO_COLOR:
            more = self._rules.challenge_penalty if self._first("challenge_failed") else 0
            if self._first("bluff_caught"):
                more = max(self._rules.bluff_penalty - CLASSIC_DRAW, 0)
            color, place = self._of_color(self._color), count - more - 1
            finds = self._guess.finds_color
            better = [(color if finds and at == place else ~color,) for at in range(count)]
        return [_Wanted(index, item["seat"], *pair) for pair in zip(cards, better, strict=False)]

    def _stack_pile(self) -> None:
        """Put the wanted cards on the pile. Those that it can't hold come from the reshuffle."""
        state, wanted, flip = self._state, self._wanted(), self._first("flip")
        pile, size, bottom = state["draw_pile"], int(state["draw_size"]), _ANY
        if self._is_two_sided:
            if size:
                self._narrow(wanted, 0, self._like(pile[size - 1], 1 - self._side), "top")
            if state["bottom_is_seen"] and 0 < size <= len(wanted):
                self._narrow(wanted, size - 1, self._like(pile[0], self._side), "last")
            if flip:  # It shows the pile's last card, which may also be its first.
                bottom = _showing(self._catalog, self._side).get(flip.get("pile_back", ""), _ANY)
                wanted[-1] = wanted[-1]._replace(better=(bottom,))
                if size > len(wanted) and not state["bottom_is_seen"]:
                    pile[0] = self._pick(bottom)
                self._name_turned_hands(flip, wanted)
        cards = [self._pick(each.cards, *each.better) for each in wanted]
        pile[max(size - len(cards), 0) : size] = cards[:size][::-1]
        self._impose(cards[size:], self._pick(bottom))
        if self._rules.draw_four == "enforced" and (draw := self._first("draw")):
            # A card that matches doesn't end a draw if the hand makes it dishonest.
            matching = self._matching()
            if draw["seat"] != self._seat and matching & _set_of(cards[: count_drawn(draw)][:-1]):
                self._pretend(draw["seat"], matching)

    def _narrow(self, wanted: list[_Wanted], depth: int, cards: int, which: str) -> None:
        if not (left := wanted[depth].cards & cards):
            reason = f"That doesn't fit the face that was seen of the pile's {which} card."
            raise Impossible(wanted[depth].item, reason)
        wanted[depth] = wanted[depth]._replace(cards=left)

    def _name_turned_hands(self, flip: Item, wanted: list[_Wanted]) -> None:
        """A Flip shows every hand, with any cards that are drawn just before it."""
        index = max(self._shown)
        for holder, names in enumerate(flip.get("hands", ())):
            if holder == self._seat or not names:
                continue
            hand = Counter(self._ids(names))
            known = self._held(holder) - Counter(self._leaving * (holder == self._player))
            drawn = [depth for depth, each in enumerate(wanted) if each.seat == holder]
            for depth in sorted(drawn, key=lambda depth: wanted[depth].cards.bit_count()):
                if not (cards := wanted[depth].cards & _set_of(hand - known)):
                    raise Impossible(index, f"The hand of seat {holder} lacks a card that it drew.")
                hand[card := self._pick(cards)] -= 1
                wanted[depth] = wanted[depth]._replace(cards=1 << card)
            self._name_hand(index, holder, list(hand.elements()))

    def _impose(self, cards: list[int], rest: int) -> None:
        """Let the move's shuffle bring these cards, and then copies of `rest`."""
        from_the_top = self._state["order"][::-1]
        from_the_top[:] = rest
        from_the_top[: len(cards)] = cards[: len(from_the_top)]
        self._state["supplied_size"] = IMPOSED
