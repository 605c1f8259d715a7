"""Runs workloads for another process, on whichever `uno_env` this one imports.

A request is a line of JSON: the seconds to work for, a function of `ours.py`, and its arguments.
The answer is the number of units done.
"""

import functools
import json
import sys

from benchmarks.speed import ours
from benchmarks.speed.timing import Workload, work_for


@functools.lru_cache(maxsize=1)
def _workload(name: str, *arguments: object) -> Workload:
    return getattr(ours, name)(*arguments)


if __name__ == "__main__":
    for request in sys.stdin:
        seconds, *call = json.loads(request)
        print(work_for(_workload(*call), seconds)[0], flush=True)
