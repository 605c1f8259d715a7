"""Random rules as text, which goes wherever a preset's name does."""

from collections.abc import Mapping
from typing import Any

from uno_env._support import checks
from uno_env._support.settings import read_keys, read_number
from uno_env._support.user_code import split_options
from uno_env.errors import UnoError
from uno_env.random_rules.drawing import random_options

RANDOM = "random"


def read_random_name(name: object) -> dict[str, Any] | None:
    """The `seed` and `vary` that are given in a name like `random:seed=7`. None for any other."""
    if not isinstance(name, str) or checks.plain_name(name.partition(":")[0]) != RANDOM:
        return None
    target, given = split_options(":".join(map(str.strip, name.split(":"))))
    if ":" in target:
        raise UnoError("Random rules are named like random:seed=7, or random:seed=7:vary=cards.")
    given = read_keys(given, ["seed", "vary"], "option of random")
    return {key: read_number(text) for key, text in given.items()}


def is_endless(name: object) -> bool:
    """Whether it names random rules without a seed, as only training may."""
    return (given := read_random_name(name)) is not None and "seed" not in given


def named_options(name: object, presets: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """The options of one of the presets, or of a name like `random:seed=7`."""
    if (given := read_random_name(name)) is None:
        return presets[checks.choice("preset", name, presets)]
    if "seed" not in given:
        raise UnoError(
            "Give the random rules a seed, as in random:seed=7. Only training goes without, and "
            "then draws ever new ones."
        )
    return random_options(**given)
