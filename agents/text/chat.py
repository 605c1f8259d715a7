"""Asking a server that speaks OpenAI's chat API for a move."""

import json
import os
import threading
from collections import Counter
from typing import Any

import openai

from uno_env.agents.external.asking import ServiceError
from uno_env.agents.text.agent import Reply
from uno_env.agents.text.prompt import JSON_REQUEST, REQUEST
from uno_env.agents.text.service import KEY_VARIABLE
from uno_env.errors import UnoError

ADDRESS_VARIABLE = "OPENAI_BASE_URL"
_FORM_REFUSED = (400, 422, 501)
_LETTERS_A_TOKEN = 3  # for a server that doesn't count. English has about four.


class HTTPError(Exception):
    """The server's `response` was an error."""

    response: Any


class ChatServer:
    """One model on the server that the environment names. All seats and threads share this.

    It asks in the first of `forms` that the server takes, and stops once it has used `budget`
    tokens. `settings` go into each request.
    """

    def __init__(
        self,
        model: str,
        forms: tuple[str, ...],
        settings: dict[str, Any],
        timeout: float,
        budget: int,
    ) -> None:
        self._model, self._forms, self._settings = model, forms, settings
        self._timeout, self.budget = timeout, budget
        self._spent, self._lock = 0, threading.Lock()
        self._client = _client(timeout)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads its own variables, so the key is never sent or stored."""
        return type(self), (self._model, self._forms, self._settings, self._timeout, self.budget)

    def __call__(self, prompt: str, moves: list[str], counters: dict[str, int]) -> Reply:
        """One reply, whose tokens are added to `counters`."""
        if self._spent >= self.budget:
            raise ServiceError(
                f"llm:{self._model} has used {self._spent:,} tokens of its budget of "
                f"{self.budget:,}. Raise :budget= to go on."
            )
        prompt, completion = self._complete(prompt, moves)
        if not isinstance(completion, dict) or not completion.get("choices"):
            raise ConnectionError(f"The server sent no completion, but {str(completion)[:300]}")
        reply = _reply_in(completion["choices"][0], prompt)
        usage = completion.get("usage") or {}
        written = reply.text + reply.reasoning if reply else ""
        tokens = Counter(
            input_tokens=usage.get("prompt_tokens") or len(prompt) // _LETTERS_A_TOKEN,
            output_tokens=usage.get("completion_tokens") or len(written) // _LETTERS_A_TOKEN,
        )
        with self._lock:
            self._spent += tokens.total()
        for key, count in tokens.items():
            counters[key] += count
        if reply is None:
            raise ConnectionError("The server's reply has no content, and no reason for that")
        return reply

    def note_spent(self, tokens: int) -> None:
        """Learn of a total that includes the tokens of earlier runs."""
        with self._lock:
            self._spent = max(self._spent, tokens)

    def _complete(self, prompt: str, moves: list[str]) -> tuple[str, Any]:
        """The prompt as it was sent, and the server's JSON."""
        *stricter, last = self._forms
        for form in stricter:
            try:
                return self._request(form, prompt, moves)
            except HTTPError as error:
                if error.response.status_code not in _FORM_REFUSED:
                    raise
        return self._request(last, prompt, moves)

    def _request(self, form: str, prompt: str, moves: list[str]) -> tuple[str, Any]:
        prompt = prompt if form == "text" else prompt.replace(REQUEST, JSON_REQUEST)
        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}]}
        try:
            completion = self._client.post(
                "/chat/completions", cast_to=object, body=body | self._settings | _held(form, moves)
            )
        except openai.APIStatusError as error:
            failure = HTTPError(f"{error.status_code}, {str(error.body)[:500]}")
            failure.response = error.response
            raise failure from None
        except openai.APITimeoutError:
            raise ConnectionError(
                f"No reply came within the timeout of {self._timeout:g} s"
            ) from None
        except openai.APIError as error:
            raise ConnectionError(f"{ADDRESS_VARIABLE}: {error.__cause__ or error}") from None
        self._forms = (form,)  # A later refusal has another cause.
        return prompt, completion


def _client(timeout: float) -> openai.OpenAI:
    address = os.environ.get(ADDRESS_VARIABLE, "").strip()
    if not address.lower().startswith(("http://", "https://")):
        raise UnoError(
            f"Set {ADDRESS_VARIABLE} to the address of the model's server, such as "
            f"http://127.0.0.1:8080/v1, and {KEY_VARIABLE} to its key if it needs one."
        )
    key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
    if not (key.isascii() and key.isprintable()):
        raise UnoError(f"{KEY_VARIABLE} holds a character that no key has. Copy it again.")
    return openai.OpenAI(
        base_url=address,
        api_key=key,
        timeout=timeout,
        max_retries=0,  # `patiently` does that, as for any other service.
        # The prompts go only to the address that the user named.
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _held(form: str, moves: list[str]) -> dict[str, Any]:
    """The part of a request that holds the answer to the legal moves."""
    schema = {
        "type": "object",
        "properties": {"move": {"type": "string", "enum": moves}},
        "required": ["move"],
        "additionalProperties": False,
    }
    if form == "schema":
        named = {"name": "move", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}
    if form == "tool":
        function = {"name": "play", "description": "Make your move.", "parameters": schema}
        return {"tools": [{"type": "function", "function": function}], "tool_choice": "required"}
    return {}


def _reply_in(choice: dict[str, Any], prompt: str) -> Reply | None:
    """None if the server gave nothing, and doesn't say that this was the model's doing."""
    message, ending = choice.get("message") or {}, choice.get("finish_reason")
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") == "text")
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    if calls := message.get("tool_calls"):
        reasoning += text
        given = (call["function"]["arguments"] for call in calls)  # Some servers parse them.
        answers = (each if isinstance(each, str) else json.dumps(each) for each in given)
        text = " ".join(dict.fromkeys(answers))  # Calls that differ make no valid answer.
    is_explained = reasoning or message.get("refusal") or ending in ("length", "content_filter")
    if ending == "error" or not (text or is_explained or message.get("content") == ""):
        return None
    return Reply(prompt, text, reasoning, is_cut_off=ending in ("length", "content_filter"))
