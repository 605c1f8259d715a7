"""A seat's information state as a tensor, for games that are short enough to be held whole."""

import math
from collections.abc import Iterator

import numpy as np

from uno_env.cards import COLORS, Card
from uno_env.cards.editions import BLANK_CARD
from uno_env.engine.state import DECISIONS
from uno_env.errors import UnoError
from uno_env.events import EVENT_KINDS
from uno_env.game.game import View
from uno_env.game.history import DRAWS, Item, items_in
from uno_env.rules import Rules

MOST_CARDS = 16  # The games that can be solved have about ten.
_KINDS = (*EVENT_KINDS, "pass")
_STATUSES = (*DECISIONS, "waiting", "over", "truncated")
_POINTS_SCALE = 100


def has_recall_tensor(rules: Rules) -> bool:
    is_one_finite_round = rules.scoring == "none" and rules.reshuffle == "never"
    return is_one_finite_round and rules.players == 2 and len(rules.cards) <= MOST_CARDS


def _card_named(name: str, rules: Rules) -> Card:
    return rules._catalog.faces[0][rules._catalog.card_id(name)].card


def _steps_of_effect(card: Card, rules: Rules) -> int:
    has_house_rule = card == BLANK_CARD or (rules.seven_zero and card.name in ("7", "0"))
    moves_hands = card.hands != "stay" or has_house_rule
    # Before the cards are drawn, there may be a challenge, or the choice of a target or a colour.
    drawing = card.draw and (3 if card.wild else 2 if card.target == "chosen" else 1)
    return int(drawing) + bool(card.skip or card.reverse) + moves_hands + card.discard_color


def _most_steps(rules: Rules) -> int:
    """A bound on the steps of a seat's history, since each card is drawn and played only once."""
    plays, pile = len(rules.cards) - 1, len(rules.cards) - 2 * rules.hand_size - 1
    # Each play may be followed by one draw of nothing, as a second would end the round.
    for_each_play = 2 + rules.multi_play + rules.jump_in + 3 * (rules.uno_call != "automatic")
    effects = sum(_steps_of_effect(_card_named(name, rules), rules) for name in rules.cards)
    start_and_end = 5  # the deal, its colour, a first and a last draw of nothing, and the result
    return start_and_end + plays * for_each_play + 2 * pile + effects  # a draw, and a pass


class RecallTensor:
    """`tensor` is equal for two views exactly where their information states are.

    `fields` has its parts by name: first the table as it is now, and then a row of each `step_`
    field for each step of the seat's history. A pair of values is the seat's, and then the other's.
    Cards are numbered within the deck, in the order of `rules.cards`.
    """

    def __init__(self, rules: Rules) -> None:
        self._cards = {card: index for index, card in enumerate(dict.fromkeys(rules.cards))}
        self._deck_size, cards, steps = len(rules.cards), len(self._cards), _most_steps(rules)
        shapes = {
            "seat": (2,),
            "status": (len(_STATUSES),),
            "known_cards": (2, cards),
            "top_card": (cards,),
            "color": (len(COLORS),),
            "direction": (1,),
            "penalty": (1,),
            "hand_sizes": (2,),
            "scores": (2,),
            "first_place": (2,),
            "step_kind": (steps, len(_KINDS)),
            "step_seat": (steps, 2),
            "step_card": (steps, cards),
            "step_color": (steps, len(COLORS)),
            "step_count": (steps,),
            "step_cards_seen": (steps, cards),
        }
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.fields = {name: part.reshape(shape) for (name, shape), part in parts}

    def fill(self, seat: int, view: View | None) -> None:
        """Write the seat's view into `tensor`. Before the deal there is none."""
        self.tensor[:] = 0
        self.fields["seat"][seat] = 1
        if view is not None:
            self._write_table(view)
            for row, step in enumerate(_steps_of(view)):
                self._write_step(row, step, seat)

    def _write_table(self, view: View) -> None:
        fields, seats = self.fields, (view.seat, 1 - view.seat)
        unasked = "truncated" if view.is_truncated else "over" if view.is_over else "waiting"
        fields["status"][_STATUSES.index(view.decision or unasked)] = 1
        fields["top_card"][self._cards[view.top_card]] = 1
        if view.color:
            fields["color"][COLORS.index(view.color)] = 1
        fields["direction"][0] = view.direction
        fields["penalty"][0] = view.penalty / self._deck_size
        known_cards, places = view.known_cards, view.places
        for side, seat in enumerate(seats):
            for card in known_cards[seat]:
                fields["known_cards"][side, self._cards[card]] += 1
            fields["hand_sizes"][side] = view.hand_sizes[seat] / self._deck_size
            fields["scores"][side] = view.scores[seat] / _POINTS_SCALE
            fields["first_place"][side] = places is not None and places[seat] == 1

    def _write_step(self, row: int, step: Item, seat: int) -> None:
        fields = self.fields
        if step["kind"] == "position" or row == len(fields["step_kind"]):
            raise UnoError(
                "The information-state tensor holds only games that begin with a deal, and have "
                "no illegal actions or fines for table talk."
            )
        fields["step_kind"][row, _KINDS.index(step["kind"])] = 1
        fields["step_count"][row] = step.get("count", 0) / self._deck_size
        if "seat" in step:
            fields["step_seat"][row, int(step["seat"] != seat)] = 1
        if "card" in step:
            fields["step_card"][row, self._cards[step["card"]]] = 1
        if "color" in step:
            fields["step_color"][row, COLORS.index(step["color"])] = 1
        for card in step.get("cards", ()):
            fields["step_cards_seen"][row, self._cards[card]] += 1


def _steps_of(view: View) -> Iterator[Item]:
    """The seat's history. Cards that are drawn one by one have an order, so each is a step."""
    for item in items_in(view._entries(), view._catalog):
        is_draw = item["kind"] in DRAWS and "cards" in item
        if is_draw and (
            item["kind"] == "draw" or isinstance(_card_named(item["card"], view.rules).draw, str)
        ):
            yield from (item | {"cards": [card]} for card in item["cards"])
        else:
            yield item
