"""The classic deck's ids, for what is fitted to that deck alone. Any deck has a `Catalog`."""

import numpy as np

from uno_env.cards.editions import BLANK_CARD, CLASSIC, DECKS
from uno_env.cards.editions import COLORS as COLORS
from uno_env.cards.editions import MAX_BLANKS as MAX_BLANKS

_SYMBOLS = (*DECKS[CLASSIC][0].cards, BLANK_CARD)
RANKS = tuple(card.name for card in _SYMBOLS if not card.wild)
WILD_NAMES = tuple(card.name for card in _SYMBOLS if card.wild)
NUM_COLORS, NUM_RANKS = len(COLORS), len(RANKS)
SKIP, REVERSE, DRAW_TWO = 10, 11, 12
NONE = -1

# A coloured card's id is color * NUM_RANKS + rank. The three wild cards follow.
CARD_NAMES = (*(f"{color} {rank}" for color in COLORS for rank in RANKS), *WILD_NAMES)
"""The names of the classic deck's 55 kinds of card, by id. Any deck's are in `rules.card_names`."""
NUM_CARDS = len(CARD_NAMES)
WILD, DRAW_FOUR, BLANK = 52, 53, 54

COLOR_OF = np.array([card // NUM_RANKS for card in range(WILD)] + [NONE] * 3, np.int8)
# The wild cards take the ranks after +2, so that every card has one.
RANK_OF = np.array([*range(NUM_RANKS)] * NUM_COLORS + [13, 14, 15], np.int8)
POINTS = np.array([card.points for card in _SYMBOLS], np.int8)[RANK_OF]
PENALTY_OF = np.array([card.draw for card in _SYMBOLS], np.int8)[RANK_OF]
COPIES = np.array([card.copies for card in _SYMBOLS], np.int8)[RANK_OF]  # with every blank
CLASSIC_SIZE = int(COPIES.sum())
CLASSIC_DECK: tuple[str, ...] = tuple(np.repeat(CARD_NAMES, COPIES)[:-MAX_BLANKS].tolist())

MAX_PLAYERS = 10

# These never change, because stored models and arrays hold ids.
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
"""The names of the classic deck's 82 actions, by id. Any deck's are in `rules.actions`."""
NUM_ACTIONS = len(ACTION_NAMES)
DRAW, PASS, CHALLENGE, UNO, CATCH = range(60, 65)
FIRST_SWAP = 73

# One word for each card, as in `r5`, `gs`, `y+2` and `wild`.
SHORT_NAMES = (
    *(color[0] + (rank if rank == "+2" else rank[0]) for color in COLORS for rank in RANKS),
    *WILD_NAMES,
)

ACTION_IDS = {name: action for action, name in enumerate(ACTION_NAMES)}

# ACTION_OF[card, color] plays the card. The colour matters for wild cards alone.
ACTION_OF = np.array(
    [
        [ACTION_IDS[f"{name} {color}" if name in WILD_NAMES else name] for color in COLORS]
        for name in CARD_NAMES
    ],
    np.int8,
)
CARD_PLAYED = np.full(NUM_ACTIONS, NONE, np.int8)
CARD_PLAYED[ACTION_OF] = np.arange(NUM_CARDS)[:, None]
