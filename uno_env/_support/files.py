"""Reading files as people save them, and writing files that are never seen half-written."""

import errno
import json
import os
import re
import secrets
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from uno_env._support.settings import DOTTED_THOUSANDS
from uno_env.errors import UnoError, printable, short_repr

PathLike = str | os.PathLike[str]

MAX_CONFIG_BYTES = 2**20
MAX_JSON_BYTES = 32 * 2**20
MAX_NESTING = 16
PARTIAL_FILES = ".*.partial"  # what a writer that is killed leaves behind

_CHUNK_BYTES = 2**20
_WINDOWS_FILE_IN_USE = (5, 32)  # the codes for denied access and for a sharing violation
_SECONDS_FOR_READERS = 10.0
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# A string or a comment, in TOML or JSON. One that isn't closed runs to its end, in one pass.
_QUOTED = r'''"""(?:[^"\\]|\\.?|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.?)*+"?'''
_QUOTED += r"""|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+"""
_LOOSE_LITERAL = re.compile(rf"({_QUOTED})|\b(?:true|false|null|\d++(?:_\d++)++)\b", re.I | re.S)
_LONG_KEY = re.compile(rf"(?:\.[^.,=\n]*+){{{MAX_NESTING + 1}}}")


def as_path(path: object) -> Path:
    """A user's path, with `~` for the home folder."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text or "\0" in text:
        raise UnoError(f"Expected the path of a file or folder, not {short_repr(path)}.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises for an unknown user)


@contextmanager
def errors_prefixed_with(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except UnoError as error:
        raise UnoError(f"{path}: {error}") from None
    except OSError as error:
        remedy = " Free some space." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        raise UnoError(f"{path}: {error.strerror or error}.{remedy}") from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's content, unless it is missing, empty or larger than `limit`."""
    source, chunks, total = as_path(path), [], 0
    with errors_prefixed_with(path), source.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe has no size, so the read is bounded too.
        while max(size, total) <= limit and (chunk := file.read(max(size - total, _CHUNK_BYTES))):
            chunks.append(chunk)
            total += len(chunk)
        if max(size, total) > limit:
            most = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
            raise UnoError(f"The file is over the limit of {most} for its kind.")
        if not total:
            raise UnoError("The file is empty.")
    return b"".join(chunks)


def read_text(path: PathLike, limit: int) -> str:
    """A file's text from UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ends."""
    from charset_normalizer import from_bytes  # on use, so that `uno --help` stays quick

    content = read_bytes(path, limit)
    # No sample is judged: by its looks, a short file in UTF-8 may pass for Windows-1252.
    found = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in (text := str(found)):
        raise UnoError(f"{path}: This isn't a text file, or it is cut off. Save it as UTF-8.")
    if not text or text.isspace():
        raise UnoError(f"{path}: The file is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: PathLike) -> dict[str, Any]:
    """The table in a TOML file."""
    text = read_text(path, MAX_CONFIG_BYTES)
    with errors_prefixed_with(path):
        # tomllib takes quadratic time and memory over the parts of a dotted key.
        if _LONG_KEY.search(re.sub(_QUOTED, "", text, flags=re.S)):
            raise _too_deep()
        return _parse("TOML", lambda text: tomllib.loads(text, parse_float=_decimal), text)


def read_json(path: PathLike, limit: int = MAX_JSON_BYTES) -> Any:
    """The value in a JSON file."""
    text = read_text(path, limit)
    with errors_prefixed_with(path):
        return parse_json(text)


def parse_json(text: str) -> Any:
    """The value in JSON text, within the limit on nesting."""
    return _parse("JSON", lambda text: json.loads(text, object_pairs_hook=_table), text)


def _decimal(text: str) -> float | str:
    """`20.000` stays as typed, until it is known whether a count was meant."""
    return text if DOTTED_THOUSANDS.fullmatch(text) else float(text)


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise UnoError(f"The key {short_repr(key)} is given twice. Remove one.")
    return table


def _parse(language: str, parser: Callable[[str], Any], text: str) -> Any:
    try:
        try:
            value = parser(text)
        except (json.JSONDecodeError, tomllib.TOMLDecodeError):
            value = parser(_with_strict_literals(text))
    except UnoError:
        raise
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        reason = _reason(error, text)
        raise UnoError(f"This isn't valid {language}, or it is cut off: {reason}.") from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            item
            for outer in level
            if isinstance(outer, dict | list)
            for item in (outer.values() if isinstance(outer, dict) else outer)
        ]
    if level:
        raise _too_deep()
    return value


def _reason(error: ValueError, text: str) -> str:
    """The parser's words with the line that they point at, whose fault may be invisible."""
    words = printable(str(error).partition("; use sys.")[0][-200:])
    numbers = re.findall(r"line (\d+),? column", words)
    lines = text.split("\n", int(numbers[-1]))[int(numbers[-1]) - 1 :] if numbers else []
    return f"{words}, in {short_repr(lines[0])}" if lines and lines[0].strip() else words


def _with_strict_literals(text: str) -> str:
    """The text with Python's `True` and `1_000` spelled so that both TOML and JSON take them."""
    return _LOOSE_LITERAL.sub(lambda found: found[1] or found[0].lower().replace("_", ""), text)


def _too_deep() -> UnoError:
    return UnoError(f"Values are nested more than {MAX_NESTING} deep, which is the limit.")


def check_new(path: PathLike, overwrite: bool) -> None:
    """Refuse to replace a file unless told to. A pipe or a device loses nothing."""
    if not overwrite and os.path.isfile(as_path(path)):  # noqa: PTH113 (Path's own may raise)
        raise UnoError(f"{path} exists already. Choose another name, or add --overwrite.")


def write_atomically(path: PathLike, content: bytes | str | list[memoryview]) -> None:
    """Replace the file whole, or leave it as it was, even through a crash or a full disk.

    A list's parts are written one after another, which saves joining them.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    parts = data if isinstance(data, list) else [memoryview(data)]
    target = as_path(path)
    with errors_prefixed_with(path):
        if target.exists() and not target.is_file():  # Don't replace a pipe or a device.
            target.write_bytes(b"".join(parts))
            return
        # Resolve symlinks, so that their target is replaced.
        target = Path(os.path.realpath(target))
        partial = target.with_name(PARTIAL_FILES.replace("*", secrets.token_hex(8)))
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # The file is new, or the disk has no permissions.
                    partial.chmod(target.stat().st_mode)
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            replace_file(partial, target)
        finally:
            partial.unlink(missing_ok=True)


def replace_file(source: Path, target: Path) -> None:
    """Move a file over another. Windows refuses while a reader has that open, so this waits."""
    deadline = time.monotonic() + _SECONDS_FOR_READERS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_FILE_IN_USE:
                raise
            if time.monotonic() > deadline:
                raise UnoError(
                    "The file can't be replaced: it is read-only, or another program has it open. "
                    "Close that program."
                ) from None
        time.sleep(0.02)
