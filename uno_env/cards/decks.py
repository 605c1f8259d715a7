"""Decks as people write them, and back: `2x red 1-9, wild`, `r1 r2 +4`, `classic without 0`."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from uno_env._support import checks
from uno_env._support.settings import read_number
from uno_env.cards.card import MAX_DECK, Card
from uno_env.cards.catalog import CLASSIC_CATALOG, Catalog, catalog_of
from uno_env.cards.editions import BLANK_CARD, CLASSIC, DECKS
from uno_env.cards.ids import NONE
from uno_env.cards.names import canonical_name, color_in, short_list, unknown_name
from uno_env.errors import UnoError, short_repr

MAX_DECK_TEXT = 4000

Copies = Counter[int]  # of each card of an edition, by its id

_TIMES = {2: "twice", 3: "three times", 4: "four times"}
_COMMENT_OR_BULLET = re.compile(r"#.*|^ ?([-*•]|\d+[.)]) ", re.MULTILINE)
# Without these, a list or a table of JSON or Python reads as its items.
_BRACKETS_AND_QUOTES = re.compile(r"""[][(){}'"\u2018\u2019“”]""")
# An edition's boxes, and then what they are without, or else a list of the edition's cards.
_EDITION = "|".join(name.replace("_", "[ _-]?") for name in DECKS)
_BOXES = re.compile(
    rf"\s*(?:(?P<boxes>\d) ?[x×*] ?)?(?P<edition>{_EDITION})?(?: ?[x×*] ?(?P<times>\d))?"
    r"(?:[\s,]*without\b:?(?P<without>.*)|\s*:(?P<listed>.*))?",
    re.DOTALL,
)
_EDITIONS = {name.replace("_", ""): name for name in DECKS}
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
    """The deck's one spelling, so that equal decks make equal rules.

    That is an edition's name, a sorted tuple of classic cards, or text that lists another's cards.
    """
    if deck is None:
        return CLASSIC
    if isinstance(deck, str):
        edition, copies = _deck_in_text(deck)
    else:
        edition, copies = CLASSIC_CATALOG, _copies_in_list(CLASSIC_CATALOG, deck)
    if any(edition.cards[card] == BLANK_CARD.name for card in copies):
        raise UnoError("A deck can't list 'blank'. Add blanks with blank_cards.")
    if copies == _box(edition):
        return edition.edition
    if edition.is_two_sided:
        raise UnoError("The flip deck is played whole, as each card's two faces belong together.")
    _check_size(copies.total())
    if edition is CLASSIC_CATALOG:
        return tuple(edition.cards[card] for card in sorted(copies.elements()))
    return _as_text(edition, copies)


def _check_size(cards: int) -> None:
    if cards > MAX_DECK:
        raise UnoError(f"The deck has {cards:,} cards, and the limit is {MAX_DECK}. Take some out.")


@functools.lru_cache(maxsize=1024)
def cards_in_play(
    deck: Sequence[str], blanks: int, new: tuple[Card, ...]
) -> tuple[Catalog, tuple[int, ...]]:
    """The catalog of a deck with all that is added to it, and the copies of each of its cards."""
    edition, copies = _contents(deck)
    if edition.is_two_sided and (blanks or new):
        raise UnoError(
            "Each card of flip has two faces, so blank_cards and new_cards can't join it."
        )
    colors = {edition.faces[0][card].color for card in copies} - {NONE}
    catalog = catalog_of(edition.edition, bool(colors), blanks > 0, new)
    by_name = {edition.cards[card]: count for card, count in copies.items()}
    by_name[BLANK_CARD.name] = blanks
    for face in catalog.faces[0]:
        if face.card in new and face.color in (NONE, *colors):
            by_name[face.name] = face.card.copies
    _check_size(sum(by_name.values()))
    return catalog, tuple(by_name.get(name, 0) for name in catalog.cards)


@functools.lru_cache(maxsize=256)
def _contents(deck: Sequence[str]) -> tuple[Catalog, Copies]:
    """The edition of a deck that `read_deck` gave, and its cards. They must not be changed."""
    if isinstance(deck, str):
        return _deck_in_text(deck)
    return CLASSIC_CATALOG, Counter(map(CLASSIC_CATALOG.card_id, deck))


def _box(edition: Catalog) -> Copies:
    named = zip(edition.cards, edition.box, strict=True)
    return Counter({card: n for card, (name, n) in enumerate(named) if name != BLANK_CARD.name})


def _copies_in_list(edition: Catalog, deck: object) -> Copies:
    """The copies of each card in a list of items, or in a table of their counts."""
    copies: Copies = Counter()
    table = deck if isinstance(deck, Mapping) else None
    for item in short_list("deck", deck if table is None else table.keys(), "['red 5', 'wild']"):
        if not (cards := _cards_of(edition, item)):
            raise _unreadable(edition, item)
        count = 1
        if table is not None:
            label = f"The count of {short_repr(item)}"
            count = checks.whole_number(label, read_number(table[item]), 0, MAX_DECK)
        for card, each in cards.items():
            copies[card] += count * each
    return +copies


def _deck_in_text(text: str) -> tuple[Catalog, Copies]:
    if len(text) > MAX_DECK_TEXT:
        raise UnoError(f"A deck as text has at most {MAX_DECK_TEXT:,} characters. List its cards.")
    text = "\n".join(" ".join(line.split()) for line in text.lower().lstrip("\ufeff").splitlines())
    text = _BRACKETS_AND_QUOTES.sub("", _COMMENT_OR_BULLET.sub("", text)).strip(". \n")
    parts = _BOXES.fullmatch(text)
    if not parts or (parts["edition"] is None and parts["without"] is None):
        return CLASSIC_CATALOG, _copies_listed(CLASSIC_CATALOG, text)
    edition = _edition_named(_EDITIONS[re.sub("[ _-]", "", parts["edition"] or CLASSIC)])
    boxes = int(parts["boxes"] or 1) * int(parts["times"] or 1)
    once = _box(edition) if parts["listed"] is None else _copies_listed(edition, parts["listed"])
    copies = +Counter({card: boxes * count for card, count in once.items()})
    if parts["without"] is not None:
        _take_out(edition, copies, _items_in(parts["without"]))
    return edition, +copies


def _copies_listed(edition: Catalog, text: str) -> Copies:
    items = _items_in(text) if _SEPARATOR.search(text) else _lines_or_words(edition, text)
    return _copies_in_list(edition, items)


def _items_in(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _SEPARATOR.sub("\n", text).split("\n"))))


def _lines_or_words(edition: Catalog, text: str) -> list[str]:
    """The items of a text without commas, which has one on each line or one in each word."""
    lines, words = _items_in(text), text.split()
    word_is_item = [bool(_cards_of(edition, word)) for word in words]
    if all(_cards_of(edition, line) for line in lines):
        if lines != words and all(word_is_item):
            line = next(line for line in lines if " " in line)
            raise UnoError(f"{short_repr(line)} may be one card or two. Put commas between cards.")
        return lines
    has_long_names = any(word.isdigit() or color_in(word) for word in words)
    return words if any(word_is_item) and not has_long_names else lines


def _cards_of(edition: Catalog, item: object) -> dict[int, int]:
    """The copies of each card in an item like `red 1` or `2x red 1-9`; none if it is no item."""
    if not isinstance(item, str):
        return {}
    if (card := edition.find_card(item)) is not None:
        return {card: 1}
    for count, name in _readings(item, _BARE_COUNT):
        names = _range_of(name)
        if None not in map(edition.find_card, names):
            return dict.fromkeys(map(edition.card_id, names), 1 if count is None else count)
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


def _unreadable(edition: Catalog, item: object) -> UnoError:
    """Why an item of a list of cards is none."""
    accepted = "A deck lists cards like 'red 5', 'wild', '2x green skip' or 'blue 0-9'"
    if not isinstance(item, str):
        return UnoError(unknown_name("card", item, edition.cards, accepted))
    card, _, number = " ".join(item.split()).rpartition(" ")
    if number.isdigit() and _cards_of(edition, card):
        return UnoError(
            f"In {short_repr(item)}, the last number may be a count or another card. Mark a count "
            f"with x, as in {short_repr(f'{card} x{number}')}, and give each card its colour."
        )
    name = _readings(item, _BARE_COUNT)[-1][1]
    first = _range_of(name)[0]
    if hint := _edition_hint(edition, first):
        return UnoError(f"Unknown card {short_repr(first)}. {hint}")
    if canonical_name(first) in {face.card.name for face in edition.faces[0]}:
        accepted = "Give each card its colour, and write a count as in '2x red 1'."
    elif first == name and _RANGE.fullmatch(name):
        accepted = "A range runs upwards, as in 'red 0-9'."
    elif len(first.split()) > 2 or not first.strip("0123456789x×"):
        first, accepted = item, f"Put commas between the cards. {accepted}."
    return UnoError(unknown_name("card", first, edition.cards, accepted))


def _edition_hint(edition: Catalog, name: str) -> str | None:
    """What to write for a card of another edition, or for an edition's name that is misspelt."""
    for other in map(_edition_named, DECKS):
        is_there = any(other.cards_named(name, side) for side in range(len(other.faces)))
        if is_there and edition is CLASSIC_CATALOG:
            start = other.edition + ("" if other.is_two_sided else ": ...")
            return f"It is one of another edition, which is written as deck={start!r}."
    if meant := difflib.get_close_matches(name[:20].removeprefix("uno "), DECKS, 1, 0.8):
        return f"For the edition, write deck={meant[0]!r}. Editions can't be mixed."
    return None


def _edition_named(name: str) -> Catalog:
    return catalog_of(name, bool(DECKS[name][0].colors), False, ())


def _take_out(edition: Catalog, copies: Copies, items: list[str]) -> None:
    """An item takes out every copy of its cards, or as many of each as its count says."""
    if not items:
        raise UnoError("Say what the deck is without, as in 'classic without yellow, 0, +4'.")
    whole = copies.copy()
    for item in items:
        count, cards = _cards_left_out(edition, item)
        for card in cards:
            if count is not None and count > whole[card]:
                raise UnoError(
                    f"{short_repr(item)} takes out {count} of {edition.cards[card]!r}, but the "
                    f"{edition.edition} deck has only {whole[card]}."
                )
            copies[card] -= copies[card] if count is None else count


def _cards_left_out(edition: Catalog, item: str) -> tuple[int | None, set[int]]:
    groups = _groups(edition)
    by_spelling = {canonical_name(name): cards for name, cards in groups.items()}
    for name, cards in groups.items():  # `roulette` will do for `wild roulette`.
        by_spelling.setdefault(canonical_name(name.removeprefix("wild ")), cards)
    for count, name in _readings(item):  # A bare number is a rank here, and never a count.
        found = [by_spelling.get(canonical_name(each), set()) for each in _range_of(name)]
        # `3x skip` doesn't say which three, so a count needs whole names.
        if all(found) and (count is None or _cards_of(edition, name)):
            return count, set().union(*found)
    accepted = "Leave out colours, ranks or cards, with commas between: 'yellow, 0-2, red skip'"
    raise UnoError(unknown_name("colour, rank or card", item, groups, accepted))


@functools.cache
def _groups(edition: Catalog) -> dict[str, set[int]]:
    """The cards that each colour, each rank and each card's name stands for, in that order."""
    faces = {card: edition.faces[0][card] for card in _box(edition)}
    groups: dict[str, set[int]] = {}
    for index, color in enumerate(edition.colors[0]):
        groups[color] = {card for card, face in faces.items() if face.color == index}
    for card, face in faces.items():
        if face.color != NONE:
            groups.setdefault(face.card.name, set()).add(card)
    return groups | {face.name: {card} for card, face in faces.items()}


def _left_out(edition: Catalog, copies: Copies) -> list[str]:
    """The colours, ranks and cards without which the box is the deck, if that is shorter."""
    box = _box(edition)
    if any(count != box[card] for card, count in copies.items()):
        return []
    items, missing = [], set(box) - set(copies)
    for item, named in _groups(edition).items():
        if named & missing and not named & set(copies):
            items.append(item)
            missing -= named
    return items if len(items) < copies.total() else []


def _as_text(edition: Catalog, copies: Copies) -> str:
    if copies == _box(edition) + _box(edition):
        return f"2x {edition.edition}"
    if items := _left_out(edition, copies):
        return f"{edition.edition} without {' and '.join(items)}"
    if edition is CLASSIC_CATALOG:
        return " ".join(edition.short_names[card] for card in sorted(copies.elements()))
    listed = (f"{count}x {edition.cards[card]}" for card, count in sorted(copies.items()))
    return f"{edition.edition}: {' and '.join(listed)}"


def deck_as_text(deck: Sequence[str]) -> str:
    """A short text that `read_deck` reads back. It has no commas."""
    return deck if isinstance(deck, str) else _as_text(*_contents(deck))


def deck_in_words(deck: Sequence[str]) -> str:
    edition, copies = _contents(deck)
    box = _box(edition)
    if copies in (box, box + box):
        return f"the {edition.edition} one{' twice' * (copies != box)}, of {copies.total()} cards"
    if items := _left_out(edition, copies):
        return f"the {edition.edition} one without these: {', '.join(items)}"
    times = {1: "", **_TIMES}
    listed = (
        f"{edition.cards[card]} {times.get(count, f'{count} times')}".strip()
        for card, count in sorted(copies.items())
    )
    return f"these {copies.total()} cards: {', '.join(listed)}"
