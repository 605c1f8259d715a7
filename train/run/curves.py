"""Learning curves: of one run, and of a sweep's."""

import io
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray

from uno_env._support.files import write_atomically
from uno_env.agents.base import name_of
from uno_env.errors import printable
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.run.exploitability import LIKELIEST, SAMPLING
from uno_env.train.run.folder import CURVE, read_metrics

Columns = dict[str, NDArray[np.float64]]

_POINTS_OF_A_RUN, _POINTS_IN_A_SWEEP = 60, 40
_LINE_STYLES = ("-", "--", ":", "-.")


def draw_learning_curve(folder: Path, config: TrainConfig) -> None:
    metrics = _read_columns(folder)
    games, steps, wins, fair = _pooled(metrics, _POINTS_OF_A_RUN)
    margin = 1.96 * np.sqrt(wins * (1 - wins) / games)

    panels = 2 if LIKELIEST in metrics else 1
    figure = Figure(figsize=(7, 1 + 3 * panels), dpi=130, layout="constrained")
    axes = figure.add_subplot(panels, 1, 1)
    if panels == 2:
        _draw_exploitability(figure.add_subplot(2, 1, 2, sharex=axes), metrics)
    axes.plot(steps, wins, label="win rate while exploring, with its 95% interval")
    axes.fill_between(steps, (wins - margin).clip(0), (wins + margin).clip(max=1), alpha=0.2)
    axes.plot(steps, fair, "--", color="grey", label="fair share")
    named = [a if isinstance(a, str) else name_of(a) for a in config.opponents if a != SELF]
    rule_sets = set(config.rules)
    rules = str(*rule_sets) if len(rule_sets) == 1 else f"{len(rule_sets)} rule sets"
    title = f"Training games against {', '.join(named) or 'past selves'} ({rules})"
    axes.set_title(_plain(title), wrap=True)
    axes.legend(loc="lower right", frameon=False)
    _save(figure, axes, folder / CURVE)


def draw_sweep_curves(groups: dict[str, list[Path]], path: Path) -> None:
    """A line for each label, over the runs that it has."""
    figure = Figure(figsize=(8, 4.5 + 0.22 * min(len(groups), 40)), dpi=130, layout="constrained")
    axes = figure.subplots()
    for index, (label, group) in enumerate(groups.items()):
        pooled = (_pooled(_read_columns(run), _POINTS_IN_A_SWEEP) for run in group)
        if not (curves := [(steps, wins) for _, steps, wins, _ in pooled if len(steps)]):
            continue
        steps = min(curves, key=lambda curve: curve[0][-1])[0]
        wins = np.array([np.interp(steps, *curve) for curve in curves])
        color, style = f"C{index % 10}", _LINE_STYLES[index // 10 % len(_LINE_STYLES)]
        axes.plot(steps, wins.mean(axis=0), style, color=color, label=_plain(label), marker=".")
        axes.fill_between(steps, wins.min(axis=0), wins.max(axis=0), color=color, alpha=0.15, lw=0)
    axes.set_title("Win rate in training: the mean of the seeds, and their range")
    axes.set_ylabel("wins against the training opponents")
    axes.grid(alpha=0.25)
    if 0 < len(axes.lines) <= 10 * len(_LINE_STYLES):
        figure.legend(loc="outside lower center", frameon=False)
    _save(figure, axes, path)


def _draw_exploitability(axes: Axes, metrics: Columns) -> None:
    measured = np.isfinite(metrics[LIKELIEST])
    labels = {SAMPLING: "drawing from its probabilities", LIKELIEST: "taking its likeliest action"}
    for name, label in labels.items():
        axes.plot(metrics["steps"][measured], metrics[name][measured], ".-", label=label)
    axes.set(title="Exact exploitability", ylim=(0, None))
    axes.legend(frameon=False)


def _read_columns(run: Path) -> Columns:
    return {name: np.array(column) for name, column in read_metrics(run).items()}


def _pooled(metrics: Columns, points: int) -> NDArray[np.float64]:
    """Rows of games, steps, win rates and fair shares. A point pools several updates' games."""
    rated = metrics["rated_games"] > 0
    games = metrics["rated_games"][rated]
    parts = np.arange(len(games)) * min(len(games), points) // max(len(games), 1)
    totals = np.bincount(parts, games)
    names = ("steps", "win_rate", "fair_share")
    means = (np.bincount(parts, metrics[name][rated] * games) / totals for name in names)
    return np.array([totals, *means])


def _plain(text: str) -> str:
    """Text between dollar signs would be read as a formula."""
    return printable(text).replace("$", r"\$")


def _save(figure: Figure, win_rates: Axes, path: Path) -> None:
    win_rates.xaxis.set_major_formatter(EngFormatter())
    win_rates.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in figure.axes:
        axes.set_xlabel("learner decisions")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture := io.BytesIO(), format="png")
    write_atomically(path, picture.getvalue())
