"""Results as tables for a terminal. Names stay text: no markup and no control codes."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from uno_env.agents.arena.move_quality import MoveQuality
from uno_env.agents.arena.played_games import count_games
from uno_env.agents.arena.results import Comparison, Result, SeriesResults, percent, points
from uno_env.agents.arena.standings import (
    CrossPlay,
    Matchup,
    TournamentResult,
    length,
    rating_span,
    signed,
    starts,
    unrated,
    wins,
)
from uno_env.agents.arena.statistics import half_width
from uno_env.agents.arena.suite import SuiteResult, SuiteScore
from uno_env.agents.external.output import say
from uno_env.errors import printable
from uno_env.rule_lists import titles_of
from uno_env.rules import Rules

FIGURES = ("wins", "95% interval", "mean points", "truncated", "mean moves")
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
        "unknown" if result.mean_moves is None else f"{result.mean_moves:,.1f}",
    ]


def say_counters(name: str, counters: dict[str, int]) -> None:
    if counters:
        say(f"{name} counted: {', '.join(f'{key} {n:,}' for key, n in counters.items())}")


def _print_move_quality(qualities: Iterable[tuple[str, MoveQuality | None]]) -> None:
    """A row for each language model, and one for a uniform choice in its positions."""
    rows = []
    for label, each in qualities:
        if each is not None:
            cost, best = (each.cost, each.cost_interval), (each.best, each.best_interval)
            rows.append([label, f"{each.moves:,}", percent(*cost), percent(*best)])
            rows.append(["  uniform", "", f"{each.uniform_cost:.1%}", f"{each.uniform_best:.1%}"])
    if rows:
        say("")
        print_table(["moves of", "rated", "mean cost in chance to win", "the best move"], rows)


def print_series(columns: Sequence[tuple[str, SeriesResults | None]]) -> None:
    """A column for each name that has played series."""
    names, played = [name for name, each in columns if each], [each for _, each in columns if each]
    if played:
        by_game = enumerate(zip(*(each.by_game for each in played), strict=True), 1)
        rows = [[str(number), *(percent(*rate) for rate in rates)] for number, rates in by_game]
        gains = ["last less first", *(points(each.gain, each.gain_interval) for each in played)]
        say("")
        print_table(["game of the series", *names], [*rows, gains])


def print_partners(results: Sequence[tuple[str, Result]], header: str = "agent") -> None:
    rows = [
        [label, partner, f"{rate.value:.1%}", span(rate.interval)]
        for label, result in results
        for partner, rate in result.by_partner.items()
    ]
    if rows:
        say("")
        print_table([header, "partner", *FIGURES[:2]], rows, words=2)


def _say_stalled(name: str, games: int) -> None:
    if games:
        say(f"{name} stalled {count_games(games)} into truncation, by refusing to play.")


def _say_who_stalled(by_agent: Sequence[Sequence[Result]]) -> None:
    """Each agent has a result for each table. The first one's hold all the opponents' counts."""
    own, others = Counter[str](), Counter[str]()
    for result in chain(*by_agent):
        own[result.agent] += result.stalled
    for result in by_agent[0]:
        others.update(result.others_stalled)
    for name, games in [*own.items(), *others.items()]:
        _say_stalled(name, games)


def _say_counted(by_agent: Sequence[Sequence[Result]]) -> None:
    for results in by_agent:
        own = Counter[str]()
        for result in results:
            own.update(result.counters)
        say_counters(results[0].agent, own)
    others = defaultdict[str, Counter[str]](Counter)
    for result in by_agent[0]:
        for name, counters in result.other_counters.items():
            others[name].update(counters)
    for name, total in others.items():
        say_counters(name, total)


def _title(rules: Rules) -> str:
    return titles_of([rules])[rules]


def _say_new_cards(*rule_sets: Rules) -> None:
    for card in dict.fromkeys(card for rules in rule_sets for card in rules.new_cards):
        copies = f"{card.copies} {'wild' if card.wild else 'in each colour'}"
        say(f"{card.name} ({copies}): {card.describe() or 'It has no effect.'}")


def _field(result: Result) -> str:
    has_partner = result.partner not in (None, result.agent)
    return f"against {', '.join(result.against)}" + f", partnered by {result.partner}" * has_partner


def print_evaluation(outcome: Result | Comparison) -> None:
    results = [outcome] if isinstance(outcome, Result) else [outcome.first, outcome.second]
    first = results[0]
    say(
        f"{count_games(first.games)} {_field(first)} "
        f"({_title(first.rules)}), seed {first.seed}. A fair share is {first.fair_share:.1%}.",
        "",
    )
    print_table(["agent", *FIGURES], ([result.agent, *figures(result)] for result in results))
    _say_new_cards(first.rules)
    by_agent = [[result] for result in results]
    _say_who_stalled(by_agent)
    for result in results:
        if result.luck_reduced:
            say(f"With less luck in it, {result.agent} wins {percent(*result.luck_reduced)}.")
        if to_act := result.to_act:
            say(
                f"With the first move of a position, {result.agent} wins "
                f"{percent(to_act.win_rate, to_act.interval)}."
            )
    _say_counted(by_agent)
    print_partners([(result.agent, result) for result in results])
    print_series([(result.agent, result.series) for result in results])
    _print_move_quality((result.agent, result.move_quality) for result in results)
    if isinstance(outcome, Comparison):
        say("", f"{outcome}." + " That could be chance." * _could_be_chance(outcome))


def print_tables(outcomes: Sequence[Any], seed: int) -> None:
    """A `Result` for each table, or a `Comparison` for each."""
    is_comparison = isinstance(outcomes[0], Comparison)
    by_agent = [outcomes]
    if is_comparison:
        by_agent = [[each.first for each in outcomes], [each.second for each in outcomes]]
    titles = titles_of(result.rules for result in by_agent[0])
    for number, results in enumerate(by_agent):
        # `heuristic` and `search` are other players on other decks.
        for index, (who, alike) in enumerate(groupby(results, lambda r: f"{r.agent} {_field(r)}")):
            say(*[""] * bool(number + index), f"{who}, seed {seed}.", "")
            _print_rows([_table_row(result, titles[result.rules]) for result in alike])
    _say_new_cards(*titles)
    _say_who_stalled(by_agent)
    _say_counted(by_agent)
    labelled = [(f"{each.agent} ({titles[each.rules]})", each) for each in chain(*by_agent)]
    print_partners(labelled)
    _print_move_quality((label, each.move_quality) for label, each in labelled)
    if is_comparison:
        first, second = ("/".join(dict.fromkeys(r.agent for r in each)) for each in by_agent)
        say("", f"{first} less {second}, in points of win rate.", "")
        _print_rows([_difference_row(each, titles[each.first.rules]) for each in outcomes])


def _print_rows(rows: Sequence[dict[str, str]]) -> None:
    print_table(list(rows[0]), (list(row.values()) for row in rows))


def _table_row(result: Result, title: str) -> dict[str, str]:
    row = {"rules": title, "games": f"{result.games:,}"}
    row |= {"fair": f"{result.fair_share:.1%}", **dict(zip(FIGURES, figures(result), strict=True))}
    if result.luck_reduced:
        row["with less luck"] = percent(*result.luck_reduced)
    if to_act := result.to_act:
        row["with the first move"] = percent(to_act.win_rate, to_act.interval)
    if series := result.series:
        row["last game less first"] = points(series.gain, series.gain_interval)
    return row


def _difference_row(comparison: Comparison, title: str) -> dict[str, str]:
    row = {"rules": title}
    row["difference"] = points(comparison.difference, comparison.interval)
    if comparison.luck_reduced:
        row["with less luck"] = points(*comparison.luck_reduced)
    return row | {"could be chance": "yes" if _could_be_chance(comparison) else "no"}


def _could_be_chance(comparison: Comparison) -> bool:
    low, high = (comparison.luck_reduced or comparison).interval
    return low <= 0 <= high


def print_suite(outcome: SuiteResult) -> None:
    games = outcome.results[0].games
    suite = outcome.suite or "a resized suite, which isn't comparable with others"
    say(f"{outcome.agent} on {suite}: {count_games(games)} a row.", "")
    rows = (
        [str(each.rules), each.against[0], f"{each.fair_share:.1%}", *figures(each)]
        for each in outcome.results
    )
    if outcome.tracks:
        _print_scores("table", [row for track in outcome.tracks.values() for row in track.rows])
    else:
        print_table(["rules", "against", "fair", *FIGURES], rows, words=2)
    _say_who_stalled([outcome.results])
    _say_counted([outcome.results])
    _print_move_quality((f"{r.rules} {_field(r)}", r.move_quality) for r in outcome.results)
    if not outcome.tracks:
        mean = percent(outcome.win_rate, outcome.interval)
        say("", f"Mean win rate: {mean}. A fair share is {outcome.fair_share:.1%}.")
        return
    say("")
    _print_scores("track", outcome.tracks.values())
    say("", "The fair share scores 0, and the reference 1. The intervals are at 95%.")
    for track in outcome.tracks.values():
        if track.gain is not None and track.gain_interval:
            gain = points(track.gain, track.gain_interval, " points")
            say(f"From the first game of a series to the last, it gains {gain}.")
    if outcome.score is not None and outcome.score_interval:
        say(f"Mean score: {_score(outcome.score, outcome.score_interval)}.")


def _score(score: float, interval: tuple[float, float]) -> str:
    return f"{score:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"


def _print_scores(title: str, scores: Iterable[SuiteScore]) -> None:
    rows = (
        [
            *(each.name, f"{each.fair_share:.1%}", f"{each.reference:.1%}"),
            *(percent(each.win_rate, each.interval), _score(each.score, each.score_interval)),
        ]
        for each in scores
    )
    print_table([title, "fair", "reference", "wins", "score"], rows)


def print_tournament(result: TournamentResult) -> None:
    standings = result.standings
    say(
        f"{result.games:,} games ({_title(result.rules)}), seed {result.seed}{starts(result)}, "
        f"{result.truncated:,} truncated.{length(result)} A fair share is {result.fair_share:.1%}.",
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
    _say_new_cards(result.rules)
    if reason := unrated(result):
        say("", reason)
    if len(standings) <= _MOST_COLUMNS:
        say("", "Of the games that the row or the column won, the row's share:", "")
        shares = (
            [label, *(_share(one.beats.get(other.name)) for other in standings)]
            for label, one in zip(labels, standings, strict=True)
        )
        print_table(["agent", *(f"{rank}." for rank in range(1, len(labels) + 1))], shares)
    if gains := [(one.name, one.series) for one in standings if one.series]:
        say("", f"In a series of {len(gains[0][1].by_game)} games:", "")
        rows = (
            [
                *(name, percent(*each.by_game[0]), percent(*each.by_game[-1])),
                points(each.gain, each.gain_interval),
            ]
            for name, each in gains
        )
        print_table(["agent", "first game", "last game", "last less first"], rows)
    if result.cross_play:
        _print_cross_play(
            result.cross_play, dict(zip((one.name for one in standings), labels, strict=True))
        )
    _print_move_quality((one.name, one.move_quality) for one in standings)
    for one in standings:
        _say_stalled(one.name, one.stalled)
        say_counters(one.name, one.counters)
        if one.first_fault:
            say("", one.first_fault)


def _print_cross_play(matrix: CrossPlay, labels: dict[str, str]) -> None:
    """Its rows and columns are in the order of the `labels`, and go by their numbers."""
    names = [name for name in labels if name in matrix.pairs]
    reach = max(half_width(rate.interval) for row in matrix.pairs.values() for rate in row.values())
    say(
        "",
        f"The wins of the row and the column as partners, to ±{100 * reach:.1f} points. Each pair "
        f"played {count_games(matrix.games)}, against each of these agents in turn:",
        "",
    )
    rows = (
        [
            labels[name],
            *(f"{matrix.pairs[name][partner].value:.1%}" for partner in names),
            percent(*matrix.with_others[name]),
        ]
        for name in names
    )
    print_table(["agent", *(labels[name].split()[0] for name in names), "with others"], rows)
    for name, games in matrix.offences.items():
        say(f"{name} forfeited or stalled {games:,} of these games.")


def _share(matchup: Matchup | None) -> str:
    return "" if matchup is None else f"{matchup.share:.1%}"
