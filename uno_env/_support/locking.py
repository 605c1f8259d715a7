"""Keeping a second process from writing to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from uno_env._support.files import errors_prefixed_with
from uno_env.errors import UnoError

LOCK_NAME = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock with its process, so one that is killed leaves none behind."""
    lock = FileLock(folder / LOCK_NAME)
    with errors_prefixed_with(folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UnoError("Another process is writing here. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()
