"""OpenSpiel's policies and bots as agents of uno-env.

An agent has only its seat's view. So the state that a policy or a bot is shown has the right
information state, but made-up hidden cards, and no history.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from uno_env._support import checks
from uno_env.envs.openspiel.game import UnoGame, load_game, state_like
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.rules import Rules


@functools.lru_cache(maxsize=16)
def _game_for(rules: Rules, encoding: str | None) -> UnoGame:
    return load_game(rules, encoding=encoding)


class PolicyAgent:
    """An OpenSpiel policy as an agent: any object with `action_probabilities(state)`."""

    def __init__(self, policy: Any, *, name: str | None = None, seed: int | None = 0) -> None:
        if not callable(getattr(policy, "action_probabilities", None)):
            raise UnoError(f"{short_repr(policy)} isn't a policy: it has no action_probabilities.")
        self._policy, self.name = policy, name or type(policy).__name__
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """Start the agent's own stream of chance again."""
        self._random = np.random.default_rng(checks.checked_seed(seed))

    def probabilities(self, view: View) -> dict[str, float]:
        """The policy's probability for each action, by name."""
        game = getattr(self._policy, "game", None)
        if not isinstance(game, UnoGame):
            game = _game_for(view.rules, None)
        elif game.rules != view.rules:
            raise UnoError(f"This policy is for the rules ({game.rules}), not ({view.rules})")
        found = self._policy.action_probabilities(state_like(game, view, 0))
        # Deep CFR's policy leaves some probability on illegal actions, which it doesn't list.
        if not (total := sum(map(float, found.values()))) > 0:
            raise UnoError(f"The policy gives no legal action a chance: {short_repr(found)}.")
        names, action_id = view.rules.actions, view._catalog.action_id
        return {names[action_id(action)]: float(chance) / total for action, chance in found.items()}

    def act(self, view: View) -> str:
        """An action drawn from `probabilities`."""
        probabilities = self.probabilities(view)
        weights = list(probabilities.values())
        return list(probabilities)[self._random.choice(len(weights), p=weights)]

    def __deepcopy__(self, memo: object) -> Self:
        """A copy for another seat shares the policy, which may be a large table."""
        twin = copy.copy(self)
        twin._random = copy.deepcopy(self._random)
        return twin


class BotAgent:
    """An OpenSpiel bot as an agent. `make_bot(game, seat, seed)` makes one for each game.

    Only the bot's `step(state)` is called, so it must not rely on `inform_action`.
    """

    def __init__(
        self,
        make_bot: Callable[[UnoGame, int, int], Any],
        *,
        encoding: str | None = None,
        name: str | None = None,
        seed: int | None = 0,
    ) -> None:
        if not callable(make_bot):
            raise UnoError(
                f"Give a function make_bot(game, seat, seed), not {short_repr(make_bot)}. A bot "
                "has chance and memory of its own, so each seat of each game gets a new one."
            )
        self._make_bot, self._encoding = make_bot, encoding
        self.name = name or str(getattr(make_bot, "__name__", "bot"))
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """Drop the last game's bot."""
        self._random, self._bot = np.random.default_rng(checks.checked_seed(seed)), None

    def act(self, view: View) -> int:
        """The bot's action."""
        game = _game_for(view.rules, self._encoding)
        # The seeds fit in 31 bits, which C++ bots and NumPy's RandomState take.
        bot_seed, deal_seed = self._random.integers(2**31, size=2).tolist()
        if self._bot is None:
            self._bot = self._make_bot(game, view.seat, bot_seed)
        return int(self._bot.step(state_like(game, view, deal_seed)))

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves the bot behind, as few of them can be pickled."""
        return self.__dict__ | {"_bot": None}
