"""The clock that times agents' moves. It stands still while numba compiles or loads a kernel."""

import threading
import time
from collections.abc import Callable
from typing import Any

from numba.core import event


class _Clock(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._compilations = self._stopped_at = self._lost = 0
        # Called with True as the clock stops, and with False as it starts again.
        self.on_pause: Callable[[bool], None] | None = None

    def nanoseconds(self) -> int:
        with self._lock:
            return (self._stopped_at if self._compilations else time.perf_counter_ns()) - self._lost

    def on_start(self, compilation: Any) -> None:
        with self._lock:
            if not self._compilations:
                self._stopped_at = time.perf_counter_ns()
                if self.on_pause:
                    self.on_pause(True)
            self._compilations += 1

    def on_end(self, compilation: Any) -> None:
        with self._lock:
            if self._compilations == 1:
                self._lost += time.perf_counter_ns() - self._stopped_at
                if self.on_pause:
                    self.on_pause(False)
            self._compilations = max(self._compilations - 1, 0)


clock = _Clock()
event.register("numba:compiler_lock", clock)
nanoseconds = clock.nanoseconds
