"""Decks as people write them, and back: `2x red 1-9, wild`, `r1 r2 +4`, `classic without 0`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from uno_env._support import checks
from uno_env._support.settings import read_number
from uno_env.cards.ids import (
    BLANK,
    CARD_NAMES,
    CLASSIC_DECK,
    COLOR_OF,
    COLORS,
    COPIES,
    MAX_DECK,
    NONE,
    RANKS,
    SHORT_NAMES,
)
from uno_env.cards.names import canonical_name, card_id, find_card, short_list, unknown_name
from uno_env.errors import UnoError, short_repr

CLASSIC = "classic"
MAX_DECK_TEXT = 4000

_COLOR_NAMES = {f"color {color}" for color in COLORS}
_TIMES = {2: "twice", 3: "three times", 4: "four times"}
_COMMENT_OR_BULLET = re.compile(r"#.*|^ ?([-*•]|\d+[.)]) ", re.MULTILINE)
# Without these, a list or a table of JSON or Python reads as its items.
_BRACKETS_AND_QUOTES = re.compile(r"""[][(){}'"\u2018\u2019“”]""")
_WITHOUT = re.compile(r"\s*(?:classic[\s,]+)?without\b(.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[,;]|\band\b")
_COUNTED = [
    re.compile(r"(?P<count>\d{1,3}) ?[x×*] ?(?P<name>.+)"),
    re.compile(r"[x×] ?(?P<count>\d{1,3}) (?P<name>.+)"),
    re.compile(r"(?P<name>.+?) ?[x×*:=] ?(?P<count>\d{1,3})"),
    re.compile(r"(?P<name>.+) (?P<count>\d{1,3}) ?[x×]"),
]
_BARE_COUNT = re.compile(r"(?P<count>\d{1,3}) (?P<name>.+)")
# The second number may have its colour again, as in `r1-r9`.
_RANGE = re.compile(r"([^\d+]*)(\d) ?(?:[-–—…]|\.\.\.?| to ) ?(?:\1)?(\d)(\D*)")


def read_deck(deck: object) -> Sequence[str]:
    """`CLASSIC`, or another deck as a sorted tuple, so that equal decks make equal rules."""
    if deck is None:
        return CLASSIC
    copies = _copies_in_text(deck) if isinstance(deck, str) else _copies_in_list(deck)
    for card, count in copies.items():
        if card == BLANK:
            raise UnoError("A deck can't list 'blank'. Add blanks with blank_cards.")
        if count > COPIES[card]:
            raise UnoError(
                f"The deck has {count} of {CARD_NAMES[card]!r}, but the classic deck has "
                f"only {COPIES[card]}. Take the others out."
            )
    if all(COLOR_OF[card] == NONE for card in copies):
        raise UnoError("The deck has no coloured card. Add one, such as 'red 1'.")
    names = tuple(CARD_NAMES[card] for card in sorted(copies.elements()))
    return CLASSIC if names == CLASSIC_DECK else names


def _copies_in_list(deck: object) -> Counter[int]:
    """The copies of each card in a list of items, or in a table of their counts."""
    copies: Counter[int] = Counter()
    table = deck if isinstance(deck, Mapping) else None
    for item in short_list("deck", deck if table is None else table.keys(), "['red 5', 'wild']"):
        if not (cards := _cards_of(item)):
            raise _unreadable(item)
        count = 1
        if table is not None:
            label = f"The count of {short_repr(item)}"
            count = checks.whole_number(label, read_number(table[item]), 0, MAX_DECK)
        for card, each in cards.items():
            copies[card] += count * each
    return +copies


def _copies_in_text(text: str) -> Counter[int]:
    if len(text) > MAX_DECK_TEXT:
        raise UnoError(f"A deck as text has at most {MAX_DECK_TEXT:,} characters. List its cards.")
    text = "\n".join(" ".join(line.split()) for line in text.lower().lstrip("\ufeff").splitlines())
    text = _BRACKETS_AND_QUOTES.sub("", _COMMENT_OR_BULLET.sub("", text)).strip(". \n")
    if text == CLASSIC:
        return _classic_copies()
    if without := _WITHOUT.fullmatch(text):
        return _classic_without(_items_in(without[1].lstrip(":")))
    return _copies_in_list(_items_in(text) if _SEPARATOR.search(text) else _lines_or_words(text))


def _items_in(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _SEPARATOR.sub("\n", text).split("\n"))))


def _lines_or_words(text: str) -> list[str]:
    """The items of a text without commas, which has one on each line or one in each word."""
    lines, words = _items_in(text), text.split()
    if all(map(_cards_of, lines)):
        if lines != words and all(map(_cards_of, words)):
            line = next(line for line in lines if " " in line)
            raise UnoError(f"{short_repr(line)} may be one card or two. Put commas between cards.")
        return lines
    has_long_names = any(word.isdigit() or canonical_name(word) in _COLOR_NAMES for word in words)
    return words if any(map(_cards_of, words)) and not has_long_names else lines


def _cards_of(item: object) -> dict[int, int]:
    """The copies of each card in an item like `red 1` or `2x red 1-9`; none if it is no item."""
    if not isinstance(item, str):
        return {}
    if (card := find_card(item)) is not None:
        return {card: 1}
    for count, name in _readings(item, _BARE_COUNT):
        names = _range_of(name)
        if None not in map(find_card, names):
            return dict.fromkeys(map(card_id, names), 1 if count is None else count)
    return {}


def _readings(item: str, *more: re.Pattern[str]) -> list[tuple[int | None, str]]:
    """Each way to part an item into a count and a name, beginning with no count."""
    text = " ".join(item.lower().split())
    for count, words in _TIMES.items():
        text = text.replace(f" {words}", f" x{count}")
    matches = filter(None, (pattern.fullmatch(text) for pattern in (*_COUNTED, *more)))
    return [(None, text), *((int(match["count"]), match["name"]) for match in matches)]


def _range_of(name: str) -> list[str]:
    """The names that `red 1-3` stands for. Any other name stands for itself."""
    if not (match := _RANGE.fullmatch(name)) or match[2] > match[3]:
        return [name]
    return [f"{match[1]}{rank}{match[4]}" for rank in range(int(match[2]), int(match[3]) + 1)]


def _unreadable(item: object) -> UnoError:
    """Why an item of a list of cards is none."""
    accepted = "A deck lists cards like 'red 5', 'wild', '2x green skip' or 'blue 0-9'"
    if not isinstance(item, str):
        return UnoError(unknown_name("card", item, CARD_NAMES, accepted))
    card, _, number = " ".join(item.split()).rpartition(" ")
    if number.isdigit() and _cards_of(card):
        return UnoError(
            f"In {short_repr(item)}, the last number may be a count or another card. Mark a count "
            f"with x, as in {short_repr(f'{card} x{number}')}, and give each card its colour."
        )
    name = _readings(item, _BARE_COUNT)[-1][1]
    first = _range_of(name)[0]
    if canonical_name(first) in RANKS:
        accepted = "Give each card its colour, and write a count as in '2x red 1'."
    elif first == name and _RANGE.fullmatch(name):
        accepted = "A range runs upwards, as in 'red 0-9'."
    elif len(first.split()) > 2 or not first.strip("0123456789x×"):
        first, accepted = item, f"Put commas between the cards. {accepted}."
    return UnoError(unknown_name("card", first, CARD_NAMES, accepted))


def _classic_copies() -> Counter[int]:
    return Counter(map(card_id, CLASSIC_DECK))


def _classic_without(items: list[str]) -> Counter[int]:
    """An item takes out every copy of its cards, or as many of each as its count says."""
    if not items:
        raise UnoError("Say what the deck is without, as in 'classic without yellow, 0, +4'.")
    copies = _classic_copies()
    for item in items:
        count, names = _cards_left_out(item)
        for card in map(card_id, names):
            if count is not None and count > COPIES[card]:
                raise UnoError(
                    f"{short_repr(item)} takes out {count} of {CARD_NAMES[card]!r}, but the "
                    f"classic deck has only {COPIES[card]}."
                )
            copies[card] -= copies[card] if count is None else count
    return +copies


def _cards_left_out(item: str) -> tuple[int | None, set[str]]:
    for count, name in _readings(item):  # A bare number is a rank here, and never a count.
        groups = [_classic_cards_named(canonical_name(each)) for each in _range_of(name)]
        # `3x skip` doesn't say which three, so a count needs whole names.
        if all(groups) and (count is None or _cards_of(name)):
            return count, set().union(*groups)
    accepted = "Leave out colours, ranks or cards, with commas between: 'yellow, 0-2, red skip'"
    names = [*COLORS, *RANKS, *CLASSIC_DECK]
    raise UnoError(unknown_name("colour, rank or card", item, names, accepted))


def _classic_cards_named(name: str) -> set[str]:
    """The cards that a colour, a rank or a card's name stands for."""
    name = name.removeprefix("color ")
    return {card for card in CLASSIC_DECK if name == card or name in card.split()}


def _left_out(deck: Sequence[str]) -> list[str]:
    """The colours, ranks and cards without which the classic deck is `deck`, if that is shorter."""
    present = set(deck)
    if list(deck) != [card for card in CLASSIC_DECK if card in present]:
        return []
    items, missing = [], set(CLASSIC_DECK) - present
    for item in (*COLORS, *RANKS, *dict.fromkeys(CLASSIC_DECK)):
        named = _classic_cards_named(item)
        if named & missing and not named & present:
            items.append(item)
            missing -= named
    return items if len(items) < len(deck) else []


def deck_as_text(deck: Sequence[str]) -> str:
    """A short text that `read_deck` reads back. It has no commas."""
    if deck == CLASSIC:
        return CLASSIC
    if items := _left_out(deck):
        return f"{CLASSIC} without {' and '.join(items)}"
    return " ".join(SHORT_NAMES[card_id(card)] for card in deck)


def deck_in_words(deck: Sequence[str]) -> str:
    if items := _left_out(deck):
        return f"the classic one without these: {', '.join(items)}"
    listed = (f"{card} {_TIMES.get(count, '')}".strip() for card, count in Counter(deck).items())
    return f"these {len(deck)} cards: {', '.join(listed)}"
