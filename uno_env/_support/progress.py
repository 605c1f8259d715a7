"""The progress bars of long commands. They write to stderr."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskProgressColumn, TextColumn

_LINES_WITHOUT_A_TERMINAL = 10


@contextmanager
def progress_bar(doing: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the count done and the total. Only a terminal shows the bar."""
    console = Console(stderr=True)
    if not (shown and console.is_terminal):
        yield lambda done, total: None
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def status_bar(first_status: str, shown: bool) -> Iterator[Callable[[float, str], None]]:
    """Gives a function of the share done and a status. Off a terminal, it prints a few lines."""
    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(10), TaskProgressColumn(), TextColumn("{task.description}"))
    lines_shown = 0

    def show(done: float, status: str) -> None:
        nonlocal lines_shown
        bar.update(task, completed=done, description=status)
        if shown and not console.is_terminal and done * _LINES_WITHOUT_A_TERMINAL >= lines_shown:
            lines_shown = math.floor(done * _LINES_WITHOUT_A_TERMINAL) + 1
            console.print(f"{done:4.0%} {status}", soft_wrap=True)

    with Progress(*columns, console=console, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task(first_status, total=1)
        yield show
