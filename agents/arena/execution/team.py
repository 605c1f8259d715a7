"""What workers have in common, wherever they run."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

# A worker has one core, so neither its libraries nor its own evaluations should spread.
ONE_CORE = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)


@dataclass
class Workers:
    """`submit(*arguments)` has a worker call the function that they were given.

    `capacity` is how many calls may be unfinished at once, queued ones included. It grows with
    a cluster.
    """

    submit: Callable[..., Future[Any]]
    capacity: int
