"""What a sweep's runs show when those that differ only in their seed are taken together."""

import io
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray
from scipy import stats

from uno_env._support.files import errors_prefixed_with, read_json, write_atomically
from uno_env.agents.arena.report import to_csv
from uno_env.agents.arena.terminal import print_table, span
from uno_env.agents.external.output import say
from uno_env.errors import UnoError, printable
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.train.run.folder import EVALUATION, read_metrics

CURVES = "learning_curves.png"
_CURVE_POINTS = 40
_LINE_STYLES = ("-", "--", ":", "-.")


def summarise(runs: list[tuple[str, Path]], folder: Path) -> dict[str, Any]:
    """Write the summary of the labelled run folders as JSON, CSV and a picture."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for label, run in runs:
        groups[label].append(run)
    rows = [
        _row(label, results)
        for label, group in groups.items()
        for results in zip(*map(_evaluations, group), strict=True)
    ]
    summary = {**formats.SWEEP_SUMMARY.header, "rows": rows}
    write_atomically(folder / "summary.json", json.dumps(summary, indent=2) + "\n")
    header = ["settings", "against", "seeds", "games", "win_rate", "win_rate_low", "win_rate_high"]
    lines = ([*(row[key] for key in header[:5]), *(row["interval"] or [None] * 2)] for row in rows)
    write_atomically(folder / "summary.csv", to_csv(header, lines))
    if groups:
        write_atomically(folder / CURVES, _draw_curves(groups))
    return summary


def _evaluations(run: Path) -> list[tuple[str, int, float]]:
    stored = read_json(run / EVALUATION)
    with errors_prefixed_with(run / EVALUATION):
        try:
            stored = [upgraded(each, formats.EVALUATION) for each in stored]
            return [(str(e["against"][0]), int(e["games"]), float(e["win_rate"])) for e in stored]
        except (TypeError, LookupError):
            raise UnoError("This is damaged. Delete it, and it will be made again.") from None


def _row(label: str, results: tuple[tuple[str, int, float], ...]) -> dict[str, Any]:
    against, games = results[0][0], min(count for _, count, _ in results)
    rates = [rate for _, _, rate in results]
    mean, interval = float(np.mean(rates)), None
    if len(rates) > 1:  # Student's, since each seed is one draw and there are few
        reach = float(stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates))
        interval = (max(mean - reach, 0.0), min(mean + reach, 1.0))
    return {
        "settings": label,
        "against": against,
        "seeds": len(rates),
        "games": games,
        "win_rate": mean,
        "interval": interval,
        "win_rates": rates,
    }


def print_summary(summary: dict[str, Any], folder: Path) -> None:
    rows = (
        [
            *(row["settings"], row["against"], str(row["seeds"]), f"{row['win_rate']:.1%}"),
            span(row["interval"]) if row["interval"] else "needs two seeds",
        ]
        for row in summary["rows"]
    )
    print_table(["settings", "against", "seeds", "wins", "95% interval across seeds"], rows, 2)
    say("", f"The learning curves are in {folder / CURVES}")


def _curve(run: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    """Steps and win rates, each point pooling the games of several updates."""
    metrics = {name: np.array(column) for name, column in read_metrics(run).items()}
    rated = metrics["rated_games"] > 0
    games = metrics["rated_games"][rated]
    parts = np.arange(len(games)) * min(len(games), _CURVE_POINTS) // max(len(games), 1)
    steps, wins = (
        np.bincount(parts, metrics[name][rated] * games) / np.bincount(parts, games)
        for name in ("steps", "win_rate")
    )
    return steps, wins


def _draw_curves(groups: dict[str, list[Path]]) -> bytes:
    figure = Figure(figsize=(8, 4.5 + 0.22 * min(len(groups), 40)), dpi=130, layout="constrained")
    axes = figure.subplots()
    for index, (label, group) in enumerate(groups.items()):
        if not (curves := [curve for curve in map(_curve, group) if len(curve[0])]):
            continue
        steps = min(curves, key=lambda curve: curve[0][-1])[0]
        wins = np.array([np.interp(steps, *curve) for curve in curves])
        color, style = f"C{index % 10}", _LINE_STYLES[index // 10 % len(_LINE_STYLES)]
        name = printable(label).replace("$", r"\$")
        axes.plot(steps, wins.mean(axis=0), style, color=color, label=name, marker=".")
        axes.fill_between(steps, wins.min(axis=0), wins.max(axis=0), color=color, alpha=0.15, lw=0)
    axes.set_title("Win rate in training: the mean of the seeds, and their range")
    axes.set(xlabel="learner decisions", ylabel="wins against the training opponents")
    axes.grid(alpha=0.25)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    if 0 < len(axes.lines) <= 10 * len(_LINE_STYLES):
        figure.legend(loc="outside lower center", frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()
