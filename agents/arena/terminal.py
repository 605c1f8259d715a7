"""Results as tables for a terminal. Names stay text: no markup and no control codes."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from uno_env.agents.arena.evaluation import Comparison, Result
from uno_env.errors import printable


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns are aligned as words, and the rest as numbers."""
    table = Table(box=None, pad_edge=False)
    for column, header in enumerate(headers):
        if column < words:
            table.add_column(Text(printable(header)), overflow="fold")
        else:
            table.add_column(Text(printable(header)), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    # A file or a pipe has no width to wrap at.
    (console if console.is_terminal else Console(width=10_000)).print(table)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def span(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}"


def figures(result: Result) -> list[str]:
    return [
        f"{result.win_rate:.1%}",
        span(result.interval),
        f"{result.mean_points:.1f}",
        f"{result.truncated:,}",
    ]


FIGURES = ("wins", "95% interval", "mean points", "truncated")


def say_counters(name: str, counters: dict[str, int]) -> None:
    if counters:
        say(f"{name} counted: {', '.join(f'{key} {n:,}' for key, n in counters.items())}")


def print_evaluation(outcome: Result | Comparison) -> None:
    results = [outcome] if isinstance(outcome, Result) else [outcome.first, outcome.second]
    first = results[0]
    partnered = (
        f", partnered by {first.partner}" if first.partner not in (None, first.agent) else ""
    )
    say(
        f"{first.games:,} games against {', '.join(first.against)}{partnered} ({first.rules}), "
        f"seed {first.seed}. A fair share is {first.fair_share:.1%}.",
        "",
    )
    print_table(["agent", *FIGURES], ([result.agent, *figures(result)] for result in results))
    for result in results:
        say_counters(result.agent, result.counters)
    for name, counters in first.other_counters.items():
        say_counters(name, counters)
    if isinstance(outcome, Comparison):
        is_clear = outcome.interval[0] > 0 or outcome.interval[1] < 0
        say("", f"{outcome}." + ("" if is_clear else " That could be chance."))
