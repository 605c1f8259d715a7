"""Reading files as people save them, and writing files that are never seen half-written."""

import codecs
import json
import os
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uno_env.checks import is_whole
from uno_env.errors import UnoError, shown

PathLike = str | os.PathLike[str]

MAX_CONFIG_BYTES = 2**20
MAX_JSON_BYTES = 32 * 2**20
MAX_NESTING = 16


@contextmanager
def blaming(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except UnoError as error:
        raise UnoError(f"{path}: {error}") from None
    except OSError as error:
        raise UnoError(f"{path}: {error.strerror or error}.") from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's content, unless it is missing, empty or larger than `limit`."""
    with blaming(path), Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe has no size, so the read is bounded too.
        content = b"" if size > limit else file.read(size or limit + 1)
        if max(size, len(content)) > limit:
            raise UnoError(f"The file is over the limit of {limit // 2**20} MiB for its kind.")
        if not content:
            raise UnoError("The file is empty.")
    return content


def read_text(path: PathLike, limit: int) -> str:
    """A file's text from UTF-8, UTF-16 or Windows-1252, with any line ends."""
    content = read_bytes(path, limit)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        candidates = ["utf-16"]
    elif b"\0" in content[:2]:
        candidates = ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    else:
        candidates = ["utf-8-sig", "cp1252"]
    for encoding in candidates:
        try:
            return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise UnoError(f"{path}: This isn't a text file. Save it as UTF-8.")


def read_toml(path: PathLike) -> dict[str, Any]:
    """The table in a TOML file."""
    text = read_text(path, MAX_CONFIG_BYTES)
    with blaming(path):
        # tomllib takes quadratic time over the parts of a dotted key.
        if any(line.partition("=")[0].count(".") > 1000 for line in text.splitlines()):
            raise _too_deep()
        return _parse("TOML", tomllib.loads, text)


def read_json(path: PathLike, limit: int = MAX_JSON_BYTES) -> Any:
    """The value in a JSON file."""
    text = read_text(path, limit)
    with blaming(path):
        return parse_json(text)


def parse_json(text: str) -> Any:
    """The value in JSON text, within the limit on nesting."""
    return _parse("JSON", json.loads, text)


def _parse(language: str, parser: Callable[[str], Any], text: str) -> Any:
    try:
        value = parser(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise UnoError(f"This isn't valid {language}, or it is cut off: {error}.") from None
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


def _too_deep() -> UnoError:
    return UnoError(f"Values are nested more than {MAX_NESTING} deep, which is the limit.")


def check_format(header: object, name: str, newest: int) -> int:
    """The version of a stored table whose `format` is `name`, if this release can read it."""
    if not isinstance(header, dict) or header.get("format") != name:
        raise UnoError(f"This isn't a file of the format {name!r}.")
    version = header.get("version")
    if version is None or not is_whole(version) or version < 1:
        raise UnoError(f"The version must be a whole number from 1, not {shown(version)}.")
    if version > newest:
        raise UnoError(
            f"This is version {shown(version)} of {name!r}, and this release reads up to "
            f"{newest}. Upgrade uno-env."
        )
    return version


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace the file whole, or leave it as it was, even through a crash or a full disk."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    with blaming(path):
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
