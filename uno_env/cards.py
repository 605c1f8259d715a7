"""Ids and names of cards, colours and actions, and forgiving readers of the names."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from uno_env._support.checks import is_whole, without_accents
from uno_env.errors import IllegalActionError, UnoError, short_repr, unknown

__all__ = ["ACTION_NAMES", "CARD_NAMES", "COLORS", "action_id", "action_name"]

COLORS = ("red", "green", "blue", "yellow")
RANKS = (*"0123456789", "skip", "reverse", "+2")
WILD_NAMES = ("wild", "+4", "blank")
NUM_COLORS, NUM_RANKS = len(COLORS), len(RANKS)
SKIP, REVERSE, DRAW_TWO = 10, 11, 12
NONE = -1

# A coloured card's id is color * NUM_RANKS + rank. The three wild cards follow.
CARD_NAMES = (*(f"{color} {rank}" for color in COLORS for rank in RANKS), *WILD_NAMES)
NUM_CARDS = len(CARD_NAMES)
WILD, DRAW_FOUR, BLANK = 52, 53, 54
MAX_BLANKS = 4

COLOR_OF = np.array([card // NUM_RANKS for card in range(WILD)] + [NONE] * 3, np.int8)
# The wild cards take the ranks after +2, so that every card has one.
RANK_OF = np.array([*range(NUM_RANKS)] * NUM_COLORS + [13, 14, 15], np.int8)
POINTS = np.array([*range(10), 20, 20, 20] * NUM_COLORS + [50, 50, 40], np.int8)
PENALTY_OF = np.array([*[0] * 12, 2] * NUM_COLORS + [0, 4, 0], np.int8)  # cards the victim draws
# The most copies of each card that a deck can have: the classic deck, and every blank.
COPIES = np.array(([1] + [2] * 12) * NUM_COLORS + [4, 4, MAX_BLANKS], np.int8)
MAX_DECK = int(COPIES.sum())
CLASSIC_DECK: tuple[str, ...] = tuple(np.repeat(CARD_NAMES, COPIES)[:-MAX_BLANKS].tolist())

MAX_PLAYERS = 10

# An id never changes its meaning, because stored models and arrays hold ids. Appending one widens
# every action mask, and a network that was trained before has no output for it.
ACTION_NAMES = (
    *(
        name
        for color in COLORS
        for name in (*(f"{color} {rank}" for rank in RANKS), f"wild {color}", f"+4 {color}")
    ),
    *("draw", "pass", "challenge", "uno", "catch"),
    *(f"color {color}" for color in COLORS),
    *(f"blank {color}" for color in COLORS),
    *(f"swap {distance}" for distance in range(1, MAX_PLAYERS)),
)
NUM_ACTIONS = len(ACTION_NAMES)
DRAW, PASS, CHALLENGE, UNO, CATCH = range(60, 65)
FIRST_COLOR, FIRST_SWAP = 65, 73

# One word for each card, as in `r5`, `gs`, `y+2` and `wild`.
SHORT_NAMES = (
    *(color[0] + (rank if rank == "+2" else rank[0]) for color in COLORS for rank in RANKS),
    *WILD_NAMES,
)

_CARD_IDS = {name: card for names in (CARD_NAMES, SHORT_NAMES) for card, name in enumerate(names)}
# Where a card is meant, a colour beside a wild card is ignored: RLCard gives each wild one.
_CARD_IDS |= {f"{name} {color}": _CARD_IDS[name] for name in WILD_NAMES for color in COLORS}
_ACTION_IDS = {name: action for action, name in enumerate(ACTION_NAMES)}

# ACTION_OF[card, color] plays the card. The colour matters for wild cards alone.
ACTION_OF = np.array(
    [
        [_ACTION_IDS[f"{name} {color}" if name in WILD_NAMES else name] for color in COLORS]
        for name in CARD_NAMES
    ],
    np.int8,
)
CARD_PLAYED = np.full(NUM_ACTIONS, NONE, np.int8)
CARD_PLAYED[ACTION_OF] = np.arange(NUM_CARDS)[:, None]
COLOR_AFTER = np.array(
    [next((i for i, c in enumerate(COLORS) if c in name.split()), NONE) for name in ACTION_NAMES],
    np.int8,
)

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
    """The message for a name that isn't among `names`.

    Its hint only mends misspelt words, since the nearest name as a whole is often another card's.
    """
    vocabulary = sorted({*_WORDS, *" ".join(names).split()})

    def mend(word: re.Match[str]) -> str:
        return next(iter(difflib.get_close_matches(word[0], vocabulary, 1, 0.75)), word[0])

    typed = _normalized(given) if isinstance(given, str) and len(given) <= _LONGEST_NAME else ""
    meant = canonical_name(re.sub(r"[a-z]{3,}", mend, typed))
    hint = f" Did you mean {meant!r}?" if meant in names else ""
    return f"Unknown {kind} {short_repr(given)}.{hint} {accepted}"


def card_id(card: object) -> int:
    """The id of a named card."""
    if isinstance(card, str):
        found = _CARD_IDS.get(card if card in _CARD_IDS else canonical_name(card))
        if found is not None:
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
        found = _ACTION_IDS.get(action if action in _ACTION_IDS else canonical_name(action))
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
