"""What a card is and does. The built-in cards and a user's own have the same fields."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import KW_ONLY, MISSING, dataclass
from typing import Any, ClassVar, Literal

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with, parse_json
from uno_env._support.settings import check_settings, read_keys, read_number, setting, settings_of
from uno_env.errors import UnoError, short_repr

MAX_DECK = 250
# With so many, the largest edition still has under 128 kinds of card, as the engine needs.
MAX_NEW_CARDS = 14
MAX_DRAW, MAX_SKIP, MAX_NAME_LENGTH = 50, 9, 24

_NAME = re.compile(r"[\w+][\w+ -]*")
_EXAMPLE = "{'name': 'storm', 'wild': True, 'draw': 1, 'target': 'others'}"
_HANDS = {
    "swap": "Its player swaps hands with another.",
    "pass": "Every hand goes to the next player.",
    "shuffle": "All hands are pooled and dealt out.",
}
_DRAWERS = {
    "next": "The next player draws {} and loses the turn.",
    "chosen": "Its player chooses another, who draws {}.",
    "others": "Every other player draws {}.",
}


@dataclass(frozen=True, repr=False)
class Card:
    """One symbol of a deck, for `Rules(new_cards=...)`. A coloured card comes in each colour.

    Its effects act in the order `discard_color`, `hands`, `reverse`, `draw`, `skip`. It may draw up
    to 50 cards, skip up to 9 players and score up to 100 points. Fields with no clear meaning
    together are refused, and so is a name that reads as another card or action.
    """

    flips: ClassVar[bool] = False

    name: str = setting(MISSING, "A coloured card is then called `red NAME`, and so on.")  # type: ignore[assignment]
    _: KW_ONLY
    wild: bool = setting(False, "It goes on anything, and its player names the colour.")
    copies: int = setting(1, "For each colour, or in all if it is wild.", low=1, high=MAX_DECK)
    points: int | None = setting(None, "What it scores: 20, or 50 if it is wild.", high=100)
    draw: int | Literal["to_color", "roulette"] = setting(
        0, "Cards to draw. `to_color`: until the colour in force. `roulette`: the victim names it."
    )
    target: Literal["next", "chosen", "others"] = setting("next", "Who draws.")
    skip: int | Literal["all"] = setting(0, "Players who lose their turn.")
    reverse: bool = setting(False, "The direction of play changes.")
    hands: Literal["stay", "swap", "pass", "shuffle"] = setting("stay", "How whole hands move.")
    discard_color: bool = setting(False, "The hand's other cards of its colour go under it.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _checked_name(self.name))
        with errors_prefixed_with(f"The card {self.name!r}"):
            check_settings(self)
            draw = _count_or_word("draw", self.draw, MAX_DRAW, "to_color", "roulette")
            object.__setattr__(self, "draw", draw)
            object.__setattr__(self, "skip", _count_or_word("skip", self.skip, MAX_SKIP, "all"))
            _check_meaning(self)
        if self.points is None:
            object.__setattr__(self, "points", self._usual_points)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Card":
        """A card from a table of its fields, as people type them."""
        declared = settings_of(Card)
        fields = read_keys(values, list(declared), "card field")
        if "name" not in fields:
            raise UnoError(f"A new card needs a name, as in {_EXAMPLE}.")
        name = _checked_name(fields.pop("name"))
        with errors_prefixed_with(f"The card {name!r}"):
            fields = {key: declared[key].read(value) for key, value in fields.items()}
        return cls(name, **fields)

    def to_dict(self) -> dict[str, Any]:
        """The name and the fields that aren't at their defaults, fit for JSON and `from_dict`."""
        defaults = {name: field.default for name, field in settings_of(Card).items()}
        defaults["points"] = self._usual_points
        values = {name: getattr(self, name) for name in defaults}
        return {name: value for name, value in values.items() if value != defaults[name]}

    def describe(self) -> str:
        """What it does, in plain words. It is empty for a card that does nothing."""
        sentences = [
            self.discard_color and "Its player's other cards of that colour go under it.",
            _HANDS.get(self.hands),
            self.reverse and "The direction of play changes.",
            self._draw_in_words(),
            self.reverse and self.is_penalty and "Between two players, that is its own player.",
            self._skip_in_words(),
            self.flips and "Every card is turned over, and play goes on with the other side.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    @property
    def is_number(self) -> bool:
        """Whether it is one of 0 to 9."""
        return self.name.isdigit()

    @property
    def is_penalty(self) -> bool:
        """Whether the next player draws for it, and may answer as the rules allow."""
        return self.draw not in (0, "roulette") and self.target == "next"

    @property
    def can_open(self) -> bool:
        """Whether it may open a round: a number, a plain wild, or a skip, reverse or penalty."""
        if self.hands != "stay" or self.discard_color or self.target != "next":
            return False
        effects = bool(self.skip) + self.reverse + bool(self.draw)
        return self.is_number or effects == (0 if self.wild else 1)

    @property
    def _usual_points(self) -> int:
        return 50 if self.wild else 20

    def _draw_in_words(self) -> str:
        if self.draw == "roulette":
            return (
                "The next player names a colour, draws face up until it comes, and loses the turn."
            )
        counts = {"to_color": "until the colour in force comes", 1: "1 card"}
        amount = counts.get(self.draw, f"{self.draw} cards")
        return _DRAWERS[self.target].format(amount) if self.draw else ""

    def _skip_in_words(self) -> str:
        if self.skip in (0, 1):
            return "The next player loses the turn." if self.skip else ""
        players = "All the other" if self.skip == "all" else f"The next {self.skip}"
        return f"{players} players lose their turn."

    def __repr__(self) -> str:
        name, *fields = self.to_dict().items()
        return f"Card({name[1]!r}{''.join(f', {key}={value!r}' for key, value in fields)})"


class FlipCard(Card):
    """The card that turns a two-sided deck over."""

    flips = True


def _checked_name(name: object) -> str:
    text = unicodedata.normalize("NFC", " ".join(name.split())) if isinstance(name, str) else ""
    # Many scripts write their vowels as marks on a letter.
    letters = text[:1] + "".join(s for s in text[1:] if unicodedata.category(s) not in ("Mn", "Mc"))
    if len(text) > MAX_NAME_LENGTH or not _NAME.fullmatch(letters):
        raise UnoError(
            f"A card's name is text of up to {MAX_NAME_LENGTH} letters, digits, spaces and the "
            f"signs + and -, like 'storm' or '+3', not {short_repr(name)}."
        )
    return text


def _count_or_word(name: str, value: object, most: int, *words: str) -> int | str:
    value = read_number(value)
    word = checks.plain_name(value).replace("colour", "color") if isinstance(value, str) else None
    if word in words:
        return word
    if checks.is_whole(value) and 0 <= value <= most:
        return int(value)
    raise UnoError(
        f"{name} must be a whole number from 0 to {most}, or {' or '.join(map(repr, words))}, "
        f"not {short_repr(value)}."
    )


def _check_meaning(card: Card) -> None:
    """Refuse fields that have no clear meaning together."""
    has_more = card.target != "next" or card.skip or card.reverse or card.hands != "stay"
    if card.draw == "roulette" and (has_more or not card.wild):
        raise UnoError("draw='roulette' needs a wild card that does nothing else.")
    if "wild" in card.name.lower().split() and not card.wild:
        raise UnoError("Its name says that it is wild. Give wild=True, or another name.")
    if card.skip and card.is_penalty:
        raise UnoError("A penalty already costs its victim the turn. Leave out skip.")
    if card.discard_color and card.wild:
        raise UnoError("A wild card has no colour to discard. Leave out wild or discard_color.")
    if card.target != "next" and not card.draw:
        raise UnoError(f"target={card.target!r} says who draws, so give draw too.")
    if card.hands == "shuffle" and card.draw:
        raise UnoError("One card can't both deal the hands afresh and make a player draw.")


def is_json(cards: object) -> bool:
    return isinstance(cards, str) and cards.lstrip().startswith(("[", "{"))


def read_new_cards(cards: Any) -> tuple[Card, ...]:
    """The cards in a list of `Card`s or of their tables, in a table of those by name, or JSON."""
    if is_json(cards):
        with errors_prefixed_with("new_cards"):
            cards = parse_json(cards)
    if isinstance(cards, Mapping) and all(isinstance(each, Mapping) for each in cards.values()):
        cards = [{"name": name, **fields} for name, fields in cards.items()]
    elif cards is None or isinstance(cards, Card | Mapping):
        cards = [cards] if cards else []
    if not isinstance(cards, list | tuple):
        raise UnoError(f"new_cards must be a list like [{_EXAMPLE}], not {short_repr(cards)}.")
    if len(cards) > MAX_NEW_CARDS:
        raise UnoError(f"new_cards can list up to {MAX_NEW_CARDS} cards, not {len(cards):,}.")
    return tuple(card if type(card) is Card else Card.from_dict(card) for card in cards)
