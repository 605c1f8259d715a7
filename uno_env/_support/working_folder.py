"""The working folder, which a user's code may change with `os.chdir`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def working_folder() -> Path:
    """The current folder. One that has been deleted has no other name than a dot."""
    try:
        return Path.cwd()
    except OSError:
        return Path()


@contextmanager
def returning_to_this_folder() -> Iterator[Path]:
    """Undo any `os.chdir` of the block, so that the caller's relative paths keep their meaning."""
    folder = working_folder()
    try:
        yield folder
    finally:
        _go_to(folder)


@contextmanager
def loading_from(folder: Path) -> Iterator[None]:
    """Find an agent in the folder where it was named, though another has called `os.chdir` since.

    Afterwards that other agent has its folder back, unless the new one chose a folder too.
    """
    before = working_folder()
    _go_to(folder)
    try:
        yield
    finally:
        if working_folder() == folder:
            _go_to(before)


def _go_to(folder: Path) -> None:
    with suppress(OSError):  # It may have been deleted, or be on another machine.
        os.chdir(folder)
