"""Forgiving readers of the names of cards, colours and actions."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from uno_env._support.checks import is_whole, without_accents
from uno_env.cards.ids import (
    ACTION_IDS,
    ACTION_NAMES,
    CARD_NAMES,
    COLORS,
    MAX_DECK,
    NUM_ACTIONS,
    RANKS,
    SHORT_NAMES,
    WILD_NAMES,
)
from uno_env.cards.spelling import near_words
from uno_env.errors import IllegalActionError, UnoError, short_repr, unknown

_CARD_IDS = {name: card for names in (CARD_NAMES, SHORT_NAMES) for card, name in enumerate(names)}
# Where a card is meant, a colour beside a wild card is ignored: RLCard gives each wild one.
_CARD_IDS |= {f"{name} {color}": _CARD_IDS[name] for name in WILD_NAMES for color in COLORS}

# Other words for the words of a name, in English, Spanish and Portuguese, without their accents.
_SYNONYMS = {
    "red": "rojo roja vermelho vermelha",
    "green": "verde",
    "blue": "azul",
    "yellow": "amarillo amarilla amarelo amarela",
    "0": "zero cero",
    "1": "one uno um uma",
    "2": "two dos dois duas",
    "3": "three tres",
    "4": "four cuatro quatro",
    "5": "five cinco",
    "6": "six seis",
    "7": "seven siete sete",
    "8": "eight ocho oito",
    "9": "nine nueve nove",
    "skip": "salto salta saltar bloqueo pula pular bloqueio bloquear",
    "reverse": "rev reversa reverso inverso inversion inversao inverter inverte",
    "wild": "comodin curinga coringa",
    "draw": "roba robar toma chupa compra comprar compre",
    "plus": "mas mais",
    "pass": "pasar paso passar passo",
    "challenge": "desafiar desafio",
    "color": "colour cor",
}
_WORDS = {word: name for name, others in _SYNONYMS.items() for word in (name, *others.split())}
# These apply in order, after the single words have been put into English.
_PHRASES = {
    re.compile(r"\bcambio de (sentido|direccion)\b"): " reverse ",
    re.compile(r"\b(pierde (el )?turno|skip (el )?turno|skip (a )?vez)\b"): " skip ",
    re.compile(r"\bcambio de color\b"): " wild ",
    re.compile(r"\b(en blanco|em branco)\b"): " blank ",
    re.compile(r"(draw|plus|\+|(?<![a-z])d) ?(2|two)"): " +2 ",
    re.compile(r"((wild|\bw) ?(draw|plus|\+|d)|draw|plus|\+|(?<![a-z])d) ?(4|four)"): " +4 ",
}
_COLOR_WORDS = {word: color for color in COLORS for word in (color, color[0])}
_INITIALS = {"s": "skip", "r": "reverse", "w": "wild", "d": "draw", "p": "pass"}
_GLUED = re.compile(r"([rgby])(s|r|rev|skip|reverse|w)|(w)([rgby])")
_LONGEST_NAME = 80
_MOST_MISSPELT_WORDS = 3


def _normalized(text: str) -> str:
    """The text in lower case, with no accents, and with one space between its words."""
    return re.sub(r"[\s_,:]+|(?<=\w)-", " ", without_accents(text).lower()).strip()


def canonical_name(text: str) -> str:
    """Our spelling of `R5`, `green two`, `wild_draw_4 blue` or `comodín rojo`.

    The result need not be a name: it is a rank for a card with no colour, `color red` for a colour
    alone, and of no use for other text.
    """
    if len(text) > _LONGEST_NAME:
        return ""
    text = _normalized(text)
    if text == "uno":  # Alone it is the call, and beside a colour it is Spanish for 1.
        return text
    text = re.sub(r"[a-z]+", lambda word: _WORDS.get(word[0], word[0]), text)
    for pattern, meaning in _PHRASES.items():
        text = pattern.sub(meaning, text)
    words = re.findall(r"[a-z]+|[+-]?\d+|\S", text)
    if len(words) == 1 and (glued := _GLUED.fullmatch(words[0])):
        words = [_WORDS.get(word, word) for word in glued.groups() if word]
    color = next((word for word in words if word in _COLOR_WORDS), None)
    if color:
        words.remove(color)
    face = " ".join(_INITIALS.get(word, word) for word in words)
    if color is None:
        return face
    color = _COLOR_WORDS[color]
    return f"{color} {face}" if face in RANKS else f"{face or 'color'} {color}"


def unknown_name(kind: str, given: object, names: Collection[str], accepted: str) -> str:
    """The message for a name that isn't among `names`, with those that may have been meant."""
    is_text = isinstance(given, str) and len(given) <= _LONGEST_NAME
    meant = _names_meant(str(given), names) if is_text else []
    hint = f" Did you mean {' or '.join(map(repr, meant))}?" if meant else ""
    return f"Unknown {kind} {short_repr(given)}.{hint} {accepted}"


def _names_meant(text: str, names: Collection[str]) -> list[str]:
    """The names that the fewest slips would turn into this text.

    Only misspelt words are mended, since the nearest name as a whole is often another card's.
    """
    vocabulary = {*_WORDS, *(word for name in names for word in name.split() if word.isalpha())}
    parts = re.split(r"([a-z]{2,})", _normalized(text))
    misspelt = [word for word in parts[1::2] if word not in vocabulary]
    if len(misspelt) > _MOST_MISSPELT_WORDS:
        return []
    options = [near_words(part, vocabulary) if part in misspelt else [(0, part)] for part in parts]
    found = []
    for mended in product(*options):
        slips, words = zip(*mended, strict=True)
        name = canonical_name("".join(words))
        name = name if name in names else name.removeprefix("color ")
        if name in names:
            found.append((sum(slips), name))
    return sorted({name for slips, name in found if slips == min(found)[0]})


def find_card(text: str) -> int | None:
    """The id of the card that the text names, if it names one."""
    return _CARD_IDS.get(text if text in _CARD_IDS else canonical_name(text))


def card_id(card: object) -> int:
    """The id of a named card."""
    if isinstance(card, str) and (found := find_card(card)) is not None:
        return found
    accepted = "Cards are named like 'red 5', 'green skip', 'yellow +2', 'wild', '+4' or 'blank'"
    raise UnoError(unknown_name("card", card, CARD_NAMES, accepted))


def short_list(name: str, items: object, example: str) -> list[Any]:
    """The items of a user's list, which can't be longer than a deck."""
    is_single = isinstance(items, str | bytes | Mapping) or getattr(items, "shape", None) == ()
    if is_single or not isinstance(items, Iterable):
        raise UnoError(f"{name} must be a list like {example}, not {short_repr(items)}.")
    found = list(islice(items, MAX_DECK + 1))
    if len(found) > MAX_DECK:
        raise UnoError(f"{name} is longer than the deck, which has {MAX_DECK} cards at most.")
    return found


def card_ids(name: str, cards: object) -> list[int]:
    """The ids of a user's list of cards. `name` says what the list is, for a message."""
    return [card_id(card) for card in short_list(name, cards, "['red 5', 'wild']")]


def color_id(color: object) -> int:
    """The id of a named colour."""
    if isinstance(color, str) and len(color) <= _LONGEST_NAME:
        word = _normalized(color)
        if name := _COLOR_WORDS.get(_WORDS.get(word, word)):
            return COLORS.index(name)
    raise UnoError(unknown("colour", color, COLORS))


def action_id(action: int | str | np.integer) -> int:
    """The id of an action given by id or by name, spelled loosely (`"Red 5"`, `"r5"`)."""
    if type(action) is int and 0 <= action < NUM_ACTIONS:
        return action
    accepted = (
        f"An action is a whole number from 0 to {NUM_ACTIONS - 1}, or a name like 'red 5', "
        "'wild blue', '+4 green', 'draw' or 'pass'"
    )
    if isinstance(action, str):
        found = ACTION_IDS.get(action if action in ACTION_IDS else canonical_name(action))
        if found is None:
            raise IllegalActionError(unknown_name("action", action, ACTION_NAMES, accepted))
        return found
    # A network's argmax comes as an array or a tensor with no dimensions.
    number = action.item() if getattr(action, "shape", None) == () else action  # type: ignore[union-attr]
    if is_whole(number) and 0 <= number < NUM_ACTIONS:
        return int(number)
    raise IllegalActionError(f"{short_repr(action)} is not an action. {accepted}.")


def action_name(action: int | str | np.integer) -> str:
    """The canonical name of an action, such as `"wild blue"`."""
    return ACTION_NAMES[action_id(action)]
