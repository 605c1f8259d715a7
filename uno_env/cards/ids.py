"""The ids and names of cards, colours and actions."""

import numpy as np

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
COLOR_AFTER = np.array(
    [next((i for i, c in enumerate(COLORS) if c in name.split()), NONE) for name in ACTION_NAMES],
    np.int8,
)
