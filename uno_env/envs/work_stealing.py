"""Sharing rows among threads, so that none waits for a core that is slower or starts late.

Each thread works through a part of its own, which its cache knows, and then helps with the others.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from uno_env.cards import NONE
from uno_env.engine.compiler.jit import compiled

Claims = NDArray[np.int64]  # a row for each part, which starts with its count of claims

_ROWS_A_CLAIM = 16
_SPACING = 16  # keeps each count in cache lines of its own


def no_claims(threads: int) -> Claims:
    return np.zeros((threads, _SPACING), np.int64)


@intrinsic  # type: ignore[untyped-decorator]
def _take_number(typing_context: Any, counter: Any) -> Any:
    """Add 1 to the first element atomically, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", place, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate


@compiled
def next_row(claims: Claims, thread: int, count: int, row: int) -> int:
    """The thread's next of `count` rows after `row`. NONE comes before the first and at the end."""
    if (row + 1) % _ROWS_A_CLAIM and row + 1 < count:
        return row + 1
    parts, blocks = len(claims), (count + _ROWS_A_CLAIM - 1) // _ROWS_A_CLAIM
    for turn in range(parts):
        part = (thread + turn) % parts
        block = blocks * part // parts + _take_number(claims[part])
        if block < blocks * (part + 1) // parts:
            return block * _ROWS_A_CLAIM
    return NONE
