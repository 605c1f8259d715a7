"""Dataclasses of settings: one declaration gives the checks, the config keys and the flags."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from uno_env._support import checks
from uno_env.errors import UnoError, short_repr

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
# "20.000" is twenty thousand in much of the world, so it must not pass as the count 20.
DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_CONTROL = re.compile(r"[\x00-\x1f]")


def setting(default: T, help: str, *, low: float = 0, high: float = 0, **more: Any) -> T:
    """A dataclass field with its help line and, for a number, its range."""
    return dataclasses.field(
        default=default, metadata={"help": help, "low": low, "high": high, **more}
    )


class Setting(NamedTuple):
    """What a dataclass declares about one of its fields."""

    name: str
    kind: Any
    choices: tuple[str, ...]
    optional: bool
    default: Any
    metadata: Mapping[str, Any]

    def check(self, value: Any) -> Any:
        """The value in its canonical type. Kinds other than those below are the owner's job."""
        low, high = self.metadata["low"], self.metadata["high"]
        if value is None and self.optional:
            return None
        if self.choices:
            return checks.choice(self.name, value, self.choices)
        if self.kind is bool:
            return checks.flag(self.name, value)
        if self.kind is int:
            return checks.whole_number(self.name, value, low, high)
        if self.kind is float:
            return checks.real_number(self.name, value, low, high)
        if self.kind is str and not isinstance(value, str):
            raise UnoError(f"{self.name} must be text, not {short_repr(value)}.")
        if self.kind is str and _CONTROL.search(value):
            raise UnoError(
                f"{self.name}={short_repr(value)} has a control character. "
                "In TOML, put a path with backslashes in single quotes."
            )
        return value

    def read(self, value: Any) -> Any:
        """As `check`, for a value as people type it: `1e6`, `"4"`, `"Yes"`."""
        if self.kind is bool and isinstance(value, str):
            value = _TRUTH.get(value.strip().lower(), value)
        elif self.kind in (int, float):
            number = read_number(value)
            value = value if self.kind is int and isinstance(number, float) else number
        elif value is False and "off" in self.choices:
            value = "off"
        return self.check(value)


def read_number(value: Any) -> Any:
    """The int or float that a typed value stands for, or the value itself if it is neither."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if not isinstance(value, str) or len(value) > 40:
        return value
    text = value.strip()
    try:
        number = Decimal(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    except InvalidOperation:
        return value
    if not number.is_finite() or abs(number.adjusted()) > 30:
        return value
    is_count = number == number.to_integral_value() and not DOTTED_THOUSANDS.fullmatch(text)
    return int(number) if is_count else float(number)


def settings_of(owner: type) -> dict[str, Setting]:
    """The settings of a dataclass, by name, in the order declared."""
    # This wrapper is for mypy, which doesn't take a frozen dataclass's class as a cache's key.
    return _settings_of(owner)


@functools.cache
def _settings_of(owner: type) -> dict[str, Setting]:
    hints = get_type_hints(owner)
    found = {}
    for field in dataclasses.fields(owner):
        kind = hints[field.name]
        optional = get_origin(kind) in (Union, UnionType) and NoneType in get_args(kind)
        if optional:
            kind = get_args(kind)[0]
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        found[field.name] = Setting(
            field.name, kind, choices, optional, field.default, field.metadata
        )
    return found


def check_settings(instance: Any) -> None:
    """Check and normalise each field of a frozen dataclass, from its `__post_init__`."""
    for name, declared in settings_of(instance.__class__).items():
        object.__setattr__(instance, name, declared.check(getattr(instance, name)))


def read_keys(values: object, valid: list[str], kind: str = "setting") -> dict[str, Any]:
    """A user's table with each key in its one spelling. No key is ignored or given twice."""
    if not isinstance(values, Mapping):
        raise UnoError(f"Expected a table of {kind}s, not {short_repr(values)}.")
    found: dict[str, Any] = {}
    for key, value in values.items():
        name = checks.choice(kind, key, valid)
        if name in found:
            raise UnoError(f"The {kind} {name} is given twice. Remove one.")
        found[name] = value
    return found
