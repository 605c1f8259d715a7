"""The games of a run. Where it has `random` among its rules, those keep changing."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env.agents.base import Agent
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.engine.state import WIDE_STATE, blank_state
from uno_env.envs.pool import Indices
from uno_env.rules import Rules
from uno_env.train.endless_rules import EndlessRules, count_endless
from uno_env.train.league.stalling import with_round_limit

# Enough that no minibatch leans on a few rule sets, and so few that drawing them costs little.
_IN_PLAY = 32
_DECISIONS_A_DRAW = 16_384


class TrainingGames(SeatedGames):
    """The games take the `sources` in turn, and `rule_sets` has the present rules of each game.

    A game gets newly drawn rules at its next `deal`, so never within a series.
    """

    def __init__(
        self,
        sources: Sequence[Rules | EndlessRules],
        cut_after: int | None,
        random: np.random.Generator,
        num_games: int,
        agents: Sequence[Agent],
        **options: Any,
    ) -> None:
        self._cut_after, self._reward = cut_after, options.get("reward")
        if endless := count_endless(sources):
            sources = ([*sources] * math.ceil(_IN_PLAY / endless))[:num_games]
        self._sources, self._newest = sources, [self._draw(each, random) for each in sources]
        self._oldest_first = deque(
            index for index, each in enumerate(sources) if isinstance(each, EndlessRules)
        )
        self._is_outdated = np.zeros(num_games, np.bool_)
        by_game = [self._newest[game % len(sources)] for game in range(num_games)]
        # Flip is dealt to no game, but makes the states and the agents fit for any deck.
        fitted_to = [*by_game, Rules.preset("flip")] if endless else self._newest
        super().__init__(fitted_to, num_games, agents, **options)
        self.rule_sets, self.num_actions = by_game, MOST_ACTIONS if endless else self.num_actions

    def _draw(self, source: Rules | EndlessRules, random: np.random.Generator) -> Rules:
        rules = source.draw(random) if isinstance(source, EndlessRules) else source
        return with_round_limit(rules, self._cut_after)

    def renew(self, decisions: int, random: np.random.Generator) -> None:
        """Replace the oldest of the drawn rule sets, ahead of so many decisions."""
        for _ in range(min(math.ceil(decisions / _DECISIONS_A_DRAW), len(self._oldest_first))):
            index = self._oldest_first[0]
            self._oldest_first.rotate(-1)
            self._newest[index] = self._draw(self._sources[index], random)
            self._is_outdated[index :: len(self._newest)] = True

    def deal(
        self, games: Indices, seeds: Indices, seating: Indices, shifts: Indices | int = 0
    ) -> None:
        for game in games[self._is_outdated[games]].tolist():
            self.rule_sets[game] = rules = self._newest[game % len(self._newest)]
            blank = blank_state(rules, self._reward, WIDE_STATE)
            self.states[game : game + 1].view(np.uint8)[:] = blank.view(np.uint8)
            self._is_outdated[game] = False
            self._seat_logs.pop(game, None)
        super().deal(games, seeds, seating, shifts)
