"""A tournament's figures, from its games.

A forfeit or a stall is an offence. It is a loss for the offender, but tells nothing of how the
others compare, so such games are summed apart from those that were played out.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.arena.move_quality import RatedMoves, move_quality
from uno_env.agents.arena.played_games import NANOSECONDS, WHOLE_WIN, Fault, PlayedGames
from uno_env.agents.arena.ratings import Reals, fit_ratings
from uno_env.agents.arena.schedule import Schedule, count_sides
from uno_env.agents.arena.series import SeriesTally
from uno_env.agents.arena.standings import Matchup, Standing, TournamentResult
from uno_env.agents.arena.statistics import DealSums, Estimate

_HABITS = {
    "draws": "turns",
    "wilds_held": "turns",
    "bluffs": "draw_fours",
    "challenges": "chances_to_challenge",
}


class Scorer:
    def __init__(self, schedule: Schedule, names: list[str], identities: list[str]) -> None:
        self._schedule, self._names, self._identities = schedule, names, identities
        self._sides = count_sides(schedule.rules)
        self._lineups = schedule.lineups[:, : self._sides]
        # For each deal: each side's wins, each side's offences, and the games without an offence.
        self._sums = DealSums(len(self._lineups), 2 * self._sides + 1)
        self._games, self._moves, self._lacks_moves = 0, 0, False
        counts = np.zeros((5, len(names)), np.int64)
        self._counted, self._points, self._truncated, self._stalled, self._forfeits = counts
        self._first_faults: dict[int, str] = {}
        self._habits = [Counter[str]() for _ in names]
        self._counters = [Counter[str]() for _ in names]
        self._rated_moves: list[RatedMoves] = []
        self._by_game = [SeriesTally(schedule.series) for _ in names if schedule.series > 1]

    def add(self, played: PlayedGames, explain: Callable[[Fault], str]) -> None:
        sides, count, teams = self._sides, len(self._names), self._schedule.rules.teams
        scheduled = self._schedule.games(played.first, len(played))
        # In pairs, the first half of the seats has one player of each side.
        slots, seating = scheduled.slots[:, :sides] % sides, scheduled.seating[:, :sides]
        rows = np.full((len(played), 2 * sides + 1), WHOLE_WIN, np.int64)
        np.put_along_axis(rows, slots, wins := played.wins(teams)[:, :sides], 1)
        rows[:, sides:-1] = 0
        counts_for = np.ones(seating.shape, bool)
        if played.stalls or played.forfeits:
            offenders = played.offenders(teams)[:, :sides]
            for game in np.flatnonzero(offenders.any(axis=1)).tolist():
                # An agent that stalls in two seats of a game has still committed one offence.
                offences = (seating[game, :, None] == seating[game, offenders[game]]).sum(axis=1)
                rows[game] = 0
                rows[game, sides + slots[game, offenders[game]]] = (
                    WHOLE_WIN // offences[offenders[game]]
                )
                counts_for[game] = (offences > 0) | (sides == 2)
        self._sums.add(scheduled.deals, scheduled.lineups, rows)
        for entrant, by_game in enumerate(self._by_game):
            held = counts_for & (seating == entrant)
            by_game.add(scheduled.deals, (wins * held).sum(axis=1), WHOLE_WIN * held.sum(axis=1))
        self._games += len(played)
        self._moves += int(played.moves.sum())
        self._lacks_moves |= played.lacks_moves
        counted, scores = seating[counts_for], played.scores[:, :sides][counts_for]
        self._counted += np.bincount(counted, minlength=count)
        self._points += np.bincount(counted, scores, count).astype(np.int64)
        self._truncated += np.bincount(seating[played.truncated].ravel(), minlength=count)
        for entrant in played.stallers(scheduled.seating):
            self._stalled[entrant] += 1
        for fault in played.forfeits:
            offender = scheduled.seating[fault.game - played.first, fault.seat]
            self._forfeits[offender] += 1
            if offender not in self._first_faults:
                self._first_faults[offender] = explain(fault)
        self._rated_moves += played.rated_moves
        totals, additions = self._habits + self._counters, played.play_statistics + played.counters
        for total, more in zip(totals, additions, strict=True):
            total.update(more)

    def result(self, anchor: int) -> TournamentResult:
        standings = [self._standing(*pair) for pair in enumerate(self._ratings(anchor))]
        return TournamentResult(
            rules=self._schedule.rules,
            seed=self._schedule.seed,
            games=self._games,
            truncated=int(self._truncated.sum()) // self._sides,
            fair_share=1 / self._sides,
            anchor=self._names[anchor],
            standings=sorted(standings, key=lambda standing: -(standing.rating or 0)),
            positions=len(self._schedule.positions.listed),
            mean_moves=None if self._lacks_moves else self._moves / self._games,
        )

    def _ratings(self, anchor: int) -> list[Estimate]:
        """Each entrant's, from the games in which no other entrant offended."""
        played_out = self._fit(None, anchor)
        ratings, others = played_out.copy(), np.arange(len(played_out)) != anchor
        for offender in np.flatnonzero(self._forfeits + self._stalled).tolist():
            change = self._fit(offender, anchor) - played_out
            if offender == anchor:  # It stays at 0, so the others all rise by as much as it fell.
                ratings[others] += change[others, 0].mean()
            else:
                ratings[offender] += change[offender]
        # Rounded, so that the optimiser's last digits don't differ between machines.
        return [Estimate(value, (low, high)) for value, low, high in ratings.round(3).tolist()]

    def _fit(self, offender: int | None, anchor: int) -> Reals:
        """A row for each entrant: its rating, and the ends of its interval."""
        sides = [
            np.broadcast_to(side, self._lineups.shape) for side in np.eye(self._sides, dtype=bool)
        ]
        to_wins = np.stack([self._wins(side, offender) for side in sides], axis=1)
        wins = np.einsum("lsi,li->ls", to_wins, self._sums.sums) / WHOLE_WIN
        products = to_wins @ self._sums.products @ to_wins.transpose(0, 2, 1) / WHOLE_WIN**2
        fitted = fit_ratings(self._lineups, wins, products, self._sums.deals.sum(), anchor)
        return np.array([(each.value, *each.interval) for each in fitted])

    def _wins(self, sides: NDArray[np.bool_], offender: int | None) -> Reals:
        """Weights that pick these sides' wins out of each lineup's sums.

        The games that `offender` lost by an offence count too, shared among the other sides.
        """
        guilty = self._lineups == offender
        share = (sides & ~guilty).sum(axis=1) / (~guilty).sum(axis=1)
        return np.column_stack([sides, guilty * share[:, None], np.zeros(len(sides))])

    def _win_rate(self, entrant: int) -> Estimate | None:
        ours = self._lineups == entrant
        held = ours.sum(axis=1, keepdims=True)
        # With only two sides, one's offence is a win for the other.
        given = held * ~ours * (self._sides == 2)
        wins = np.hstack([ours, given, 0 * held])
        return self._sums.rate(wins, np.hstack([0 * ours, held * ours + given, held]))

    def _share(self, entrant: int, other: int) -> Estimate | None:
        ours, theirs = self._lineups == entrant, self._lineups == other
        # Weighted by the other's sides, which drops tables without it and evens out unequal counts.
        our_wins = self._wins(ours, other) * theirs.sum(axis=1, keepdims=True)
        their_wins = self._wins(theirs, entrant) * ours.sum(axis=1, keepdims=True)
        return self._sums.rate(our_wins, our_wins + their_wins)

    def _standing(self, index: int, rating: Estimate) -> Standing:
        games, habits = int(self._counted[index]), self._habits[index]
        win_rate, interval = self._win_rate(index) or (None, (0.0, 1.0))
        return Standing(
            name=self._names[index],
            rating=rating.value if games else None,
            rating_interval=rating.interval,
            games=games,
            win_rate=win_rate,
            interval=interval,
            mean_points=int(self._points[index]) / max(games, 1),
            truncated=int(self._truncated[index]),
            forfeits=int(self._forfeits[index]),
            first_fault=self._first_faults.get(index),
            beats={
                name: Matchup(*share)
                for other, name in enumerate(self._names)
                if other != index and (share := self._share(index, other))
            },
            habits={key: _ratio(habits[key], habits[per]) for key, per in _HABITS.items()},
            counters=dict(sorted(self._counters[index].items())),
            seconds_a_move=_ratio(habits[NANOSECONDS] / 1e9, habits["moves"]),
            stalled=int(self._stalled[index]),
            identity=self._identities[index],
            move_quality=move_quality(self._rated_moves, index),
            series=self._by_game[index].results() if self._by_game else None,
        )


def _ratio(count: float, occasions: int) -> float | None:
    return count / occasions if occasions else None
