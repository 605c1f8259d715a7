"""Older headers of weights files."""

from typing import Any


def header_from_1(header: dict[str, Any]) -> dict[str, Any]:
    # Release 1.0 had one architecture and one action count, and wrote neither.
    return {"architecture": "color_sharing", "actions": 82} | header
