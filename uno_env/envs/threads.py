"""Running a kernel on several threads, each with its own share of the rows.

numba's own thread pool would reset torch's thread count, and doesn't survive a fork.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

MAX_THREADS = 256


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "uno-env")  # It starts threads only as it needs them.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def run_on_threads(function: Callable[..., None], threads: int, rows: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on equal shares of the rows at once, and wait."""
    if threads == 1:
        function(0, rows, *arguments)
        return
    own, *others = pairwise(rows * share // threads for share in range(threads + 1))
    jobs = [_pool().submit(function, *share, *arguments) for share in others]
    try:
        function(*own, *arguments)
    finally:
        wait(jobs)
    for job in jobs:
        job.result()
