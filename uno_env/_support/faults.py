"""Reporting a fault of the user's code in one line, which names their file and line."""

import functools
import inspect
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uno_env.errors import UnoError

_MAX_MESSAGE_LENGTH = 1500
_PACKAGE = Path(__file__).parents[1]
# In a clone, the upper layers lie beside the package.
_OUR_FOLDERS = (_PACKAGE, _PACKAGE.with_name("agents"), _PACKAGE.with_name("train"))
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


class RemoteError(Exception):
    """A failure in another process, which its message already describes in full."""


class UserCodeError(UnoError):
    """The user's code raised an exception, or gave a wrong result."""


def describe(error: BaseException) -> str:
    """An exception's kind and message, and the innermost line of the user's own code."""
    if isinstance(error, RemoteError):
        return str(error).rstrip(".")
    frames = _others_frames(error)
    # A library's line is named only if the user's code is itself installed as one.
    frames = [frame for frame in frames if not is_installed(frame.filename)] or frames
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    message = str(error)[:_MAX_MESSAGE_LENGTH].rstrip(".")
    return f"{type(error).__name__}{': ' * bool(message)}{message}{place}"


def _others_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(Path(frame.filename).is_relative_to(folder) for folder in _OUR_FOLDERS)
        and not frame.filename.endswith(("contextlib.py", ">"))
    ]


@functools.cache
def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    is_in_a_site = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return is_in_a_site or file.startswith(_LIBRARY_FOLDERS)


@contextmanager
def reporting_faults(role: str, code: Any = None) -> Iterator[None]:
    """Turn whatever the user's code raises, even by `sys.exit()`, into one message.

    A refusal of ours stays as it is, unless it is about `code` or came through the user's lines.
    """
    try:
        yield
    except (KeyboardInterrupt, UserCodeError):
        raise
    except BaseException as error:
        is_theirs = not all(is_installed(frame.filename) for frame in _others_frames(error))
        if isinstance(error, UnoError) and code is None and not is_theirs:
            raise
        raise UserCodeError(f"{_subject(role, code)} failed with {describe(error)}.") from error


def wrong_result(role: str, code: Any, problem: str) -> UserCodeError:
    """The error for code that ran, but gave something that can't be used."""
    return UserCodeError(f"{_subject(role, code)} {problem}")


def unwrapped(code: Any) -> Any:
    """The class or function itself, without the options that are bound to it."""
    while isinstance(code, functools.partial):
        code = code.func
    return code


def _subject(role: str, code: Any) -> str:
    """The start of a message: what the code is for, its name, and where it is defined."""
    if code is None:
        return f"The {role}"
    code = unwrapped(code)
    name = getattr(code, "__name__", type(code).__name__)
    function = code if inspect.isroutine(code) else getattr(code, "forward", code.__call__)
    if (body := getattr(inspect.unwrap(function), "__code__", None)) is None:
        return f"The {role} {name}"
    return f"The {role} {name} ({Path(body.co_filename).name}, line {body.co_firstlineno})"
