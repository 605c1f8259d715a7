"""Where work runs: here, on threads, in other processes or on a Ray cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from uno_env._support import checks
from uno_env.errors import UnoError, require_extra

MAX_WORKERS = 1024
# A worker has one core, so neither its libraries nor its own evaluations should spread.
ONE_CORE = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)


class Workers(NamedTuple):
    """`submit(*arguments)` has a worker call the function that they were given.

    `capacity` is how many calls may be unfinished at once, queued ones included.
    """

    submit: Callable[..., Future[Any]]
    capacity: int


def count_cores() -> int:
    """The cores that this process may use, within a container's limits too."""
    from loky import cpu_count

    return cpu_count()


def checked_workers(workers: object) -> int | None:
    return None if workers is None else checks.whole_number("workers", workers, 1, MAX_WORKERS)


@contextmanager
def here(function: Callable[..., Any]) -> Iterator[Workers]:
    def submit(*arguments: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(function(*arguments))
        return done

    yield Workers(submit, 1)


@contextmanager
def on_threads(function: Callable[..., Any], count: int) -> Iterator[Workers]:
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(lambda *arguments: pool.submit(function, *arguments), 2 * count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


_function: Callable[..., Any]  # in a worker process


def _begin(function: Callable[..., Any], parent: int) -> None:
    global _function
    _function = function
    os.dup2(2, 1)  # standard output is for results
    _exit_with(parent)


def _exit_with(parent: int) -> None:
    """End this process when its parent is gone, which after `kill -9` nobody else would do."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call(*arguments: Any) -> Any:
    return _function(*arguments)


@contextmanager
def in_processes(function: Callable[..., Any], count: int) -> Iterator[Workers]:
    # Unlike multiprocessing, loky doesn't run the user's script again in each worker.
    from loky import ProcessPoolExecutor

    begin = {"initializer": _begin, "initargs": (function, os.getpid())}
    pool = ProcessPoolExecutor(count, env=ONE_CORE, **begin)
    try:
        yield Workers(lambda *arguments: pool.submit(_call, *arguments), 2 * count)
    except BrokenExecutor as error:
        raise UnoError(
            "A worker process died, by a crash or for want of memory. Try one worker."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def on_ray(function: Callable[..., Any], count: int | None, address: str) -> Iterator[Workers]:
    require_extra("ray", "Running on a cluster", "ray")
    from uno_env.agents.arena.execution.cluster import cluster_workers

    with cluster_workers(function, count, address) as (submit, size):
        yield Workers(submit, size)
