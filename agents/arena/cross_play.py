"""Every two agents as partners, all against the same opponents."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.options import RunSettings
from uno_env.agents.arena.played_games import WHOLE_WIN
from uno_env.agents.arena.sample_size import check_total, rounded_up
from uno_env.agents.arena.schedule import Schedule
from uno_env.agents.arena.session import open_session
from uno_env.agents.arena.standings import CrossPlay
from uno_env.agents.arena.statistics import DealSums
from uno_env.agents.base import hidden_seed
from uno_env.agents.envs.seating import require_teams
from uno_env.agents.search.luck import WinRate
from uno_env.cards import MAX_PLAYERS
from uno_env.errors import UnoError
from uno_env.rules import Rules

MAX_AGENTS = 16
_FOLDER = "cross_play"


def check_cross_play(rules: Rules, agents: int, games: int) -> None:
    require_teams([rules])
    if not 2 <= agents <= MAX_AGENTS:
        raise UnoError(f"Cross-play takes from 2 to {MAX_AGENTS} agents, not {agents}.")
    check_total(games * math.comb(agents + 1, 2))


def play_pairs(
    entrants: Sequence[Entrant], tournament: Schedule, games: int, settings: RunSettings
) -> CrossPlay:
    """Each pair plays at least `games`, shared evenly among the entrants as its opponents."""
    count, rules = len(entrants), tournament.rules
    pairs = np.array(list(itertools.combinations_with_replacement(range(count), 2)))
    # A lineup is filled with the opponent, and then a pair takes the first seat and its opposite.
    lineups = np.tile(np.arange(count, dtype=np.int64)[:, None], (len(pairs), rules.players))
    lineups[:, :: rules.players // 2] = seated = pairs.repeat(count, axis=0)
    # The same players have seen the cards that the tournament's seed deals.
    seed = hidden_seed(tournament.seed, MAX_PLAYERS + 1)
    schedule = replace(tournament, seed=seed, lineups=lineups, shuffled=False)
    games = rounded_up(games, count * schedule.rotations * schedule.series)
    sums, offences, total = DealSums(len(lineups), 2), Counter[int](), games * len(pairs)
    inside = settings.inside(_FOLDER)
    with open_session(schedule, entrants, inside, total, is_tournament=True) as session:
        for played in session.play_to(total):
            scheduled = schedule.games(played.first, len(played))
            rows = np.full((len(played), 2), WHOLE_WIN, np.int64)
            rows[:, 0] = played.wins(teams=True)[np.arange(len(played)), scheduled.shifts]
            sums.add(scheduled.deals, scheduled.lineups, rows)
            offences.update(played.stallers(scheduled.seating))
            for fault in played.forfeits:
                offences[int(scheduled.seating[fault.game - played.first, fault.seat])] += 1

    def rate(of_lineups: NDArray[np.bool_]) -> WinRate:
        estimate = sums.rate(np.outer(of_lineups, [1, 0]), np.outer(of_lineups, [0, 1]))
        assert estimate is not None
        return WinRate(*estimate)

    names = list(enumerate(entrant.name for entrant in entrants))
    return CrossPlay(
        games,
        {a: {b: rate((seated == sorted((i, j))).all(axis=1)) for j, b in names} for i, a in names},
        {name: rate((seated == index).sum(axis=1) == 1) for index, name in names},
        {name: offences[index] for index, name in names if offences[index]},
    )
