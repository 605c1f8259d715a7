"""Saving a table and its games as they go, without making the players wait for the disk."""

import asyncio
import logging
from collections.abc import Callable

from uno_env.errors import UnoError, printable

# The agents' answers to a move come within this time as a rule, and then share its write.
_GATHERING_SECONDS = 0.1
# A write costs more than a move, so a page that plays very fast isn't saved after each.
SECONDS_BETWEEN_WRITES = 1.0

# Notes how something stands now, and returns the function that writes that down in a thread.
Snapshot = Callable[[], Callable[[], None]]

_logger = logging.getLogger(__name__)


class Saver:
    """Writes what has changed, and tries again for as long as that fails."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.is_failing = False
        self._on_change = on_change
        self._behind: dict[Snapshot, None] = {}
        self._one_at_a_time = asyncio.Lock()
        self._writing: asyncio.Task[None] | None = None

    def save_soon(self, snapshot: Snapshot) -> None:
        self._behind[snapshot] = None
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._keep_up())

    async def flush(self) -> None:
        """Wait until all is written, or has failed once more."""
        await asyncio.shield(self._write())

    async def close(self) -> None:
        await self.flush()
        if self._writing:
            self._writing.cancel()

    async def _keep_up(self) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        while self._behind:
            await self.flush()
            await asyncio.sleep(SECONDS_BETWEEN_WRITES)

    async def _write(self) -> None:
        async with self._one_at_a_time:
            fault = None
            for snapshot in list(self._behind):
                del self._behind[snapshot]
                try:
                    await asyncio.to_thread(snapshot())
                except UnoError as error:
                    self._behind[snapshot], fault = None, error
            if self.is_failing != (fault is not None):
                self.is_failing = fault is not None
                if fault:
                    _logger.warning("A game can't be saved. %s", printable(str(fault)))
                self._on_change()
