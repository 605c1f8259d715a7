"""Whom the learner meets: named agents, its present self, and a pool of past selves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.envs.seating import SELF
from uno_env.agents.loading import load
from uno_env.agents.naming import with_specs
from uno_env.cards import MAX_PLAYERS
from uno_env.envs.pool import Indices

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
    """Chooses the opponent and the partner at each new table.

    `opponents` and `partners` are whatever `agents.load` takes, and "self". If "self" is among the
    opponents, add a first snapshot before any game is seated. `agents` lists the named opponents,
    the snapshots in play and the named partners. It is changed in place, so `SeatedGames` can
    share it.
    """

    def __init__(
        self,
        opponents: Sequence[Any],
        random: np.random.Generator,
        *,
        partners: Sequence[Any] = (SELF,),
        max_snapshots: int = 20,
        mirror_share: float = 0.0,
    ) -> None:
        self._random, self._max_snapshots, self._mirror_share = random, max_snapshots, mirror_share
        self.has_self = SELF in opponents
        named = with_specs(agent for agent in opponents if agent != SELF)
        self.named = [Member(load(agent)) for agent in named]
        self.snapshots: list[Member] = []
        self._active: list[Member] = []
        self.partners: list[Any] = [
            SELF if each == SELF else load(*with_specs([each])) for each in partners
        ]
        self.agents = [member.agent for member in self.named]
        self.agents += [each for each in self.partners if not isinstance(each, str)]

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
        places = slice(len(self.named), self._num_opponents)
        self._active = [self.snapshots[pick] for pick in picks]
        self.agents[places] = [member.agent for member in self._active]

    @property
    def _num_opponents(self) -> int:
        return len(self.named) + len(self._active)

    def choose_opponents(self, count: int, random: np.random.Generator) -> Indices:
        """An index into `agents` for each of `count` games, or CALLER for the learner itself."""
        shares = [member.priority for member in self.named]
        if self.has_self:  # All the selves together count as one opponent.
            past = np.array([member.priority for member in self._active]) / ACTIVE_SNAPSHOTS
            shares += [*past * (1 - self._mirror_share), past.sum() * self._mirror_share]
        bounds = np.cumsum(shares)
        opponents = bounds.searchsorted(random.random(count) * bounds[-1])
        opponents[opponents == self._num_opponents] = CALLER
        return opponents

    def seat(
        self, sides: Indices, players: Indices, random: np.random.Generator
    ) -> tuple[Indices, Indices]:
        """The opponent and the seating of new tables, which have so many `sides` each."""
        opponents = self.choose_opponents(len(sides), random)
        # The learner takes one side against a named agent, and half of them against a snapshot.
        taken = np.where(opponents < len(self.named), 1, sides // 2)
        first = random.integers(sides)
        is_learner = (np.arange(MAX_PLAYERS) - first[:, None]) % sides[:, None] < taken[:, None]
        seating = np.where(is_learner, CALLER, opponents[:, None])
        if len(self.agents) > self._num_opponents:
            # In pairs, each half of the table has one seat of each side.
            halves = np.arange(MAX_PLAYERS) // sides[:, None]
            is_opposite = halves == random.integers(2, size=(len(sides), 1))
            is_opposite &= is_learner & (sides < players)[:, None]
            seating = np.where(is_opposite, self._choose_partners(len(sides), random), seating)
        return opponents, seating

    def _choose_partners(self, count: int, random: np.random.Generator) -> Indices:
        """A column of indices into `agents`, or CALLER. Each partner is as likely as any other."""
        is_named = np.array([not isinstance(each, str) for each in self.partners])
        indices = np.where(is_named, self._num_opponents + is_named.cumsum() - 1, CALLER)
        return random.choice(indices, (count, 1))

    def record(
        self, opponents: Indices, won: NDArray[np.float64], fair_share: NDArray[np.float64]
    ) -> None:
        """Take in the learner's share of the win in games that have ended."""
        for index, member in enumerate([*self.named, *self._active]):
            member.record(won[opponents == index], fair_share[opponents == index])
