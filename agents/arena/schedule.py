"""Which deal each game has and who sits where, all from the game's number."""

import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._support.checks import MAX_SEED
from uno_env.agents.envs.seated_games import later_seeds
from uno_env.cards import MAX_PLAYERS
from uno_env.engine.chance import Stream, game_seed, seat_seed, seed_stream, shuffle
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices
from uno_env.envs.positions import Position, PositionsLike, make_starts, players_in, read_positions
from uno_env.rules import Rules, resolve_rules

MAX_GAMES = 10**9
MAX_LINEUPS = 512
# Which games of a deal get the same cards: all, those of a comparison's two rivals, or none.
SHARED_DEALS = ALL, RIVALS, NONE = "all", "rivals", "none"
_REDEAL_STRIDE = 0x03C6EF372FE94F83  # Twenty of these fit in a seed.


def count_sides(rules: Rules) -> int:
    return rules.players // 2 if rules.teams else rules.players


class StartingPositions(NamedTuple):
    """The positions that games start from, and the file that they came from, if any."""

    listed: Sequence[Position] = ()
    file: str | None = None

    def indices(self, seeds: Any) -> Any:
        """Which position the game with each seed starts from."""
        return seeds % len(self.listed)

    def of_game(self, seed: int) -> Position | None:
        return self.listed[self.indices(seed)] if self.listed else None


NO_POSITIONS = StartingPositions()


def rules_and_positions(
    rules: Rules | str, players: int | None, positions: PositionsLike
) -> tuple[Rules, StartingPositions]:
    """The arguments of an experiment, with every position checked against the rules."""
    listed = read_positions(positions)
    rules = resolve_rules(rules, players_in(listed, rules, players))
    make_starts(listed, [rules], None)
    file = os.fspath(positions) if isinstance(positions, str | os.PathLike) else None
    return rules, StartingPositions(listed, file)


class ScheduledGames(NamedTuple):
    """A row for each game. `seating[game, seat]` is an entrant, from the column `slots` names."""

    deals: Indices
    seeds: Indices
    shifts: Indices
    lineups: Indices
    slots: Indices
    seating: Indices


@kernel
def _lay_out(
    first: int,
    seed: int,
    lineups: Indices,
    rotations: int,
    sharing: int,
    shuffled: int,
    stream: Stream,
    order: NDArray[np.int8],
    out: ScheduledGames,
) -> None:
    players = lineups.shape[1]
    for row in range(len(out.deals)):
        turn, twin = divmod(first + row, sharing)
        deal, shift = divmod(turn, rotations)
        out.deals[row], out.seeds[row], out.shifts[row] = deal, game_seed(seed, deal, 0), shift
        out.lineups[row] = (deal * sharing + twin) % len(lineups)
        for place in range(players):
            order[place] = place
        seed_stream(stream, seat_seed(out.seeds[row], MAX_PLAYERS))
        shuffle(stream, order, shuffled)
        for place in range(players):
            is_partner = 0 < shuffled <= place
            slot = order[place - shuffled] + shuffled if is_partner else order[place]
            seat = (place + shift) % players
            out.slots[row, seat], out.seating[row, seat] = slot, lineups[out.lineups[row], slot]


@dataclass(frozen=True)
class Schedule:
    """A lineup is a row of entrants. Lineups take the deals in turn, and play each from every seat.

    `sharing` lineups in a row get the same deal. With `shuffled`, a lineup's sides sit in a new
    order for each deal. With `positions`, each lineup starts its deals from those in turn.
    Games that `shared_deals` keeps apart get cards of their own, but still count as one deal.
    So do the games of a `series`, which each table plays in a row.
    """

    rules: Rules
    seed: int
    lineups: Indices
    sharing: int = 1
    shuffled: bool = False
    positions: StartingPositions = NO_POSITIONS
    shared_deals: str = ALL
    series: int = 1

    @property
    def rotations(self) -> int:
        """Half a turn is enough where every pair is two of a kind."""
        sides = count_sides(self.rules)
        alike = self.rules.teams and (self.lineups[:, :sides] == self.lineups[:, sides:]).all()
        return sides if alike else self.rules.players

    def games(self, first: int, count: int) -> ScheduledGames:
        if self.series == 1:
            return self.tables(first, count)
        tables, steps = np.divmod(np.arange(first, first + count), self.series)
        begun = first // self.series
        openings = self.tables(begun, math.ceil((first + count) / self.series) - begun)
        games = ScheduledGames(*(column[tables - begun] for column in openings))
        return games._replace(seeds=later_seeds(games.seeds, steps))

    def tables(self, first: int, count: int) -> ScheduledGames:
        """The first game of each of these series."""
        by_game = np.empty((4, count), np.int64)
        by_seat = np.empty((2, count, self.rules.players), np.int64)
        out = ScheduledGames(*by_game, *by_seat)
        shuffled = count_sides(self.rules) * self.shuffled
        room = (np.zeros(1, np.uint64), np.zeros(MAX_PLAYERS, np.int8))
        _lay_out(first, self.seed, self.lineups, self.rotations, self.sharing, shuffled, *room, out)
        if count := len(self.positions.listed):
            # A seed also tells its game's position, so the seed alone is enough to replay a fault.
            turns = out.deals * self.sharing // len(self.lineups)
            multiples = np.minimum(out.seeds // count, MAX_SEED // count - 1)
            out.seeds[:] = multiples * count + (self.seed % count + turns) % count
        if self.shared_deals != ALL:
            rivals = out.lineups % self.sharing * (self.shared_deals == NONE)
            out.seeds[:] = self.redealt(out.seeds, out.shifts + rivals * self.rotations)
        return out

    def redealt(self, seeds: Any, times: Any) -> Any:
        """The seeds of other cards in the same positions. Negative `times` lead back."""
        count = max(len(self.positions.listed), 1)
        return (seeds // count - times * _REDEAL_STRIDE) % (
            MAX_SEED // count
        ) * count + seeds % count

    def safely_shared_deals(self, can_remember: Sequence[bool], rivals_are_apart: bool) -> str:
        """The most sharing under which no entrant that can remember meets the same cards twice.

        Rivals that are apart can't pass on to each other what they saw.
        """
        if not any(can_remember):
            return ALL
        rivals, others = can_remember[: self.sharing], can_remember[self.sharing :]
        is_safe = not any(others) and (rivals_are_apart or not all(rivals))
        return RIVALS if self.sharing > 1 and is_safe else NONE

    @property
    def games_a_pass(self) -> int:
        """How many games of one lineup play every position, or a series, once from every seat."""
        return self.rotations * max(len(self.positions.listed), 1) * self.series

    def whole_series(self, games: int) -> int:
        """So many games, rounded up."""
        return math.ceil(games / self.series) * self.series


def balanced_lineups(entrants: int, sides: int) -> tuple[list[list[int]], int]:
    """Lineups for a tournament, and how many in a row seat every entrant equally often.

    These are all the ways to fill a table, if they are few, with entrants sitting several times
    over when there are more sides than entrants.
    """
    everyone = list(range(entrants)) * (sides // entrants)
    rest = sides % entrants
    if math.comb(entrants, rest) <= MAX_LINEUPS or sides == 2:
        lineups = [[*everyone, *some] for some in itertools.combinations(range(entrants), rest)]
        return lineups, len(lineups)
    # Otherwise one lineup is turned through all entrants, then another, each chosen to bring
    # together entrants at the distances that have met least.
    lineups, met = [], np.zeros(entrants, np.int64)
    for _ in range(MAX_LINEUPS // entrants):
        base = [0]
        while len(base) < sides:
            free = [other for other in range(entrants) if other not in base]
            options = [met + _distances(other, base, entrants) for other in free]
            best = int(np.argmin([(option**2).sum() for option in options]))
            base, met = [*base, free[best]], options[best]
        lineups += [[(one + turn) % entrants for one in base] for turn in range(entrants)]
    return lineups, entrants


def _distances(one: int, others: list[int], entrants: int) -> Indices:
    gaps = one - np.array(others)
    return np.bincount(np.concatenate([gaps, -gaps]) % entrants, minlength=entrants)
