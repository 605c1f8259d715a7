"""Fixed sets of evaluations, so that numbers from different people can be compared."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

from uno_env._support import checks
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.evaluation import Evaluation
from uno_env.agents.arena.options import RunOptions, run_settings
from uno_env.agents.arena.results import Result, stored
from uno_env.agents.arena.sample_size import SampleSize, mention_width
from uno_env.agents.arena.statistics import Estimate, mean_of
from uno_env.agents.arena.suite_tables import SUITES, Suite, Table
from uno_env.agents.arena.tables import play_tables
from uno_env.errors import UnoError
from uno_env.rule_lists import read_list
from uno_env.stored import formats

_logger = logging.getLogger("uno_env")


@dataclass(frozen=True)
class SuiteScore:
    """A win rate on a scale where the fair share is 0 and `reference` is 1, with 95% intervals.

    It is for one table, or for the means over a track, whose tables are its `rows`. Where
    series are played, `gain` is the last game's win rate less the first's.
    """

    name: str
    score: float
    score_interval: tuple[float, float]
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    reference: float
    gain: float | None
    gain_interval: tuple[float, float] | None
    rows: list["SuiteScore"]


@dataclass(frozen=True)
class SuiteResult:
    """An agent's results on a suite. `win_rate` is their mean, with its 95% `interval`.

    `suite` names the version. It is None if the games were not the suite's own number. In a suite
    with tracks, `tracks` has the scores of those that were played, by name, and if all were,
    `score` is their mean.
    """

    agent: str
    suite: str | None
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    results: list[Result]
    tracks: dict[str, SuiteScore] = field(default_factory=dict)
    score: float | None = None
    score_interval: tuple[float, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored(formats.SUITE, self)


def evaluate_suite(
    agent: Any,
    games: int | None = None,
    *,
    suite: str = "suite_v1",
    tracks: str | Sequence[str] | None = None,
    **options: Unpack[RunOptions],
) -> SuiteResult:
    """Play the fixed tables, opponents and seeds of `suite_v1`, or of `generalization`.

    The latter's `tracks` are rules, cards, opponents and partners: by default, all that the agent
    can play. `games`, for each table, is only for a quick look. Options are those of `evaluate`.
    """
    whole = SUITES[checks.choice("suite", suite, SUITES)]()
    games = whole.games if games is None else checks.whole_number("games", games, 1, 12_000_000)
    tables = whole.tables if tracks is None else _of_tracks(whole, tracks)
    with run_settings(options) as settings:
        (entrant,) = settings.enter([agent])
        refusals = _refusals(entrant, whole)
        playable = [table for table in whole.tables if table.track not in refusals]
        if tracks is None:
            tables = playable
            for track in refusals:
                _logger.warning(f"The track {track} is left out, as the agent can't play it.")
        # A short name, such as `heuristic`, means the same player whichever tracks are chosen.
        entrant = entrant.under(*(table.rules for table in playable + tables))
        evaluations = {
            table.name: Evaluation(
                [entrant],
                table.against,
                table.partner,
                table.rules,
                whole.first_seed + whole.tables.index(table),
                settings.inside(table.name),
                series=table.series,
            )
            for table in tables
        }
        mention_width("each row", games, 0.5)
        summary = partial(_summary, whole, tables)
        results = play_tables(
            evaluations, SampleSize(games), settings.out, lambda rows: summary(rows).to_dict()
        )
    return summary(results)


def _of_tracks(suite: Suite, tracks: str | Sequence[str]) -> list[Table]:
    names = dict.fromkeys(table.track for table in suite.tables if table.track)
    if not names:
        raise UnoError(
            f"{suite.name} has no tracks. Leave them out, or use the suite generalization."
        )
    chosen = {checks.choice("track", each, names) for each in read_list("tracks", tracks)}
    return [table for table in suite.tables if table.track in chosen]


def _refusals(entrant: Entrant, suite: Suite) -> dict[str, str]:
    """The tracks whose decks the agent is known not to play, each with the reason."""
    tables = [table for table in suite.tables if table.track]
    refusals = {each.track: why for each in tables if (why := entrant.refusal(each.rules))}
    if refusals and all(table.track in refusals for table in tables):
        raise UnoError(next(iter(refusals.values())))
    return refusals


def _mean_win_rate(results: Sequence[Result]) -> Estimate:
    return mean_of([Estimate(each.win_rate, each.interval) for each in results])


def _score(name: str, played: list[tuple[Table, Result]], rows: list[SuiteScore]) -> SuiteScore:
    """The means come first, as dividing by one table's small margin would add noise."""
    results = [result for _, result in played]
    win_rate, interval = _mean_win_rate(results)
    fair_share = sum(each.fair_share for each in results) / len(played)
    reference = sum(table.reference for table, _ in played) / len(played)
    score, low, high = ((x - fair_share) / (reference - fair_share) for x in (win_rate, *interval))
    gains = [Estimate(r.series.gain, r.series.gain_interval) for r in results if r.series]
    gain, reach = mean_of(gains) if gains else (None, None)
    return SuiteScore(
        name, score, (low, high), win_rate, interval, fair_share, reference, gain, reach, rows
    )


def _summary(suite: Suite, tables: list[Table], results: list[Result]) -> SuiteResult:
    tracks = {}
    for track in dict.fromkeys(table.track for table in tables if table.track):
        played = [pair for pair in zip(tables, results, strict=True) if pair[0].track == track]
        tracks[track] = _score(track, played, [_score(pair[0].name, [pair], []) for pair in played])
    scores = [Estimate(each.score, each.score_interval) for each in tracks.values()]
    score, reach = mean_of(scores) if scores and tables == suite.tables else (None, None)
    return SuiteResult(
        results[0].agent,
        suite.name if all(each.games == suite.games for each in results) else None,
        *_mean_win_rate(results),
        sum(each.fair_share for each in results) / len(results),
        results,
        tracks,
        score,
        reach,
    )
