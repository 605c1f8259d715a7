"""Waiting for another thread without sleeping, since waking takes as long as 200 steps of a batch.

The counters are only hints. Every wait gives up soon, and then a queue decides.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from uno_env.engine.compiler.jit import kernel

Counter = NDArray[np.int64]  # its first element counts

_MOST_LOOKS = 10_000  # a few tenths of a millisecond
_LOOKS_FOR_THE_GIL = 200  # a few microseconds


@intrinsic  # type: ignore[untyped-decorator]
def _look(typing_context: Any, counter: Any) -> Any:
    """Rest the processor for a moment, and read a counter that another thread may change."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if builder.module.triple.startswith("x86"):
            shape = ir.FunctionType(ir.VoidType(), [])
            pause = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.sse2.pause")
            builder.call(pause, [])
        place = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.load_atomic(place, "monotonic", 8)

    return types.int64(counter), generate


@kernel
def watch(counter: Counter, seen: int) -> None:
    """Wait, though not for long, until the counter has passed `seen`."""
    for _ in range(_MOST_LOOKS):
        if _look(counter) > seen:
            return


@kernel
def report_and_watch(finished: Counter, posted: Counter, seen: int) -> None:
    """A worker's wait between jobs. Whoever finds the GIL taken sleeps, so it keeps out of the way.

    It reports only now that it has let the GIL go, and returns once the caller will have.
    """
    finished[0] += 1
    watch(posted, seen)
    for _ in range(_LOOKS_FOR_THE_GIL):
        _look(posted)
