"""The rules that a model was made for, which its file carries along."""

from collections.abc import Sequence
from typing import Any

from uno_env.random_rules.naming import is_endless
from uno_env.rules import Rules


def usual_among(rule_sets: Sequence[Rules]) -> Rules:
    """The one that stands for several: the default rules, or else the first."""
    return Rules() if Rules() in rule_sets else rule_sets[0]


def home_rules(header: dict[str, Any]) -> Rules | None:
    """From a file's header, or an agent's `metadata`."""
    if header.get("rules") is not None:
        return Rules.from_dict(header["rules"])
    try:
        tables = header["training"]["config"]["rules"]
        fixed = (each for each in tables if "preset" not in each or not is_endless(each["preset"]))
        return usual_among(list(map(Rules.from_dict, fixed)))
    except (TypeError, LookupError):  # A model that was made elsewhere may not say.
        return None


def rules_header(header: dict[str, Any]) -> dict[str, Any]:
    """The keys that pass a model's rules on to one that is made from it."""
    rules = home_rules(header)
    return {} if rules is None else {"rules": rules.to_dict()}
