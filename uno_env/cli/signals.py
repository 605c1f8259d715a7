"""Making a scheduler's SIGTERM, and a terminal that closes, do what Ctrl-C does."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# `timeout` and a closing terminal each send their signal twice, which mustn't cut the saving short.
_SECONDS_FOR_ECHOES = 2.0


def interrupted_by_signals() -> AbstractContextManager[list[int]]:
    """Raise `KeyboardInterrupt` on SIGTERM or SIGHUP, whose number goes in the list given.

    A later one ends the process at once, since an agent may have caught the first.
    """

    def end(number: int) -> None:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    unhandled = [each for each in _stop_signals() if signal.getsignal(each) is signal.SIG_DFL]
    return _first_signal(unhandled, end, interrupts=True)


@contextmanager
def held_signals(on_stop: Callable[[], None] = lambda: None) -> Iterator[list[int]]:
    """Hold Ctrl-C, SIGTERM and SIGHUP, in the list given, until the block ends.

    A later one isn't held.
    """

    def leave(number: int) -> None:
        on_stop()
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    with _first_signal(_stop_signals(signal.SIGINT), leave, interrupts=False) as received:
        yield received
    if received:
        leave(received[0])


@contextmanager
def _first_signal(
    numbers: list[int], on_later: Callable[[int], None], *, interrupts: bool
) -> Iterator[list[int]]:
    received: list[int] = []
    echoes_end = 0.0

    def handle(number: int, _: object) -> None:
        nonlocal echoes_end
        if not received:
            received.append(number)
            echoes_end = time.monotonic() + _SECONDS_FOR_ECHOES
            if interrupts:
                raise KeyboardInterrupt
        elif number == signal.SIGINT or time.monotonic() > echoes_end:
            on_later(number)

    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _stop_signals(*more: int) -> list[int]:
    """Those that this thread can handle. Under nohup, SIGHUP stays ignored."""
    if threading.current_thread() is not threading.main_thread():
        return []
    hangs_up = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
    return [signal.SIGTERM, *([signal.SIGHUP] if hangs_up else []), *more]
