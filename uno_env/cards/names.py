"""One spelling for each way to write a card, a colour or an action, whatever the deck."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice, product
from typing import Any

from uno_env._support.checks import without_accents
from uno_env.cards.card import MAX_DECK
from uno_env.cards.editions import COLORS, DARK_COLORS
from uno_env.cards.ids import RANKS
from uno_env.cards.spelling import near_words
from uno_env.errors import UnoError, short_repr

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
    re.compile(r"\b(?:draw|plus) ?(\d+)"): r" +\1 ",
}
_COLOR_WORDS = {word: color for color in COLORS for word in (color, color[0])}
_COLOR_WORDS |= {color: color for color in DARK_COLORS}
_INITIALS = {"s": "skip", "r": "reverse", "w": "wild", "d": "draw", "p": "pass"}
_GLUED = re.compile(r"([rgby])(s|r|rev|skip|reverse|w)|(w)([rgby])")
_LONGEST_NAME = 80
_MOST_MISSPELT_WORDS = 3


def _normalized(text: str) -> str:
    """The text in lower case, with no accents, and with one space between its words."""
    return re.sub(r"[\s_,:]+|(?<=\w)-", " ", without_accents(text).lower()).strip()


def canonical_name(text: str) -> str:
    """Our spelling of `R5`, `green two`, `wild_draw_4 blue` or `comodín rojo`.

    It is the name itself for a classic card or action, a rank for a card with no colour, and
    `color red` for a colour alone. Of other text, it only tells which spellings are the same.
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
    by_spelling, found = {canonical_name(name): name for name in names}, []
    for mended in product(*options):
        slips, words = zip(*mended, strict=True)
        if name := by_spelling.get(canonical_name("".join(words))):
            found.append((sum(slips), name))
    return sorted({name for slips, name in found if slips == min(found)[0]})


def short_list(name: str, items: object, example: str) -> list[Any]:
    """The items of a user's list, which can't be longer than a deck."""
    is_single = isinstance(items, str | bytes | Mapping) or getattr(items, "shape", None) == ()
    if is_single or not isinstance(items, Iterable):
        raise UnoError(f"{name} must be a list like {example}, not {short_repr(items)}.")
    found = list(islice(items, MAX_DECK + 1))
    if len(found) > MAX_DECK:
        raise UnoError(f"{name} is longer than the deck, which has {MAX_DECK} cards at most.")
    return found


def color_in(text: str) -> str | None:
    """The colour that the text is a word for."""
    word = _normalized(text[:_LONGEST_NAME])
    return _COLOR_WORDS.get(_WORDS.get(word, word))


def has_color(text: str) -> bool:
    """Whether a part of the text reads as a colour."""
    return any(word in _COLOR_WORDS for word in canonical_name(text).split())
