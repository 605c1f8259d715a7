"""The JSON lines between the arena and a program, from both ends. docs/protocol.md has them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from uno_env._support import checks
from uno_env._support.files import parse_json
from uno_env._support.settings import read_number
from uno_env.agents.base import Agent, choices_in
from uno_env.agents.external.asking import ask_agent, checked_action, reset_agent
from uno_env.cards import ACTION_NAMES
from uno_env.engine.state import REWARDS
from uno_env.errors import UnoError, short_repr
from uno_env.game.view import View
from uno_env.game.view_reader import ViewReader
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_ANSWER_BYTES = 2**20
MAX_MESSAGE_BYTES = 64 * 2**20

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def line_of(kind: str, content: dict[str, Any]) -> bytes:
    return _encode({"type": kind, **content}).encode() + b"\n"


def start_line(view: View, seed: int) -> bytes:
    game = {"rules": view.rules.to_dict(), "reward": REWARDS[view._field("reward")]}
    header = formats.PROTOCOL.header
    return line_of("start", {**header, **game, "seat": view.seat, "seed": seed})


def read_answer(line: bytes, view: View) -> int:
    """The legal action that a program's line names."""
    answer: Any = line.decode("utf-8-sig", "replace").strip()
    if answer.startswith(("{", '"')):
        answer = parse_json(answer)
        answer = answer.get("action") if isinstance(answer, dict) else answer
    # A number is refused, since it could as well be an id as a place in `legal_actions`.
    if not isinstance(answer, str):
        raise UnoError('An answer is a name from legal_actions, or {"action": NAME}.')
    return checked_action(answer, view.seat, view.legal_actions)


def answers(agent: Agent, lines: Iterable[bytes]) -> Iterator[str]:
    """The agent's move for each `act` among the lines. Messages of unknown types are skipped."""
    reader, seed = None, None
    for number, line in enumerate(lines, 1):
        view = None
        try:
            kind, message = _read_message(line)
            if kind == "start":
                reader, seed = _start(message)
            elif kind == "end":
                reader = None
            elif kind == "act":
                if reader is None:
                    raise UnoError("No game is under way. Send start before act.")
                choices_in(view := reader.read(message))
        except UnoError as error:
            raise UnoError(f"Line {number} of the input: {error}") from None
        if kind == "start":
            assert seed is not None
            reset_agent(agent, seed)
        elif view is not None:
            yield ACTION_NAMES[ask_agent(agent, view)]


def _read_message(line: bytes) -> tuple[str | None, dict[str, Any]]:
    if len(line) >= MAX_MESSAGE_BYTES:
        raise UnoError(f"It is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB.")
    if not (text := line.decode("utf-8-sig", "replace").strip()):
        return None, {}
    message = parse_json(text)
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise UnoError(f'A message is an object with a "type", not {short_repr(message)}.')
    return message.pop("type"), message


def _start(message: dict[str, Any]) -> tuple[ViewReader, int]:
    message = upgraded(message, formats.PROTOCOL, optional=True)
    if missing := [key for key in ("rules", "seat") if key not in message]:
        raise UnoError(f"start needs {' and '.join(missing)}.")
    reader = ViewReader(message["rules"], message["seat"], message.get("reward"))
    return reader, checks.checked_seed(read_number(message.get("seed")))
