"""The memory of a batch, and how an evaluation's time and memory grow with its games."""

import tracemalloc
from collections.abc import Callable, Iterator

from benchmarks.speed import ours
from benchmarks.speed.report import Row, figure
from benchmarks.speed.timing import Plan, interleave
from uno_env import BatchEnv, Rules

_BATCH_SIZE = 16_384


def memory(plan: Plan) -> Iterator[Row]:
    """`tracemalloc` sees it all, since NumPy reports to it and our compiled code can't allocate."""
    _dealt_batch()  # loading the compiled code isn't the batch's memory
    kept, _ = _traced(_dealt_batch)
    yield figure("a game in a `BatchEnv`", kept / _BATCH_SIZE, " bytes", at_most=2200)

    few, many = (ours.evaluated_games("random", Rules(), plan.games * n) for n in (1, 10))
    rates = interleave({"few": few, "many": many}, plan)
    growth = f"evaluating {10 * plan.games:,} games ÷ {plan.games:,}"
    yield figure(f"time of {growth}", 10 * rates["few"] / rates["many"], "×", at_most=11)
    (_, peak_of_few), (_, peak_of_many) = _traced(few.__next__), _traced(many.__next__)
    yield figure(f"peak memory of {growth}", peak_of_many / peak_of_few, "×", at_most=1.1)
    yield figure("peak memory of the longer evaluation", peak_of_many / 2**20, " MiB")


def _dealt_batch() -> BatchEnv:
    batch = BatchEnv(num_games=_BATCH_SIZE)
    batch.reset()
    return batch


def _traced(function: Callable[[], object]) -> tuple[int, int]:
    """The bytes that the function's result keeps, and the most that the call took at once."""
    tracemalloc.start()
    try:
        _result = function()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
