"""Pictures of learning curves: the panels that any of them has, and one run's."""

import io
import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, PercentFormatter

from uno_env._support.files import write_atomically
from uno_env.agents.base import name_of
from uno_env.agents.envs.seating import SELF
from uno_env.errors import printable
from uno_env.train.config import TrainConfig
from uno_env.train.run.folder import CURVE, read_metrics
from uno_env.train.run.points import read_points

WIN_RATE, EXPLOITABILITY = "win rate", "exact exploitability"

_AXIS_LABELS = {"steps": "training steps", "seconds": "training seconds"}
_EXPLORING_POINTS, _MOST_PANELS, _MOST_LABELS = 60, 40, 42
# Okabe and Ito's colours, which the colour-blind tell apart. The markers do it in grey.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dvx"


class Panel(NamedTuple):
    title: str
    measure: str
    fair_share: float | None = None


class Mark(NamedTuple):
    """A place on a line, with its 95% interval if it has one."""

    steps: float
    seconds: float
    value: float
    low: float = math.nan
    high: float = math.nan


Lines = dict[str, list[Mark]]


def draw_learning_curve(folder: Path, config: TrainConfig) -> None:
    """The run's points. Where those have no games, the training games stand in."""
    panels: dict[Panel, Lines] = defaultdict(lambda: defaultdict(list))
    points = read_points(folder)
    if not any(point.games for point in points):
        panels |= _training_games(folder, config)
    for point in points:
        at = point.steps, point.seconds
        if point.games:
            mark = Mark(*at, point.win_rate, point.win_rate_low, point.win_rate_high)
            lines = panels[Panel(point.rules, WIN_RATE, point.fair_share)]
            lines[f"against {point.against}"].append(mark)
        if not math.isnan(point.exploitability):
            lines = panels[Panel(point.rules, EXPLOITABILITY)]
            lines["as it is stored"].append(Mark(*at, point.exploitability))
            if point.sampling_exploitability != point.exploitability:
                lines["drawing its moves"].append(Mark(*at, point.sampling_exploitability))
    draw_panels(panels, ["steps"], "Bands are 95% intervals.", folder / CURVE)


def _training_games(folder: Path, config: TrainConfig) -> dict[Panel, Lines]:
    """A mark pools the games of several updates."""
    metrics = {name: np.array(column) for name, column in read_metrics(folder).items()}
    rated = metrics["rated_games"] > 0
    games = metrics["rated_games"][rated]
    parts = np.arange(len(games)) * min(len(games), _EXPLORING_POINTS) // max(len(games), 1)
    totals = np.bincount(parts, games)
    steps, seconds, wins, fair = (
        np.bincount(parts, metrics[name][rated] * games) / totals
        for name in ("steps", "seconds", "win_rate", "fair_share")
    )
    margin = 1.96 * np.sqrt(wins * (1 - wins) / totals)
    marks = map(Mark, steps, seconds, wins, (wins - margin).clip(0), (wins + margin).clip(max=1))

    named = [a if isinstance(a, str) else name_of(a) for a in config.opponents if a != SELF]
    rule_sets = set(config.rules)
    rules = str(*rule_sets) if len(rule_sets) == 1 else f"{len(rule_sets)} rule sets"
    title = f"Training games against {', '.join(named) or 'past selves'} ({rules})"
    fair_share = float(np.average(fair, weights=totals)) if len(totals) else None
    return {Panel(title, WIN_RATE, fair_share): {"while exploring": list(marks)}}


def draw_panels(panels: dict[Panel, Lines], across: Sequence[str], note: str, path: Path) -> None:
    """A row for each panel, and a column for each of `across`. A label has one style in all."""
    shown = list(panels.items())[:_MOST_PANELS]
    if len(shown) < len(panels):
        note += f" {path.stem}.csv has {len(panels) - len(shown)} more panels."
    labels = list(dict.fromkeys(label for _, lines in shown for label in lines))
    legend = [*labels, "fair share"] if len(labels) <= _MOST_LABELS else []
    width = 4.5 + 2 * len(across)
    columns = max(int(width * 12 // (max(map(len, legend), default=0) + 5)), 1)
    height = 2.7 * len(shown) + 0.7 + 0.22 * math.ceil(len(legend) / columns)
    figure = Figure(figsize=(width, height), dpi=200, layout="constrained")
    rows = figure.subplots(len(shown), len(across), squeeze=False, sharey="row")
    for row, (panel, lines) in zip(rows, shown, strict=True):
        for axes, x in zip(row, across, strict=True):
            for label, marks in lines.items():
                _draw_line(axes, x, marks, label, labels.index(label))
            _finish(axes, x, panel, [mark.value for marks in lines.values() for mark in marks])
            axes.set_title(_plain(panel.title, 90 // len(across) - 5), fontsize=10)
        row[0].set_ylabel(panel.measure)
    drawn = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    legend = [label for label in legend if label in drawn]
    figure.legend(
        [drawn[label] for label in legend],
        [_plain(label, 90) for label in legend],
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1.5,
        title=_plain(note, 110),
        title_fontsize=8,
    )
    figure.savefig(picture := io.BytesIO(), format="png")
    write_atomically(path, picture.getvalue())


def _draw_line(axes: Axes, x: str, marks: list[Mark], label: str, index: int) -> None:
    places = [getattr(mark, x) for mark in marks]
    values, low, high = np.reshape(marks, (-1, len(Mark._fields))).T[2:]
    color, marker = _COLORS[index % len(_COLORS)], _MARKERS[index % len(_MARKERS)]
    every = len(marks) // 30 + 1
    axes.plot(places, values, c=color, lw=1.4, marker=marker, ms=3, markevery=every, label=label)
    # Untrained players differ widely, and a band would smear that over the way to the next mark.
    alone = len(marks) if len(marks) <= 2 else int(places[0] == 0)
    axes.vlines(places[:alone], low[:alone], high[:alone], color=color, alpha=0.5)
    axes.fill_between(places[alone:], low[alone:], high[alone:], color=color, alpha=0.15, lw=0)


def _finish(axes: Axes, x: str, panel: Panel, values: list[float]) -> None:
    if panel.fair_share is not None:
        axes.axhline(panel.fair_share, color="grey", ls="--", lw=0.8, zorder=0, label="fair share")
        values = [*values, panel.fair_share]
    # The lines set the scale, as one wide interval would flatten them all.
    lowest, highest = min(values, default=0), max(values, default=1)
    if panel.measure == WIN_RATE:
        margin = max(0.12 * (highest - lowest), 0.02)
        axes.set_ylim(max(lowest - margin, 0), min(highest + margin, 1))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    elif lowest > 1e-6:
        axes.set(yscale="log", ylim=(10 ** math.floor(math.log10(lowest)), 1))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if lowest > 1e-3 else (1,)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelleft=False)
    axes.set_xlabel(_AXIS_LABELS[x])
    axes.margins(x=0.025)
    if x == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25, lw=0.5)
    axes.spines[["top", "right"]].set_visible(False)


def _plain(text: str, width: int) -> str:
    """Text between dollar signs would be read as a formula."""
    return textwrap.fill(printable(text), width, max_lines=4).replace("$", r"\$")
