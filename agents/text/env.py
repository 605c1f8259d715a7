"""The Gymnasium environment for language models: a prompt out, a reply in."""

import string
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory

from uno_env._support import checks
from uno_env.agents.envs.seats import SeatEnv
from uno_env.agents.text.prompt import (
    MAX_RETRIES,
    PROMPT_VERSION,
    ask_again,
    move_names,
    name_in,
    write_prompt,
)
from uno_env.agents.text.reply import read_move
from uno_env.errors import IllegalActionError, UnoError, short_repr
from uno_env.game.game import View
from uno_env.rules import Rules, resolve_rules

GAME_OVER = "The game is over."
_LONGEST_TEXT = 20_000


class _Prompts(spaces.Text):
    """Text that stays out of shared memory, from which Gymnasium would read only zeros."""


@create_shared_memory.register(_Prompts)
def _refuse_shared_memory(*arguments: Any, **options: Any) -> None:
    raise UnoError("Prompts can't be shared in memory. Give AsyncVectorEnv shared_memory=False.")


def _characters(rules: Rules) -> str:
    """A card's name may have any letters."""
    return "".join(dict.fromkeys(string.printable + "".join(rules.actions)))


def prompt_space(rules: Rules) -> spaces.Text:
    return _Prompts(_LONGEST_TEXT, charset=_characters(rules))


def reply_space(rules: Rules) -> spaces.Text:
    return spaces.Text(_LONGEST_TEXT, min_length=0, charset=_characters(rules))


class TextEnv(gymnasium.Env[str, str]):
    """One seat among agents, in words: `TextAgent`'s prompt comes out, and a reply goes in.

    A reply that names no legal move pays `unreadable_reward`, and is asked for again with the
    reason. One more after `retries` of those forfeits the game too, so that nonsense never pays
    better than playing on. Only choices are asked. The other arguments are `SeatEnv`'s.

    The info has the names of the `legal_actions`, and at the end `place` and `is_success`. An
    `AsyncVectorEnv` of these needs `shared_memory=False`.
    """

    metadata = SeatEnv.metadata
    prompt_version = PROMPT_VERSION

    def __init__(
        self,
        rules: Rules | str = "official",
        opponents: Any = "heuristic",
        *,
        players: int | None = None,
        reward: str | None = None,
        unreadable_reward: float = -0.1,
        retries: int = 2,
        render_mode: str | None = None,
    ) -> None:
        self._unreadable_reward = checks.real_number(
            "unreadable_reward", unreadable_reward, -1e6, 0
        )
        self._retries = checks.whole_number("retries", retries, 0, MAX_RETRIES)
        self._env = SeatEnv(
            rules,
            players,
            reward=reward,
            skip_forced=True,
            render_mode=render_mode,
            opponents=opponents,
        )
        self.render_mode = self._env.render_mode
        rules = resolve_rules(rules, players)
        self.observation_space, self.action_space = prompt_space(rules), reply_space(rules)
        self._failures = 0

    @property
    def view(self) -> View:
        """What the prompt describes, for a teacher or a reward of your own."""
        return self._env._learner.view(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Deal as `SeatEnv` does, and give the first prompt."""
        self._env.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else checks.checked_seed(seed))
        self._failures = 0
        view = self.view
        return write_prompt(view), _legal_names(view)

    def step(self, action: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Take a reply. The info gives the `move` that was read, or else the `fault`."""
        view = self.view
        if view.is_over:
            raise IllegalActionError("The game is over. Call reset() for a new one.")
        if not isinstance(action, str | None):
            raise UnoError(f"Step with the reply as text, not {short_repr(action)}.")
        try:
            move = read_move(action, view)
        except UnoError as error:
            return self._refuse(view, str(error))
        self._failures = 0
        return self._report(self._env.step(move), 0.0, {"move": name_in(view, move), "fault": None})

    def render(self) -> Any:
        """Show the seat's view, as `render_mode` says."""
        return self._env.render()

    def _refuse(self, view: View, fault: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        self._failures += 1
        info = {"move": None, "fault": fault}
        if self._failures > self._retries:
            return self._report(self._env._forfeit(), self._unreadable_reward, info)
        prompt = ask_again(write_prompt(view), fault)
        return prompt, self._unreadable_reward, False, False, _legal_names(view) | info

    def _report(
        self,
        step: tuple[Any, float, bool, bool, dict[str, Any]],
        extra: float,
        info: dict[str, Any],
    ) -> tuple[str, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, seat_info = step
        view = self.view
        ending = {key: seat_info[key] for key in ("place", "is_success") if key in seat_info}
        text = GAME_OVER if view.is_over else write_prompt(view)
        return text, reward + extra, terminated, truncated, _legal_names(view) | info | ending


def _legal_names(view: View) -> dict[str, Any]:
    return {"legal_actions": move_names(view)}
