"""The evaluation that ends a run, within a limit on its time."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from uno_env.agents.arena.evaluation import evaluate
from uno_env.agents.arena.results import Result
from uno_env.agents.base import Agent
from uno_env.agents.envs.seating import SELF
from uno_env.agents.naming import with_specs
from uno_env.errors import printable
from uno_env.rules import Rules
from uno_env.train.config import TrainConfig

_FIRST_TRIAL = 16
_GROWTH = 4

_logger = logging.getLogger("uno_env")


def eval_opponents(config: TrainConfig) -> tuple[Any, ...]:
    return config.eval_against if config.eval_games or config.eval_every else ()


def seated_as_in_training(
    config: TrainConfig, rules: Rules, partners: Sequence[Any]
) -> dict[str, Any]:
    """The arguments of `evaluate` for the run's positions, series and `partners`."""
    opposite = [each if each == SELF else with_specs([each])[0] for each in partners]
    return {
        "positions": config.positions,
        "series": config.series,
        "partners": opposite if rules.teams else None,
    }


def final_evaluation(player: Agent, config: TrainConfig, progress: bool) -> list[Result]:
    """A result for each opponent at each table. Runs of other seeds are dealt other games."""
    tables = config._eval_tables() if config.eval_games else []
    results = [
        in_time(
            partial(
                evaluate,
                player,
                each,
                rules,
                seed=config.seed,
                **seated_as_in_training(config, rules, config.partners),
            ),
            config.eval_games,
            config.eval_seconds / len(tables),
            progress,
        )
        for rules in tables
        for each in with_specs(config.eval_against)  # or a path with a comma would be a list
    ]
    for result in results:
        if result.games < config.eval_games:
            _logger.warning(
                printable(
                    f"Only {result.games:,} games against {result.against[0]} ({result.rules}) "
                    f"fitted in eval_seconds={config.eval_seconds:g}, and {result.truncated:,} of "
                    "them were truncated. For more, use uno eval."
                )
            )
    return results


def in_time(
    play: Callable[..., Result], wanted: int, seconds: float, progress: bool = False
) -> Result:
    """Play ever larger trials, until all the games would fit in the time, or no more would."""
    deadline = time.monotonic() + seconds
    games = _FIRST_TRIAL
    while games < wanted:
        started = time.monotonic()
        with without_notices():
            trial = play(games=games)
        now = time.monotonic()
        affordable = trial.games * (deadline - now) / max(now - started, 1e-9)
        if affordable >= wanted:
            break
        if affordable < 2 * games:
            return trial
        games = min(_GROWTH * games, int(affordable))
    return play(games=wanted, progress=progress)


@contextmanager
def without_notices() -> Iterator[None]:
    """The arena would remark on each trial's small size."""

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    _logger.addFilter(is_error)
    try:
        yield
    finally:
        _logger.removeFilter(is_error)
