"""Tells mkdocstrings what it can't read off the source: the public names, and settings' help lines.

It imports only the classes of settings, so the site needs no torch.
"""

import ast
import reprlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import MISSING
from typing import Any

import griffe

from uno_env._support.settings import Setting, settings_of


class Reference(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for package in (pkg, pkg["agents"], pkg["train"]):
            # lazy_loader makes `__all__` from the stub.
            stub = ast.parse(package.filepath.with_name("__init__.pyi").read_bytes())
            package.exports = [each.name for each in ast.walk(stub) if isinstance(each, ast.alias)]
        for module in (pkg, *(each for each in pkg.members.values() if not each.is_alias)):
            if module.is_module and module.exports:
                _show_exports(module, shown_already=() if module is pkg else pkg.exports)

    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        for parameter in func.parameters:
            parameter.default = _literal(parameter.default, func.module)

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        own = [each for each in cls.members.values() if not each.is_alias]
        fields = [each for each in own if each.is_attribute and "property" not in each.labels]
        if any(str(field.value).startswith("setting(") for field in fields):
            _list_settings(cls)
        if is_tuple := "NamedTuple" in map(str, cls.bases):
            _give_signature(cls, fields)
        for member in own:
            name = member.name
            replaced = (base.members[name] for base in cls.mro() if name in base.members)
            member.docstring = next(filter(None, (m.docstring for m in (member, *replaced))), None)
            # A field without a docstring has its place in the signature.
            is_field = member in fields and (is_tuple or "class-attribute" not in member.labels)
            if name != "__init__" and (name.startswith("_") or (is_field and not member.docstring)):
                cls.del_member(name)

    def on_attribute(self, *, attr: griffe.Attribute, **_: Any) -> None:
        """Only a plain number or text tells the reader anything."""
        value = _literal(attr.value, attr.module)
        attr.value = value if isinstance(value, str) else None


def _show_exports(module: griffe.Module, shown_already: Container[str]) -> None:
    for name, member in module.members.items():
        member.public = name in module.exports and name not in shown_already


def _literal(expression: Any, module: griffe.Module) -> Any:
    """The number or text that a constant of ours stands for. Other expressions stay."""
    with suppress(KeyError, AttributeError, griffe.AliasResolutionError):
        if isinstance(value := module.members[str(expression)].value, str):
            return value
    return expression


def _give_signature(cls: griffe.Class, fields: list[griffe.Attribute]) -> None:
    kind = griffe.ParameterKind.positional_or_keyword
    parameters = griffe.Parameters(griffe.Parameter("self", kind=kind))
    for each in fields:
        parameters.add(
            griffe.Parameter(each.name, annotation=each.annotation, kind=kind, default=each.value)
        )
    cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))


def _list_settings(cls: griffe.Class) -> None:
    """A list takes the place of a signature with dozens of parameters."""
    settings = settings_of(griffe.dynamic_import(cls.path)).values()
    cls.docstring.value += "\n\n" + "\n".join(map(_item, settings))
    cls.del_member("__init__")


def _item(setting: Setting) -> str:
    default = "" if setting.default in (MISSING, None) else f"={reprlib.repr(setting.default)}"
    choices = ", ".join(f"`{choice}`" for choice in setting.choices)
    meaning = setting.metadata["help"]
    return f"- `{setting.name}{default}`: {meaning}" + (f" One of {choices}." if choices else "")
