"""Printing a command's results, and keeping what agents print out of them."""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

import click

from uno_env.errors import printable

_results: TextIO | None = None  # the real standard output, while it is diverted
_is_sealed = False


@contextmanager
def results_only() -> Iterator[TextIO]:
    """Send standard output to standard error, and give a stream to the real one.

    The file descriptor itself is moved, so this also holds for C libraries and child processes.
    """
    global _results
    if _results is not None:
        yield _results
        return
    _flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with open(original, "w", encoding="utf-8", closefd=False) as real:
            _results = real if _has_descriptor(sys.stdout, 1) else sys.stdout
            with redirect_stdout(sys.stderr):
                yield _results
    finally:
        _results = None
        _flush()
        if not _is_sealed:
            os.dup2(original, 1)
        os.close(original)


def say(*lines: str) -> None:
    """Print lines that may hold users' text."""
    for line in lines:
        print(printable(line))


def print_json(value: object) -> None:
    """Print a command's one result, best from inside `results_only`.

    If the process is the command, standard output then stays diverted, since an agent's threads
    and exit handlers may still print.
    """
    global _is_sealed
    with results_only() as results:
        print(json.dumps(value), file=results, flush=True)
        _is_sealed = is_whole_process()


def is_whole_process() -> bool:
    """Whether the process ends with the running command, which it doesn't after `main([...])`."""
    context = click.get_current_context(silent=True)
    return bool(context and (context.obj or {}).get("is_whole_process"))


def _has_descriptor(stream: TextIO, descriptor: int) -> bool:
    try:
        return stream.fileno() == descriptor
    except (AttributeError, OSError):
        return False


def _flush() -> None:
    """Empty Python's buffers and the C library's, before their descriptor changes."""
    for stream in (sys.stdout, sys.__stdout__):
        if stream and not stream.closed:
            stream.flush()
    with suppress(OSError):
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
