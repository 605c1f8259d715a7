"""Saving a live game as it goes, without making its players wait for the disk."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from uno_env.agents.play.play_log import PlayLog, TimedMove, log_beside
from uno_env.errors import UnoError, printable
from uno_env.game.game import Game
from uno_env.record.record import Record

# The agents' answers to a move come within this time as a rule, and then share its write.
_GATHERING_SECONDS = 0.1
# A write costs more than a move, so a page that plays very fast isn't saved after each.
_SECONDS_BETWEEN_WRITES = 1.0

_logger = logging.getLogger(__name__)


class Saver:
    """Keeps a game's record and play log up to date."""

    def __init__(
        self,
        folder: Path,
        game: Game,
        names: Sequence[str],
        identities: Sequence[str],
        seed: int,
        blind: bool,
        people: list[int],
    ) -> None:
        now = datetime.now(UTC)
        # The random part lets several tables and servers share one folder.
        self.path = folder / f"game-{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.json"
        self.has_failed = False
        self._game, self._names, self._identities = game, names, identities
        self._log = PlayLog(now.isoformat(timespec="seconds"), seed, blind, people, [])
        self._logged_moves = -1
        self._is_behind = False
        self._next_write = 0.0
        self._is_last = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None

    def note(self, move: TimedMove) -> None:
        self._log.moves.append(move)

    def save_soon(self) -> None:
        self._is_behind = True
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._catch_up())

    async def finish(self) -> None:
        """Wait until all is written, with one more try after a failure."""
        self._is_last.set()
        if self.has_failed:
            self.save_soon()
        if self._writing:
            await asyncio.shield(self._writing)

    async def _catch_up(self) -> None:
        while self._is_behind:
            wait = max(self._next_write - time.monotonic(), _GATHERING_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_last.wait(), wait)
            self._next_write = time.monotonic() + _SECONDS_BETWEEN_WRITES
            self._is_behind = False
            log = self._log._replace(moves=self._log.moves.copy())
            try:
                await asyncio.to_thread(self._write, self._game.copy(), log)
                self.has_failed = False
            except UnoError as error:
                if not self.has_failed:
                    _logger.warning("A game can't be saved. %s", printable(str(error)))
                self.has_failed = True

    def _write(self, game: Game, log: PlayLog) -> None:
        # The log goes first, so that after a crash it covers every move of the record.
        if len(log.moves) != self._logged_moves:
            log.save(log_beside(self.path))
            self._logged_moves = len(log.moves)
        Record.from_game(game, self._names, self._identities).save(self.path)
