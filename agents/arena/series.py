"""Win rates by a game's number in its series, and the gain from the first game to the last."""

import numpy as np

from uno_env.agents.arena.results import SeriesResults
from uno_env.agents.arena.statistics import DealSums
from uno_env.agents.search.luck import WinRate
from uno_env.envs.pool import Indices


class SeriesTally:
    """One player's. The games of a series depend on each other, so it is all part of one deal."""

    def __init__(self, length: int) -> None:
        self._by_game = [DealSums(1, 2) for _ in range(length)]
        self._ends = DealSums(1, 4)

    def add(self, deals: Indices, wins: Indices, games: Indices) -> None:
        """Take whole series, in order. `games` is what `wins` would be if the player won them."""
        length = len(self._by_game)
        if not (sat := games.reshape(-1, length).any(axis=1)).any():
            return
        rows = np.stack([wins, games], axis=1).reshape(-1, length, 2)[sat]
        deals = deals[::length][sat]
        groups = np.zeros_like(deals)
        for number, sums in enumerate(self._by_game):
            sums.add(deals, groups, np.ascontiguousarray(rows[:, number]))
        # Only series in which both games count can be compared.
        ends = rows[:, [-1, 0]] * (rows[:, -1, 1] == rows[:, 0, 1])[:, None, None]
        self._ends.add(deals, groups, np.ascontiguousarray(ends.transpose(0, 2, 1)).reshape(-1, 4))

    def results(self) -> SeriesResults | None:
        """None if some game of the series has never counted for the player."""
        rates = [WinRate(*rate) for sums in self._by_game if (rate := sums.rate([1, 0], [0, 1]))]
        gain = self._ends.difference()
        return SeriesResults(rates, *gain) if gain and len(rates) == len(self._by_game) else None
