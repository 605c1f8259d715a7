"""Results as tables for a terminal. Names stay text: no markup and no control codes."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from uno_env.agents.arena.played_games import count_games
from uno_env.agents.arena.results import Comparison, Result, percent
from uno_env.agents.arena.standings import (
    Matchup,
    TournamentResult,
    rating_span,
    signed,
    starts,
    unrated,
    wins,
)
from uno_env.agents.arena.suite import SuiteResult
from uno_env.agents.external.output import say
from uno_env.errors import printable

FIGURES = ("wins", "95% interval", "mean points", "truncated")
_MOST_COLUMNS = 8
_GAP = "  "


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns are aligned as words, and the rest as numbers.

    In a terminal that is too narrow for that, a row's words get a line of their own.
    """
    lines = [[_encodable(printable(cell)) for cell in row] for row in [headers, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    console = Console(highlight=False, soft_wrap=True)
    # A file or a pipe has no width to wrap at.
    fits = (
        not console.is_terminal or cell_len(_GAP) * (len(widths) - 1) + sum(widths) <= console.width
    )
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        names = [cell + gap for cell, gap in zip(line[:words], gaps, strict=False)]
        figures = [gap + cell for cell, gap in zip(line, gaps, strict=True)][words:]
        parts = [names + figures] if fits else [line[:words], ["", *figures]]
        for part in parts:
            console.print(Text(_GAP.join(part).rstrip(), "" if number else "bold"))


def _encodable(text: str) -> str:
    """The text as it will be shown, with escapes for letters that the output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def span(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}"


def figures(result: Result) -> list[str]:
    return [
        f"{result.win_rate:.1%}",
        span(result.interval),
        f"{result.mean_points:.1f}",
        f"{result.truncated:,}",
    ]


def say_counters(name: str, counters: dict[str, int]) -> None:
    if counters:
        say(f"{name} counted: {', '.join(f'{key} {n:,}' for key, n in counters.items())}")


def _say_stalled(name: str, games: int) -> None:
    if games:
        say(f"{name} stalled {count_games(games)} into truncation, by refusing to play.")


def _say_who_stalled(results: Sequence[Result], shared_opponents: bool) -> None:
    """The results of a comparison each hold the opponents' counts for all of its games."""
    own, others = Counter[str](), Counter[str]()
    for number, result in enumerate(results):
        own[result.agent] += result.stalled
        if not (shared_opponents and number):
            others.update(result.others_stalled)
    for name, games in [*own.items(), *others.items()]:
        _say_stalled(name, games)


def print_evaluation(outcome: Result | Comparison) -> None:
    results = [outcome] if isinstance(outcome, Result) else [outcome.first, outcome.second]
    first = results[0]
    partnered = (
        f", partnered by {first.partner}" if first.partner not in (None, first.agent) else ""
    )
    say(
        f"{count_games(first.games)} against {', '.join(first.against)}{partnered} "
        f"({first.rules}), seed {first.seed}. A fair share is {first.fair_share:.1%}.",
        "",
    )
    print_table(["agent", *FIGURES], ([result.agent, *figures(result)] for result in results))
    _say_who_stalled(results, shared_opponents=True)
    for result in results:
        if result.luck_reduced:
            say(f"With less luck in it, {result.agent} wins {percent(*result.luck_reduced)}.")
        if to_act := result.to_act:
            say(
                f"With the first move of a position, {result.agent} wins "
                f"{percent(to_act.win_rate, to_act.interval)}."
            )
        say_counters(result.agent, result.counters)
    for name, counters in first.other_counters.items():
        say_counters(name, counters)
    if isinstance(outcome, Comparison):
        low, high = (outcome.luck_reduced or outcome).interval
        is_clear = low > 0 or high < 0
        say("", f"{outcome}." + ("" if is_clear else " That could be chance."))


def print_suite(outcome: SuiteResult) -> None:
    games = outcome.results[0].games
    suite = outcome.suite or "a resized suite, which isn't comparable with others"
    say(f"{outcome.agent} on {suite}: {count_games(games)} a row.", "")
    rows = (
        [str(each.rules), each.against[0], f"{each.fair_share:.1%}", *figures(each)]
        for each in outcome.results
    )
    print_table(["rules", "against", "fair", *FIGURES], rows, words=2)
    _say_who_stalled(outcome.results, shared_opponents=False)
    counters = Counter[str]()
    for each in outcome.results:
        counters.update(each.counters)
    say_counters(outcome.agent, counters)
    mean = percent(outcome.win_rate, outcome.interval)
    say("", f"Mean win rate: {mean}. A fair share is {outcome.fair_share:.1%}.")


def print_tournament(result: TournamentResult) -> None:
    standings = result.standings
    say(
        f"{result.games:,} games ({result.rules}), seed {result.seed}{starts(result)}, "
        f"{result.truncated:,} truncated. A fair share is {result.fair_share:.1%}.",
        "",
    )
    labels = [f"{rank}. {one.name}" for rank, one in enumerate(standings, 1)]
    rows = (
        [
            *(label, signed(one.rating), rating_span(one, result.anchor)),
            *(wins(one), span(one.interval), f"{one.forfeits:,}"),
        ]
        for label, one in zip(labels, standings, strict=True)
    )
    print_table(["agent", "rating", "95% interval", "wins", "95% interval", "forfeits"], rows)
    if reason := unrated(result):
        say("", reason)
    if len(standings) <= _MOST_COLUMNS:
        say("", "Of the games that the row or the column won, the row's share:", "")
        shares = (
            [label, *(_share(one.beats.get(other.name)) for other in standings)]
            for label, one in zip(labels, standings, strict=True)
        )
        print_table(["agent", *(f"{rank}." for rank in range(1, len(labels) + 1))], shares)
    for one in standings:
        _say_stalled(one.name, one.stalled)
        say_counters(one.name, one.counters)
        if one.first_fault:
            say("", one.first_fault)


def _share(matchup: Matchup | None) -> str:
    return "" if matchup is None else f"{matchup.share:.1%}"
