"""The file that a command writes its result to."""

import logging
import os
import secrets
from functools import cached_property
from pathlib import Path

from uno_env._support.files import PathLike, as_path, check_new, errors_prefixed_with
from uno_env.errors import UnoError, printable

_logger = logging.getLogger("uno_env")


class OutputFile:
    """Make it before the work, to refuse what would fail after it or replace another file."""

    def __init__(self, given: PathLike, overwrite: bool) -> None:
        # An agent's code may call `os.chdir`.
        self._given, self._wanted = given, as_path(given).absolute()
        self._overwrite, folder = overwrite, self._wanted.parent
        check_new(given, overwrite)
        with errors_prefixed_with(given):
            if self._wanted.is_dir():
                raise UnoError("This is a folder. Give a file's name.")
            if not (self._wanted.exists() or (folder.is_dir() and os.access(folder, os.W_OK))):
                raise UnoError(f"There is no folder {as_path(given).parent} to write in.")

    def is_same_as(self, other: Path) -> bool:
        return self._wanted.resolve() == other.resolve()

    @cached_property
    def path(self) -> Path:
        """Where to write. A file that has appeared by the first use is left alone."""
        wanted = self._wanted
        if self._overwrite or not wanted.is_file():
            return wanted
        beside = wanted.with_stem(f"{wanted.stem}-{secrets.token_hex(4)}")
        _logger.warning(printable(f"{self._given} appeared meanwhile, so this is {beside.name}."))
        return beside

    def __str__(self) -> str:
        """The path as it was typed."""
        return str(Path(self._given).with_name(self.path.name))
