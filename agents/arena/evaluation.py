"""One agent against a field, or two agents against the same field on the same deals."""

import itertools
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Unpack

import numpy as np

from uno_env._support import checks
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.played_games import WHOLE_WIN, PlayedGames, count_games
from uno_env.agents.arena.schedule import MAX_GAMES, Schedule, count_sides
from uno_env.agents.arena.session import RunOptions, RunSettings, open_session
from uno_env.agents.arena.statistics import Z_95, DealSums, Estimate, half_width, wilson
from uno_env.agents.loading import listed
from uno_env.errors import UnoError
from uno_env.rules import Rules, resolve_rules

__all__ = ["Comparison", "Result", "compare", "evaluate"]

DEFAULT_GAMES = 10_000
RESULT_NAME = "results.json"
FINEST_PRECISION, COARSEST_PRECISION = 1e-4, 0.25
_WIDE_ENOUGH_TO_MENTION = 0.025

_logger = logging.getLogger("uno_env")


def stored(kind: str, result: Any) -> dict[str, Any]:
    """A result's fields as plain data, under the name and version of its format."""
    return {"format": f"uno-env {kind}", "version": 1, **_plain(result)}


def _plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        # What doesn't count for equality, such as a timing, would make two runs' files differ.
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.compare}
    return value


def percent(rate: float, interval: tuple[float, float]) -> str:
    return f"{rate:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"


@dataclass(frozen=True)
class Result:
    """How an agent fared. A tie splits the win, and a truncated game is nobody's win.

    `interval` holds the true win rate 95% of the time, and `fair_share` is the rate among equals.
    `counters` sums the agent's own `counters` dict, and `other_counters` the others', by name.
    """

    agent: str
    against: list[str]
    partner: str | None
    rules: Rules
    seed: int
    games: int
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    mean_points: float
    truncated: int
    counters: dict[str, int] = field(default_factory=dict)
    other_counters: dict[str, dict[str, int]] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored("evaluation", self)

    def __str__(self) -> str:
        return (
            f"{self.agent} wins {percent(self.win_rate, self.interval)} of "
            f"{count_games(self.games)} against {', '.join(self.against)} ({self.rules})"
        )


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first win rate less the second, and `interval` its 95% interval."""

    first: Result
    second: Result
    difference: float
    interval: tuple[float, float]

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        return stored("comparison", self)

    def __str__(self) -> str:
        low, high = (f"{100 * end:+.1f}" for end in self.interval)
        return (
            f"{self.first.agent} less {self.second.agent}: {100 * self.difference:+.1f} points "
            f"of win rate ({low} to {high}) over {count_games(self.first.games)} each"
        )


def evaluate(
    agent: Any,
    against: Any = "random",
    rules: Rules | str = "official",
    players: int | None = None,
    games: int | None = None,
    seed: int | None = 0,
    *,
    partner: Any = None,
    precision: float | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Play each deal from every seat, and measure how often `agent` wins.

    Agents are whatever `load` takes. `against` may be a list, which fills the other seats in order,
    over and over. In pairs, `partner` is by default the agent itself. `games` is 10,000, unless
    `precision` is given: then play stops once the interval is ± that fraction, or at `games`.

    Options: `workers` (by default, every core where that helps); `ray`, a cluster's address; `out`,
    a folder for a log to go on from and the result; `records`, how many games to save there;
    `time_limit`, in seconds a move; and `progress`, for a bar. A faulty agent raises `AgentError`.
    """
    evaluation = Evaluation([agent], against, partner, resolve_rules(rules, players), seed)
    return evaluation.run(games, precision, RunSettings.of(options))


def compare(
    first: Any,
    second: Any,
    against: Any = "random",
    rules: Rules | str = "official",
    players: int | None = None,
    games: int | None = None,
    seed: int | None = 0,
    *,
    partner: Any = None,
    precision: float | None = None,
    **options: Unpack[RunOptions],
) -> Comparison:
    """`evaluate` two agents on the same deals and seats. `precision` is that of the difference."""
    evaluation = Evaluation([first, second], against, partner, resolve_rules(rules, players), seed)
    return evaluation.run(games, precision, RunSettings.of(options))


def mention_width(what: str, games: int, rate: float, variance: float = 1) -> None:
    """Say before play starts that so few games will leave a wide interval.

    `variance` is that of `what`, as a multiple of the variance of a rate over so many games.
    """
    if (reach := half_width(wilson(rate, games)) * math.sqrt(variance)) > _WIDE_ENOUGH_TO_MENTION:
        needed = round(Z_95**2 * rate * (1 - rate) * variance / 0.01**2, -2)
        _logger.info(
            f"With {count_games(games)}, {what} will be known to about "
            f"±{min(100 * reach, 100):.0f} points. ±1 takes about {needed:,.0f}."
        )


class Evaluation:
    """Each candidate has a lineup, and sits in its first slot."""

    def __init__(
        self, candidates: Sequence[Any], against: Any, partner: Any, rules: Rules, seed: int | None
    ) -> None:
        opponents, self._count = listed(against), len(candidates)
        seats = rules.players - 1 - rules.teams
        if len(opponents) > seats:
            raise UnoError(
                f"{len(opponents)} opponents need more seats than players={rules.players} leaves "
                "them. Raise --players, evaluate against each in turn, or hold a tournament."
            )
        if partner is not None and not rules.teams:
            raise UnoError("A partner needs rules with teams (--teams --players 4).")
        given = [*candidates, *opponents, *([] if partner is None else [partner])]
        self._entrants = [Entrant.of(each) for each in given]
        self._opponents = range(self._count, self._count + len(opponents))
        self._has_partner = partner is not None
        lineups = []
        for candidate in range(self._count):
            lineup = [candidate, *itertools.islice(itertools.cycle(self._opponents), seats)]
            if rules.teams:
                lineup.insert(
                    rules.players // 2, len(given) - 1 if self._has_partner else candidate
                )
            lineups.append(lineup)
        self._schedule = Schedule(rules, checks.checked_seed(seed), np.array(lineups), self._count)
        # For each deal: the candidates' wins, then their games.
        self._sums = DealSums(1, 2 * self._count)
        self._points, self._truncated = np.zeros((2, self._count), np.int64)
        self._counters = [Counter[str]() for _ in given]

    def run(
        self, games: int | None, precision: float | None, settings: RunSettings, quiet: bool = False
    ) -> Any:
        rotations = self._schedule.rotations
        if games is None:
            games = DEFAULT_GAMES if precision is None else MAX_GAMES // self._count
        most = checks.whole_number("games", games, 1, MAX_GAMES // self._count)
        if precision is not None:
            label = "precision, a fraction such as 0.01 for ±1 point,"
            precision = checks.real_number(label, precision, FINEST_PRECISION, COARSEST_PRECISION)
        if not quiet:
            what = "the win rate" if self._count == 1 else "the difference"
            mention_width(what, most, 1 / count_sides(self._schedule.rules), self._count)
        goal = most if precision is None else math.ceil(2 / precision / rotations) * rotations
        with open_session(self._schedule, self._entrants, settings, most * self._count) as session:
            while True:
                for played in session.play_to(min(goal, most) * self._count):
                    self._add(played)
                games_each = session.games_played // self._count
                reach = half_width(self._headline().interval) if games_each else 1.0
                if precision is None or reach <= precision or games_each >= most:
                    break
                # Few and growing steps, so that stopping on a lucky dip in the variance is rare.
                growth = min(max((reach / precision) ** 2 * 1.01, 1.02), 8)
                goal = math.ceil(games_each * growth / rotations) * rotations
            results = [self._result(candidate) for candidate in range(self._count)]
            result: Result | Comparison = results[0]
            if self._count == 2:
                result = Comparison(results[0], results[1], *self._headline())
            session.save(RESULT_NAME, result.to_dict())
        return result

    def _add(self, played: PlayedGames) -> None:
        scheduled = self._schedule.games(played.first, len(played))
        games, seats, candidates = np.arange(len(played)), scheduled.shifts, scheduled.lineups
        rows = np.zeros((len(games), 2 * self._count), np.int64)
        rows[games, candidates] = played.wins(self._schedule.rules.teams)[games, seats]
        rows[games, self._count + candidates] = WHOLE_WIN
        self._sums.add(scheduled.deals, np.zeros_like(games), rows)
        points = np.bincount(candidates, played.scores[games, seats], self._count)
        self._points += points.astype(np.int64)
        self._truncated += np.bincount(candidates[played.truncated], minlength=self._count)
        for total, more in zip(self._counters, played.counters, strict=True):
            total.update(more)

    def _rate(self, part: Any, whole: Any) -> Estimate:
        estimate = self._sums.rate(part, whole)
        assert estimate is not None
        return estimate

    def _headline(self) -> Estimate:
        """The win rate, or the difference between two."""
        if self._count == 1:
            return self._rate([1, 0], [0, 1])
        # The first one's wins and the second one's losses are a rate of (1 + difference) / 2.
        rate, (low, high) = self._rate([1, -1, 0, 1], [0, 0, 1, 1])
        return Estimate(2 * rate - 1, (2 * low - 1, 2 * high - 1))

    def _result(self, candidate: int) -> Result:
        rules, names = self._schedule.rules, [entrant.name for entrant in self._entrants]
        wins, games_played = np.eye(2 * self._count)[[candidate, self._count + candidate]]
        win_rate, interval = self._rate(wins, games_played)
        games = int(self._sums.sums[0, self._count + candidate]) // WHOLE_WIN
        others: dict[str, Counter[str]] = {}
        for name, counters in list(zip(names, self._counters, strict=True))[self._count :]:
            others.setdefault(name, Counter()).update(counters)
        return Result(
            agent=names[candidate],
            against=[names[index] for index in self._opponents],
            partner=names[-1 if self._has_partner else candidate] if rules.teams else None,
            rules=rules,
            seed=self._schedule.seed,
            games=games,
            win_rate=win_rate,
            interval=interval,
            fair_share=1 / count_sides(rules),
            mean_points=int(self._points[candidate]) / games,
            truncated=int(self._truncated[candidate]),
            counters=dict(sorted(self._counters[candidate].items())),
            other_counters={name: dict(sorted(n.items())) for name, n in others.items() if n},
        )
