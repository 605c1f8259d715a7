"""The points of a learning curve: the player as it would be saved, measured as training goes."""

import csv
import hashlib
import io
import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, get_type_hints

from uno_env._support.files import read_text, write_atomically
from uno_env.agents.arena.csv_files import to_csv
from uno_env.agents.arena.evaluation import evaluate
from uno_env.agents.arena.schedule import rules_and_positions
from uno_env.agents.base import Agent
from uno_env.agents.exact.measuring import exploitability
from uno_env.agents.exact.tree import game_tree
from uno_env.errors import UnoError
from uno_env.rules import Rules
from uno_env.train.config import TrainConfig
from uno_env.train.learner import Learner, Metrics
from uno_env.train.run.evaluation import in_time, seated_as_in_training, without_notices
from uno_env.train.run.folder import MAX_METRICS_BYTES, POINTS

# Of the player as it is stored, and of one that draws from the same probabilities.
EXPLOITABILITIES = ("exploitability", "sampling_exploitability")


class Point(NamedTuple):
    """One moment of a run, at one table, against one opponent. NaN is what wasn't measured."""

    steps: int
    seconds: float
    rules: str
    against: str = ""
    games: int = 0
    win_rate: float = math.nan
    win_rate_low: float = math.nan
    win_rate_high: float = math.nan
    fair_share: float = math.nan
    truncated: int = 0
    exploitability: float = math.nan
    sampling_exploitability: float = math.nan


def check_measurable(config: TrainConfig) -> None:
    for rules in config.eval_rules or ():
        rules_and_positions(rules, None, config.positions)
    if config.exploitability_every:
        try:
            game_tree(config._eval_tables()[0])
        except UnoError as error:
            raise UnoError(f"exploitability_every needs a small game. {error}") from None


class Curve:
    """A run's points, up to the learner's step. `opponents` are named as the run stores them."""

    def __init__(self, folder: Path, learner: Learner, opponents: list[tuple[str, Agent]]) -> None:
        self._path, self._learner, self._config = folder / POINTS, learner, learner.config
        self._opponents = opponents if self._config._curve_games() else []
        self.periods = list(
            filter(None, [self._config.eval_every, self._config.exploitability_every])
        )
        # What was measured after the checkpoint will be measured again.
        stored = read_points(folder) if learner.updates else []
        self._points = [point for point in stored if point.steps <= learner.steps]
        self._save()

    def measure_if_due(
        self, steps_before: int, is_an_end: bool, log: Callable[[Metrics], None]
    ) -> Metrics:
        """Measure at either end of the run, and whenever the steps have passed a multiple.

        Returns the first table's exploitability, if it has one, for the update's metrics.
        """
        if not self.periods:
            return {}
        steps, tables, points = self._learner.steps, self._config._eval_tables(), []
        if is_an_end or any(steps // every > steps_before // every for every in self.periods):
            points = [point for rules in tables for point in self._measure(rules)]
            self._points += points
            self._save()
            log({"steps": steps} | _scalars(points))
        if tables[0] not in self._solvable:
            return {}
        return {name: getattr(points[0], name) if points else math.nan for name in EXPLOITABILITIES}

    @cached_property
    def _solvable(self) -> list[Rules]:
        return list(filter(_can_be_solved, self._config._eval_tables()))

    def _measure(self, rules: Rules) -> Iterator[Point]:
        learner, config = self._learner, self._config
        point = Point(learner.steps, round(learner.seconds, 3), str(rules))
        if rules in self._solvable:
            player = learner.player()
            as_stored = sampling = exploitability(player, rules)
            if not learner.algorithm.draws_moves:
                player._sample = True
                sampling = exploitability(player, rules)
            point = point._replace(exploitability=as_stored, sampling_exploitability=sampling)
            if not self._opponents:
                yield point
        seconds = config.eval_seconds / len(config._eval_tables())
        seed = _deals_seed(config.seed, learner.steps)
        seating = seated_as_in_training(config, rules, learner.league.partners)
        for name, opponent in self._opponents:
            play = partial(evaluate, learner.player(), [opponent], rules, seed=seed, workers=1)
            with without_notices():
                result = in_time(partial(play, **seating), config._curve_games(), seconds)
            yield point._replace(
                against=name,
                games=result.games,
                win_rate=result.win_rate,
                win_rate_low=result.interval[0],
                win_rate_high=result.interval[1],
                fair_share=result.fair_share,
                truncated=result.truncated,
            )

    def _save(self) -> None:
        if self._points:
            write_atomically(self._path, to_csv(Point._fields, map(csv_cells, self._points)))
        else:
            self._path.unlink(missing_ok=True)


def csv_cells(row: tuple[object, ...]) -> list[object]:
    """A spreadsheet takes an empty cell, not NaN, for a missing number."""
    return [None if isinstance(each, float) and math.isnan(each) else each for each in row]


def read_points(folder: Path) -> list[Point]:
    """The run's points, if it has any."""
    if not (path := folder / POINTS).exists():
        return []
    rows = csv.DictReader(io.StringIO(read_text(path, MAX_METRICS_BYTES)))
    kinds = get_type_hints(Point)
    try:
        return [
            Point(**{name: kind(row[name]) for name, kind in kinds.items() if row[name] != ""})
            for row in rows
        ]
    except (KeyError, TypeError, ValueError, csv.Error):
        raise UnoError(f"{path}: This isn't the table that training wrote. Restore it.") from None


def _can_be_solved(rules: Rules) -> bool:
    try:
        game_tree(rules)
    except UnoError:
        return False
    return True


def _deals_seed(seed: int, steps: int) -> int:
    """A hash, so that its deals are none of training's, another point's or another run's."""
    return int.from_bytes(hashlib.sha256(f"curve {seed} {steps}".encode()).digest()[:8]) >> 1


def _scalars(points: list[Point]) -> Metrics:
    scalars = {f"eval/{each.rules}/against {each.against}": each.win_rate for each in points}
    return scalars | {f"eval/{each.rules}/exploitability": each.exploitability for each in points}
