"""Running GIL-free kernels on several threads.

numba's own thread pool would reset torch's thread count, and doesn't survive a fork.
"""

import functools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np

from uno_env.envs.spinning import report_and_watch, watch

MAX_THREADS = 256

_jobs: SimpleQueue[Any] = SimpleQueue()
_workers: list[threading.Thread] = []
_posted = np.zeros(1, np.int64)  # how often jobs have been handed out


def _forget_workers() -> None:
    global _jobs
    _jobs = SimpleQueue()
    _workers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


@functools.cache
def _cores() -> int:
    from loky import cpu_count

    return cpu_count()


def _work(jobs: SimpleQueue[Any]) -> None:
    # An executor's futures would add a fifth to the time of a step of 1,024 games.
    while True:
        function, arguments, done, finished = jobs.get()
        try:
            function(*arguments)
            outcome = None
        except Exception as error:
            outcome = error
        del function, arguments  # so that the caller's arrays are freed when it drops them
        seen = _posted[0]
        done.put(outcome)
        if finished is not None:
            report_and_watch(finished, _posted, seen)


def _add_worker() -> None:
    # Compiled here, since a worker might still be at it when the process forks or ends.
    report_and_watch(np.zeros(1, np.int64), _posted, -1)
    _workers.append(threading.Thread(target=_work, args=(_jobs,), daemon=True))
    _workers[-1].start()


def run_on_threads(function: Callable[..., None], threads: int, *arguments: Any) -> None:
    """Call `function(thread, *arguments)` for each thread's number at once, and wait."""
    if threads == 1:
        function(0, *arguments)
        return
    while len(_workers) < threads - 1:
        _add_worker()
    # A thread that spins on a shared core would hold up the one that it waits for.
    spins = threads <= _cores()
    counters = [np.zeros(1, np.int64) if spins else None for _ in range(1, threads)]
    done: SimpleQueue[Exception | None] = SimpleQueue()
    for thread, finished in enumerate(counters, 1):
        _jobs.put((function, (thread, *arguments), done, finished))
    _posted[0] += 1
    try:
        function(0, *arguments)
        for finished in counters:
            if finished is not None:
                watch(finished, 0)
    finally:
        errors = [done.get() for _ in counters]
    for error in filter(None, errors):
        raise error
