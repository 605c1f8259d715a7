"""Claiming a folder for results, and keeping a second process from writing to it."""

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


@contextmanager
def results_folder(folder: Path, first_file: str | None = None) -> Iterator[None]:
    """Make and lock a folder. One with files is refused, unless `first_file` marks it as ours."""

    def refuse_if_used() -> None:
        is_ours = first_file is not None and (folder / first_file).exists()
        if not is_ours and any(not each.name.startswith(".") for each in folder.iterdir()):
            raise UnoError("This holds other files. Use a new or empty folder.")

    with errors_prefixed_with(folder):
        if folder.exists() and not folder.is_dir():
            raise UnoError("This is a file. Give a folder for the results.")
        folder.mkdir(parents=True, exist_ok=True)
        refuse_if_used()  # before the lock, whose file mustn't be left in somebody else's folder
    with locked(folder):
        with errors_prefixed_with(folder):
            refuse_if_used()
        yield
