"""The reference of the public names, from their docstrings. As a script, it writes the page."""

import inspect
import re
import reprlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

from promises import MODULES, NOT_MADE_BY_USERS, members

from uno_env._support.settings import settings_of

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
INTRODUCTION = """# Reference

Every public name, with its docstring. `make reference` writes this page.
`uno COMMAND --help` lists each command's flags.
"""


def _docstring(thing):
    return inspect.cleandoc(thing.__doc__ or "")


def _signature(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return "(...)"
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<[^<>]*>", "...", str(inspect.Signature(plain)))


def _member(kind, name):
    """A line for a method or a property. One without a docstring keeps its library's meaning."""
    member = inspect.getattr_static(kind, name)
    is_method = inspect.isroutine(getattr(kind, name)) and not hasattr(member, "attrname")
    if not is_method and not isinstance(member, property) and not hasattr(member, "attrname"):
        return None
    owners = (vars(base)[name] for base in kind.__mro__ if _is_ours(base) and name in vars(base))
    text = " ".join(next(filter(None, map(_docstring, owners)), "").split())
    call = _signature(getattr(kind, name)) if is_method else ""
    return f"- `{name}{call}`" + (f": {text}" if text else "")


def _is_ours(kind):
    return kind.__module__.startswith("uno_env")


def _settings(kind):
    """The help line of each field, where a class has them."""
    if not is_dataclass(kind) or not all(field.metadata for field in fields(kind)):
        return []
    return [f"- `{name}`: {each.metadata['help']}" for name, each in settings_of(kind).items()]


def _entry(name, thing):
    settings = _settings(thing) if inspect.isclass(thing) else []
    call = "(...)" if settings else _signature(thing)
    heading = f"### `{name}`\n\n" + ("" if name in NOT_MADE_BY_USERS else f"`{name}{call}`\n\n")
    lines = [_member(thing, each) for each in members(thing)] if inspect.isclass(thing) else []
    listed = "\n".join(settings + list(filter(None, lines)))
    return heading + "\n\n".join(filter(None, [_docstring(thing), listed])) + "\n"


def _constant(name, value):
    """Its first few items, or else what kind of thing it is."""
    if isinstance(value, tuple):
        return f"### `{name}`\n\n`{reprlib.repr(value)}`\n"
    if isinstance(value, Mapping):
        return f"### `{name}`\n\nA table with the keys {', '.join(f'`{key}`' for key in value)}.\n"
    return f"### `{name}`\n\nA `{type(value).__name__}`.\n"


def public_things():
    """Each public thing once, with the first module that offers it."""
    seen = set()
    for module in (import_module(f"uno_env{suffix}") for suffix in MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            if (name, id(thing)) not in seen and not inspect.ismodule(thing):
                seen.add((name, id(thing)))
                yield module, name, thing


def reference():
    parts, last = [INTRODUCTION], None
    for module, name, thing in public_things():
        if module is not last:
            parts.append(f"## `{module.__name__}`\n\n{_docstring(module)}\n")
            last = module
        is_callable = inspect.isclass(thing) or inspect.isroutine(thing)
        parts.append((_entry if is_callable else _constant)(name, thing))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
