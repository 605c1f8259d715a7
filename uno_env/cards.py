"""Ids and names of cards, colours and actions, and forgiving readers of the names."""

import re

import numpy as np

from uno_env._support.checks import is_whole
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
NUM_FACES = NUM_RANKS + len(WILD_NAMES)
POINTS = np.array([*range(10), 20, 20, 20] * NUM_COLORS + [50, 50, 40], np.int8)
COPIES = np.array(([1] + [2] * 12) * NUM_COLORS + [4, 4, MAX_BLANKS], np.int8)
MAX_DECK = int(COPIES.sum())
PLAIN_DECK = MAX_DECK - MAX_BLANKS

MAX_PLAYERS = 10

# Ids are only ever appended, so that stored weights stay valid.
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
ACTIONS_PER_COLOR = 15
DRAW, PASS, CHALLENGE, UNO, CATCH = range(60, 65)
FIRST_COLOR, FIRST_SWAP = 65, 73

_CARD_IDS = {name: card for card, name in enumerate(CARD_NAMES)}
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

_COLOR_WORDS = {word: color for color in COLORS for word in (color, color[0])}
_OTHER_WORDS = {
    "s": "skip",
    "r": "reverse",
    "rev": "reverse",
    "w": "wild",
    "d": "draw",
    "p": "pass",
    "colour": "color",
}
_PENALTY_WORDS = {
    re.compile(r"(draw|plus|\+|(?<![a-z])d) ?(2|two)"): " +2 ",
    re.compile(r"(wild ?|w)?(draw|plus|\+|(?<![a-z])d) ?(4|four)"): " +4 ",
}
_LONGEST_NAME = 80
_GLUED = re.compile(r"([rgby])(s|r|rev|skip|reverse|w)|(w)([rgby])")


def _spelled(text: str) -> str:
    """The canonical name for `R5`, `5 Red`, `red-draw-2` or `wild_draw_4 blue`, if it has one."""
    if len(text) > _LONGEST_NAME:
        return ""
    text = re.sub(r"[\s_,:]+|(?<=\w)-", " ", text.lower())
    for pattern, penalty in _PENALTY_WORDS.items():
        text = pattern.sub(penalty, text)
    words = re.findall(r"[a-z]+|[+-]?\d+|\S", text)
    if len(words) == 1 and (glued := _GLUED.fullmatch(words[0])):
        words = [word for word in glued.groups() if word]
    color = next((word for word in words if word in _COLOR_WORDS), None)
    if color:
        words.remove(color)
    face = " ".join(_OTHER_WORDS.get(word, word) for word in words)
    if color is None:
        return face
    color = _COLOR_WORDS[color]
    return f"{color} {face}" if face in RANKS else f"{face or 'color'} {color}"


def card_id(card: object) -> int:
    """The id of a named card."""
    if isinstance(card, str):
        found = _CARD_IDS.get(card if card in _CARD_IDS else _spelled(card))
        if found is not None:
            return found
    accepted = "Cards are named like 'red 5', 'green skip', 'yellow +2', 'wild', '+4' or 'blank'"
    raise UnoError(unknown("card", card, CARD_NAMES, accepted))


def color_id(color: object) -> int:
    """The id of a named colour."""
    if isinstance(color, str) and (name := _COLOR_WORDS.get(color.strip().lower())):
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
        found = _ACTION_IDS.get(action if action in _ACTION_IDS else _spelled(action))
        if found is None:
            raise IllegalActionError(unknown("action", action, ACTION_NAMES, accepted))
        return found
    # A network's argmax comes as an array or a tensor with no dimensions.
    number = action.item() if getattr(action, "shape", None) == () else action  # type: ignore[union-attr]
    if is_whole(number) and 0 <= number < NUM_ACTIONS:
        return int(number)
    raise IllegalActionError(f"{short_repr(action)} is not an action. {accepted}.")


def action_name(action: int | str | np.integer) -> str:
    """The canonical name of an action, such as `"wild blue"`."""
    return ACTION_NAMES[action_id(action)]
