"""What a sweep's runs show when those that differ only in their seed are taken together."""

import itertools
import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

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
from uno_env.train.run.curves import draw_sweep_curves
from uno_env.train.run.folder import EVALUATION, write_json
from uno_env.train.run.trust import code_in
from uno_env.train.sweep.grid import Job

CURVES = "learning_curves.png"
_COLUMNS = [
    *("settings", "against", "seeds", "games", "win_rate", "win_rate_low", "win_rate_high"),
    "rules",
]


class _Figure(NamedTuple):
    """One run's result against one opponent at one table."""

    rules: str
    against: str
    seed: int
    games: int
    win_rate: float
    reach: float  # half the width of its interval


def summarise(jobs: list[Job], folder: Path) -> dict[str, Any]:
    """Write the summary of finished runs as JSON, CSV and a picture. Without any, write nothing."""
    groups: dict[str, list[Path]] = defaultdict(list)
    figures: dict[tuple[str, str, str], list[_Figure]] = defaultdict(list)
    any_has_code = any((job.folder / CODE).exists() for job in jobs)
    for job in jobs:
        # Without a copy, nothing shows that the run's code was the same as the others'.
        is_unknown = any_has_code and code_in(job.config) and not (job.folder / CODE).exists()
        label = f"{job.label} (earlier code)" if is_unknown else job.label
        groups[label].append(job.folder)
        for figure in dict.fromkeys(_figures(job)):
            figures[label, figure.rules, figure.against].append(figure)
    rows = [_row(label, pooled) for (label, _, _), pooled in figures.items()]
    summary = {**formats.SWEEP_SUMMARY.header, "library_version": __version__, "rows": rows}
    if jobs:
        write_json(folder / "summary.json", summary)
        write_atomically(folder / "summary.csv", to_csv(_COLUMNS, map(_cells, rows)))
        draw_sweep_curves(groups, folder / CURVES)
    return summary


def _figures(job: Job) -> list[_Figure]:
    """The sweep names the opponents, since a run may have met a copy under another path."""
    stored = read_json(job.folder / EVALUATION)
    with errors_prefixed_with(job.folder / EVALUATION):
        try:
            results = [upgraded(each, formats.EVALUATION) for each in stored]
            return list(map(_figure, results, itertools.cycle(job.config.eval_against)))
        except (TypeError, LookupError):
            raise UnoError("This is damaged. Delete it, and it will be made again.") from None


def _figure(result: dict[str, Any], against: str) -> _Figure:
    return _Figure(
        rules=str(Rules.from_dict(result["rules"])),
        against=against,
        seed=int(result["seed"]),
        games=int(result["games"]),
        win_rate=float(result["win_rate"]),
        reach=(result["interval"][1] - result["interval"][0]) / 2,
    )


def _row(label: str, figures: list[_Figure]) -> dict[str, Any]:
    rates = [figure.win_rate for figure in figures]
    mean, interval = float(np.mean(rates)), None
    if len(rates) > 1:  # Student's, since each seed is one draw and there are few
        reach = float(stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates))
        if len({figure.seed for figure in figures}) < len(figures):
            # The luck of deals that runs share doesn't show in their spread.
            reach = math.hypot(reach, max(figure.reach for figure in figures))
        interval = (max(mean - reach, 0.0), min(mean + reach, 1.0))
    return {
        "settings": label,
        "rules": figures[0].rules,
        "against": figures[0].against,
        "seeds": len(rates),
        "games": min(figure.games for figure in figures),
        "win_rate": mean,
        "interval": interval,
        "win_rates": rates,
    }


def _cells(row: dict[str, Any]) -> list[Any]:
    low, high = row["interval"] or (None, None)
    named = row | {"win_rate_low": low, "win_rate_high": high}
    return [named[column] for column in _COLUMNS]


def print_summary(summary: dict[str, Any], folder: Path) -> None:
    header = ["settings", "against", "seeds", "wins", "95% interval across seeds"]
    for rules in dict.fromkeys(row["rules"] for row in summary["rows"]):
        rows = (
            [
                *(row["settings"], row["against"], str(row["seeds"]), f"{row['win_rate']:.1%}"),
                span(row["interval"]) if row["interval"] else "needs two seeds",
            ]
            for row in summary["rows"]
            if row["rules"] == rules
        )
        say(f"{rules}:", "")
        print_table(header, rows, 2)
        say("")
    say(f"The learning curves are in {folder / CURVES}")
