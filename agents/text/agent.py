"""A language model, or any function from a prompt to a reply, as an agent."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, Self

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path
from uno_env.agents.base import choices_in
from uno_env.agents.external.asking import NoMoveError
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.text import transcript as transcripts
from uno_env.agents.text.prompt import MAX_RETRIES, PROMPT_VERSION, ask_again, name_in, write_prompt
from uno_env.agents.text.reply import CUT_OFF, read_move
from uno_env.agents.text.service import patiently, without_key
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View

RETRIES, PATIENCE = 2, 60.0


class Reply(NamedTuple):
    """The `prompt` as it was sent, and what came back."""

    prompt: str
    text: str
    reasoning: str = ""
    is_cut_off: bool = False


class Exchange(NamedTuple):
    """A `line` for the transcript, the view that it was about, and the action read from it."""

    line: transcripts.Line
    view: View
    action: int | None


class TextAgent:
    """Plays what `function(prompt)` replies. It is only asked where there is a choice.

    A reply that names no legal move is asked for again, `retries` times. Then the agent forfeits,
    unless `fallback="random"` moves for it. If the function raises, it is called again for
    `patience` seconds, and then `ServiceError` stops play. `counters` totals the `moves` asked
    for, the `retries`, the `forfeits` and the `fallbacks`. Each exchange is added to the file
    `transcript`. A `version`, as text or a number, stands for the model and its settings in logs.

    With a local model of the `transformers` library:

    ```python
    chat = transformers.pipeline("text-generation", "HuggingFaceTB/SmolLM2-135M-Instruct")


    def reply(prompt):
        messages = chat([{"role": "user", "content": prompt}], max_new_tokens=24)
        return messages[0]["generated_text"][-1]["content"]


    agent = agents.TextAgent(reply, name="smol", version=1)
    ```
    """

    prompt_version = PROMPT_VERSION

    def __init__(
        self,
        function: Callable[[str], str | None],
        *,
        name: str = "text",
        retries: int = RETRIES,
        transcript: PathLike | None = None,
        seed: int | None = 0,
        version: str | float | None = None,
        fallback: str | None = None,
        patience: float = PATIENCE,
    ) -> None:
        if not callable(function):
            raise UnoError(f"Give a function from a prompt to a reply, not {short_repr(function)}.")
        self.name, self.version = name, version
        self.counters = {"moves": 0, "retries": 0, "forfeits": 0, "fallbacks": 0}
        self._function = function
        self._retries = checks.whole_number("retries", retries, 0, MAX_RETRIES)
        self._patience = checks.real_number("patience", patience, 0, 1e7)
        self._fallback = None
        if fallback is not None:
            self._fallback = ScriptedAgent(checks.choice("fallback", fallback, ["random"]))
        self.reset(seed)
        self._held: list[Exchange] | None = None
        self._transcript = None if transcript is None else as_path(transcript).absolute()
        if self._transcript:
            transcripts.append(self._transcript, [])  # A bad path is refused before any payment.

    def reset(self, seed: int | None = None) -> None:
        """Seed the fallback for a new game. The counters run on."""
        self._seed = checks.checked_seed(seed)
        if self._fallback:
            self._fallback.reset(self._seed)

    def prompt(self, view: View) -> str:
        """What the function is first asked for this view."""
        choices_in(view)
        return write_prompt(view)

    def act(self, view: View) -> int:
        """The first legal move that the function names, or the fallback's, or else `AgentError`."""
        legal = choices_in(view)
        if len(legal) == 1:
            return legal[0]
        self.counters["moves"] += 1
        prompt = first_prompt = self.prompt(view)
        for attempt in range(self._retries + 1):
            self.counters["retries"] += attempt > 0
            reply = self._ask(prompt, view)
            try:
                action, fault = (
                    (None, CUT_OFF) if reply.is_cut_off else (read_move(reply.text, view), "")
                )
            except UnoError as error:
                action, fault = None, without_key(str(error))
            self._log(view, attempt, reply, action, fault)
            if action is not None:
                return action
            prompt = ask_again(first_prompt, fault)
        if self._fallback is None:
            self.counters["forfeits"] += 1
            raise NoMoveError(
                f"It gave no legal move, and has no fallback. Of its last reply: {fault}"
            )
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

    def _ask(self, prompt: str, view: View) -> Reply:
        text = patiently(partial(self._function, prompt), self.name, self._patience)
        if not isinstance(text, str | None):
            raise UnoError(f"The function must return the reply as text, not {short_repr(text)}.")
        return Reply(prompt, text or "")  # Services give None for a refusal.

    def _log(self, view: View, attempt: int, reply: Reply, action: int | None, fault: str) -> None:
        # Loaders of data sets guess a column's type from its first lines, so none is None.
        line = {
            "prompt_version": self.prompt_version,
            "agent": self.name,
            "seed": self._seed,
            "seat": view.seat,
            "attempt": attempt,
            "messages": [
                {"role": "user", "content": reply.prompt},
                {"role": "assistant", "content": without_key(reply.text)},
            ],
            "reasoning": without_key(reply.reasoning),
            "move": "" if action is None else name_in(view, action),
            "fault": fault,
        }
        if self._held is not None:
            self._held.append(Exchange(line, view, action))
        elif self._transcript:
            transcripts.append(self._transcript, [line])


@contextmanager
def holding_exchanges(agents: Sequence[object], held: list[list[Exchange]]) -> Iterator[None]:
    """Have each language model add its exchanges to its list, and not to its transcript.

    The arena writes them itself, once it has their game's result.
    """
    talkers = {seat: each for seat, each in enumerate(agents) if isinstance(each, TextAgent)}
    for seat, talker in talkers.items():
        talker._held = held[seat]
    try:
        yield
    finally:
        for talker in talkers.values():
            talker._held = None
