"""Whom the learner meets: named agents, its present self, and a pool of past selves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent, BatchAgent
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NumpyNetwork
from uno_env.agents.neural.weights_file import Tensors
from uno_env.cards import MAX_PLAYERS
from uno_env.envs.pool import Indices
from uno_env.train.config import SELF, TrainConfig

# Only a few past selves play at a time, as each costs a forward pass of its own at every step.
_ACTIVE_SNAPSHOTS = 2
_MEMORY_IN_GAMES = 2000
_LEAST_PRIORITY = 0.01


@dataclass
class Member:
    """An opponent, and the learner's recent results against it, weighted so that par is even."""

    wins: float = 1.0
    losses: float = 1.0
    tensors: Tensors | None = None  # of a past self

    @property
    def priority(self) -> float:
        """Higher for those that are hard to beat (prioritised fictitious self-play)."""
        return max((self.losses / (self.wins + self.losses)) ** 2, _LEAST_PRIORITY)

    def record(self, won: NDArray[np.float64], fair_share: NDArray[np.float64]) -> None:
        kept = np.exp(-len(won) / _MEMORY_IN_GAMES)
        self.wins = float(self.wins * kept + (won * (1 - fair_share)).sum())
        self.losses = float(self.losses * kept + ((1 - won) * fair_share).sum())


class League:
    """Seats the games of a run. `agents` are the named opponents, then the active past selves."""

    def __init__(self, config: TrainConfig, random: np.random.Generator) -> None:
        self._config, self._random = config, random
        self._has_self = SELF in config.opponents
        self.agents: list[Agent] = [load(agent) for agent in config.opponents if agent != SELF]
        self.named = [Member() for _ in self.agents]
        self.snapshots: list[Member] = []
        self._active: list[Member] = []

    def add_snapshot(self, tensors: Tensors) -> None:
        """Freeze the learner as an opponent. A full pool drops the one that is easiest to beat."""
        if self._has_self:
            if len(self.snapshots) >= self._config.snapshots:
                del self.snapshots[np.argmin([member.priority for member in self.snapshots])]
            self.snapshots.append(Member(tensors=tensors))
            self.choose_snapshots()

    def choose_snapshots(self) -> None:
        """Draw the past selves that play next. They take over the games under way."""
        if not self.snapshots:
            return
        priorities = np.array([member.priority for member in self.snapshots])
        picks = self._random.choice(
            len(priorities), _ACTIVE_SNAPSHOTS, p=priorities / priorities.sum()
        )
        self._active = [self.snapshots[pick] for pick in picks]
        self.agents[len(self.named) :] = [
            BatchAgent(NumpyNetwork(member.tensors or {}), self._config.encoding, name=SELF)
            for member in self._active
        ]

    def seat(self, sides: Indices) -> tuple[Indices, Indices]:
        """For new games with so many sides each: the opponent (CALLER for none) and the seating."""
        shares = [member.priority for member in self.named]
        if self._has_self:  # all the selves together count as one opponent
            past = np.array([member.priority for member in self._active]) / _ACTIVE_SNAPSHOTS
            mirror = self._config.mirror_share
            shares += [*past * (1 - mirror), past.sum() * mirror]
        bounds = np.cumsum(shares)
        opponents = bounds.searchsorted(self._random.random(len(sides)) * bounds[-1])
        opponents[opponents == len(self.agents)] = CALLER

        # The learner takes one side against a named agent, and half against a past self.
        taken = np.where(opponents < len(self.named), 1, sides // 2)
        first = self._random.integers(sides)
        is_learner = (np.arange(MAX_PLAYERS) - first[:, None]) % sides[:, None] < taken[:, None]
        return opponents, np.where(is_learner, CALLER, opponents[:, None])

    def record(
        self, opponents: Indices, won: NDArray[np.float64], fair_share: NDArray[np.float64]
    ) -> None:
        """Take in the learner's share of the win in games that have ended."""
        for index, member in enumerate([*self.named, *self._active]):
            member.record(won[opponents == index], fair_share[opponents == index])
