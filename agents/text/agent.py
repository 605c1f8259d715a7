"""A language model, or any function from a prompt to a reply, as an agent."""

import copy
import json
from collections.abc import Callable
from typing import Any, Self

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path, errors_prefixed_with
from uno_env.agents.base import choices_in
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.text.prompt import MAX_RETRIES, PROMPT_VERSION, ask_again, write_prompt
from uno_env.agents.text.reply import read_move
from uno_env.cards import ACTION_NAMES
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.stored import formats


class TextAgent:
    """Plays what `function(prompt)` replies. It is only asked where there is a choice.

    A reply that names no legal move is asked for again, `retries` times, and then `random` moves.
    `counters` totals the `moves` asked for, the `retries` and the `fallbacks`. Every prompt and
    reply is appended to the file `transcript` as a line of JSON. The function's own exceptions
    aren't caught, so that an outage doesn't pass for bad play. An evaluation's log goes on only
    under the same `version`, a text or number that stands for the model and its settings.
    """

    prompt_version = PROMPT_VERSION

    def __init__(
        self,
        function: Callable[[str], str | None],
        *,
        name: str = "text",
        retries: int = 2,
        transcript: PathLike | None = None,
        seed: int | None = 0,
        version: str | float | None = None,
    ) -> None:
        if not callable(function):
            raise UnoError(f"Give a function from a prompt to a reply, not {short_repr(function)}.")
        self.name, self.version = name, version
        self.counters = {"moves": 0, "retries": 0, "fallbacks": 0}
        self._function = function
        self._retries = checks.whole_number("retries", retries, 0, MAX_RETRIES)
        self._fallback = ScriptedAgent("random")
        self.reset(seed)
        self._transcript = None if transcript is None else as_path(transcript).absolute()
        self._append("")  # a bad path is refused before any reply is paid for

    def reset(self, seed: int | None = None) -> None:
        """Seed the fallback for a new game. The counters run on."""
        self._seed = checks.checked_seed(seed)
        self._fallback.reset(self._seed)

    def prompt(self, view: View) -> str:
        """What the function is first asked for this view."""
        choices_in(view)
        return write_prompt(view)

    def act(self, view: View) -> int:
        """The first legal move that the function names, or else the fallback's."""
        legal = choices_in(view)
        if len(legal) == 1:
            return legal[0]
        self.counters["moves"] += 1
        prompt = first_prompt = self.prompt(view)
        for attempt in range(self._retries + 1):
            self.counters["retries"] += attempt > 0
            reply = self._ask(prompt)
            try:
                action, fault = read_move(reply, view), None
            except UnoError as error:
                action, fault = None, str(error)
            move = None if action is None else ACTION_NAMES[action]
            self._log(
                seat=view.seat, attempt=attempt, prompt=prompt, reply=reply, move=move, fault=fault
            )
            if action is not None:
                return action
            prompt = ask_again(first_prompt, str(fault))
        self.counters["fallbacks"] += 1
        return self._fallback.act(view)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies for other seats and threads share the function, with its model or connection."""
        memo[id(self._function)] = self._function
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __repr__(self) -> str:
        return f"<TextAgent {self.name!r}: {self.counters}>"

    def _ask(self, prompt: str) -> str:
        reply = self._function(prompt)
        if not isinstance(reply, str | None):
            raise UnoError(f"The function must return the reply as text, not {short_repr(reply)}.")
        return reply or ""  # some services give None for a refusal

    def _log(self, **exchange: object) -> None:
        context = {"prompt_version": self.prompt_version, "agent": self.name, "seed": self._seed}
        self._append(json.dumps(formats.TRANSCRIPT.header | context | exchange) + "\n")

    def _append(self, line: str) -> None:
        if self._transcript:
            # One unbuffered write, so that the lines of several processes don't interleave.
            with (
                errors_prefixed_with(self._transcript),
                self._transcript.open("ab", buffering=0) as file,
            ):
                file.write(line.encode())
