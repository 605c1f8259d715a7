"""Older files of `ColorSharingPolicy.save`, which have no version to migrate from."""

from typing import Any

# Release 1.0 stored these in place of the defaults of options that the policy ignores.
FILLED_IN_OPTIONS: tuple[Any, ...] = ({}, {"pi": [64, 64], "vf": [64, 64]})
