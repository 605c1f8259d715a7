"""Older lines of a language model's transcript."""

from typing import Any

# What a line says of its game where that isn't known.
NO_GAME = dict.fromkeys(["experiment", "rules", "game", "place", "win", "points"])


def exchange_from_1(line: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had a `prompt` and a `reply`, and None for the `move` or the `fault`."""
    messages = [
        {"role": "user", "content": line.pop("prompt")},
        {"role": "assistant", "content": line.pop("reply")},
    ]
    outcome = {key: line[key] or "" for key in ("move", "fault")}
    return NO_GAME | line | {"messages": messages, "reasoning": ""} | outcome
