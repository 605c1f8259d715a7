"""One fixed set of evaluations, so that numbers from different people can be compared."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Unpack

from uno_env._support import checks
from uno_env.agents.arena.evaluation import Evaluation, mention_width
from uno_env.agents.arena.options import RunOptions, run_settings
from uno_env.agents.arena.results import Result, stored
from uno_env.agents.arena.sample_size import SampleSize
from uno_env.agents.arena.statistics import Estimate, mean_of
from uno_env.agents.arena.tables import play_tables
from uno_env.rules import Rules
from uno_env.stored import formats

# Nothing here may change. A different suite needs a new name.
NAME = "suite_v1"
GAMES, FIRST_SEED = 12_000, 2_718_281_828
OPPONENTS = ("random", "greedy", "heuristic_v1")
TABLES = {
    "simple-2": Rules.preset("simple", players=2),
    "simple-6": Rules.preset("simple", players=6),
    "official-2": Rules.preset("official", players=2),
    "official-4": Rules.preset("official", players=4),
    "portuguese-pairs": Rules.preset("portuguese", players=4, teams=True),
    "party-4": Rules.preset("party", players=4),
}


@dataclass(frozen=True)
class SuiteResult:
    """`win_rate` is the mean over `results`, with its 95% `interval`.

    `suite` names the version. It is None if the games were not the suite's own number.
    """

    agent: str
    suite: str | None
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    results: list[Result]

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored(formats.SUITE, self)


def evaluate_suite(
    agent: Any, games: int | None = None, **options: Unpack[RunOptions]
) -> SuiteResult:
    """Play six kinds of table against three frozen opponents, with fixed seeds.

    `games`, for each of the 18, is only for a quick look. Options are those of `evaluate`.
    """
    games = GAMES if games is None else checks.whole_number("games", games, 1, GAMES * 1000)
    with run_settings(options) as settings:
        entrants, evaluations = settings.enter([agent]), {}
        for seed, (table, opponent) in enumerate(product(TABLES, OPPONENTS), FIRST_SEED):
            name = f"{table}-{opponent}"
            evaluations[name] = Evaluation(
                entrants, opponent, None, TABLES[table], seed, settings.inside(name)
            )
        mention_width("each row", games, 0.5)
        results = play_tables(
            evaluations, SampleSize(games), settings.out, lambda rows: _summary(rows).to_dict()
        )
    return _summary(results)


def _summary(results: list[Result]) -> SuiteResult:
    win_rate, interval = mean_of([Estimate(each.win_rate, each.interval) for each in results])
    fair_share = sum(each.fair_share for each in results) / len(results)
    name = NAME if results[0].games == GAMES else None
    return SuiteResult(results[0].agent, name, win_rate, interval, fair_share, results)
