"""Playouts of a match that stop with the round, and draw the later rounds from a stock of results.

Played out card by card, the later rounds take nearly all the time, and their luck drowns what a
move changed. Drawn, they cost little, and every action of a deal meets the same ones.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.search.playouts import Numbers, Playouts, win_share
from uno_env.engine.chance import game_seed, random_below, seed_stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.deal import next_dealer
from uno_env.engine.scoring import end_round
from uno_env.engine.state import ROUND_OVER, TRUNCATED, State, States, copy_states
from uno_env.envs.pool import Indices
from uno_env.rules import Rules

_FEWEST_IN_STOCK = 8192
_ENDINGS = 16  # of the match, drawn for each playout
_ENDS_THE_MATCH = -1  # a target that any round reaches


class _Stock(NamedTuple):
    scores: NDArray[np.int16]  # rounds × seats, counted up from the dealer's
    is_truncated: NDArray[np.bool_]


@compiled
def _add_round(match: State, stock: _Stock) -> None:
    drawn = random_below(match.stream, len(stock.scores))
    match.dealer = next_dealer(match)
    for offset in range(match.rules.players):
        seat = (match.dealer + offset) % match.rules.players
        match.round_scores[seat] = stock.scores[drawn, offset]
        match.scores[seat] += stock.scores[drawn, offset]
    if stock.is_truncated[drawn]:
        match.phase = TRUNCATED
    else:
        end_round(match)


@kernel
def _finish_matches(
    states: States, stock: _Stock, scratch: States, seed: int, first: int, seat: int, out: Numbers
) -> None:
    """Fill `out`, deals × actions, with the seat's mean share of the win after each round's end.

    The state in `scratch` has the match's rules and no cards, so the engine only judges scores.
    """
    match, width = scratch[0], out.shape[1]
    for row in range(out.size):
        played, total = states[row], 0.0
        for ending in range(0 if played.phase == TRUNCATED else _ENDINGS):
            seed_stream(match.stream, game_seed(seed, first + row // width, 1 + ending))
            # The round is judged again, this time against the true target.
            clear(match.places)  # Under `mercy`, the last ending's would be charged for.
            match.dealer = played.dealer
            match.scoreless_rounds = max(played.scoreless_rounds - 1, 0)
            for other in range(match.rules.players):
                match.scores[other] = played.scores[other]
                match.round_scores[other] = played.round_scores[other]
            end_round(match)
            while match.phase == ROUND_OVER:
                _add_round(match, stock)
            total += win_share(match, seat)
        out[row // width, row % width] = total / _ENDINGS


@lru_cache(maxsize=8)
def _stock_of(rules: Rules, script: str, size: int) -> _Stock:
    games = Playouts(rules, [ScriptedAgent(script)], [0] * rules.players)
    states, rows = games.states, np.arange(games.size)
    states["rules"]["target_score"] = _ENDS_THE_MATCH
    scores, is_truncated = [], []
    for first in range(0, size, games.size):
        games.deal(rows, first + rows, np.zeros((games.size, rules.players), np.int64))
        seats = (states["dealer"][:, None] + np.arange(rules.players)) % rules.players
        scores.append(np.take_along_axis(states["round_scores"], seats, 1))
        is_truncated.append(states["phase"] == TRUNCATED)
    return _Stock(np.concatenate(scores), np.concatenate(is_truncated))


class MatchPlayouts(Playouts):
    """For a script in every seat. It never reads the scores, so all its rounds are alike."""

    def __init__(self, rules: Rules, script: ScriptedAgent, playouts: int, size: int) -> None:
        super().__init__(rules, [script], [0] * rules.players, size)
        # An interval leaves out the stock's own luck, so that has to be the smaller.
        self._stock = _stock_of(rules, script._script_name, max(playouts, _FEWEST_IN_STOCK))
        self._scratch = copy_states(self.states[:1])

    def _play_out(
        self,
        start: States,
        actions: Indices,
        dealing: int,
        seed: int,
        deals: range,
        seat: int,
        out: Numbers,
    ) -> None:
        start = copy_states(start)
        start["rules"]["target_score"] = _ENDS_THE_MATCH
        self.branch(start, actions, dealing, seed, deals)
        _finish_matches(self.states, self._stock, self._scratch, seed, deals.start, seat, out)
