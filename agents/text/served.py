"""`llm:MODEL`: a language model behind a server, as an agent."""

from functools import partial
from typing import Any

from uno_env._support import checks
from uno_env.agents.text.agent import PATIENCE, RETRIES, Reply, TextAgent
from uno_env.agents.text.prompt import move_names
from uno_env.agents.text.service import patiently
from uno_env.errors import UnoError, require_extra
from uno_env.game.game import View

TOKENS = ("input_tokens", "output_tokens")
_FORMS = ("schema", "tool", "text")  # in which a move is asked for, from the strictest
_TRIES_IF_CUT_OFF = 3  # A busy server may cut a reply short too.


class ServedAgent(TextAgent):
    """A model on any server with OpenAI's chat API. The arguments are the options of `llm:`."""

    _function: Any

    def __init__(
        self,
        model: str,
        *,
        answer: str | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        max_completion_tokens: int | None = None,
        reasoning_effort: str = "",
        retries: int = RETRIES,
        fallback: str | None = None,
        budget: int = 10_000_000,
        timeout: float = 300.0,
        patience: float = PATIENCE,
        transcript: str | None = None,
        seed: int | None = 0,
    ) -> None:
        require_extra("llm", "A language model on a server", "openai")
        from uno_env.agents.text.chat import ChatServer

        if not model:
            raise UnoError("Name the model as its server knows it: llm:MODEL.")
        settings: dict[str, Any] = {}
        if temperature is not None:
            settings["temperature"] = checks.real_number("temperature", temperature, 0, 100)
        limits = {"max_tokens": max_tokens, "max_completion_tokens": max_completion_tokens}
        for key, limit in limits.items():
            if limit is not None:
                settings[key] = checks.whole_number(key, limit, 1, 10**9)
        if reasoning_effort:
            settings["reasoning_effort"] = reasoning_effort
        self.budget = checks.whole_number("budget, in tokens,", budget, 1, 10**15)
        server: Any = ChatServer(
            model,
            _FORMS if answer is None else (checks.choice("answer", answer, _FORMS),),
            settings,
            checks.real_number("timeout", timeout, 1e-3, 1e6),
            self.budget,
        )
        super().__init__(
            server,
            name=f"llm:{model}",
            retries=retries,
            transcript=transcript,
            seed=seed,
            fallback=fallback,
            patience=patience,
        )
        self.counters |= dict.fromkeys(["cut_off", *TOKENS], 0)

    def _ask(self, prompt: str, view: View) -> Reply:
        call = partial(self._function, prompt, move_names(view), self.counters)
        for _ in range(_TRIES_IF_CUT_OFF):
            if not (reply := patiently(call, self.name, self._patience)).is_cut_off:
                break
            self.counters["cut_off"] += 1
        return reply
