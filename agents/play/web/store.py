"""What a server keeps beside its games, so that the same command takes up where it stopped.

That is `.tables/COMMAND/PORT/` in the games' folder, with a file for each table. A link holds the
port, and only one server can listen on it, so no two servers write the same files.
"""

import hashlib
import json
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with, read_json, read_text, write_atomically
from uno_env.agents.play.play_log import PlayLog
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.errors import UnoError, printable
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

T = TypeVar("T")

_logger = logging.getLogger(__name__)


def command_folder(options: ServerOptions, humans: int | None, host: str) -> Path:
    """The folder of the servers that were started with these flags."""
    rules, opponents = options.first_setup
    agents = [str(agent.spec or agent.name) for agent in options.agents]
    flags = [str(rules), opponents, agents, options.first_seat, options.seed, options.blind]
    digest = hashlib.blake2b(json.dumps([*flags, humans, host]).encode(), digest_size=6)
    return options.folder / ".tables" / digest.hexdigest()


def ports_in(folder: Path) -> list[int]:
    """The ports on which a command has listened before."""
    return sorted(int(each.name) for each in folder.glob("*") if each.name.isdecimal())


class TableStore:
    """One server's files. They hold its secret links, so only their owner may read them."""

    def __init__(self, command: Path, port: int) -> None:
        self.command, self._folder = command.name, command / str(port)
        with errors_prefixed_with(self._folder):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def key(self) -> str:
        """The secret in the server's address."""
        if not (path := self._folder / "key").exists():
            write_atomically(path, secrets.token_urlsafe(18))
        return read_text(path, 2**20).strip()

    def load_all(self, read: Callable[[str, Json], T]) -> list[T]:
        """What `read` makes of each table's name and content. A damaged one is left out."""
        found = []
        for path in sorted(self._folder.glob("*.table")):
            try:
                found.append(read(path.stem, upgraded(read_json(path), formats.TABLE)))
            except (UnoError, LookupError, TypeError, ValueError) as error:
                _logger.warning("%s", printable(f"The table in {path} can't be read: {error}"))
        return found

    def save(self, name: str, table: Json) -> None:
        write_atomically(self._folder / f"{name}.table", json.dumps(formats.TABLE.header | table))

    def remove(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / f"{name}.table").unlink()


class Seeds:
    """The seeds of the deals, from `first` on, without those of any game in the folder.

    Nobody can tell whether two visitors are one person, so a deal is never given out again.
    """

    def __init__(self, first: int | None, folder: Path) -> None:
        self._next, self._folder = first, folder
        self._logs: set[Path] = set()
        self._dealt: set[int] = set()

    def peek(self) -> int | None:
        """The next seed, or None if it is left to chance."""
        if self._next is None:
            return None
        # Another server may be dealing into the same folder.
        for path in set(self._folder.glob("game-*.jsonl")) - self._logs:
            self._logs.add(path)
            with suppress(UnoError):
                self._dealt.add(PlayLog.load(path).seed)
        while self._next in self._dealt:
            self._next = (self._next + 1) % (checks.MAX_SEED + 1)
        return self._next

    def take(self) -> int:
        self._dealt.add(seed := checks.checked_seed(self.peek()))
        return seed
