"""The options that evaluations and tournaments share: where games are played and logged."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypedDict

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path
from uno_env._support.settings import read_keys
from uno_env._support.working_folder import returning_to_this_folder
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import executors
from uno_env.agents.external.time_limit import checked_time_limit
from uno_env.agents.naming import with_specs
from uno_env.errors import UnoError

MAX_RECORDS = 100_000


class RunOptions(TypedDict, total=False):
    """How games get played. See `evaluate`."""

    workers: int | None
    ray: str | None
    out: PathLike | None
    records: int
    time_limit: float | None
    progress: bool


@dataclass
class RunSettings:
    """`RunOptions`, checked, and what the parts of an experiment share.

    That is the `tokens` that each language model has used, and the `unfinished` folders that keep
    its games for want of an `out`.
    """

    workers: int | None = None
    ray: str | None = None
    out: Path | None = None
    records: int = 0
    time_limit: float | None = None
    progress: bool = False
    tokens: Counter[int] = field(default_factory=Counter)
    unfinished: list[Path] = field(default_factory=list)

    def enter(self, agents: Iterable[Any]) -> list[Entrant]:
        return [Entrant.of(agent, self.time_limit) for agent in with_specs(agents)]

    def inside(self, folder: str) -> Self:
        """The same, for a part of the experiment that has a folder of its own in `out`."""
        return replace(self, out=self.out and self.out / folder)


@contextmanager
def run_settings(options: RunOptions) -> Iterator[RunSettings]:
    """The settings of an experiment. Its agents are to be loaded and played inside the block."""
    settings = RunSettings(**read_keys(options, list(RunOptions.__annotations__), "argument"))
    settings.workers = executors.checked_workers(settings.workers)
    settings.records = checks.whole_number("records", settings.records, 0, MAX_RECORDS)
    if settings.time_limit is not None:
        settings.time_limit = checked_time_limit("time_limit", settings.time_limit)
    if settings.out is not None:
        settings.out = as_path(settings.out).absolute()  # An agent may call `os.chdir`.
    elif settings.records:
        raise UnoError("Records are saved with the results. Give a folder as out (--out DIR).")
    with returning_to_this_folder():
        yield settings
    for folder in settings.unfinished:
        shutil.rmtree(folder, ignore_errors=True)
