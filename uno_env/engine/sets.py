"""Sets of cards as the bits of one integer. `lowest` and `size_of` work on any such set."""

from collections.abc import Iterable

import numpy as np

from uno_env.cards import BLANK, COLOR_OF, DRAW_FOUR, DRAW_TWO, NUM_COLORS, NUM_RANKS, RANK_OF, WILD
from uno_env.engine.compiler.intrinsics import lowest as lowest
from uno_env.engine.compiler.intrinsics import size_of as size_of


def _set_of(cards: Iterable[int | np.integer]) -> int:
    return sum(1 << int(card) for card in cards)


COLOR_CARDS = np.array([_set_of(np.flatnonzero(c == COLOR_OF)) for c in range(NUM_COLORS)])
# For each card, the cards with the same number or symbol.
SAME_RANK = np.array([_set_of(np.flatnonzero(rank == RANK_OF)) for rank in RANK_OF])
WILD_CARDS = _set_of([WILD, DRAW_FOUR, BLANK])
DRAW_FOURS = _set_of([DRAW_FOUR])
DRAW_TWOS = _set_of(range(DRAW_TWO, WILD, NUM_RANKS))
