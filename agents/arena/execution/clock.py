"""Timing agents' moves, and a limit on one call that holds even if the call never returns."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from numba.core import event

T = TypeVar("T")


class _Clock(event.Listener):  # type: ignore[misc]
    """Stands still while numba compiles or loads a kernel, which is no agent's thinking."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._compilations = self._stopped_at = self._lost = 0

    def nanoseconds(self) -> int:
        with self._lock:
            return (self._stopped_at if self._compilations else time.perf_counter_ns()) - self._lost

    def on_start(self, compilation: Any) -> None:
        with self._lock:
            if not self._compilations:
                self._stopped_at = time.perf_counter_ns()
            self._compilations += 1

    def on_end(self, compilation: Any) -> None:
        with self._lock:
            if self._compilations == 1:
                self._lost += time.perf_counter_ns() - self._stopped_at
            self._compilations = max(self._compilations - 1, 0)


_clock = _Clock()
event.register("numba:compiler_lock", _clock)
nanoseconds = _clock.nanoseconds


def call_within(seconds: float, function: Callable[[], T]) -> T:
    """The function's result, or TimeoutError. A call that is late is told to stop, and left."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)

    # A signal would reach only the main thread, and an executor waits for its threads at exit.
    thread = threading.Thread(target=run, daemon=True)
    deadline = nanoseconds() + seconds * 1e9
    thread.start()
    while (left := (deadline - nanoseconds()) / 1e9) > 0:
        if wait([outcome], max(left, 1e-3)).done:
            return outcome.result()
    if outcome.done():
        return outcome.result()
    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))
    raise TimeoutError(f"It took longer than the limit of {seconds:g} s for a move.")
