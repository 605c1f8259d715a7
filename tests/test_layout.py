"""The three layers of the package, and the names that they make public."""

import ast
import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ABOVE = {
    "uno_env": {"uno_env.agents", "uno_env.train", "torch", "stable_baselines3", "sb3_contrib"},
    "agents": {"uno_env.train", "torch", "stable_baselines3", "sb3_contrib"},
}
PACKAGES = ["uno_env", "uno_env.encodings", "uno_env.render", "uno_env.agents", "uno_env.train"]


def imports(node):
    """Every dotted name that is imported at run time, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("layer", ABOVE)
def test_imports_run_downwards(layer):
    files = [file for file in (ROOT / layer).rglob("*.py") if file.resolve() == file]
    found = [(f, name) for f in files for name in imports(ast.parse(f.read_bytes()))]
    above = tuple(f"{name}." for name in ABOVE[layer])
    assert len(found) > 100
    assert [(file, name) for file, name in found if f"{name}.".startswith(above)] == []


def test_help_imports_neither_numba_nor_torch():
    script = "import sys; from uno_env.cli import main; main(['--help']); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {"tournament", "uno_env.train.commands"} <= words
    assert not {"numba", "torch"} & words


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("uno_env")


def has_docstring(thing):
    # Dataclasses and named tuples make one up from their signature.
    return bool(thing.__doc__) and not thing.__doc__.startswith(f"{thing.__name__}(")


def undocumented_members(kind):
    """An override may lean on the docstring of the method that it replaces."""
    for name, member in inspect.getmembers(kind):
        function = member.fget if isinstance(member, property) else member
        is_public = not name.startswith("_") and inspect.isroutine(function) and is_ours(function)
        if is_public and not inspect.getdoc(member):
            yield f"{kind.__name__}.{name}"


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_has_a_docstring(package):
    module = import_module(package)
    missing = [] if module.__doc__ else [package]
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isclass(thing):
            missing += undocumented_members(thing)
        if (inspect.isclass(thing) or inspect.isroutine(thing)) and not has_docstring(thing):
            missing.append(name)
    assert missing == []
