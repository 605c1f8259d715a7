"""Timing workloads in turns, so that a slow spell of the machine falls on all of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import truediv
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A workload runs for ever. After each short burst it yields the steps, or other units, done.
Workload = Iterator[float]
Samples = NDArray[np.float64]


class Baseline(NamedTuple):
    """Another commit to time, and the environment variables under which a process imports it."""

    commit: str
    variables: dict[str, str]


@dataclass(frozen=True)
class Plan:
    """How much to measure."""

    peers: bool = True
    baseline: Baseline | None = None
    device: str = "auto"
    rounds: int = 9
    seconds_a_turn: float = 0.2
    games: int = 50_000  # of one evaluation between compiled agents
    training_minutes: float = 2.0
    rating_games: int = 10_000


QUICK = Plan(rounds=1, seconds_a_turn=0.0, games=5_000, training_minutes=0.005, rating_games=200)


def interleave(workloads: Mapping[str, Workload], plan: Plan) -> dict[str, Samples]:
    """Each workload's units a second in each round. A first burst, which may compile, is free."""
    for workload in workloads.values():
        next(workload)
    rounds = [
        [truediv(*work_for(workload, plan.seconds_a_turn)) for workload in workloads.values()]
        for _ in range(plan.rounds)
    ]
    return dict(zip(workloads, np.transpose(rounds), strict=True))


def work_for(workload: Workload, seconds: float) -> tuple[float, float]:
    """Run bursts for at least that long. Return the units done, and the seconds that they took."""
    started = perf_counter()
    units = next(workload)
    while (elapsed := perf_counter() - started) < seconds:
        units += next(workload)
    return units, elapsed
