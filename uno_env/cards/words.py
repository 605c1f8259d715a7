"""Putting other cards than the classic ones into the words of a rule set."""

import re
from collections.abc import Container, Iterable

from uno_env.cards.card import Card
from uno_env.cards.editions import CLASSIC, DECKS

_CLASSIC_CARDS = {(card.name, card.wild, card.describe()) for card in DECKS[CLASSIC][0].cards}
# The options' sentences name the classic cards. For other decks, these words take their place.
_IN_GENERAL = {
    "a wild, a +4 or a blank": "wild",
    "A +2 on a +2, or a +4 on a +4,": "A penalty card on one with the same symbol",
    "A +2 on a +2": "A coloured penalty card on one with the same symbol",
    "A +4, or a playable +2, on either card": "Any playable penalty card",
    "+4": "wild penalty card",
}


def is_unusual(card: Card) -> bool:
    """Whether it does something, and isn't what the classic deck's card of that name does."""
    effect = card.describe()
    return bool(effect) and (card.name, card.wild, effect) not in _CLASSIC_CARDS


def cards_in_words(cards: Iterable[Card], new: Container[Card]) -> list[str]:
    """A line for each card that is new or unusual."""
    lines = []
    for card in cards:
        if card in new:
            where = f"{card.copies} wild" if card.wild else f"{card.copies} in each colour"
            lines.append(f"{card.name} ({where}): {card.describe() or 'It has no effect.'}")
        elif is_unusual(card):
            lines.append(f"{card.name}: {card.describe()}")
    return lines


def in_general(sentence: str) -> str:
    """An option's sentence, for any deck."""
    for classic, general in _IN_GENERAL.items():
        sentence = sentence.replace(classic, general)
    return re.sub(r"bluffer draws (\d+)", _bluffers_penalty, sentence)


def _bluffers_penalty(classic: re.Match[str]) -> str:
    more = int(classic[1]) - 4
    change = f" with {abs(more)} {'more' if more > 0 else 'fewer'}" if more else ""
    return f"bluffer takes the penalty{change}"
