"""Several rule sets and table sizes, as people list them in a flag or a config."""

from typing import Any

from uno_env._support.settings import read_keys, settings_of
from uno_env.errors import UnoError
from uno_env.rules import Rules

MAX_LIST = 1000


def read_list(name: str, value: Any) -> list[Any]:
    """The items of a list, of text with commas, or of a single value."""
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",")]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not 1 <= len(items) <= MAX_LIST:
        raise UnoError(f"{name} must list from 1 to {MAX_LIST:,} items, not {len(items):,}.")
    return items


def rule_tables(entries: Any) -> list[dict[str, Any]]:
    """A table of options for each entry, which is a preset's name, a `Rules` or such a table."""
    tables = []
    for entry in read_list("rules", entries):
        table = {"preset": entry} if isinstance(entry, str) else entry
        table = table.to_dict() if isinstance(table, Rules) else table
        tables.append(read_keys(table, ["preset", *settings_of(Rules)], "rule option"))
    return tables


def rule_sets(tables: list[dict[str, Any]], options: dict[str, Any]) -> tuple[Rules, ...]:
    """Each table at each size that `players` lists. `options` are for tables that lack them."""
    sized = [
        {**options, **table, "players": players}
        for table in tables
        for players in read_list("players", table.get("players", options.get("players", 2)))
    ]
    return tuple(map(Rules.from_dict, read_list("rules", sized)))
