"""The classes that a pickled `Record` of release 1.0 or 1.4 names."""

from importlib import import_module
from typing import Any

from uno_env.stored.records import record_from_1

_TODAY = import_module("uno_env.game.record_format")

Move = _TODAY.Move


class Stored:
    """Unpickles as today's, which also has identities."""

    def __new__(cls, rules: Any, reward: str, names: list[str], *game: Any) -> Any:
        players = record_from_1({"names": names})
        return _TODAY.Stored(rules, reward, players["names"], players["identities"], *game)
