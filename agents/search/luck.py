"""A win rate with much of the luck taken out, and no bias put in.

Seat a model in every place: an opponent itself if it can be played out, and else `heuristic`.
The true win rate is the models' win rate, plus what each real move gained over the model's move
(the performance difference lemma). A gain is estimated by playing both moves out from the true
hands, on the same reshuffled draw piles. That holds for any players, as long as none of them knows
the order of the pile. A poor model only widens the interval. Against scripts, a gain is averaged
over all the hands that they could have held, which takes the luck of their hands out too.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uno_env._support import checks
from uno_env.agents.base import Agent
from uno_env.agents.envs.seated_games import RESUME
from uno_env.agents.envs.stalling import win_shares_in
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.search.playouts import (
    TRUE_CARDS,
    TRUE_HANDS,
    Numbers,
    Playouts,
    can_play_out,
    policy_of,
    win_shares,
)
from uno_env.agents.search.posterior import likely_states
from uno_env.cards import NONE
from uno_env.engine.chance import game_seed
from uno_env.engine.state import States
from uno_env.errors import UnoError, short_repr, unknown
from uno_env.game.game import Game
from uno_env.record.arrays import deal_digest, each_record
from uno_env.record.record import Record
from uno_env.rules import Rules
from uno_env.stored.players import meanings_under

MAX_GAMES = 1_000_000
_PLAYOUTS = 512
_EPISODE = 2**61  # keeps the playouts' seeds apart from those of any real game
_REFERENCE = 0  # the index of the model that stands in for whoever has no better one
# Until there are deals to go by, this share of the luck is taken out. The guess counts for as much
# as three deals whose luck has the usual variance.
_FIRST_SHARE, _WEIGHT_OF_FIRST_SHARE = 0.75, 0.4
# The least variation that is assumed: that of one even deal which was won outright. Without it, a
# few deals that happen to agree would give an interval of no width.
_DOUBT = 0.25


class WinRate(NamedTuple):
    """A win rate and its 95% interval."""

    value: float
    interval: tuple[float, float]


class LuckRemover:
    """Scores finished games by their moves, where a plain win rate scores them by their result.

    `agents` are those who sit at the table. None stands for the one that is measured, and for
    anybody who is unknown. The nearer `reference` plays to those, the less luck is left.
    """

    def __init__(
        self,
        rules: Rules,
        agents: Sequence[Agent | None],
        reference: Any = "heuristic",
        playouts: int = _PLAYOUTS,
    ) -> None:
        self._rules, self._reference, self._playouts = rules, load(reference), playouts
        self._models = models = [self._reference]
        self._model_of = [_REFERENCE] * len(agents)
        for index, agent in enumerate(agents):
            if type(agent) in (ScriptedAgent, NetworkAgent) and agent and can_play_out(agent):
                self._model_of[index] = len(models)
                models.append(agent)
        self._games = Playouts(rules, models, [_REFERENCE] * rules.players)

    def score(self, record: Record, seat: int, seating: Sequence[int], seed: int) -> float:
        """A number whose mean over games is the seat's win rate. `seating` indexes `agents`."""
        models = [self._model_of[index] for index in seating]
        self._games.seating[:, : len(models)] = models
        seeds = (game_seed(seed, number, _EPISODE) for number in itertools.count())
        score = self._value_of_a_deal(seat, next(seeds))
        for index, (game, move) in enumerate(record.steps()):
            if move.name not in self._rules.actions:  # a fine, a forfeit or a wrong card
                after, shared = record.replay(index + 1), next(seeds)
                score += self._value(after, seat, shared) - self._value(game, seat, shared)
            elif models[move.seat] == _REFERENCE and len(game.legal_actions()) > 1:
                score += self._gain(game, move.name, seat, models, next(seeds))
        return score

    def _value_of_a_deal(self, seat: int, seed: int) -> float:
        deals = min(2 * self._playouts, self._games.size)
        games, wins = np.arange(deals, dtype=np.int64), np.empty(deals)
        seeds = np.random.default_rng(seed).integers(checks.MAX_SEED, size=deals, dtype=np.int64)
        self._games.deal(games, seeds, self._games.seating[games])
        self._games.play_on()
        win_shares(self._games.states, seat, wins)
        return float(wins.mean())

    def _value(self, game: Game, seat: int, seed: int) -> float:
        return float(self._wins(game, game._states, [RESUME], seat, seed).mean())

    def _gain(self, game: Game, played: str, seat: int, models: list[int], seed: int) -> float:
        """What the move was worth to `seat`, beside the reference's choice."""
        view = game.view(game.current_player)
        legal = np.array(view.legal_actions)
        weights = (legal == self._rules.actions.index(played)) - policy_of(self._reference, view)
        differs = abs(weights) > 1e-12
        if not differs.any():
            return 0.0
        starts = self._starts(game, models, game_seed(seed, 0, _EPISODE))
        wins = self._wins(game, starts, legal[differs], seat, seed)
        return float(wins.mean(axis=0) @ weights[differs])

    def _starts(self, game: Game, models: list[int], seed: int) -> States:
        """The true state, or where every other seat is a known script, all that it could be."""
        known = [model != _REFERENCE and self._models[model] for model in models]
        scripts = [
            each._script_under(self._rules) if isinstance(each, ScriptedAgent) else NONE
            for each in known
        ]
        return likely_states(game, scripts, seed) if scripts.count(NONE) == 1 else game._states

    def _wins(
        self, game: Game, starts: States, actions: ArrayLike, seat: int, seed: int
    ) -> Numbers:
        # Anybody can tell the order of discards that were turned over, so those stay as they lie.
        is_known = self._rules.reshuffle == "flip" and any(
            event.kind == "reshuffle" for event in game.events
        )
        dealing = TRUE_CARDS if is_known else TRUE_HANDS
        return self._games.wins(
            starts, np.array(actions, np.int64), dealing, seed, range(self._playouts), seat
        )


def blend(deals: ArrayLike, results: ArrayLike, scores: ArrayLike, lowest: float = 0) -> WinRate:
    """The rate, from each game's deal number, result (`lowest` to 1) and `LuckRemover.score`.

    A game's luck is its result less its score, and is zero on average. So any share of it may be
    taken from the result. Each deal gets the share that leaves the least variance in the *other*
    deals, since one that was fitted to the deal itself would bring a bias.
    """
    from scipy import special  # Every evaluation imports this module, and few need scipy.

    deals = np.unique(deals, return_inverse=True)[1]
    games, wins = np.bincount(deals), np.bincount(deals, results)
    luck = wins - np.bincount(deals, scores)
    count, total = len(games), games.sum()

    def of_the_others(values: Any) -> Numbers:
        return values.sum() - values

    rates = of_the_others(wins) / np.maximum(of_the_others(games), 1)
    covariance = of_the_others(wins * luck) - rates * of_the_others(games * luck)
    weight = _WEIGHT_OF_FIRST_SHARE * total / count
    shares = (covariance + weight * _FIRST_SHARE) / (of_the_others(luck**2) + weight)
    shares = shares.clip(0, 1)
    blended = wins - shares * luck
    rate, below, above = float(blended.sum() / total), math.inf, math.inf
    if count > 1:
        kept, quantile = 1 - shares.mean(), special.stdtrit(count - 1, 0.975)
        squares = max(((blended - rate * games) ** 2).sum(), _DOUBT * (kept * total / count) ** 2)
        reach = quantile * math.sqrt(squares * count / (count - 1)) / total
        # In a match the scores are noisy, so much of the plain results is kept. Their variance is
        # larger nearer to an even rate, so the interval reaches further that way, as Wilson's does.
        pull = (quantile * kept) ** 2 / total
        lean = pull * (1 + lowest - 2 * rate) / 2
        spread = math.sqrt(lean**2 + (1 + pull) * reach**2)
        below, above = (max(reach, (spread + side) / (1 + pull)) for side in (-lean, lean))
    # Clipping the rate itself would bias it.
    low, high = max(rate - below, min(lowest, rate)), min(rate + above, max(1.0, rate))
    return WinRate(rate, (float(low), float(high)))


def reduce_luck(records: Any, player: str | int, seed: int | None = 0) -> WinRate:
    """A player's win rate over recorded games: unbiased, and with less luck in it.

    `records` are as for `record_arrays`, and `player` is one of their `names`, or a seat. Games for
    which no estimate is unbiased raise `UnoError`, with the reason. Games of one deal from several
    seats count as one sample. Forfeits, fines and wrong cards count as moves, and a staller loses.
    """
    seed, games = checks.checked_seed(seed), _checked_games(records, player)
    results, scores = np.empty((2, len(games)))
    # A record's names may be anybody's, and a wrong model would bring a bias. The reference needs
    # no such trust, as every move that differs from its own is valued.
    remover_for = functools.lru_cache(1)(
        lambda rules: LuckRemover(rules, [None], playouts=_PLAYOUTS)
    )
    for number, (record, seat, _) in enumerate(games):
        seating, own_seed = [0] * record.rules.players, game_seed(seed, number, 1)
        scores[number] = remover_for(record.rules).score(record, seat, seating, own_seed)
        results[number] = win_shares_in(record)[seat]
        # To a score, a truncated game is nobody's win. Winning one from a staller is no luck.
        scores[number] += record.replay().is_truncated * results[number]
    return blend([deal for *_, deal in games], results, scores)


def _checked_games(records: Any, player: object) -> list[tuple[Record, int, int]]:
    """Each record, with the player's seat and the number of its deal."""
    games: list[tuple[Record, int, int]] = []
    deals: dict[bytes, int] = {}
    seen = set()
    for number, record in enumerate(each_record(records), 1):
        seat, deal = _seat_of(player, record), deals.setdefault(deal_digest(record), len(deals))
        if not isinstance(record._stored.origin, int):
            raise UnoError(
                f"Game {number} starts from a position, whose draw pile may not be in random "
                "order, so taking its luck out could bring a bias. Give games that were dealt."
            )
        if record._stored.result is None:
            raise UnoError(
                f"Game {number} is unfinished. People mostly leave games that go badly, so neither "
                "counting it nor dropping it is unbiased. Finish it, or record it as a forfeit."
            )
        if (deal, seat) in seen:
            raise UnoError(
                f"Game {number} repeats an earlier game's deal in the same seat. The player may "
                "have known the cards to come, and that would count as luck. Leave the repeat out."
            )
        seen.add((deal, seat))
        games.append((record, seat, deal))
    if not games:
        raise UnoError("There are no records. Give records, their files, or a folder of them.")
    return games


def _seat_of(player: object, record: Record) -> int:
    if not isinstance(player, str):
        return checks.whole_number("player, as a seat,", player, 0, record.rules.players - 1)
    exact = meanings_under([record.rules]).exact(player)
    if player not in record.names and exact in record.names:
        player = exact
    if player not in record.names:
        raise UnoError(unknown("player", player, record.names))
    seats = [seat for seat, name in enumerate(record.names) if name == player]
    is_pair = record.rules.teams and seats == [seats[0], seats[0] + record.rules.players // 2]
    if len(seats) > 1 and not is_pair:
        raise UnoError(f"Several seats are named {short_repr(player)}. Give a seat's number.")
    return seats[0]
