"""What a sweep's runs show when those that differ only in their seed are taken together."""

import itertools
import math
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uno_env import __version__
from uno_env._support.files import errors_prefixed_with, read_json, write_atomically
from uno_env.agents.arena.csv_files import to_csv
from uno_env.agents.arena.terminal import print_table, span
from uno_env.agents.external.output import say
from uno_env.errors import UnoError
from uno_env.rules import Rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.train.kept_code import CODE
from uno_env.train.run.folder import EVALUATION, read_metrics, write_json
from uno_env.train.run.points import Point, read_points
from uno_env.train.run.trust import code_in
from uno_env.train.sweep.curves import CURVES, student_reach, write_curves
from uno_env.train.sweep.grid import Job

_COLUMNS = [
    *("settings", "against", "seeds", "games", "win_rate", "win_rate_low", "win_rate_high"),
    *("rules", "steps", "seconds", "truncated_share"),
]


class _Figure(NamedTuple):
    """One run's result against one opponent at one table."""

    seed: int
    point: Point


def summarise(jobs: list[Job], folder: Path) -> dict[str, Any]:
    """Write the summary of finished runs as JSON, CSV and a picture. Without any, write nothing."""
    groups: dict[str, list[list[Point]]] = defaultdict(list)
    figures: dict[tuple[str, str, str], dict[int, _Figure]] = defaultdict(dict)
    any_has_code = any((job.folder / CODE).exists() for job in jobs)
    for job in jobs:
        # Without a copy, nothing shows that the run's code was the same as the others'.
        is_unknown = any_has_code and code_in(job.config) and not (job.folder / CODE).exists()
        label = f"{job.label} (earlier code)" if is_unknown else job.label
        final = _figures(job)
        groups[label].append(_points(job) or [figure.point for figure in final])
        for figure in final:
            figures[label, figure.point.rules, figure.point.against][job.config.seed] = figure
    rows = [_row(label, list(pooled.values())) for (label, _, _), pooled in figures.items()]
    summary = {**formats.SWEEP_SUMMARY.header, "library_version": __version__, "rows": rows}
    if jobs:
        write_json(folder / "summary.json", summary)
        write_atomically(folder / "summary.csv", to_csv(_COLUMNS, map(_cells, rows)))
        write_curves(groups, folder)
    return summary


def _points(job: Job) -> list[Point]:
    """The sweep names the opponents, since a run may have met a copy under another path."""
    named = zip(read_points(job.folder), itertools.cycle(job.config.eval_against))
    return [point._replace(against=name) for point, name in named] if job.config.eval_every else []


def _figures(job: Job) -> list[_Figure]:
    stored, metrics = read_json(job.folder / EVALUATION), read_metrics(job.folder)
    figure = partial(_figure, int(metrics["steps"][-1]), metrics["seconds"][-1])
    with errors_prefixed_with(job.folder / EVALUATION):
        try:
            results = [upgraded(each, formats.EVALUATION) for each in stored]
            return list(map(figure, results, itertools.cycle(job.config.eval_against)))
        except (TypeError, LookupError):
            raise UnoError("This is damaged. Delete it, and it will be made again.") from None


def _figure(steps: int, seconds: float, result: dict[str, Any], against: str) -> _Figure:
    point = Point(
        steps=steps,
        seconds=seconds,
        rules=str(Rules.from_dict(result["rules"])),
        against=against,
        games=int(result["games"]),
        win_rate=float(result["win_rate"]),
        win_rate_low=float(result["interval"][0]),
        win_rate_high=float(result["interval"][1]),
        fair_share=float(result["fair_share"]),
        truncated=int(result["truncated"]),
    )
    return _Figure(int(result["seed"]), point)


def _row(label: str, figures: list[_Figure]) -> dict[str, Any]:
    points = [figure.point for figure in figures]
    rates = [point.win_rate for point in points]
    mean, interval = float(np.mean(rates)), None
    if len(rates) > 1:
        reach = student_reach(rates)
        if len({figure.seed for figure in figures}) < len(figures):
            # The luck of deals that runs share doesn't show in their spread.
            widest = max(point.win_rate_high - point.win_rate_low for point in points)
            reach = math.hypot(reach, widest / 2)
        interval = (max(mean - reach, 0.0), min(mean + reach, 1.0))
    return {
        "settings": label,
        "rules": points[0].rules,
        "against": points[0].against,
        "seeds": len(rates),
        "games": min(point.games for point in points),
        "win_rate": mean,
        "interval": interval,
        "win_rates": rates,
        "steps": round(float(np.mean([point.steps for point in points]))),
        "seconds": float(np.mean([point.seconds for point in points])),
        "truncated_share": float(np.mean([point.truncated / point.games for point in points])),
    }


def _cells(row: dict[str, Any]) -> list[Any]:
    low, high = row["interval"] or (None, None)
    named = row | {"win_rate_low": low, "win_rate_high": high}
    return [named[column] for column in _COLUMNS]


def print_summary(summary: dict[str, Any], folder: Path) -> None:
    header = ["settings", "against", "seeds", "wins", "95% interval across seeds"]
    header += ["steps", "seconds", "truncated"]
    for rules in dict.fromkeys(row["rules"] for row in summary["rows"]):
        rows = (
            [
                *(row["settings"], row["against"], str(row["seeds"]), f"{row['win_rate']:.1%}"),
                span(row["interval"]) if row["interval"] else "needs two seeds",
                *(f"{row['steps']:,}", f"{row['seconds']:,.0f}", f"{row['truncated_share']:.1%}"),
            ]
            for row in summary["rows"]
            if row["rules"] == rules
        )
        say(f"{rules}:", "")
        print_table(header, rows, 2)
        say("")
    say(f"The learning curves are in {folder / CURVES}")
