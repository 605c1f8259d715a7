"""A person at a table, and the pages that they have open."""

import asyncio
import json
import secrets
import time
from dataclasses import dataclass, field

from uno_env.agents.play.table.frames import Json
from uno_env.errors import UnoError

MAX_NAME_LENGTH = 40
MAX_UNREAD_MESSAGES = 2000

# The codes with which a connection is closed for good. The page doesn't try again after these.
CLOSED, REPLACED, FULL = 4000, 4001, 4002
_TRY_AGAIN = 1013


class Connection:
    """The messages on their way to one page. A number closes the connection with that code."""

    def __init__(self) -> None:
        self.outgoing: asyncio.Queue[str | int] = asyncio.Queue()

    def send(self, message: Json) -> None:
        unread = self.outgoing.qsize()
        if unread < MAX_UNREAD_MESSAGES:
            self.outgoing.put_nowait(json.dumps(message, separators=(",", ":")))
        elif unread == MAX_UNREAD_MESSAGES:
            self.close(_TRY_AGAIN)

    def close(self, code: int) -> None:
        self.outgoing.put_nowait(code)


def _new_identity() -> str:
    return f"person {secrets.token_hex(6)}"


@dataclass(eq=False)
class Person:
    """`token` is the secret of their link, and `identity` stands for them in records."""

    number: int
    given_name: str = ""
    token: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    identity: str = field(default_factory=_new_identity)
    is_left_out: bool = False  # The others go on without them, until they are back.
    keeps_seat: bool = True  # While they are left out, an agent is dealt in for them.
    connections: list[Connection] = field(default_factory=list)
    ready_since: float | None = None
    last_active: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return self.given_name or f"Person {self.number}"

    @property
    def link(self) -> str:
        return f"/seat/{self.token}"

    @property
    def is_ready(self) -> bool:
        return self.ready_since is not None

    def rename(self, name: str) -> None:
        """Whoever gives another name is taken for another person."""
        if name != self.given_name:
            self.given_name, self.identity = name, _new_identity()

    def send(self, message: Json) -> None:
        for connection in self.connections:
            connection.send(message)

    def to_dict(self) -> Json:
        kept = ("number", "given_name", "token", "identity", "is_left_out", "keeps_seat")
        return {key: getattr(self, key) for key in kept}


def read_name(name: object) -> str:
    if not isinstance(name, str) or len(name) > MAX_NAME_LENGTH:
        raise UnoError(f"A name is text of up to {MAX_NAME_LENGTH} characters.")
    return name.strip()
