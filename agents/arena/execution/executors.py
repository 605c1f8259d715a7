"""Where work runs: here, on threads, in other processes or on a Ray cluster."""

import math
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from uno_env._support import checks
from uno_env._support.faults import RemoteError
from uno_env.agents.arena.execution.team import ONE_CORE, Workers
from uno_env.agents.external.child_process import ChildEndedError, close_all
from uno_env.agents.external.python_child import PythonChild
from uno_env.errors import UnoError, require_extra

MAX_WORKERS = 1024
_SECONDS_TO_STOP = 1.0
# Where a container has its quota of processor time and the period of that: cgroups 2 and 1.
_CGROUPS = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


class WorkerDiedError(UnoError):
    """A worker process ended in the middle of a call."""


def count_cores() -> int:
    """The cores that this process may use, within a container's limits and joblib's too."""
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # Without a quota, there is no file, "max" or -1.
            quota, period = " ".join((_CGROUPS / name).read_text() for name in names).split()
            limits.append(math.ceil(int(quota) / int(period)))
    limits.append(int(os.environ.get("LOKY_MAX_CPU_COUNT", 0)))
    return min(limit for limit in limits if limit > 0)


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
    """Calls that are under way at the end are left behind, and don't keep Python from exiting."""
    # A ThreadPoolExecutor waits for its threads at exit, even after Ctrl-C.
    calls: queue.SimpleQueue[tuple[Future[Any], tuple[Any, ...]] | None] = queue.SimpleQueue()
    threads: list[threading.Thread] = []
    has_ended = threading.Event()

    def work() -> None:
        while (call := calls.get()) and not has_ended.is_set():
            future, arguments = call
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

    def submit(*arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        calls.put((future, arguments))
        if len(threads) < count:
            threads.append(threading.Thread(target=work, daemon=True))
            threads[-1].start()
        return future

    try:
        yield Workers(submit, 2 * count)
    finally:
        has_ended.set()
        for _ in threads:
            calls.put(None)
        # A thread that is in compiled code as Python exits could find its arrays freed.
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


@contextmanager
def in_processes(function: Callable[..., Any], count: int) -> Iterator[Workers]:
    """A process that dies fails its own call with `WorkerDiedError`, and is replaced."""
    children: dict[int, PythonChild] = {}  # by the thread that waits for each
    busy: set[PythonChild] = set()
    lock, has_ended = threading.Lock(), threading.Event()

    def call(*arguments: Any) -> Any:
        with lock:
            if has_ended.is_set():
                return None
            child = children.get(threading.get_ident())
            if child is None or not child.process.is_usable:
                child = children[threading.get_ident()] = PythonChild(function, ONE_CORE)
            busy.add(child)
        try:
            return child.call(*arguments)
        except ChildEndedError as ended:
            raise WorkerDiedError(
                f"A worker process {ended}. It crashed, or was out of memory: try fewer workers."
            ) from None
        except RemoteError as error:
            raise UnoError(f"A worker process failed with {error}.") from error
        finally:
            busy.discard(child)

    with on_threads(call, count) as threads:
        try:
            yield threads
        finally:
            with lock:
                has_ended.set()
            close_all([child.process for child in busy.copy()], at_once=True)
            close_all(child.process for child in children.values())


@contextmanager
def on_ray(function: Callable[..., Any], count: int | None, address: str) -> Iterator[Workers]:
    require_extra("ray", "Running on a cluster", "ray")
    from uno_env.agents.arena.execution.cluster import cluster_workers

    with cluster_workers(function, count, address) as team:
        yield team
