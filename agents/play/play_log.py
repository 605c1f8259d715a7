"""The file beside a game's record that says who was a person, and how each of their moves went.

It is JSON lines: a header, and then one line for each move of a person.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

from uno_env._support import checks
from uno_env._support.files import (
    errors_prefixed_with,
    parse_json,
    read_text,
    write_atomically,
)
from uno_env._support.settings import read_number
from uno_env.cards import MAX_PLAYERS
from uno_env.errors import UnoError, short_repr
from uno_env.game.record_format import MAX_LENGTH
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_LOG_BYTES = 32 * 2**20
_LONGEST_THOUGHT = 1e9


class TimedMove(NamedTuple):
    move: int  # its index in the record's moves
    seat: int
    seconds: float
    hint: bool


class PlayLog(NamedTuple):
    started: str
    seed: int
    blind: bool
    people: list[int]  # their seats
    moves: list[TimedMove]

    @classmethod
    def load(cls, path: Path) -> Self:
        lines = filter(str.strip, read_text(path, MAX_LOG_BYTES).split("\n"))
        with errors_prefixed_with(path):
            header, *moves = map(parse_json, lines)
            header = upgraded(header, formats.PLAY_LOG)
            started, seed, blind, people = _values(header, ("started", "seed", "blind", "people"))
            if not isinstance(people, list):
                raise UnoError(f"people must list seats, not {short_repr(people)}.")
            return cls(
                str(started),
                checks.checked_seed(read_number(seed)),
                checks.flag("blind", blind),
                list(map(_read_seat, people)),
                list(map(_read_move, moves)),
            )

    def save(self, path: Path) -> None:
        header = {**formats.PLAY_LOG.header, **self._asdict()}
        lines = [header, *(move._asdict() for move in header.pop("moves"))]
        write_atomically(path, "".join(json.dumps(line) + "\n" for line in lines))


def log_beside(record: Path) -> Path:
    return record.with_suffix(".jsonl")


def _values(line: object, keys: tuple[str, ...]) -> list[Any]:
    if not isinstance(line, dict) or not line.keys() >= set(keys):
        raise UnoError(f"Expected a line with {', '.join(keys)}, not {short_repr(line)}.")
    return [line[key] for key in keys]


def _read_seat(seat: object) -> int:
    return checks.whole_number("A seat", read_number(seat), 0, MAX_PLAYERS - 1)


def _read_move(line: object) -> TimedMove:
    move, seat, seconds, hint = _values(line, TimedMove._fields)
    return TimedMove(
        checks.whole_number("move", read_number(move), 0, MAX_LENGTH["move"]),
        _read_seat(seat),
        checks.real_number("seconds", read_number(seconds), 0, _LONGEST_THOUGHT),
        checks.flag("hint", hint),
    )
