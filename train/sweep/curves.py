"""A sweep's learning curves: the points of the runs that differ only in their seed, pooled."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from uno_env._support.files import write_atomically
from uno_env.agents.arena.csv_files import to_csv
from uno_env.train.run.curves import EXPLOITABILITY, WIN_RATE, Lines, Mark, Panel, draw_panels
from uno_env.train.run.points import Point, csv_cells

CURVES = "learning_curves.png"
_COLUMNS = [
    *("settings", "rules", "against", "measure", "seeds", "games"),
    *("steps", "seconds", "mean", "low", "high"),
]
_NAMES = {"win_rate": WIN_RATE, "exploitability": EXPLOITABILITY}


def student_reach(values: Sequence[float]) -> float:
    """Half the width of a mean's 95% interval. Student's, since each seed is one draw of few."""
    if len(values) < 2:
        return math.nan
    return float(stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5)


def write_curves(groups: dict[str, list[list[Point]]], folder: Path) -> None:
    """Draw a line for each label, from the points of each of its runs, and write the numbers."""
    panels: dict[Panel, Lines] = defaultdict(lambda: defaultdict(list))
    rows = []
    for label, runs in groups.items():
        for (rules, against, measure), curves in _curves(runs).items():
            title = f"{rules}: against {against}" if against else rules
            panel = Panel(title, _NAMES[measure], curves[0][0].fair_share if against else None)
            for points in _aligned(curves):
                mark = _pooled(points, measure)
                panels[panel][_short(label, groups)].append(mark)
                games = min(point.games for point in points) if against else None
                rows.append((label, rules, against, measure, len(points), games, *mark))
    write_atomically((folder / CURVES).with_suffix(".csv"), to_csv(_COLUMNS, map(csv_cells, rows)))
    seeds = " or ".join(map(str, sorted({len(runs) for runs in groups.values()})))
    note = "One seed." if seeds == "1" else f"Means of {seeds} seeds, with 95% intervals."
    draw_panels(panels, ["steps", "seconds"], note, folder / CURVES)


def _curves(runs: list[list[Point]]) -> dict[tuple[str, str, str], list[list[Point]]]:
    """For each table, opponent and measure, every run's points."""
    curves = defaultdict(list)
    for run in runs:
        own: dict[tuple[str, str, str], dict[int, Point]] = defaultdict(dict)
        for point in run:
            if point.games:
                own[point.rules, point.against, "win_rate"][point.steps] = point
        for point in run:
            if not math.isnan(point.exploitability):
                own[point.rules, "", "exploitability"][point.steps] = point
        for key, by_steps in own.items():
            curves[key].append(list(by_steps.values()))
    return curves


def _aligned(curves: list[list[Point]]) -> Iterator[Sequence[Point]]:
    """The runs' first points, their second, and so on while all go on, and then their last.

    So every number is a mean of measurements, and none is interpolated.
    """
    on_the_way = zip(*(curve[:-1] for curve in curves), strict=False)
    return itertools.chain(on_the_way, [[curve[-1] for curve in curves]])


def _pooled(points: Sequence[Point], measure: str) -> Mark:
    values = [getattr(point, measure) for point in points]
    mean, reach = float(np.mean(values)), student_reach(values)
    steps, seconds = np.mean([(point.steps, point.seconds) for point in points], axis=0).tolist()
    low, high = np.clip([mean - reach, mean + reach], 0, 1).tolist()
    return Mark(round(steps), round(seconds, 3), mean, low, high)


def _short(label: str, groups: dict[str, list[list[Point]]]) -> str:
    """The names of algorithms speak for themselves, if nothing else varies."""
    return label if any(", " in each for each in groups) else label.removeprefix("algorithm=")
