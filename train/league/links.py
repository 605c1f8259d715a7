"""The connections from a run's leader to its other workers.

A minibatch takes about ten milliseconds. The two exchanges of its step would take three more
through gloo, which passes each message between threads, and take a tenth of that on plain sockets.
"""

import os
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

_POLL_SECONDS = 0.05
_SECONDS_AWAKE = 0.02
_SECONDS_TO_GREET = 5
_LONGEST_GREETING = 100


class Invitation(NamedTuple):
    """Where the leader waits, and the key that it asks for."""

    host: str
    port: int
    key: str

    @classmethod
    def to(cls, server: socket.socket, host: str) -> "Invitation":
        return cls(host, server.getsockname()[1], secrets.token_hex(16))


def join(invitation: Invitation, rank: int) -> Connection:
    link = _as_link(socket.create_connection((invitation.host, invitation.port)))
    link.send_bytes(f"{invitation.key} {rank}".encode())
    return link


def admit(
    server: socket.socket, key: str, size: int, check_alive: Callable[[], None]
) -> list[Connection]:
    """A link to each of the ranks from 1 up, in order. Whoever lacks the key is dropped."""
    links: dict[int, Connection] = {}
    server.settimeout(_POLL_SECONDS)
    while len(links) < size - 1:
        check_alive()
        with suppress(OSError, EOFError):
            link = _as_link(server.accept()[0])
            greeting = link.recv_bytes(_LONGEST_GREETING) if link.poll(_SECONDS_TO_GREET) else b""
            given, _, rank = greeting.partition(b" ")
            if secrets.compare_digest(given, key.encode()):
                links[int(rank)] = link
    return [links[rank] for rank in sorted(links)]


def receive(link: Connection) -> bytes:
    """A worker that sleeps is often woken on the sender's core, so it first waits awake."""
    until = time.monotonic() + _SECONDS_AWAKE
    while hasattr(os, "sched_yield") and not link.poll() and time.monotonic() < until:
        os.sched_yield()
    return link.recv_bytes()


def _as_link(end: socket.socket) -> Connection:
    end.setblocking(True)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    end.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    return Connection(end.detach())
