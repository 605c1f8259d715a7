"""What a run shows of itself: a progress bar, a warning of stalls and TensorBoard's scalars."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from uno_env._support.files import errors_prefixed_with
from uno_env._support.progress import status_bar
from uno_env.train.learner import Metrics
from uno_env.train.run.folder import TENSORBOARD

_RECENT_UPDATES = 12
_WORRYING_TRUNCATIONS = 0.2
_WORRYING_SILENCE = 100_000  # steps
# Under Flip, a sound run may cut a tenth of its games, and far more in a single update.
_GAMES_TO_JUDGE_BY = 1000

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
    recent: deque[Metrics] = deque(maxlen=_RECENT_UPDATES)

    def show(metrics: Metrics, done: float) -> None:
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
        show_status(done, status)

    with status_bar("starting", shown) as show_status:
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
    # Without a checkpoint, even the untrained player is measured again.
    write(step=steps_done + 1 if steps_done else 0, session_log=SessionLog(status=SessionLog.START))
    return log
