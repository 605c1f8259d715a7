"""Many agents against each other, at tables that treat them all alike."""

import dataclasses
import itertools
import logging
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from uno_env._support import checks
from uno_env.agents.arena import report
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.evaluation import RESULT_NAME, mention_unplayed_positions, mention_width
from uno_env.agents.arena.options import RunOptions, RunSettings, run_settings
from uno_env.agents.arena.played_games import NANOSECONDS, WHOLE_WIN, PlayedGames
from uno_env.agents.arena.ratings import Reals, fit_ratings
from uno_env.agents.arena.schedule import (
    MAX_GAMES,
    Schedule,
    balanced_lineups,
    count_sides,
    rules_and_positions,
)
from uno_env.agents.arena.session import Session, open_session
from uno_env.agents.arena.standings import Matchup, Standing, TournamentResult
from uno_env.agents.arena.statistics import DealSums, Estimate
from uno_env.agents.loading import listed
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError, printable, unknown
from uno_env.rules import Rules

__all__ = ["tournament"]

MAX_ENTRANTS = 64
_HABITS = {
    "draws": "turns",
    "wilds_held": "turns",
    "bluffs": "draw_fours",
    "challenges": "chances_to_challenge",
}

_logger = logging.getLogger("uno_env")


def tournament(
    agents: Any,
    rules: Rules | str = "official",
    players: int | None = None,
    games: int = 2000,
    seed: int | None = 0,
    *,
    anchor: str = "random",
    positions: PositionsLike = None,
    **options: Unpack[RunOptions],
) -> TournamentResult:
    """Rate a list of agents. Every two of them meet in at least `games` games, on average.

    `anchor` names the entrant whose rating is 0; `random` joins for that if it is missing. A fault
    forfeits the game. `positions` and the options are those of `evaluate`, and `out` also gets CSV
    files and a report.
    """
    rules, starts = rules_and_positions(rules, players, positions)
    games = checks.whole_number("games", games, 1, MAX_GAMES)
    with run_settings(options) as settings:
        entrants, anchor_index = _enter(listed(agents), anchor, settings)
        sides = count_sides(rules)
        lineups, cycle = balanced_lineups(len(entrants), sides)
        seed, seated = (
            checks.checked_seed(seed),
            np.tile(np.array(lineups, np.int64), rules.players // sides),
        )
        schedule = Schedule(rules, seed, seated, shuffled=sides > 2, positions=starts)
        needed = games * math.comb(len(entrants), 2) / math.comb(min(sides, len(entrants)), 2)
        total = math.ceil(needed / (cycle * sides)) * cycle * sides
        if total > MAX_GAMES:
            raise UnoError(
                f"That makes {total:,} games, and the limit is {MAX_GAMES:,}. Lower games."
            )
        mention_width("who beats whom", games, 0.5, min(sides, len(entrants)) / 2)
        mention_unplayed_positions(schedule, math.ceil(total / len(lineups)))
        with open_session(schedule, entrants, settings, total, is_tournament=True) as session:
            scorer = _Scorer(schedule, [entrant.name for entrant in entrants])
            for played in session.play_to(total):
                scorer.add(played, session)
            result = scorer.result(anchor_index)
            session.save(RESULT_NAME, result.to_dict())
            session.save("leaderboard.csv", report.leaderboard_csv(result))
            session.save("head_to_head.csv", report.head_to_head_csv(result))
            session.save(report.REPORT_NAME, report.html_report(result))
    if result.in_doubt:
        _logger.warning(printable(report.doubt(result)))
    return result


def _enter(given: Sequence[Any], anchor: str, settings: RunSettings) -> tuple[list[Entrant], int]:
    """The entrants, each under a name of its own, and the anchor's index."""
    if len(given) > MAX_ENTRANTS:
        raise UnoError(f"A tournament takes at most {MAX_ENTRANTS} agents, not {len(given)}.")
    entrants: list[Entrant] = []
    for entrant in map(settings.enter, given):
        name, repeats = entrant.name, 1
        while any(other.name == name for other in entrants):
            name = f"{entrant.name} ({(repeats := repeats + 1)})"
        entrants.append(dataclasses.replace(entrant, name=name))
    names = [entrant.name for entrant in entrants]
    known_as = names if anchor in names else [entrant.spec for entrant in entrants]
    if anchor not in known_as:
        if anchor != "random":
            raise UnoError(unknown("anchor", anchor, names))
        _logger.info("random joins as the anchor of the ratings. --anchor NAME leaves it out.")
        return [*entrants, Entrant.of(anchor)], len(entrants)
    if len(entrants) < 2:
        raise UnoError("A tournament needs at least two agents.")
    return entrants, known_as.index(anchor)


class _Scorer:
    def __init__(self, schedule: Schedule, names: list[str]) -> None:
        self._schedule, self._names, self._sides = schedule, names, count_sides(schedule.rules)
        self._lineups = schedule.lineups[:, : self._sides]
        # For each deal: each side's wins, then the games.
        self._sums = DealSums(len(self._lineups), self._sides + 1)
        counts = np.zeros((4, len(names)), np.int64)
        self._points, self._truncated, self._stalled, self._forfeits = counts
        self._first_faults: dict[int, str] = {}
        self._habits = [Counter[str]() for _ in names]
        self._counters = [Counter[str]() for _ in names]

    def add(self, played: PlayedGames, session: Session) -> None:
        sides, count = self._sides, len(self._names)
        scheduled = self._schedule.games(played.first, len(played))
        # In pairs, the first half of the seats has one player of each side.
        slots, seating = scheduled.slots[:, :sides] % sides, scheduled.seating[:, :sides]
        rows = np.full((len(played), sides + 1), WHOLE_WIN, np.int64)
        np.put_along_axis(rows, slots, played.wins(self._schedule.rules.teams)[:, :sides], 1)
        self._sums.add(scheduled.deals, scheduled.lineups, rows)
        scores = played.scores[:, :sides].ravel()
        self._points += np.bincount(seating.ravel(), scores, count).astype(np.int64)
        self._truncated += np.bincount(seating[played.truncated].ravel(), minlength=count)
        for entrant in played.stallers(scheduled.seating):
            self._stalled[entrant] += 1
        for fault in played.forfeits:
            offender = scheduled.seating[fault.game - played.first, fault.seat]
            self._forfeits[offender] += 1
            if offender not in self._first_faults:
                self._first_faults[offender] = session.explain(fault)
        totals, additions = self._habits + self._counters, played.play_statistics + played.counters
        for total, more in zip(totals, additions, strict=True):
            total.update(more)

    def result(self, anchor: int) -> TournamentResult:
        sums = self._sums
        wins = sums.sums[:, :-1] / WHOLE_WIN
        ratings = self._ratings(wins, anchor)
        standings = [self._standing(index, rating) for index, rating in enumerate(ratings)]
        return TournamentResult(
            rules=self._schedule.rules,
            seed=self._schedule.seed,
            games=int(sums.sums[:, -1].sum()) // WHOLE_WIN,
            truncated=int(self._truncated.sum()) // self._sides,
            fair_share=1 / self._sides,
            anchor=self._names[anchor],
            standings=sorted(standings, key=lambda standing: -standing.rating),
            in_doubt=self._in_doubt(wins, np.array([each.rating for each in standings]), anchor),
            positions=len(self._schedule.positions.listed),
        )

    def _ratings(self, wins: Reals, anchor: int) -> list[Estimate]:
        products = self._sums.products[:, :-1, :-1] / WHOLE_WIN**2
        return fit_ratings(self._lineups, wins, products, self._sums.deals.sum(), anchor)

    def _in_doubt(self, wins: Reals, ratings: Reals, anchor: int) -> list[tuple[str, str]]:
        """The pairs that change places when the ratings are fitted with truncated games as wins."""
        undecided = self._sums.sums[:, -1] / WHOLE_WIN - wins.sum(axis=1)
        is_passed = np.zeros((len(ratings), len(ratings)), bool)
        for entrant in np.flatnonzero(self._truncated):
            seats = self._lineups == entrant
            given = seats * (undecided / np.maximum(seats.sum(axis=1), 1))[:, None]
            refitted = np.round([each.value for each in self._ratings(wins + given, anchor)], 3)
            is_passed |= refitted[:, None] < refitted
        order = np.argsort(-ratings, kind="stable").tolist()
        pairs = itertools.combinations(order, 2)
        return [(self._names[a], self._names[b]) for a, b in pairs if is_passed[a, b]]

    def _wins_of(self, entrant: int) -> Any:
        """Weights that pick the entrant's wins out of each table's vector."""
        return np.pad(self._lineups == entrant, ((0, 0), (0, 1))).astype(float)

    def _standing(self, index: int, rating: Estimate) -> Standing:
        wins = self._wins_of(index)
        seated = np.zeros_like(wins)
        seated[:, -1] = wins.sum(axis=1)
        games = int(seated[:, -1].astype(np.int64) @ self._sums.sums[:, -1]) // WHOLE_WIN
        win_rate = self._sums.rate(wins, seated)
        assert win_rate is not None
        habits = self._habits[index]
        return Standing(
            name=self._names[index],
            # Rounded, so that the optimiser's last digits don't differ between machines.
            rating=round(rating.value, 3),
            rating_interval=(round(rating.interval[0], 3), round(rating.interval[1], 3)),
            games=games,
            win_rate=win_rate.value,
            interval=win_rate.interval,
            mean_points=int(self._points[index]) / games,
            truncated=int(self._truncated[index]),
            forfeits=int(self._forfeits[index]),
            first_fault=self._first_faults.get(index),
            beats={
                name: Matchup(*share)
                for other, name in enumerate(self._names)
                if other != index and (share := self._share(wins, self._wins_of(other)))
            },
            habits={key: _ratio(habits[key], habits[per]) for key, per in _HABITS.items()},
            counters=dict(sorted(self._counters[index].items())),
            seconds_a_move=_ratio(habits[NANOSECONDS] / 1e9, habits["moves"]),
            stalled=int(self._stalled[index]),
        )

    def _share(self, ours: Any, theirs: Any) -> Estimate | None:
        # Weighted by the other's sides, which drops tables without it and evens out unequal counts.
        our_wins, their_wins = ours * theirs.sum(1)[:, None], theirs * ours.sum(1)[:, None]
        return self._sums.rate(our_wins, our_wins + their_wins)


def _ratio(count: float, occasions: int) -> float | None:
    return count / occasions if occasions else None
