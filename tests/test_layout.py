"""The three layers of the package, and the names that they make public."""

import ast
import graphlib
import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from promises import MODULES

ROOT = Path(__file__).parents[1]
TORCH = ["torch", "stable_baselines3", "sb3_contrib"]
# From the bottom up. A part may import its own modules and the parts on earlier lines.
ORDER = [
    "errors",
    "_support",
    "_aliases",
    "stored",
    "cards",
    "random_rules",
    "events rules",
    "rule_lists engine",
    "encodings",
    "game",
    "record render cli",
    "envs",
    "openspiel",
    "agents.base",
    "agents.external agents.scripted agents.neural",
    "agents.naming",
    "agents.loading",
    "agents.envs",
    "agents.search agents.datasets",
    "agents.text agents.exact",
    "agents.arena",
    "agents.play",
    "train",
]
HEIGHTS = {f"uno_env.{part}": line for line, parts in enumerate(ORDER) for part in parts.split()}
# The display hooks of a game, which import the drawing code only when they are called.
UPWARDS = {("uno_env.game.public_state", "uno_env.render")}


def imports(node):
    """Every dotted name that is imported at run time, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def part_of(name):
    return next((part for part in HEIGHTS if f"{name}.".startswith(f"{part}.")), None)


@pytest.fixture(scope="module")
def imported():
    """What each of our modules imports."""
    found = {}
    for layer, package in [("uno_env", ()), ("agents", ("uno_env",)), ("train", ("uno_env",))]:
        for file in (ROOT / layer).rglob("*.py"):
            if file.resolve() == file:
                name = ".".join(package + file.relative_to(ROOT).with_suffix("").parts)
                found[name] = set(imports(ast.parse(file.read_bytes())))
    return found


def test_every_module_has_its_place_in_the_order(imported):
    unplaced = {name for name in imported if part_of(name) is None}
    assert unplaced == {"uno_env.__init__", "uno_env.__main__", "uno_env.agents.__init__"}


def test_imports_run_downwards(imported):
    upwards = {
        (module, target)
        for module, names in imported.items()
        for target in map(part_of, names)
        if (source := part_of(module)) and target and source != target
        if HEIGHTS[target] >= HEIGHTS[source]
    }
    assert upwards == UPWARDS


def test_no_modules_import_each_other_in_a_circle(imported):
    modules = {name.removesuffix(".__init__"): names for name, names in imported.items()}
    order = graphlib.TopologicalSorter()
    for module, names in modules.items():
        # A name is that of a module, or of something in one.
        targets = {name if name in modules else name.rpartition(".")[0] for name in names}
        hooks = {target for source, target in UPWARDS if source == module}
        order.add(module, *targets - hooks - {module})
    order.prepare()  # This raises an error that lists the circle.


def test_only_training_imports_torch(imported):
    users = {name for name, each in imported.items() if any(n.split(".")[0] in TORCH for n in each)}
    assert {part_of(name) for name in users} == {"uno_env.train"}


@pytest.mark.parametrize("layer", ["uno_env", "agents"])
def test_the_top_of_a_layer_is_short_enough_to_read(layer):
    assert len(list((ROOT / layer).glob("*.py"))) <= 8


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


@pytest.mark.parametrize("package", [f"uno_env{suffix}" for suffix in MODULES])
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
