"""The JSON lines between the arena and a program, from both ends. docs/protocol.md has them."""

import functools
import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from uno_env._support import checks
from uno_env._support.files import parse_json
from uno_env._support.settings import read_number, settings_of
from uno_env.agents.base import Agent, SeededAgent
from uno_env.agents.external.asking import ask_agent, checked_action, reset_agent
from uno_env.errors import UnoError, printable, short_repr
from uno_env.game.game import Game, View
from uno_env.game.view_format import cards_table, known_part, known_part_of_event
from uno_env.game.view_reader import PART_KEYS, ViewReader
from uno_env.rules import Rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_ANSWER_BYTES = 2**20
MAX_MESSAGE_BYTES = 64 * 2**20
_NO_GAME = "No game is under way. Send start before act."

_warm: set[tuple[str, type]] = set()
_log = logging.getLogger("uno_env")
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def line_of(kind: str, content: dict[str, Any]) -> bytes:
    return _encode({"type": kind, **content}).encode() + b"\n"


@functools.lru_cache(maxsize=64)
def _rules_and_cards(rules: Rules) -> dict[str, Any]:
    colors = [color for side in rules._catalog.colors for color in side]
    deck = {"colors": colors, "cards": cards_table(rules), "actions": rules.actions}
    return {"rules": rules.to_dict(), **deck}


def start_line(view: View, seed: int, is_same_table: bool = False) -> bytes:
    game = {**_rules_and_cards(view.rules), "reward": view._reward}
    game |= {"same_table": True} if is_same_table else {}
    header = formats.PROTOCOL.header
    return line_of("start", {**header, **game, "seat": view.seat, "seed": seed})


def read_answer(line: bytes, view: View) -> int:
    """The legal action that a program's line names."""
    answer: Any = line.decode("utf-8-sig", "replace").strip()
    if answer.startswith(("{", '"')):
        answer = parse_json(answer)
        if isinstance(answer, dict):
            if "error" in answer and "action" not in answer:
                raise UnoError(f"Its error: {printable(str(answer['error'])[:1000])}")
            answer = answer.get("action")
    # A number is refused, since it could as well be an id as a place in `legal_actions`.
    if not isinstance(answer, str) or answer.isdigit():
        raise UnoError('An answer is a name from legal_actions, or {"action": NAME}.')
    return checked_action(view.rules, answer, view.seat, view.legal_actions)


def answers(agent: Agent, stream: IO[bytes]) -> Iterator[str]:
    """A line for each `act`, and for each line that may have been one: a move, or an error.

    A sender reads no reply to `start`, so an error there is the reply to that game's every `act`.
    """
    game: ViewReader | str = _NO_GAME  # or why there is none
    last_game: tuple[ViewReader, dict[str, Any]] | None = None  # with its `end`
    for number, line in enumerate(_lines(stream), 1):
        kind = None
        try:
            kind, message = _read_message(line)
            if kind == "start":
                before, last_game = last_game, None
                ending = _view(*before) if before and message.get("same_table") is True else None
                game = _start(agent, message, ending)
            elif kind == "end":
                last_game = None if isinstance(game, str) else (game, message)
                game = _NO_GAME
            elif kind == "act":
                if isinstance(game, str):
                    raise UnoError(game)
                yield _move(agent, game, message)
        except UnoError as error:
            _log.warning(reason := printable(f"Line {number} of the input: {error}"))
            if kind == "start":
                game = f"The game's start was refused. {reason}"
            else:
                yield _encode({"error": reason})


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only the start is kept."""
    while line := stream.readline(MAX_MESSAGE_BYTES):
        rest = line
        while len(rest) == MAX_MESSAGE_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_MESSAGE_BYTES)
        yield line


def _read_message(line: bytes) -> tuple[str | None, dict[str, Any]]:
    if len(line) >= MAX_MESSAGE_BYTES:
        raise UnoError(f"It is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB.")
    if not (text := line.decode("utf-8-sig", "replace").strip()):
        return None, {}
    message = parse_json(text)
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise UnoError(f'A message is an object with a "type", not {short_repr(message)}.')
    return message.pop("type"), message


def warm_up(agent: object, rules: str) -> None:
    """Load the compiled code now, since the clock starts once the first question has been read."""
    if (rules, type(agent)) in _warm:
        return
    _warm.add((rules, type(agent)))
    hands = [["blue 1"], ["red 1", "red 2", "wild"]]
    game = Game.from_position(rules, hands, "red 7", draw_pile=["blue 2"])
    game.step("draw")
    view = View.from_dict(game.view(game.current_player).to_dict())
    # A user's own class may count or remember the move. Ours forget it at their next reset.
    if isinstance(agent, SeededAgent) and type(agent).__module__.startswith("uno_env."):
        with suppress(UnoError):  # It may play only other rules.
            agent.act(view)  # type: ignore[attr-defined]


def _start(agent: Agent, message: dict[str, Any], ending: View | None) -> ViewReader:
    message = upgraded(message, formats.PROTOCOL, optional=True)
    if missing := [key for key in ("rules", "seat") if key not in message]:
        raise UnoError(f"start needs {' and '.join(missing)}.")
    given = message["rules"]
    rules = known_part(given, ["preset", *settings_of(Rules)])
    for key in given if rules != given else ():
        if key not in rules:
            _note_unknown_option(key)
    reader = ViewReader(rules, message["seat"], message.get("reward"))
    if not reader._rules._fits_classic:  # All other decks share their compiled code.
        warm_up(agent, "flip")
    reset_agent(agent, checks.checked_seed(read_number(message.get("seed"))), ending=ending)
    return reader


@functools.cache
def _note_unknown_option(key: str) -> None:
    """Say so once, as it may be a slip for an option that changes the game."""
    _log.warning(f"There is no rule option {short_repr(key)}, so it is ignored.")


def _view(reader: ViewReader, message: dict[str, Any]) -> View:
    part = known_part(message, PART_KEYS)
    if isinstance(part.get("events"), list):
        part["events"] = list(map(known_part_of_event, part["events"]))
    return reader.read(part, View)


def _move(agent: Agent, reader: ViewReader, message: dict[str, Any]) -> str:
    """After an error, the reader is where it was before the message."""
    view = _view(reader, message)
    try:
        if not view.legal_actions:
            raise UnoError(f"After these events, seat {view.seat} isn't to act.")
        return view.rules.actions[ask_agent(agent, view)]
    except UnoError:
        reader.undo()
        raise
