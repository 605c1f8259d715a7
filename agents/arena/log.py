"""The log of games that an evaluation or a tournament appends to, and goes on from."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with, parse_json, write_atomically
from uno_env._support.locking import results_folder
from uno_env.agents.arena.move_quality import RatedMoves
from uno_env.agents.arena.played_games import Fault, PlayedGames
from uno_env.agents.arena.schedule import MAX_GAMES, SHARED_DEALS
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

LOG_NAME = "games.jsonl"
MAX_LINE_BYTES = 16 * 2**20
_SECONDS_BETWEEN_SYNCS = 1.0
_AGENT_KEYS = ("agents", "versions", "names")
# These say how the log was made, and not which experiment it is.
_OWN_KEYS = ("format", "version", "library_version", "shared_deals", "logs_stalls")


class Span(NamedTuple):
    first: int
    stop: int
    offset: int


class LoggedPlayer(NamedTuple):
    player: str
    version: str | None
    name: str


def another_experiment(difference: str) -> UnoError:
    return UnoError(
        f"This is the log of another experiment, where {difference}. "
        "Repeat its command to go on with it, or use another folder."
    )


@contextmanager
def open_log(folder: Path, setup: dict[str, Any]) -> Iterator["GameLog"]:
    """The folder's log for the experiment that `setup` describes, begun if there is none."""
    path = folder / LOG_NAME
    with results_folder(folder, LOG_NAME):
        with errors_prefixed_with(path):
            is_new = not path.exists() or has_no_games(path)
        if is_new:
            write_atomically(path, json.dumps({**formats.GAME_LOG.header, **setup}) + "\n")
        with errors_prefixed_with(path):
            file = path.open("r+b")
        try:
            yield GameLog(path, file, setup)
        finally:
            # On a full disk, closing fails again on the bytes that `append` has reported already.
            with suppress(OSError):
                file.close()


def logged_rules(folder: Path) -> Rules | None:
    """The rules of the folder's log, if it has one."""
    path = folder / LOG_NAME
    with errors_prefixed_with(path):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return Rules.from_dict(_read_setup(file)["rules"])


def _read_setup(file: BinaryIO) -> dict[str, Any]:
    if not (line := file.readline(MAX_LINE_BYTES)).endswith(b"\n"):
        raise UnoError("This isn't a log of games, or its first line is cut off.")
    stored = upgraded(parse_json(line.decode("utf-8-sig", "replace")), formats.GAME_LOG)
    # An option that is newer than the log had its default there.
    stored["rules"] = Rules.from_dict(stored.get("rules")).to_dict()
    return {"series": 1, **stored}


def has_no_games(path: Path) -> bool:
    """Such a log is left when an agent fails in its first game, and is then mended."""
    with path.open("rb") as file:
        first = file.readline(MAX_LINE_BYTES)
        is_ours = first.startswith(f'{{"format": "{formats.GAME_LOG.name}"'.encode())
        return is_ours and first.endswith(b"\n") and not file.read(1)


class GameLog:
    """JSON lines: the setup, then runs of games in the order that they ended.

    `spans` locates the runs that were there at the start, by their first game. In a log that
    `has_unjudged_games`, it isn't known who stalled the truncated ones.
    """

    def __init__(self, path: Path, file: BinaryIO, setup: dict[str, Any]) -> None:
        self.path, self._file, self._synced = path, file, 0.0
        self._players, self._entrants = setup["rules"]["players"], len(setup["agents"])
        self._reduces_luck, self._series = bool(setup["reduce_luck"]), setup["series"]
        with errors_prefixed_with(path):
            stored = self._checked_setup(_read_setup(file), setup)
            self.players = list(map(LoggedPlayer, *(stored[key] for key in _AGENT_KEYS)))
            self.shared_deals: str = stored["shared_deals"]
            self._logs_stalls, self.has_unjudged_games = stored.get("logs_stalls"), False
            self.spans = sorted(self._scan())
            for span, following in zip(self.spans, self.spans[1:], strict=False):
                if span.stop > following.first:
                    raise UnoError(f"Game {following.first} is there twice: the log is damaged.")
        self.games = sum(span.stop - span.first for span in self.spans)

    def read(self, span: Span) -> PlayedGames:
        self._file.seek(span.offset)
        return self._decode(self._file.readline())

    def append(self, played: PlayedGames) -> None:
        line = {
            "first": played.first,
            "places": played.places.tolist(),
            "scores": played.scores.tolist(),
            "moves": played.moves.tolist(),
            "forfeits": [fault[:3] for fault in played.forfeits],
            "habits": played.play_statistics,
            "counters": played.counters,
        }
        if played.truncated.any():
            line["stalls"] = played.stalls
        if played.firsts:
            line["firsts"] = played.firsts
        if played.luck_scores:
            line["luck_scores"] = played.luck_scores
        if played.rated_moves:
            line["rated_moves"] = played.rated_moves
        with errors_prefixed_with(self.path):
            self._file.seek(0, os.SEEK_END)
            self._file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
            self._file.flush()
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        self.games += len(played)

    def _checked_setup(self, stored: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
        for key in setup | stored:
            if key in _AGENT_KEYS:
                if not _is_list_of_texts(stored.get(key), len(setup[key]), key == "versions"):
                    raise another_experiment(str(_difference(key, stored.get(key), setup[key])))
            elif key not in _OWN_KEYS and (
                words := _difference(key, stored.get(key), setup.get(key))
            ):
                raise another_experiment(words)
        if stored.get("shared_deals") not in SHARED_DEALS:
            raise UnoError("Line 1 is damaged: it doesn't say which deals are shared.")
        return stored

    def _scan(self) -> Iterator[Span]:
        number, offset = 2, self._file.tell()
        while (line := self._file.readline(MAX_LINE_BYTES)).endswith(b"\n"):
            try:
                played = self._decode(line)
            except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
                raise UnoError(
                    f"Line {number} is damaged. Delete it, and its games will be played again."
                ) from None
            yield Span(played.first, played.first + len(played), offset)
            number, offset = number + 1, offset + len(line)
        if len(line) == MAX_LINE_BYTES:
            raise UnoError(f"Line {number} is over the limit of {MAX_LINE_BYTES // 2**20} MiB.")
        self._file.truncate(offset)  # a last line that an interruption tore

    def _decode(self, line: bytes) -> PlayedGames:
        stored = parse_json(line.decode())
        first = checks.whole_number("first", stored["first"], 0, MAX_GAMES)
        places, scores = np.array(stored["places"]), np.array(stored["scores"])
        for array, most in ((places, self._players), (scores, 2**31 - 1)):
            fits = array.shape == (len(places), self._players) and array.dtype.kind == "i"
            if not fits or array.min() < 0 or array.max() > most:
                raise ValueError
        if first % self._series or len(places) % self._series:
            raise ValueError
        moves = np.array(stored.get("moves", [0] * len(places)))
        if moves.shape != (len(places),) or moves.dtype.kind != "i" or moves.min() < 0:
            raise ValueError

        def located(game: object, seat: object) -> tuple[int, int]:
            game = checks.whole_number("game", game, first, first + len(places) - 1)
            return game, checks.whole_number("seat", seat, 0, self._players - 1)

        forfeits = [Fault(*located(game, seat), str(why)) for game, seat, why in stored["forfeits"]]
        stalls = [located(*each) for each in stored.get("stalls", [])]
        firsts = [located(*each) for each in stored.get("firsts", [])]
        luck = [checks.real_number("score", x, -1e9, 1e9) for x in stored.get("luck_scores", [])]
        if len(luck) != len(places) * self._reduces_luck:
            raise ValueError
        habits, counters = (self._decode_sums(stored[key]) for key in ("habits", "counters"))
        places, scores = places.astype(np.int8), scores.astype(np.int32)
        if not (self._logs_stalls or "stalls" in stored or places.all()):
            self.has_unjudged_games = True
        played = PlayedGames(
            first, places, scores, moves, habits, counters, forfeits, stalls, firsts, luck
        )
        played.lacks_moves = "moves" not in stored
        played.rated_moves = [
            RatedMoves(int(game), int(entrant), int(count), *map(float, sums))
            for game, entrant, count, *sums in stored.get("rated_moves", [])
        ]
        return played

    def _decode_sums(self, stored: list[dict[str, int]]) -> list[Counter[str]]:
        numbers = (number for each in stored for number in each.values())
        if len(stored) != self._entrants or not all(map(checks.is_whole, numbers)):
            raise ValueError
        return [Counter(each) for each in stored]


def _is_list_of_texts(stored: object, length: int, may_be_none: bool) -> bool:
    if not isinstance(stored, list) or len(stored) != length:
        return False
    return all(isinstance(each, str) or (each is None and may_be_none) for each in stored)


def _difference(key: str, stored: Any, wanted: Any) -> str | None:
    """Words for the innermost value that differs."""
    if stored == wanted:
        return None
    if isinstance(stored, dict) and isinstance(wanted, dict):
        inner = (_difference(each, stored.get(each), wanted.get(each)) for each in wanted | stored)
        return next(filter(None, inner), None)
    return f"{key} is {short_repr(stored)}, not {short_repr(wanted)}"
