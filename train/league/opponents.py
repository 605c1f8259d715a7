"""Whom the learner meets: named agents, its present self, and a pool of past selves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.loading import load
from uno_env.agents.naming import with_specs
from uno_env.cards import MAX_PLAYERS
from uno_env.envs.pool import Indices
from uno_env.train.config import SELF

# Only a few past selves play at a time, as each costs a forward pass of its own at every step.
ACTIVE_SNAPSHOTS = 2
_GAMES_REMEMBERED = 2000
_LEAST_PRIORITY = 0.01


@dataclass
class Member:
    """An opponent, and the learner's recent results against it.

    The results are weighted so that winning a fair share makes `wins` and `losses` equal.
    """

    agent: Agent
    wins: float = 1.0
    losses: float = 1.0

    @property
    def priority(self) -> float:
        """Higher for those that are hard to beat (prioritised fictitious self-play)."""
        return max((self.losses / (self.wins + self.losses)) ** 2, _LEAST_PRIORITY)

    def record(self, won: NDArray[np.float64], fair_share: NDArray[np.float64]) -> None:
        kept = np.exp(-len(won) / _GAMES_REMEMBERED)
        self.wins = float(self.wins * kept + (won * (1 - fair_share)).sum())
        self.losses = float(self.losses * kept + ((1 - won) * fair_share).sum())


class League:
    """Chooses the opponent of each new game.

    `opponents` are whatever `agents.load` takes, and "self". If "self" is among them, add a first
    snapshot before any game is seated. `agents` lists the named opponents and then the snapshots
    in play. It is changed in place, so `SeatedGames` can share it.
    """

    def __init__(
        self,
        opponents: Sequence[Any],
        random: np.random.Generator,
        *,
        max_snapshots: int = 20,
        mirror_share: float = 0.0,
    ) -> None:
        self._random, self._max_snapshots, self._mirror_share = random, max_snapshots, mirror_share
        self.has_self = SELF in opponents
        named = with_specs(agent for agent in opponents if agent != SELF)
        self.named = [Member(load(agent)) for agent in named]
        self.snapshots: list[Member] = []
        self._active: list[Member] = []
        self.agents = [member.agent for member in self.named]

    def add_snapshot(self, agent: Agent) -> None:
        """Add a frozen copy of the learner. A full pool drops the one that is easiest to beat."""
        if len(self.snapshots) >= self._max_snapshots:
            del self.snapshots[np.argmin([member.priority for member in self.snapshots])]
        self.snapshots.append(Member(agent))
        self.choose_snapshots()

    def choose_snapshots(self) -> None:
        """Draw the snapshots that play next. They take over the games under way."""
        priorities = np.array([member.priority for member in self.snapshots])
        picks = self._random.choice(
            len(priorities), ACTIVE_SNAPSHOTS, p=priorities / priorities.sum()
        )
        self._active = [self.snapshots[pick] for pick in picks]
        self.agents[len(self.named) :] = [member.agent for member in self._active]

    def choose_opponents(self, count: int, random: np.random.Generator) -> Indices:
        """An index into `agents` for each of `count` games, or CALLER for the learner itself."""
        shares = [member.priority for member in self.named]
        if self.has_self:  # All the selves together count as one opponent.
            past = np.array([member.priority for member in self._active]) / ACTIVE_SNAPSHOTS
            shares += [*past * (1 - self._mirror_share), past.sum() * self._mirror_share]
        bounds = np.cumsum(shares)
        opponents = bounds.searchsorted(random.random(count) * bounds[-1])
        opponents[opponents == len(self.agents)] = CALLER
        return opponents

    def seat(self, sides: Indices, random: np.random.Generator) -> tuple[Indices, Indices]:
        """The opponent and the seating of new games, which have so many `sides` each."""
        opponents = self.choose_opponents(len(sides), random)
        # The learner takes one side against a named agent, and half of them against a snapshot.
        taken = np.where(opponents < len(self.named), 1, sides // 2)
        first = random.integers(sides)
        is_learner = (np.arange(MAX_PLAYERS) - first[:, None]) % sides[:, None] < taken[:, None]
        return opponents, np.where(is_learner, CALLER, opponents[:, None])

    def record(
        self, opponents: Indices, won: NDArray[np.float64], fair_share: NDArray[np.float64]
    ) -> None:
        """Take in the learner's share of the win in games that have ended."""
        for index, member in enumerate([*self.named, *self._active]):
            member.record(won[opponents == index], fair_share[opponents == index])
