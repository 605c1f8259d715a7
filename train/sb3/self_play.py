"""Self-play for stock Stable-Baselines3, on the league that `uno train` uses."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.callbacks import BaseCallback

from uno_env._support import checks
from uno_env._support.threads import holding_the_lock
from uno_env.agents.base import BatchAgent
from uno_env.agents.envs.learner_games import LearnerGames, LearnerStep
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.envs.seating import SELF, is_self
from uno_env.agents.loading import load_all
from uno_env.agents.naming import listed
from uno_env.cards import NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.envs.pool import Indices
from uno_env.envs.positions import Position
from uno_env.errors import UnoError
from uno_env.train.league.opponents import ACTIVE_SNAPSHOTS, League
from uno_env.train.sb3.agent import snapshot
from uno_env.train.sb3.normalization import Normalization

MAX_SNAPSHOTS = 100

# By the model itself and not its id, which a later model may be given again.
_league_of: WeakKeyDictionary[Any, League | None] = WeakKeyDictionary()


def includes_self(agents: Any) -> bool:
    return any(map(is_self, listed(agents)))


def _equal_logits(observations: Floats, masks: NDArray[np.bool_]) -> Floats:
    return np.zeros(masks.shape, np.float32)


class LeagueGames(LearnerGames):
    """Games whose opponent a league chooses. That one opponent has all the other seats.

    The exception is the seat of a partner, where "self" is the latest snapshot.
    """

    def __init__(
        self, *, opponents: Any, partners: Any, encoding: EncodingLike | None, **settings: Any
    ) -> None:
        others = [each for each in listed(opponents) if not is_self(each)]
        self._named = load_all(others, 0) if others else []
        # Stable-Baselines3 resets before it starts a callback. Until then, "self" moves at random.
        stand_in = BatchAgent(_equal_logits, encoding, name=SELF, sample=True)
        self._opposes_itself = includes_self(opponents)
        opponents = [*self._named, *[stand_in] * ACTIVE_SNAPSHOTS * self._opposes_itself]
        if partners is not None:
            partners = [stand_in if is_self(each) else each for each in listed(partners)]
        super().__init__(opponents=opponents, partners=partners, encoding=encoding, **settings)
        self._selves = [i for i, agent in enumerate(self.seated.agents) if agent is stand_in]
        self.league: League | None = None
        # Kept here, since each of many short calls of `learn` may come with a new callback.
        self.steps_since_snapshot = 0
        self._random = np.random.default_rng(self.seed)
        # Each game's index into the league's agents, or NONE if the league didn't choose it.
        self._opponents = np.full_like(self.games, NONE)

    @holding_the_lock
    def start_league(self, first: BatchAgent, max_snapshots: int) -> None:
        """Begin again with `first` as the only snapshot."""
        for index in self._selves:
            self.seated.replace_batch_agent(index, first)
        self.league = League(
            [*self._named, *[SELF] * self._opposes_itself],
            self._random,
            partners=self.seated.agents[self.num_opponents :],
            max_snapshots=max_snapshots,
        )
        self.seated.agents = self.league.agents
        self.add_snapshot(first)

    @holding_the_lock
    def add_snapshot(self, agent: BatchAgent) -> None:
        assert self.league is not None
        self.steps_since_snapshot = 0
        if self._opposes_itself:
            self.league.add_snapshot(agent)
        for index in self._selves:
            if index >= self.num_opponents:
                self.seated.agents[index] = agent

    @holding_the_lock
    def reset(self, seed: int | None, positions: Sequence[Position | None] = (None,)) -> None:
        if seed is not None:
            self._random.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        super().reset(seed, positions)

    def _deal(self, games: Indices, seeds: Indices, seating: Indices) -> None:
        if self.league:
            self._opponents[games] = self.league.choose_opponents(len(games), self._random)
            is_opponent = (seating != CALLER) & (seating < self.num_opponents)
            seating = np.where(is_opponent, self._opponents[games, None], seating)
        super()._deal(games, seeds, seating)

    def _step(self, actions: Indices, mode: int) -> LearnerStep:
        if self.league is None:
            raise UnoError(
                '"self" is among the players, and nothing has said who that is. Train with '
                "model.learn(steps, callback=SelfPlayCallback())."
            )
        outcome = super()._step(actions, mode)
        if len(ended := np.flatnonzero(outcome.ended)):
            states = self.seated.states
            winners = np.maximum((states["places"][ended] == 1).sum(1), 1)
            won, players = (self.places(ended) == 1) / winners, states["rules"]["players"][ended]
            self.league.record(self._opponents[ended], won, 1 / players)
        return outcome


class SelfPlayCallback(BaseCallback):
    """Supplies the player "self" of a `UnoVecEnv`: frozen copies of the model that it trains.

    It takes a copy at the start, and then between updates once `steps_per_snapshot` steps have
    passed. Beyond `snapshots` copies, the one that the learner beats most is removed.

    A copy has the policy's parameters and buffers, and runs the policy's own code. It draws its
    moves, but one of DQN takes the best. It keeps the `VecNormalize` statistics of its time, and
    any other wrapper that changes observations is refused. A second `learn` of the same model
    keeps the league, which `model.save` doesn't store.
    """

    def __init__(self, steps_per_snapshot: int = 50_000, snapshots: int = 20) -> None:
        super().__init__()
        self._interval = checks.whole_number("steps_per_snapshot", steps_per_snapshot, 1, 2**62)
        self._max_snapshots = checks.whole_number("snapshots", snapshots, 1, MAX_SNAPSHOTS)

    def _on_training_start(self) -> None:
        games = getattr(self.training_env.unwrapped, "_learner", None)
        if not isinstance(games, LeagueGames):
            raise UnoError(
                'SelfPlayCallback needs a UnoVecEnv with "self" among its opponents, such as '
                'UnoVecEnv(opponents=["heuristic", "self"]).'
            )
        self._games = games
        # When the same model learns again, it keeps its league.
        if games.league is None or games.league is not _league_of.get(self.model):
            self._check_wrappers()
            games.start_league(self._snapshot(), self._max_snapshots)
            _league_of[self.model] = games.league

    def _on_step(self) -> bool:
        self._games.steps_since_snapshot += self.training_env.num_envs
        return True

    def _on_rollout_start(self) -> None:
        league = self._games.league
        assert league is not None
        if self._games.steps_since_snapshot >= self._interval:
            self._games.add_snapshot(self._snapshot())
        self.logger.record("league/snapshots", len(league.snapshots))

    def _snapshot(self) -> BatchAgent:
        return snapshot(self.model, self._games.encoding, self._games.skip_forced, SELF)

    def _check_wrappers(self) -> None:
        """A snapshot's observations pass through no wrapper, but it does apply `VecNormalize`."""
        given = torch.from_numpy(self._games.observe(self._games.games)[0])
        expected = Normalization.of(self.model.get_vec_normalize_env()).normalize(given).numpy()
        seen: Any = self.model._last_obs
        if np.shape(seen) != expected.shape or not np.allclose(seen, expected, atol=1e-5):
            raise UnoError(
                "A wrapper changes the observations, so the model's copies would see others than "
                "it does. Make that change in the features extractor, or in a function given as "
                "the encoding."
            )
