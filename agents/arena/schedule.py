"""Which deal each game has and who sits where, all from the game's number."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.cards import MAX_PLAYERS
from uno_env.engine.chance import Stream, game_seed, seat_seed, seed_stream, shuffle
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.pool import Indices
from uno_env.rules import Rules

MAX_GAMES = 10**9
MAX_TABLES = 512


def count_sides(rules: Rules) -> int:
    return rules.players // 2 if rules.teams else rules.players


class Fixtures(NamedTuple):
    """A row for each game. `seating[game, seat]` is an entrant, from the column `slots` names."""

    deals: Indices
    seeds: Indices
    shifts: Indices
    tables: Indices
    slots: Indices
    seating: Indices


@kernel
def _lay_out(
    first: int,
    seed: int,
    tables: Indices,
    rotations: int,
    sharing: int,
    shuffled: int,
    stream: Stream,
    order: NDArray[np.int8],
    out: Fixtures,
) -> None:
    players = tables.shape[1]
    for row in range(len(out.deals)):
        turn, twin = divmod(first + row, sharing)
        deal, shift = divmod(turn, rotations)
        out.deals[row], out.seeds[row], out.shifts[row] = deal, game_seed(seed, deal, 0), shift
        out.tables[row] = (deal * sharing + twin) % len(tables)
        for place in range(players):
            order[place] = place
        seed_stream(stream, seat_seed(out.seeds[row], MAX_PLAYERS))
        shuffle(stream, order, shuffled)
        for place in range(players):
            is_partner = 0 < shuffled <= place
            slot = order[place - shuffled] + shuffled if is_partner else order[place]
            seat = (place + shift) % players
            out.slots[row, seat], out.seating[row, seat] = slot, tables[out.tables[row], slot]


@dataclass(frozen=True)
class Schedule:
    """SeatedGames, each a row of entrants, take the deals in turn and play each from every seat.

    `sharing` tables in a row get the same deal. With `shuffled`, a table's sides sit in a new order
    for each deal.
    """

    rules: Rules
    seed: int
    tables: Indices
    sharing: int = 1
    shuffled: bool = False

    @property
    def rotations(self) -> int:
        """Half a turn is enough where every pair is two of a kind."""
        sides = count_sides(self.rules)
        alike = self.rules.teams and (self.tables[:, :sides] == self.tables[:, sides:]).all()
        return sides if alike else self.rules.players

    def fixtures(self, first: int, count: int) -> Fixtures:
        by_game = np.empty((4, count), np.int64)
        by_seat = np.empty((2, count, self.rules.players), np.int64)
        out = Fixtures(*by_game, *by_seat)
        shuffled = count_sides(self.rules) * self.shuffled
        room = (np.zeros(1, np.uint64), np.zeros(MAX_PLAYERS, np.int8))
        _lay_out(first, self.seed, self.tables, self.rotations, self.sharing, shuffled, *room, out)
        return out


def balanced_tables(entrants: int, sides: int) -> tuple[list[list[int]], int]:
    """SeatedGames for a tournament, and how many in a row seat every entrant equally often.

    These are all the ways to fill a table, if they are few, with entrants sitting several times
    over when there are more sides than entrants.
    """
    everyone = list(range(entrants)) * (sides // entrants)
    rest = sides % entrants
    if math.comb(entrants, rest) <= MAX_TABLES or sides == 2:
        tables = [[*everyone, *some] for some in itertools.combinations(range(entrants), rest)]
        return tables, len(tables)
    # Otherwise one table is turned through all entrants, then another, each chosen to bring
    # together entrants at the distances that have met least.
    tables, met = [], np.zeros(entrants, np.int64)
    for _ in range(MAX_TABLES // entrants):
        base = [0]
        while len(base) < sides:
            free = [other for other in range(entrants) if other not in base]
            options = [met + _distances(other, base, entrants) for other in free]
            best = int(np.argmin([(option**2).sum() for option in options]))
            base, met = [*base, free[best]], options[best]
        tables += [[(one + turn) % entrants for one in base] for turn in range(entrants)]
    return tables, entrants


def _distances(one: int, others: list[int], entrants: int) -> Indices:
    gaps = one - np.array(others)
    return np.bincount(np.concatenate([gaps, -gaps]) % entrants, minlength=entrants)
