"""Rule sets and table sizes, as people give them in a flag or a config.

There, a file of options may stand for a preset, and other options change it in the same way.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from uno_env._support import checks
from uno_env._support.files import (
    MAX_CONFIG_BYTES,
    errors_prefixed_with,
    read_json,
    read_text,
    read_toml,
)
from uno_env._support.settings import read_keys, settings_of
from uno_env._support.user_code import exists, split_options
from uno_env.cards import Card
from uno_env.cards.card import is_json, read_new_cards
from uno_env.cards.decks import read_deck
from uno_env.cards.editions import DECKS
from uno_env.errors import UnoError, short_repr
from uno_env.random_rules.naming import named_options
from uno_env.rules import NAMED_RULES, Rules

MAX_LIST = 1000
_KEYS = ["preset", *settings_of(Rules)]
_KEYS_WITH_FILES = ("rules", "eval_rules", "preset", "deck", "new_cards", "grid")
_PATH = re.compile(r"[/\\]|\.[a-z]+\s*$", re.IGNORECASE)
_DECK_FILE = re.compile(r"[^#]*\.txt", re.IGNORECASE)  # A list of cards may end in a comment.


def read_list(name: str, value: Any) -> list[Any]:
    """The items of a list, of text with commas, or of a single value."""
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",")]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not 1 <= len(items) <= MAX_LIST:
        raise UnoError(f"{name} must list from 1 to {MAX_LIST:,} items, not {len(items):,}.")
    return items


def rule_tables(entries: Any) -> list[dict[str, Any]]:
    """A table of options for each entry: a preset's name, a file, a `Rules` or such a table."""
    tables = []
    is_one_file = isinstance(entries, str) and exists(entries)  # Its name may have a comma.
    for entry in [entries] if is_one_file else read_list("rules", entries):
        table = {"preset": os.fspath(entry)} if isinstance(entry, str | os.PathLike) else entry
        table = table.to_dict() if isinstance(table, Rules) else table
        tables.append(read_keys(table, _KEYS, "rule option"))
    return tables


def rule_sets(tables: list[dict[str, Any]], options: dict[str, Any]) -> tuple[Rules, ...]:
    return tuple(map(Rules.from_dict, sized_tables(tables, options)))


def sized_tables(tables: list[dict[str, Any]], options: dict[str, Any]) -> list[dict[str, Any]]:
    """Each table at each size that `players` lists. `options` are for tables that lack them."""
    sized = [
        table | {"players": players}
        for table in (_in_full(options | table) for table in tables)
        for players in read_list("players", table.get("players", 2))
    ]
    return read_list("rules", sized)


def read_rules(name: str | None, options: dict[str, Any]) -> Rules:
    """One preset or file, by default `official`, with any options changed."""
    return Rules.from_dict(_in_full({"preset": "official" if name is None else name, **options}))


def with_files_beside(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A config in which each file of rules or cards that lies in its folder has that path."""
    return {
        key: _beside(value, folder) if checks.plain_name(key) in _KEYS_WITH_FILES else value
        for key, value in config.items()
    }


def _beside(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_beside(each, folder) for each in value]
    if isinstance(value, dict):
        return with_files_beside(value, folder)
    if isinstance(value, str) and _PATH.search(value) and exists(folder / value.strip()):
        return str(folder / value.strip())
    if isinstance(value, str) and "," in value:
        return ",".join(_beside(value.split(","), folder))
    return value


def _in_full(table: dict[str, Any]) -> dict[str, Any]:
    """The table with what its files say, and with its new cards read."""
    if _names_a_file(name := table.get("preset")):
        table = _options_in(str(name)) | {key: table[key] for key in table if key != "preset"}
    deck = table.get("deck")
    if isinstance(deck, str) and (_DECK_FILE.fullmatch(deck) or _is_file(deck)):
        table["deck"] = _deck_in(deck)
    if isinstance(cards := table.get("new_cards"), str | list | tuple):
        listed = [cards] if isinstance(cards, str) else cards
        table["new_cards"] = [card for entry in listed for card in _cards_in(entry)]
    return table


def _names_a_file(text: Any) -> bool:
    return isinstance(text, str) and (bool(_PATH.search(text)) or _is_file(text))


def _is_file(text: str) -> bool:
    """A file doesn't hide the preset or the edition of its name."""
    is_ours = checks.plain_name(text) in (*NAMED_RULES, *DECKS)
    return not is_ours and os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113


def _deck_in(path: str) -> Sequence[str]:
    text = read_text(path, MAX_CONFIG_BYTES)
    with errors_prefixed_with(path):
        return read_deck(text)


def _read_file(path: str) -> Any:
    return read_json(path) if path.lower().endswith(".json") else read_toml(path)


def _options_in(path: str) -> dict[str, Any]:
    """Each is checked here, under the file's name. Whether they go together is seen later."""
    stored = _read_file(path)
    with errors_prefixed_with(path):
        options = read_keys(stored, _KEYS, "rule option")
        named_options(options.get("preset", "official"), NAMED_RULES)
        readers: dict[str, Any] = {name: each.read for name, each in settings_of(Rules).items()}
        readers |= {"deck": read_deck, "new_cards": read_new_cards, "preset": str}
        return {name: readers[name](value) for name, value in options.items()}


def _cards_in(entry: Any) -> list[Any]:
    """A card's table, or the cards of JSON, of a file, or of `storm:draw=1,zap:skip=2`."""
    if not isinstance(entry, str):
        return [entry]
    if is_json(entry):
        return list(read_new_cards(entry))
    if _names_a_file(entry):
        stored = _read_file(entry)
        with errors_prefixed_with(entry):
            return list(read_new_cards(_cards_stored(stored)))
    return [_card_in(text) for text in entry.split(",") if checks.plain_name(text) != "none"]


def _cards_stored(stored: Any) -> Any:
    """A file of cards has them under `new_cards`, as a file of rules does, or has nothing else."""
    if not isinstance(stored, Mapping):
        return stored
    keys = list(map(checks.plain_name, stored))
    if others := [key for key in keys if key in _KEYS and key != "new_cards"]:
        raise UnoError(f"It sets {others[0]!r}, so it is a file of rules. Give it to --rules.")
    is_bare = "name" in keys or all(isinstance(each, Mapping) for each in stored.values())
    if is_bare and "new_cards" not in keys:
        return stored
    return read_keys(stored, ["new_cards"], "key")["new_cards"]


def _card_in(text: str) -> Card:
    name, fields = split_options(text.strip())
    if re.search("[:=]", "".join([name, *fields.values()])) or "name" in fields:
        raise UnoError(
            f"A new card is written like storm:wild=true:draw=1, not {short_repr(text)}."
        )
    return Card.from_dict({**fields, "name": name})


def cards_as_text(cards: Iterable[Card]) -> str:
    """As `--new-cards` takes them."""
    written = []
    for card in cards:
        (_, name), *fields = card.to_dict().items()
        written.append(name + "".join(f":{key}={value}".lower() for key, value in fields))
    return ",".join(written)


def titles_of(rule_sets: Iterable[Rules]) -> dict[Rules, str]:
    """What a table calls each. New cards go by name alone, where that tells the rule sets apart."""

    def title(rules: Rules, cards: str) -> str:
        return str(rules).replace(str(list(rules.new_cards)), cards)

    short = {
        each: title(each, ",".join(card.name for card in each.new_cards)) for each in rule_sets
    }
    counts = Counter(short.values())
    return {
        rules: text if counts[text] == 1 else title(rules, cards_as_text(rules.new_cards))
        for rules, text in short.items()
    }
