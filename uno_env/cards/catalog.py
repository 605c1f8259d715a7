"""The ids of one deck's cards and actions, and forgiving readers of their names."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from uno_env._support.checks import is_whole
from uno_env.cards.card import Card
from uno_env.cards.editions import BLANK_CARD, CLASSIC, DECKS, FLIP_BACKS, Side
from uno_env.cards.ids import ACTION_NAMES, COLORS, MAX_PLAYERS, NONE, RANKS, SHORT_NAMES
from uno_env.cards.names import canonical_name, color_in, has_color, short_list, unknown_name
from uno_env.errors import IllegalActionError, UnoError, short_repr, unknown

_ANSWERS = ("draw", "pass", "challenge", "uno", "catch")
# Records and decks give these words a meaning of their own.
_RESERVED = ("fine", "forfeit", "wrong card", "color", "swap", "target", *DECKS)


class Face(NamedTuple):
    """What one side of a card shows. `color` counts within that side, and is NONE for a wild."""

    name: str
    card: Card
    color: int


class NamedAction(int):
    """An action's id that knows its name, so that it means the same move under any deck."""

    name: str

    @classmethod
    def of(cls, action: int, name: str) -> Self:
        named = cls(action)
        named.name = name
        return named


class Catalog:
    """Every kind of card that a deck can have, and every action, in order of id.

    A one-sided card is named by its face, and a two-sided one by both, as `red 1/pink 3`.
    `faces[side][card]` is what it shows, and `colors[side]` are that side's colours. `box` has the
    copies of each card in the edition's box, with the new cards and all the blanks.
    """

    def __init__(
        self,
        edition: str,
        sides: Sequence[Side],
        actions: Sequence[str] = (),
        short_names: Sequence[str] = (),
    ) -> None:
        self.edition = edition
        self.colors = tuple(side.colors for side in sides)
        self.is_two_sided = len(sides) == 2
        by_side = [_faces_of(side) for side in sides]
        box = _pairs(*by_side) if self.is_two_sided else {(f,): f.card.copies for f in by_side[0]}
        self.faces: tuple[tuple[Face, ...], ...] = tuple(zip(*box, strict=True))
        self.box = tuple(box.values())
        self.face_names = tuple(tuple(face.name for face in side) for side in self.faces)
        self.cards = tuple("/".join(face.name for face in faces) for faces in box)
        self.by_name = tuple(
            _by_name(faces) for faces in zip(self.face_names, self.face_names[::-1], strict=True)
        )
        self.short_names = tuple(short_names or (card.replace(" ", "_") for card in self.cards))

        self.actions = tuple(actions or self._listed_actions(by_side))
        self.action_ids = {name: action for action, name in enumerate(self.actions)}
        self.named_actions = tuple(map(NamedAction.of, range(len(self.actions)), self.actions))
        self._action_keys = {canonical_name(name): at for name, at in self.action_ids.items()}
        self._card_keys: list[dict[str, list[int]]] = [{} for _ in sides]
        for side, keys in enumerate(self._card_keys):
            for card, face in enumerate(self.faces[side]):
                # Where a card is meant, a colour beside a wild is ignored: RLCard gives each one.
                for key in {face.name, *map(canonical_name, {face.name, *self.plays(face, side)})}:
                    keys.setdefault(key, []).append(card)
        self._card_ids = {
            name: card
            for names in (self.cards, self.short_names)
            for card, name in enumerate(names)
        }

    def plays(self, face: Face, side: int = 0) -> list[str]:
        """The actions that play a face: one for each colour if its player names one."""
        if face.card.wild and face.card.draw != "roulette" and self.colors[side]:
            return [f"{face.name} {color}" for color in self.colors[side]]
        return [face.name]

    def _listed_actions(self, by_side: list[list[Face]]) -> Iterable[str]:
        for side, faces in enumerate(by_side):
            yield from (play for face in faces for play in self.plays(face, side))
        yield from _ANSWERS
        yield from (f"color {color}" for colors in self.colors for color in colors)
        has_targets = any(face.card.target == "chosen" for face in by_side[0])
        for word in ("swap", "target") if has_targets else ("swap",):
            yield from (f"{word} {distance}" for distance in range(1, MAX_PLAYERS))

    def cards_named(self, text: str, side: int = 0) -> list[int]:
        """The ids of the cards that the text may name: by its whole name, or by one side's face."""
        if text in self._card_ids:
            return [self._card_ids[text]]
        if self.is_two_sided and "/" in text:
            light, _, dark = (part.replace("/", "") for part in text.partition("/"))
            backs = self.cards_named(dark, 1)
            return [card for card in self.cards_named(light, 0) if card in backs]
        keys = self._card_keys[side]
        return keys.get(text if text in keys else canonical_name(text), [])

    def find_card(self, text: str) -> int | None:
        """The id of the card that the text names, if it names just one."""
        found = self.cards_named(text)
        return found[0] if len(found) == 1 else None

    def card_id(self, card: object) -> int:
        """The id of a named card."""
        if isinstance(card, str) and (found := self.find_card(card)) is not None:
            return found
        raise self.unknown_card(card)

    def card_ids(self, name: str, cards: object) -> list[int]:
        """The ids of a user's list of cards. `name` says what the list is, for a message."""
        return [self.card_id(card) for card in short_list(name, cards, "['red 5', 'wild']")]

    def unknown_card(self, given: object, side: int | None = None) -> UnoError:
        """Why a name is none of a card, or with `side`, none of a face of that side either."""
        names = self.cards if side is None else self.face_names[side]
        shown = [name for name in dict.fromkeys(names) if not name[-1:].isdigit() or "+" in name]
        examples = dict.fromkeys([names[min(5, len(names) - 1)], *shown[:1], *shown[-3:]])
        accepted = f"Cards are named like {', '.join(map(repr, examples))}"
        return UnoError(unknown_name("card", given, names, accepted))

    def color_id(self, color: object, side: int = 0) -> int:
        """The id of a named colour, which counts within its side."""
        colors = self.colors[side]
        if isinstance(color, str) and (name := color_in(color)) in colors:
            return colors.index(name)
        raise UnoError(unknown("colour", color, colors, "" if colors else "The deck has none."))

    def find_action(self, text: str) -> int | None:
        """The id of the action that the text names, if it names one."""
        found = self.action_ids.get(text)
        return self._action_keys.get(canonical_name(text)) if found is None else found

    def action_id(self, action: Any) -> int:
        """The id of an action given by id or by name, spelled loosely (`"Red 5"`, `"r5"`)."""
        if type(action) is int and 0 <= action < len(self.actions):
            return action
        if isinstance(action, str | NamedAction):
            name = action if isinstance(action, str) else action.name
            if (found := self.find_action(name)) is None:
                raise IllegalActionError(unknown_name("action", name, self.actions, self._accepted))
            return found
        # A network's argmax comes as an array or a tensor with no dimensions.
        number = action.item() if getattr(action, "shape", None) == () else action
        if is_whole(number) and 0 <= number < len(self.actions):
            return int(number)
        raise IllegalActionError(f"{short_repr(action)} is not an action. {self._accepted}.")

    @property
    def _accepted(self) -> str:
        wilds = [self.plays(face)[-1] for face in self.faces[0] if face.card.wild]
        examples = dict.fromkeys([self.actions[5], *wilds[:1], "draw", "pass"])
        return (
            f"An action is a whole number from 0 to {len(self.actions) - 1}, or a name like "
            f"{', '.join(map(repr, examples))}"
        )


def _faces_of(side: Side) -> list[Face]:
    """Each colour's cards, and then the wild ones."""
    colored = [
        Face(f"{color} {card.name}", card, index)
        for index, color in enumerate(side.colors)
        for card in side.cards
        if not card.wild
    ]
    return [*colored, *(Face(card.name, card, NONE) for card in side.cards if card.wild)]


def _by_name(sides: tuple[Sequence[str], Sequence[str]]) -> tuple[Any, Any]:
    """The cards' ids in the alphabetical order of their faces and then backs, and those faces."""
    order = np.lexsort(sides[::-1])
    return order, np.array(sides[0], object)[order]


def _pairs(light: list[Face], dark: list[Face]) -> Counter[tuple[Face, ...]]:
    by_name = {face.name: face for face in dark}
    return Counter((face, by_name[back]) for face in light for back in FLIP_BACKS[face.name])


# Its actions were listed before any other deck's, and so have an order of their own.
CLASSIC_CATALOG = Catalog(
    CLASSIC, [Side(COLORS, (*DECKS[CLASSIC][0].cards, BLANK_CARD))], ACTION_NAMES, SHORT_NAMES
)


@functools.lru_cache(maxsize=1024)
def catalog_of(edition: str, has_colors: bool, has_blanks: bool, new: tuple[Card, ...]) -> Catalog:
    """The catalog of an edition, or of a part of it, with any cards that are added."""
    if edition == CLASSIC and has_colors and not new:
        return CLASSIC_CATALOG
    first, *others = DECKS[edition]
    side = Side(first.colors if has_colors else (), (*first.cards, *[BLANK_CARD] * has_blanks))
    for card in new:
        _check_new_card(card, side)
        side = side._replace(cards=(*side.cards, card))
    return Catalog(edition, [side, *others])


def _check_new_card(card: Card, side: Side) -> None:
    """Refuse a card that needs colours which the deck lacks, or that could be taken for another."""
    if not side.colors and (not card.wild or isinstance(card.draw, str)):
        raise UnoError(f"The card {card.name!r} needs colours, and the deck has no coloured card.")
    if has_color(card.name):
        raise UnoError(f"The name {card.name!r} has a colour, or its initial, in it. Leave it out.")
    names = [*(other.name for other in side.cards), *RANKS[:10], "blank", *_ANSWERS, *_RESERVED]
    names += (f"{word} {seats}" for word in ("swap", "target") for seats in range(1, MAX_PLAYERS))
    key = canonical_name(card.name)
    for name in names:
        if canonical_name(name) == key:
            raise UnoError(f"The new card {card.name!r} reads as {name!r}. Give it another name.")
    if not any(sign.isalpha() or sign == "+" for sign in key):
        raise UnoError(f"The name {card.name!r} needs a letter or a +, or it reads as a count.")


def action_id(action: int | str | np.integer) -> int:
    """The classic deck's id of an action given by id or by name, spelled loosely (`"r5"`).

    The id of a name remembers it, so a single game of any deck takes it as that move. For a mask
    or a batch of another deck, use `rules.actions.index(name)`.
    """
    if isinstance(action, str):
        return CLASSIC_CATALOG.named_actions[CLASSIC_CATALOG.action_id(action)]
    return action if type(action) is NamedAction else CLASSIC_CATALOG.action_id(action)


def action_name(action: int | str | np.integer) -> str:
    """The canonical name of an action, such as `"wild blue"`.

    It takes the `legal_actions` of any game. Any other id is taken to be the classic deck's, so
    for one from a mask or a batch of another deck, use `rules.actions[id]`.
    """
    return action.name if type(action) is NamedAction else ACTION_NAMES[action_id(action)]
