"""A file of a language model's exchanges, a line each, that fine-tuning libraries can load."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from uno_env._support.files import PathLike, as_path, errors_prefixed_with, write_atomically
from uno_env.errors import UnoError
from uno_env.stored import formats
from uno_env.stored.reader import upgraded
from uno_env.stored.transcripts import NO_GAME

Line = dict[str, Any]

_START = json.dumps(formats.TRANSCRIPT.header).partition(",")[0].encode()
_lock = threading.Lock()


def read_transcript(path: PathLike) -> Iterator[Line]:
    """The exchanges in a transcript of any release, in today's layout."""
    with errors_prefixed_with(path), as_path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and not _is_torn(line):
                try:
                    yield upgraded(json.loads(line), formats.TRANSCRIPT)
                except UnoError as error:
                    raise UnoError(f"Line {number}: {error}") from None
                except (ValueError, KeyError):
                    raise UnoError(f"Line {number} is damaged. Delete it.") from None


def append(path: Path, lines: Iterable[Line]) -> None:
    """Add all of the lines, or on a full disk none."""
    text = "".join(json.dumps(formats.TRANSCRIPT.header | NO_GAME | line) + "\n" for line in lines)
    # One unbuffered write, so that the lines of several processes don't interleave.
    with _lock, errors_prefixed_with(path), path.open("ab", buffering=0) as file:
        size = _mend_the_end(path, file) if text else 0
        unwritten = memoryview(text.encode())
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
        except OSError:
            with suppress(OSError):
                file.truncate(size)
            raise


def remove(path: Path, experiment: str, is_kept: Callable[[int], bool]) -> None:
    """Take out an experiment's lines, but for those of the games that are kept."""

    def stays(line: bytes) -> bool:
        with suppress(ValueError, KeyError):
            return experiment.encode() not in line or is_kept(json.loads(line)["game"])
        return not _is_torn(line)

    with _lock:
        with errors_prefixed_with(path):
            lines = path.read_bytes().splitlines(keepends=True) if path.is_file() else []
        if len(staying := [memoryview(line) for line in lines if stays(line)]) < len(lines):
            write_atomically(path, staying)


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of one of our lines, whose writer was killed."""
    if line.endswith(b"\n") or not _START.startswith(line[: len(_START)]):
        return False
    with suppress(ValueError):
        return not json.loads(line)
    return True


def _mend_the_end(path: Path, file: BinaryIO) -> int:
    """Have the file end with a whole line, and give its size."""
    if not (size := os.fstat(file.fileno()).st_size):
        return 0
    with path.open("rb") as content:
        content.seek(size - 1)
        if content.read(1) == b"\n":
            return size
        content.seek(0)
        last = next(line for line in content if not line.endswith(b"\n"))
    return file.truncate(size - len(last)) if _is_torn(last) else size + file.write(b"\n")
