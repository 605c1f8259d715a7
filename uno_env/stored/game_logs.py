"""Older first lines of the arena's logs."""

from typing import Any


def setup_from_1(setup: dict[str, Any]) -> dict[str, Any]:
    return setup
