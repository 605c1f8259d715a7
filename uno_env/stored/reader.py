"""The one door for stored tables. Behind it, code sees only today's layout."""

from collections.abc import Mapping
from typing import Any

from uno_env._support.checks import is_whole, plain_name
from uno_env._support.settings import read_number
from uno_env.errors import UnoError, short_repr
from uno_env.stored.formats import Format
from uno_env.stored.migrations import MIGRATIONS


def upgraded(table: Any, format: Format, *, optional: bool = False) -> Any:
    """A stored table in today's version of its format.

    Call it before any key is refused, since a foreign or a newer file has keys of its own.
    With `optional`, for files that people write, `format` and `version` may be left out.
    """
    for version in range(version_of(table, format, optional=optional), format.version):
        body = {key: table[key] for key in table if plain_name(str(key)) not in format.header}
        table = format.header | MIGRATIONS[format.name, version](body)
    return table


def version_of(table: object, format: Format, *, optional: bool = False) -> int:
    """The version of a table in this format, if this release can read it."""
    header = format.header if optional else {}
    if isinstance(table, Mapping):
        header |= {plain_name(key): value for key, value in table.items() if isinstance(key, str)}
    found, version = header.get("format"), read_number(header.get("version"))
    if not isinstance(found, str) or plain_name(found) != plain_name(format.name):
        other = f", but of {short_repr(found)}" if isinstance(found, str) else ""
        raise UnoError(f"This isn't a file of the format {format.name!r}{other}.")
    if not is_whole(version) or version < 1:
        raise UnoError(f"The version must be a whole number from 1, not {short_repr(version)}.")
    if version > format.version:
        raise UnoError(
            f"This is version {short_repr(version)} of {format.name!r}, and this release reads up "
            f"to {format.version}. Upgrade uno-env."
        )
    return version
