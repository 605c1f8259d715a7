"""Reading what agents add to their `counters` dicts, so that each count is taken exactly once."""

import threading
from collections import Counter
from dataclasses import dataclass

import numpy as np

_lock = threading.Lock()


@dataclass
class Reading:
    """A dict of counters, and the values that it had when it was last read."""

    counters: object
    values: dict[str, int]


class CounterReader:
    """Follows one agent's counters.

    A dict on a class or in a module belongs to many agents. Their readers must be given the same
    `readings`, where they share its last values under its id.
    """

    def __init__(self, agent: object, readings: dict[int, Reading]) -> None:
        self._agent, counters = agent, getattr(agent, "counters", None)
        self.has_counters = isinstance(counters, dict)
        with _lock:
            self.shared = readings.setdefault(id(counters), Reading(counters, _values(counters)))
            # For an agent that replaces its dict, or makes a new one whenever it is read.
            self._own = Reading(None, _values(counters))

    def add_to(self, totals: Counter[str], after_reset: bool = False) -> None:
        """Add what was counted since the last call. If `reset` lowered a count, all began anew."""
        counters = getattr(self._agent, "counters", None)
        if not isinstance(counters, dict):
            return
        reading = self.shared if counters is self.shared.counters else self._own
        with _lock:
            last, values = reading.values, _values(counters)
            reading.values = values
        if after_reset and any(values.get(key, 0) < count for key, count in last.items()):
            last = {}
        for key, count in values.items():
            totals[key] += count - last.get(key, 0)


def _values(counters: object) -> dict[str, int]:
    # Copied first, because another thread may be adding a key.
    pairs = dict.copy(counters).items() if isinstance(counters, dict) else ()
    return {str(key): int(n) for key, n in pairs if isinstance(n, int | np.integer)}
