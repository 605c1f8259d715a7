"""The PettingZoo environment for language models: a prompt out and a reply in, for every seat."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from uno_env._support import checks
from uno_env.agents.text.env import GAME_OVER, prompt_space, reply_space
from uno_env.agents.text.prompt import (
    MAX_RETRIES,
    PROMPT_VERSION,
    ask_again,
    move_names,
    name_in,
    write_prompt,
)
from uno_env.agents.text.reply import read_move
from uno_env.envs.aec import raw_env
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError, short_repr, unknown
from uno_env.game.game import Game, View
from uno_env.rules import Rules


class _Prompt(str):
    """PettingZoo's `api_test` asks any observation for its dtype."""

    dtype = np.dtype(str)


class text_env(AECEnv):  # type: ignore[misc]
    """`uno_env.env` in words, for self-play: each seat gets `TextAgent`'s prompt, and replies.

    Only choices are asked. `unreadable_reward` and `retries` are as in `TextEnv`, and the other
    arguments as in `uno_env.env`. A seat's info has its `legal_actions`, and the `move` that was
    read from its last reply or else the `fault`. The one that doesn't apply is empty text.
    """

    metadata: ClassVar = raw_env.metadata | {"name": "uno_text_v0"}
    prompt_version = PROMPT_VERSION

    def __init__(
        self,
        rules: Rules | str = "official",
        players: int | None = None,
        *,
        reward: str | None = None,
        unreadable_reward: float = -0.1,
        retries: int = 2,
        render_mode: str | None = None,
        positions: PositionsLike = None,
    ) -> None:
        self._unreadable_reward = checks.real_number(
            "unreadable_reward", unreadable_reward, -1e6, 0
        )
        self._retries = checks.whole_number("retries", retries, 0, MAX_RETRIES)
        self._env = raw_env(
            rules,
            players,
            reward=reward,
            skip_forced=True,
            illegal_action="forfeit",
            render_mode=render_mode,
            positions=positions,
        )
        self.possible_agents, self.render_mode = self._env.possible_agents, self._env.render_mode
        rules = self._env._rules
        self.observation_spaces = {agent: prompt_space(rules) for agent in self.possible_agents}
        self.action_spaces = {agent: reply_space(rules) for agent in self.possible_agents}
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        """The game being played, hidden cards included."""
        return self._env.game

    def view(self, agent: str) -> View:
        """What the agent's prompt describes, for a teacher or a reward of your own."""
        if agent not in self.possible_agents:
            raise UnoError(unknown("agent", agent, self.possible_agents))
        return self.game.view(self.possible_agents.index(agent))

    def observation_space(self, agent: str) -> spaces.Text:
        """The same object at every call."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Text:
        """The same object at every call."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal as `uno_env.env` does."""
        self._env.reset(seed, options)
        self.agents, self._failures = self.possible_agents.copy(), 0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.infos: dict[str, dict[str, Any]] = {
            agent: {"move": "", "fault": ""} for agent in self.agents
        }
        self._follow_the_game()

    def observe(self, agent: str) -> str:
        """The agent's prompt. If it isn't to act, that has no moves, and asks for none."""
        if (view := self.view(agent)).is_over:
            return _Prompt(GAME_OVER)
        prompt, fault = write_prompt(view), self.infos[agent]["fault"]
        return _Prompt(ask_again(prompt, fault) if fault else prompt)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The selected agent's prompt, reward since it last acted, two flags and info."""
        self._require_agents()
        return super().last(observe)

    def step(self, action: str | None) -> None:
        """Take the selected agent's reply. After the end, each agent gives None."""
        self._require_agents()
        if self.game.is_over:
            self._env.step(action)
            self._was_dead_step(None)
            return
        if not isinstance(action, str | None):
            raise UnoError(f"Step with the reply as text, not {short_repr(action)}.")
        agent, paid = self.agent_selection, self.game.rewards
        fault = self._take(action, agent)
        earned = (after - before for after, before in zip(self.game.rewards, paid, strict=True))
        self.rewards = dict(zip(self.agents, earned, strict=True))
        self.rewards[agent] += self._unreadable_reward * bool(fault)
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._follow_the_game()

    def render(self) -> Any:
        """Show the table with every hand, as `render_mode` says."""
        return self._env.render()

    def close(self) -> None:
        """There is nothing to release."""

    def _require_agents(self) -> None:
        if not self.agents:
            raise UnoError("No game is under way. Call reset() first.")

    def _take(self, reply: str | None, agent: str) -> str:
        """Play the reply's move, or give the reason why it has none."""
        view = self.view(agent)
        try:
            move = read_move(reply, view)
        except UnoError as error:
            self._failures += 1
            self.infos[agent] = {"move": "", "fault": str(error)}
            if self._failures > self._retries:
                # Any illegal action forfeits.
                self._env.step(self._env.observe(agent)["action_mask"].argmin())
            return str(error)
        self._failures, self.infos[agent] = 0, {"move": name_in(view, move), "fault": ""}
        self._env.step(move)
        return ""

    def _follow_the_game(self) -> None:
        self.agent_selection: str = self._env.agent_selection
        self.terminations = self._env.terminations.copy()
        self.truncations = self._env.truncations.copy()
        self.infos = {
            agent: info | {"legal_actions": move_names(self.view(agent))}
            for agent, info in self.infos.items()
        }
