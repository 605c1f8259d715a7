"""Agents of uno-env as OpenSpiel's policies and bots. They are shown only their seat's view."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy  # type: ignore[import-untyped]

from uno_env._support import checks
from uno_env.envs.openspiel.game import UnoGame, UnoState
from uno_env.errors import UnoError, short_repr


class _Policy(policy.Policy):  # type: ignore[misc]
    def __init__(self, agent: Any, game: UnoGame) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._agent = agent

    def action_probabilities(self, state: UnoState, player_id: int | None = None) -> Any:
        view = state.view(player_id)
        found = dict.fromkeys(map(int, view.legal_actions), 0.0)
        for action, chance in self._agent.probabilities(view).items():
            if chance:
                found[view._catalog.action_id(action)] = chance
        return found


class _Bot(pyspiel.Bot):  # type: ignore[misc]
    def __init__(self, agent: Any, seed: int) -> None:
        super().__init__()
        self._agent, self._random = agent, np.random.default_rng(seed)
        self.restart()

    def restart(self) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset(int(self._random.integers(2**63)))

    def restart_at(self, state: UnoState) -> None:
        self.restart()

    def step(self, state: UnoState) -> int:
        view = state.view()
        return view._catalog.action_id(self._agent.act(view))


def _check_agent(agent: object) -> None:
    if not callable(getattr(agent, "act", None)):
        raise UnoError(f"{short_repr(agent)} isn't an agent. Make one with agents.load.")


def as_policy(agent: Any, game: UnoGame) -> Any:
    """The agent's `probabilities(view)` as an OpenSpiel policy of the game."""
    _check_agent(agent)
    if not callable(getattr(agent, "probabilities", None)):
        raise UnoError(f"{short_repr(agent)} has no probabilities(view). Use as_bot.")
    return _Policy(agent, game)


def as_bot(agent: Any, *, seed: int | None = 0) -> Any:
    """The agent as an OpenSpiel bot for one seat. A restart resets it, with a new seed."""
    _check_agent(agent)
    return _Bot(agent, checks.checked_seed(seed))
