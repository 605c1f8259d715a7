"""A time limit on one call, which holds even if the call never returns."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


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
    thread.start()
    if wait([outcome], seconds).done:
        return outcome.result()
    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))
    raise TimeoutError(f"It took longer than the limit of {seconds:g} s for a move.")
