"""Older game records."""

import re
from typing import Any

from uno_env._support.checks import plain_name
from uno_env.stored.players import RELEASE_1_4

_SAME_EVERYWHERE = re.compile(r"random|greedy|uniform|heuristic_v1|champion_v\d|You|Seat \d")


def record_from_1(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had only names, and doesn't tell which `champion` or which `my_bot.py` played."""
    key = next((key for key in record if plain_name(str(key)) == "names"), "names")
    if not isinstance(names := record.get(key), list):
        return record
    names = [RELEASE_1_4.heuristic if name == "heuristic" else name for name in names]
    identities = [name if _SAME_EVERYWHERE.fullmatch(str(name)) else None for name in names]
    return record | {key: names, "identities": identities}
