"""Running GIL-free kernels on several threads.

numba's own thread pool would reset torch's thread count, and doesn't survive a fork.
"""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

MAX_THREADS = 256

_jobs: SimpleQueue[Any] = SimpleQueue()
_workers: list[threading.Thread] = []


def _forget_workers() -> None:
    global _jobs
    _jobs = SimpleQueue()
    _workers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


def _work(jobs: SimpleQueue[Any]) -> None:
    # An executor's futures would add a fifth to the time of a step of 1,024 games.
    while True:
        function, arguments, done = jobs.get()
        try:
            function(*arguments)
            outcome = None
        except Exception as error:
            outcome = error
        del function, arguments  # so that the caller's arrays are freed when it drops them
        done.put(outcome)


def run_in_parts(function: Callable[..., None], count: int, threads: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` over equal parts of `range(count)`, and wait."""
    if threads == 1:
        function(0, count, *arguments)
        return
    while len(_workers) < threads - 1:
        _workers.append(threading.Thread(target=_work, args=(_jobs,), daemon=True))
        _workers[-1].start()
    done: SimpleQueue[Exception | None] = SimpleQueue()
    for part in range(1, threads):
        span = (count * part // threads, count * (part + 1) // threads)
        _jobs.put((function, (*span, *arguments), done))
    try:
        function(0, count // threads, *arguments)
    finally:
        errors = [done.get() for _ in range(1, threads)]
    for error in filter(None, errors):
        raise error
