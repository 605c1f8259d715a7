"""What a run shows of itself: a progress bar, TensorBoard's scalars and the learning curve."""

import io
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from uno_env._support.files import errors_prefixed_with, write_atomically
from uno_env.agents.base import name_of
from uno_env.errors import printable
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.ppo.learner import Metrics
from uno_env.train.run.exploitability import LIKELIEST, SAMPLING
from uno_env.train.run.folder import CURVE, TENSORBOARD, read_metrics

_CURVE_POINTS = 60
_RECENT_UPDATES = 12
_LINES_WITHOUT_A_TERMINAL = 10
_WORRYING_TRUNCATIONS = 0.2
_WORRYING_SILENCE = 100_000  # steps
_GAMES_TO_JUDGE_BY = 40

_logger = logging.getLogger("uno_env")


def _mean(rows: Iterable[Metrics], name: str, weight: str, spec: str) -> str:
    """The weighted mean of a metric over some updates, as text."""
    counted = [row for row in rows if row[weight]]
    total = sum(row[name] * row[weight] for row in counted)
    return format(total / sum(row[weight] for row in counted), spec) if counted else "-"


class StallWarning:
    """Warns once if many of the recent games had to be cut, or if none ends any more."""

    def __init__(self) -> None:
        self._games = self._truncated = 0.0
        self._steps_at_last_end = 0.0
        self._given = False

    def add(self, metrics: Metrics) -> None:
        self._games += metrics["games"]
        self._truncated += metrics["truncated"]
        if metrics["games"]:
            self._steps_at_last_end = metrics["steps"]
        # The first matches of a run take long to end, so only a later silence counts.
        elif 0 < self._steps_at_last_end < metrics["steps"] - _WORRYING_SILENCE:
            self._warn(f"none has since step {self._steps_at_last_end:,}.")
        if self._games >= _GAMES_TO_JUDGE_BY:
            if (share := self._truncated / self._games) > _WORRYING_TRUNCATIONS:
                self._warn(
                    f"at step {metrics['steps']:,}, {share:.0%} were cut short and counted as "
                    "lost. If long rounds are normal here, raise cut_after or max_steps."
                )
            self._games = self._truncated = 0

    def _warn(self, finding: str) -> None:
        if not self._given:
            _logger.warning(
                f"Games aren't ending: {finding} A network that draws at random, or a shaping or "
                "opponent that favours stalling, can cause this."
            )
        self._given = True


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[Metrics, float], None]]:
    """Gives a function that takes each update's metrics and the share done. Writes to stderr."""
    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(10), TaskProgressColumn(), TextColumn("{task.description}"))
    recent: deque[Metrics] = deque(maxlen=_RECENT_UPDATES)
    lines_shown = 0

    def show(metrics: Metrics, done: float) -> None:
        nonlocal lines_shown
        recent.append(metrics)
        games, truncated = (sum(row[name] for row in recent) for name in ("games", "truncated"))
        left = round(metrics["seconds"] * (1 - done) / done)
        status = (
            f"{metrics['steps']:,} steps, {metrics['steps'] / metrics['seconds']:,.0f}/s, "
            f"{left // 60}:{left % 60:02} left, "
            f"win rate {_mean(recent, 'win_rate', 'rated_games', '.1%')}, "
            f"{_mean(recent, 'game_length', 'games', '.0f')} moves, "
            f"{truncated / max(games, 1):.0%} cut"
        )
        bar.update(task, completed=done, description=status)
        if shown and not console.is_terminal and done * _LINES_WITHOUT_A_TERMINAL >= lines_shown:
            lines_shown = math.floor(done * _LINES_WITHOUT_A_TERMINAL) + 1
            console.print(f"{done:4.0%} {status}", soft_wrap=True)

    with Progress(*columns, console=console, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task("starting", total=1)
        yield show


def tensorboard_log(folder: Path, steps_done: int) -> Callable[[Metrics], None]:
    """A function that logs an update. TensorBoard drops earlier scalars from after `steps_done`.

    torch's SummaryWriter writes on a thread, where a full disk ends in a traceback or a hang.
    """
    # TensorBoard reads the files in the order of their names.
    path = folder / TENSORBOARD / f"events.out.tfevents.{time.time():.6f}"

    def write(**content: Any) -> None:
        with errors_prefixed_with(path):
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                event = Event(wall_time=time.time(), **content)
                RecordWriter(file).write(event.SerializeToString())

    def log(metrics: Metrics) -> None:
        scalars = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in metrics.items()
            if name not in ("update", "steps") and math.isfinite(value)
        ]
        write(step=int(metrics["steps"]), summary=Summary(value=scalars))

    write(file_version="brain.Event:2")
    write(step=steps_done + 1, session_log=SessionLog(status=SessionLog.START))
    return log


def _draw_exploitability(axes: Axes, metrics: dict[str, NDArray[np.float64]]) -> None:
    measured = np.isfinite(metrics[LIKELIEST])
    labels = {SAMPLING: "drawing from its probabilities", LIKELIEST: "taking its likeliest action"}
    for name, label in labels.items():
        axes.plot(metrics["steps"][measured], metrics[name][measured], ".-", label=label)
    axes.set(title="Exact exploitability", xlabel="learner decisions", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def draw_learning_curve(folder: Path, config: TrainConfig) -> None:
    metrics = {name: np.array(column) for name, column in read_metrics(folder).items()}
    rated = np.flatnonzero(metrics["rated_games"])
    parts = np.array_split(rated, min(len(rated), _CURVE_POINTS)) if len(rated) else []
    games = np.array([metrics["rated_games"][part].sum() for part in parts])
    steps, wins, fair = (
        np.array([metrics[name][part] @ metrics["rated_games"][part] for part in parts]) / games
        for name in ("steps", "win_rate", "fair_share")
    )
    margin = 1.96 * np.sqrt(wins * (1 - wins) / games)

    panels = 2 if LIKELIEST in metrics else 1
    figure = Figure(figsize=(7, 1 + 3 * panels), dpi=130, layout="constrained")
    axes = figure.add_subplot(panels, 1, 1)
    if panels == 2:
        _draw_exploitability(figure.add_subplot(2, 1, 2, sharex=axes), metrics)
    axes.plot(steps, wins, label="win rate while exploring, with its 95% interval")
    axes.fill_between(steps, wins - margin, wins + margin, alpha=0.2)
    axes.plot(steps, fair, "--", color="grey", label="fair share")
    named = [a if isinstance(a, str) else name_of(a) for a in config.opponents if a != SELF]
    rule_sets = set(config.rules)
    rules = str(*rule_sets) if len(rule_sets) == 1 else f"{len(rule_sets)} rule sets"
    title = printable(f"Training games against {', '.join(named) or 'past selves'} ({rules})")
    axes.set_title(title.replace("$", r"\$"), wrap=True)
    axes.set_xlabel("learner decisions")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png")
    write_atomically(folder / CURVE, picture.getvalue())
