"""A time limit on a call to a Python object in this process, which can't be killed.

A late call is always a fault, but stopping it is a best effort: C code has to return first.
Only a signal ends a wait in the caller's own thread, and only the main thread of Unix gets one.
"""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from types import FrameType
from typing import TypeVar

from uno_env._support import checks
from uno_env.agents.external.clock import nanoseconds

T = TypeVar("T")

_SECONDS_BETWEEN_ALARMS = 0.05
_GRACE_MARGIN = 4


class _Stop(BaseException):
    """Raised inside a late call. `except Exception` doesn't catch it."""


def checked_time_limit(name: str, seconds: object) -> float:
    return checks.real_number(name, seconds, 1e-3, 1e6)


def too_slow(seconds: float) -> TimeoutError:
    return TimeoutError(f"It took longer than the limit of {seconds:g} s for a move.")


class Grace:
    """Further seconds for a new process, which an agent that is stuck mustn't get in every game.

    Once two processes have used them in vain, the next get only what the sound ones have needed,
    with a margin. In case that is too little, they are tried again after 10, 100, 1000... misses.
    """

    def __init__(self, most: float) -> None:
        self._most, self._needed, self._misses = most, 0.0, 0

    @property
    def seconds(self) -> float:
        is_trial = str(self._misses).rstrip("0") in ("", "1")
        return self._most if is_trial else min(_GRACE_MARGIN * self._needed, self._most)

    def note_need(self, seconds: float) -> None:
        self._needed = max(self._needed, seconds)

    def note_miss(self) -> None:
        self._misses += 1


def call_within(seconds: float, function: Callable[[], T]) -> T:
    """The function's result or exception, or `TimeoutError` if it takes longer than `seconds`."""
    deadline = nanoseconds() + seconds * 1e9
    has_alarm = hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]
    if has_alarm and threading.current_thread() is threading.main_thread():
        return _call_with_alarm(seconds, deadline, function)
    return _call_on_a_thread(seconds, deadline, function)


def _call_with_alarm(seconds: float, deadline: float, function: Callable[[], T]) -> T:
    """Call in this thread, which some objects insist on. A signal also wakes a call that waits."""
    tracer, alarms, has_returned = sys.gettrace(), 0, threading.Event()

    def on_alarm(number: int, frame: FrameType | None) -> None:
        nonlocal alarms
        if not (frames := _frames_inside_call(frame)) or nanoseconds() < deadline:
            return
        if (alarms := alarms + 1) > 1:  # It caught the first one.
            for each in frames:
                _Unwinder.attach(each, has_returned)
        raise _Stop

    handler = signal.signal(signal.SIGALRM, on_alarm)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds, _SECONDS_BETWEEN_ALARMS)
        result = _call(function)
    except (Exception, _Stop):
        if nanoseconds() < deadline:
            raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
        if alarms > 1:
            has_returned.set()
            sys.settrace(tracer)
    if nanoseconds() >= deadline:
        raise too_slow(seconds)
    return result


class _Unwinder:
    """A trace function that raises at every line of a frame, so that no `except` can go on."""

    def __init__(self, frame: FrameType, has_returned: threading.Event) -> None:
        self._frame, self._has_returned, self._has_raised = frame, has_returned, False

    @classmethod
    def attach(cls, frame: FrameType, has_returned: threading.Event) -> None:
        frame.f_trace = cls(frame, has_returned)
        sys.settrace(_trace_nothing)

    def __call__(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "line":
            self._has_raised = True
            del self  # or the traceback would keep it alive
            raise _Stop

    def __del__(self) -> None:
        # Python drops a trace function that raises, and stops tracing. This starts it again.
        if self._has_raised and not self._has_returned.is_set():
            self.attach(self._frame, self._has_returned)


def _trace_nothing(frame: FrameType, event: str, argument: object) -> None:
    pass


def _call(function: Callable[[], T]) -> T:
    """Marks the place on the stack below which it is safe to raise."""
    return function()


def _frames_inside_call(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame is not None and frame.f_code is not _call.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames if frame else []


def _call_on_a_thread(seconds: float, deadline: float, function: Callable[[], T]) -> T:
    """Where no signal can be had: a late call is told to stop, and left behind."""
    outcome: Future[tuple[T, int]] = Future()

    def run() -> None:
        try:
            outcome.set_result((function(), nanoseconds()))
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while not outcome.done() and (left := (deadline - nanoseconds()) / 1e9) > 0:
        wait([outcome], max(left, 1e-3))
    if not outcome.done():
        ident = ctypes.c_ulong(thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(_Stop))
        raise too_slow(seconds)
    # C code that holds the GIL keeps this thread from waking until the call is over.
    result, ended = outcome.result()
    if ended >= deadline:
        raise too_slow(seconds)
    return result
