"""Sets of cards as the bits of one integer."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from uno_env.cards import BLANK, COLOR_OF, DRAW_FOUR, DRAW_TWO, NUM_COLORS, NUM_RANKS, RANK_OF, WILD


def _set_of(cards: Iterable[int | np.integer]) -> int:
    return sum(1 << int(card) for card in cards)


COLOR_CARDS = np.array([_set_of(np.flatnonzero(c == COLOR_OF)) for c in range(NUM_COLORS)])
# For each card, the cards with the same number or symbol.
SAME_RANK = np.array([_set_of(np.flatnonzero(rank == RANK_OF)) for rank in RANK_OF])
WILD_CARDS = _set_of([WILD, DRAW_FOUR, BLANK])
DRAW_FOURS = _set_of([DRAW_FOUR])
DRAW_TWOS = _set_of(range(DRAW_TWO, WILD, NUM_RANKS))


def _instruction(build: Callable[[Any, Any, Any], Any]) -> Callable[[int], int]:
    """One machine instruction on a 64-bit integer, for compiled code."""

    def typed(typing_context: Any, members: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(context, builder, arguments[0])

        return types.int64(types.int64), generate

    return intrinsic(typed)


lowest = _instruction(
    lambda context, builder, bits: builder.cttz(bits, context.get_constant(types.boolean, False))
)
size_of = _instruction(lambda context, builder, bits: builder.ctpop(bits))
