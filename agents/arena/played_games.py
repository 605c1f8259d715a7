"""What comes back from playing a run of games, and what a log keeps of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.arena.move_quality import RatedMoves
from uno_env.agents.envs.stalling import guilty_sides
from uno_env.envs.pool import Indices

WHOLE_WIN = 2520  # any tie of up to ten sides splits it evenly, so sums are exact in any order
NANOSECONDS = "nanoseconds"  # kept among the play statistics


def count_games(count: int) -> str:
    return "1 game" if count == 1 else f"{count:,} games"


class Fault(NamedTuple):
    game: int
    seat: int
    reason: str
    traceback: str = ""
    is_outage: bool = False  # The agent's service failed, and not the agent.


@dataclass
class PlayedGames:
    """Games from number `first` on. Arrays are by game and seat; place 0 means truncated.

    `moves` has each game's length, unless the games are from a log that `lacks_moves`.
    `play_statistics` and `counters` are sums for each entrant. `stalls` has the game and seat
    of each player who stalled a truncated game, and `firsts` of each who had gone out first in one.
    `luck_scores` has each game's score from a `LuckRemover`, if one was asked for. `halt` is a
    fault that ended the run early. `records` has each game's record, or why it has none.
    Language models have `rated_moves`, and `exchanges`: a game, an entrant and a transcript's line.
    """

    first: int
    places: NDArray[np.int8]
    scores: NDArray[np.int32]
    moves: Indices
    play_statistics: list[Counter[str]]
    counters: list[Counter[str]]
    forfeits: list[Fault] = field(default_factory=list)
    stalls: list[tuple[int, int]] = field(default_factory=list)
    firsts: list[tuple[int, int]] = field(default_factory=list)
    luck_scores: list[float] = field(default_factory=list)
    lacks_moves: bool = False
    halt: Fault | None = None
    records: dict[int, dict[str, Any] | str] = field(default_factory=dict)
    rated_moves: list[RatedMoves] = field(default_factory=list)
    exchanges: list[tuple[int, int, dict[str, Any]]] = field(default_factory=list)
    seconds: float = 0.0

    @classmethod
    def blank(cls, first: int, count: int, players: int, entrants: int) -> Self:
        play_statistics, counters = ([Counter[str]() for _ in range(entrants)] for _ in range(2))
        places, scores = np.zeros((count, players), np.int8), np.zeros((count, players), np.int32)
        return cls(first, places, scores, np.zeros(count, np.int64), play_statistics, counters)

    def __len__(self) -> int:
        return len(self.places)

    def keep_until(self, stop: int) -> None:
        """Drop the games from number `stop` on."""
        count = stop - self.first
        self.places, self.scores = self.places[:count], self.scores[:count]
        self.moves = self.moves[:count]
        self.forfeits = [each for each in self.forfeits if each.game < stop]
        self.rated_moves = [each for each in self.rated_moves if each.game < stop]
        self.exchanges = [each for each in self.exchanges if each[0] < stop]

    @property
    def truncated(self) -> NDArray[np.bool_]:
        return self.places[:, 0] == 0

    def stallers(self, seating: Indices) -> list[int]:
        """Each entrant that stalled, once for each such game."""
        pairs = {(game, int(seating[game - self.first, seat])) for game, seat in self.stalls}
        return [entrant for _, entrant in pairs]

    def offenders(self, teams: bool) -> NDArray[np.bool_]:
        """The seats of each side that forfeited or stalled, in games where another side didn't."""
        offended = np.zeros_like(self.places, np.bool_)
        for game, seat in [*self.stalls, *((each.game, each.seat) for each in self.forfeits)]:
            offended[game - self.first, seat] = True
        for game, _ in self.firsts:  # It was won before it was stalled.
            offended[game - self.first] = False
        return guilty_sides(offended, teams)

    def wins(self, teams: bool) -> Indices:
        """Each seat's share of `WHOLE_WIN`. Partners both get their side's.

        A stalled game is lost as by a forfeit: the other sides share the win.
        """
        won = (self.places == 1).astype(np.int64)
        for game, seat in self.firsts:
            won[game - self.first, seat] = 1
        if self.stalls:
            offenders = self.offenders(teams)
            won = np.where(offenders.any(axis=1, keepdims=True), ~offenders, won)
        winners = won @ np.ones(won.shape[1], np.int64)  # much faster than a sum over a short axis
        return won * (WHOLE_WIN * (1 + teams) // np.maximum(winners, 1))[:, None]
