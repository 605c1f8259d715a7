"""One agent against a field, or two agents against the same field on the same deals."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env.agents.arena.entrants import distinct_names
from uno_env.agents.arena.move_quality import RatedMoves, move_quality
from uno_env.agents.arena.options import RunOptions, RunSettings, run_settings
from uno_env.agents.arena.played_games import WHOLE_WIN, PlayedGames
from uno_env.agents.arena.results import RESULT_NAME, Comparison, PositionResults, Result
from uno_env.agents.arena.sample_size import (
    SampleSize,
    mention_unplayed_positions,
    mention_width,
    rounded_up,
)
from uno_env.agents.arena.schedule import (
    NO_POSITIONS,
    Schedule,
    ScheduledGames,
    StartingPositions,
    count_sides,
    rules_and_positions,
)
from uno_env.agents.arena.series import SeriesTally
from uno_env.agents.arena.session import Session, open_session
from uno_env.agents.arena.statistics import DealSums, Estimate, half_width
from uno_env.agents.envs.seating import SELF, checked_series, is_self, require_teams
from uno_env.agents.external.asking import ServiceError
from uno_env.agents.naming import listed
from uno_env.agents.search import luck
from uno_env.envs.pool import Indices
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError
from uno_env.rules import Rules


def evaluate(
    agent: Any,
    against: Any = "random",
    rules: Rules | str = "official",
    players: int | None = None,
    games: int | None = None,
    seed: int | None = 0,
    *,
    partners: Any = None,
    partner: Any = None,
    series: int = 1,
    precision: float | None = None,
    positions: PositionsLike = None,
    reduce_luck: bool = False,
    **options: Unpack[RunOptions],
) -> Result:
    """Measure how often `agent` wins, from every seat in turn. Agents are whatever `load` takes.

    - `against` is an agent or a list, which fills the other seats in order, over and over.
    - `games` is 10,000 by default, 1,000 with `reduce_luck`, and 100 with a language model.
    - `precision`, such as 0.01, stops play once the interval is ± that, or at `games`.
    - `partners`, or `partner`, sit opposite in pairs, and take the deals in turn. The default is
      "self": the agent itself. `games` is rounded up to give each of them as many.
    - `series` keeps each table together for so many games. `games` is rounded up to whole series.
    - `positions`, a list or a JSON file, are started from in turn, in place of deals. The table
      has as many players as they have hands.
    - `reduce_luck` adds a narrower estimate, to which `precision` then applies.

    The options say how the games are played:

    - `workers` is how many play at once: by default, every core where that helps.
    - `ray` is the address of a cluster to play on.
    - `out` is a folder for the result, and for a log that the same call goes on from.
    - `records` is how many games to save there, from the first on.
    - `time_limit` is in seconds a move, and `progress` shows a bar.

    A faulty agent raises `AgentError`, with its own traceback as a note. The caller gets its
    working folder and its global random generators back as they were.
    """
    size = SampleSize.checked(games, precision, reduce_luck, 1, positions, series)
    rules, starts = rules_and_positions(rules, players, positions)
    with run_settings(options) as settings:
        partners = given_partners(partners, partner)
        evaluation = Evaluation([agent], against, partners, rules, seed, settings, starts, series)
        return evaluation.run(size)


def compare(
    first: Any,
    second: Any,
    against: Any = "random",
    rules: Rules | str = "official",
    players: int | None = None,
    games: int | None = None,
    seed: int | None = 0,
    *,
    partners: Any = None,
    partner: Any = None,
    series: int = 1,
    precision: float | None = None,
    positions: PositionsLike = None,
    reduce_luck: bool = False,
    **options: Unpack[RunOptions],
) -> Comparison:
    """`evaluate` two agents in the same seats, and measure the difference of their win rates.

    They get the same deals, unless one could remember the cards and tell the other, or another
    player could. `games` is for each, and `precision` is that of the difference.
    """
    size = SampleSize.checked(games, precision, reduce_luck, 2, positions, series)
    rules, starts = rules_and_positions(rules, players, positions)
    with run_settings(options) as settings:
        both, partners = [first, second], given_partners(partners, partner)
        evaluation = Evaluation(both, against, partners, rules, seed, settings, starts, series)
        return evaluation.run(size)


def given_partners(partners: Any, partner: Any) -> Any:
    if partners is not None and partner is not None:
        raise UnoError("partner is another name for partners. Give only one of them.")
    return partner if partners is None else partners


def enter_partners(partners: Any, settings: RunSettings) -> list[Any]:
    """The entrant of each, or SELF."""
    return [SELF if is_self(each) else settings.enter([each])[0] for each in listed(partners)]


def check_seats(rules: Rules, opponents: int, has_partner: bool) -> None:
    if opponents > _opposing_seats(rules):
        raise UnoError(
            f"{opponents} opponents need more seats than players={rules.players} leaves "
            "them. Raise --players, evaluate against each in turn, or hold a tournament."
        )
    if has_partner:
        require_teams([rules])


def _opposing_seats(rules: Rules) -> int:
    return rules.players - 1 - rules.teams


class _PositionTally:
    """One candidate's wins in the games in which it moved first."""

    def __init__(self, positions: StartingPositions) -> None:
        self._positions, self._sums = positions, DealSums(1, 2)
        self._first_seats = np.array([each.get("current_player", 0) for each in positions.listed])
        self._totals = np.zeros((len(positions.listed), 2), np.int64)

    def add(self, candidate: int, scheduled: ScheduledGames, wins: Indices) -> None:
        indices = self._positions.indices(scheduled.seeds)
        first_seats = scheduled.seating[np.arange(len(wins)), self._first_seats[indices]]
        if (chosen := first_seats == candidate).any():
            rows = np.stack([wins[chosen], np.full(chosen.sum(), WHOLE_WIN, np.int64)], axis=1)
            self._sums.add(scheduled.deals[chosen], np.zeros(len(rows), np.int64), rows)
            np.add.at(self._totals, indices[chosen], rows)

    def results(self) -> PositionResults | None:
        rates = [wins / games if games else None for wins, games in self._totals.tolist()]
        overall = self._sums.rate([1, 0], [0, 1])
        return None if overall is None else PositionResults(*overall, rates)


class Evaluation:
    """Each candidate has a lineup with each partner, and sits in its first slot."""

    def __init__(
        self,
        candidates: Sequence[Any],
        against: Any,
        partners: Any,
        rules: Rules,
        seed: int | None,
        settings: RunSettings,
        positions: StartingPositions = NO_POSITIONS,
        series: int = 1,
    ) -> None:
        self._settings = settings
        opponents, self._count = listed(against), len(candidates)
        check_seats(rules, len(opponents), partners is not None)
        series = checked_series(series, bool(positions.listed))
        seed, seats = checks.checked_seed(seed), _opposing_seats(rules)
        given = settings.enter([*candidates, *opponents])
        self._opponents = range(self._count, len(given))
        lineups = []
        for partner in enter_partners(SELF if partners is None else partners, settings):
            given += [] if partner is SELF else [partner]
            for candidate in range(self._count):
                lineup = [candidate, *itertools.islice(itertools.cycle(self._opponents), seats)]
                if rules.teams:
                    opposite = candidate if partner is SELF else len(given) - 1
                    lineup.insert(rules.players // 2, opposite)
                lineups.append(lineup)
        self._entrants, seated = [each.under(rules) for each in given], np.array(lineups, np.int64)
        self._schedule = Schedule(
            rules, seed, seated, self._count, positions=positions, series=series
        )
        # For each deal, by its partner: the candidates' wins, then their games.
        self._sums = DealSums(len(lineups) // self._count, 2 * self._count)
        self._by_game = [SeriesTally(series) for _ in candidates if series > 1]
        self._points, self._truncated, self._moves = np.zeros((3, self._count), np.int64)
        self._lacks_moves = False
        self._counters = [Counter[str]() for _ in given]
        self._stalled = [0] * len(given)
        self._by_position = [_PositionTally(positions) for _ in candidates if positions.listed]
        # For each run of games, if luck is reduced: their deals, wins and scores.
        self._luck: list[NDArray[np.float64]] = []
        self._rated_moves: list[RatedMoves] = []

    def run(self, size: SampleSize, quiet: bool = False) -> Any:
        settings, series, partners = self._settings, self._schedule.series, len(self._sums.deals)
        step = self._schedule.games_a_pass * partners
        most, precision, reduce_luck = size
        if most is None:
            usual = size.usual(any(each.identity.is_dear for each in self._entrants))
            most = rounded_up(usual, step) if self._by_position else usual
        most = rounded_up(most, step if partners > 1 else series)
        if not quiet and not reduce_luck:
            what, variance = "the win rate" if self._count == 1 else "the difference", self._count
            if series > 1:
                what, variance = "the gain over a series", 2 * series
            mention_width(what, most, 1 / count_sides(self._schedule.rules), variance)
        mention_unplayed_positions(self._schedule, most // partners)
        goal = most if precision is None else rounded_up(2 / precision * series, step)
        with open_session(
            self._schedule, self._entrants, settings, most * self._count, reduce_luck=reduce_luck
        ) as session:
            while True:
                self._play(session, min(goal, most) * self._count)
                games_each = session.games_played // self._count
                reach = half_width((self._with_less_luck() or self._headline()).interval)
                if precision is None or reach <= precision or games_each >= most:
                    break
                # Few and growing steps, so that stopping on a lucky dip in the variance is rare.
                growth = min(max((reach / precision) ** 2 * 1.01, 1.02), 8)
                goal = rounded_up(games_each * growth, step)
            results = [
                self._result(candidate, session.identities) for candidate in range(self._count)
            ]
            result: Result | Comparison = results[0]
            if self._count == 2:
                result = Comparison(
                    results[0], results[1], *self._headline(), self._with_less_luck()
                )
            session.save(RESULT_NAME, result.to_dict())
        return result

    def _play(self, session: Session, stop: int) -> None:
        try:
            for played in session.play_to(stop):
                self._add(played)
        except ServiceError as error:
            begun = range(min(self._count, session.games_played // self._schedule.series))
            so_far = (f"So far, {self._result(each, session.identities)}." for each in begun)
            raise ServiceError(" ".join([str(error), *so_far])) from None

    def _add(self, played: PlayedGames) -> None:
        scheduled = self._schedule.games(played.first, len(played))
        games, seats = np.arange(len(played)), scheduled.shifts
        partners, candidates = np.divmod(scheduled.lineups, self._count)
        rows = np.zeros((len(games), 2 * self._count), np.int64)
        rows[games, candidates] = wins = played.wins(self._schedule.rules.teams)[games, seats]
        rows[games, self._count + candidates] = WHOLE_WIN
        self._sums.add(scheduled.deals, partners, rows)
        for candidate, by_game in enumerate(self._by_game):
            by_game.add(scheduled.deals, rows[:, candidate], rows[:, self._count + candidate])
        points = np.bincount(candidates, played.scores[games, seats], self._count)
        self._points += points.astype(np.int64)
        self._moves += np.bincount(candidates, played.moves, self._count).astype(np.int64)
        self._lacks_moves |= played.lacks_moves
        self._truncated += np.bincount(candidates[played.truncated], minlength=self._count)
        for total, more in zip(self._counters, played.counters, strict=True):
            total.update(more)
        self._rated_moves += played.rated_moves
        for entrant in played.stallers(scheduled.seating):
            self._stalled[entrant] += 1
        for candidate, tally in enumerate(self._by_position):
            tally.add(candidate, scheduled, wins)
        if played.luck_scores:
            # To a score, a truncated game is nobody's win. Winning one from a staller is no luck.
            scores = played.luck_scores + played.truncated * wins / WHOLE_WIN
            self._luck.append(np.array([scheduled.deals, wins / WHOLE_WIN, scores]))

    def _with_less_luck(self, candidate: int | None = None) -> luck.WinRate | None:
        """A candidate's win rate. By default, the only one's, or the difference between two."""
        if not self._luck:
            return None
        # The candidates take the games in turn.
        games = np.hstack(self._luck)
        whole_turns = games.shape[1] // self._count
        by_candidate = games[:, : whole_turns * self._count].reshape(3, whole_turns, self._count)
        if candidate is not None or self._count == 1:
            return luck.blend(*by_candidate[..., candidate or 0])
        deals, wins, scores = by_candidate
        return luck.blend(deals[:, 0], wins @ [1, -1], scores @ [1, -1], lowest=-1)

    def _headline(self) -> Estimate:
        """The win rate, or the difference between two."""
        estimate = self._win_rate(0) if self._count == 1 else self._sums.difference()
        assert estimate is not None
        return estimate

    def _win_rate(self, candidate: int, with_partners: Any = True) -> Estimate | None:
        """`with_partners` has a flag for each, to count only the games with some."""
        wins, games = np.eye(2 * self._count)[[candidate, self._count + candidate]]
        return self._sums.rate(np.outer(with_partners, wins), np.outer(with_partners, games))

    def _by_partner(self, candidate: int, names: list[str]) -> dict[str, luck.WinRate]:
        rates = {
            name: self._win_rate(candidate, row)
            for name, row in zip(names, np.eye(len(names)), strict=True)
        }
        return {name: luck.WinRate(*rate) for name, rate in rates.items() if rate}

    def _result(self, candidate: int, identities: list[str]) -> Result:
        rules, names = self._schedule.rules, [entrant.name for entrant in self._entrants]
        estimate = self._win_rate(candidate)
        assert estimate is not None
        games = int(self._sums.sums[:, self._count + candidate].sum()) // WHOLE_WIN
        others: dict[str, Counter[str]] = {}
        stalled = Counter[str]()
        for index in range(self._count, len(names)):
            others.setdefault(names[index], Counter()).update(self._counters[index])
            stalled[names[index]] += self._stalled[index]
        opposite = self._schedule.lineups[candidate :: self._count, rules.players // 2]
        partners = opposite.tolist() * rules.teams
        is_listed = len(partners) > 1
        partner_names = distinct_names(
            [SELF if is_listed and index == candidate else names[index] for index in partners]
        )
        return Result(
            agent=names[candidate],
            against=[names[index] for index in self._opponents],
            partner=", ".join(partner_names) or None,
            rules=rules,
            seed=self._schedule.seed,
            games=games,
            win_rate=estimate.value,
            interval=estimate.interval,
            fair_share=1 / count_sides(rules),
            mean_points=int(self._points[candidate]) / games,
            truncated=int(self._truncated[candidate]),
            counters=dict(sorted(self._counters[candidate].items())),
            other_counters={name: dict(sorted(n.items())) for name, n in others.items() if n},
            stalled=self._stalled[candidate],
            others_stalled=dict(+stalled),
            to_act=self._by_position[candidate].results() if self._by_position else None,
            luck_reduced=self._with_less_luck(candidate),
            identities=[identities[index] for index in (candidate, *self._opponents, *partners)],
            mean_moves=None if self._lacks_moves else int(self._moves[candidate]) / games,
            move_quality=move_quality(self._rated_moves, candidate),
            series=self._by_game[candidate].results() if self._by_game else None,
            by_partner=self._by_partner(candidate, partner_names) if is_listed else {},
        )
