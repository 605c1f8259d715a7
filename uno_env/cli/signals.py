"""Making a scheduler's SIGTERM, and a terminal that closes, do what Ctrl-C does."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# `timeout` and a closing terminal each send their signal twice, which mustn't cut the saving short.
_SECONDS_FOR_ECHOES = 2.0


@contextmanager
def interrupted_by_signals() -> Iterator[list[int]]:
    """Raise `KeyboardInterrupt` on SIGTERM or SIGHUP, whose number goes in the list given.

    A later one ends the process at once, since an agent may have caught the first.
    """
    received: list[int] = []
    echoes_end = 0.0

    def interrupt(number: int, _: object) -> None:
        nonlocal echoes_end
        if not received:
            received.append(number)
            echoes_end = time.monotonic() + _SECONDS_FOR_ECHOES
            raise KeyboardInterrupt
        if time.monotonic() > echoes_end:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays ignored.
    handled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, interrupt)
    try:
        yield received
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
