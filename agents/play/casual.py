"""An opponent for a relaxed game, against whom a person can try a catch."""

import random

from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.game.game import View

_FORGETFULNESS = 0.5


class Casual:
    """Plays like `greedy`, but half the time forgets to call UNO, or misses a silence."""

    name, version = "casual", 1

    def __init__(self, seed: int | None = 0) -> None:
        self._player, self._random = ScriptedAgent("greedy", seed), random.Random(seed)

    def reset(self, seed: int | None = None) -> None:
        self._player.reset(seed)
        self._random.seed(seed)

    def act(self, view: View) -> int | str:
        forgets = view.decision in ("uno", "catch") and self._random.random() < _FORGETFULNESS
        return "pass" if forgets else self._player.act(view)
