"""From a name, a path or an object to an agent."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from uno_env._support import checks, user_code
from uno_env._support.faults import reporting
from uno_env._support.files import errors_prefixed_with
from uno_env._support.user_code import MAX_SPEC_LENGTH, split_options
from uno_env.agents.base import Agent, BatchAgent, name_of
from uno_env.agents.external.command_agent import CommandAgent
from uno_env.agents.neural.weights_file import read_weights, weights_path
from uno_env.agents.scripted.agent import SCRIPTS, ScriptedAgent
from uno_env.errors import UnoError, require_extra, short_repr, unknown
from uno_env.game.view import View
from uno_env.stored.players import TODAY

__all__ = ["load"]

_CHAMPIONS = {
    name: Path(__file__).parent / "weights" / f"{name}.safetensors"
    for name in ("champion_v1", "champion_v2", "champion_v3", "champion_v4")
}
CHAMPION = _CHAMPIONS[TODAY.champion]
# The networks that ship. `champion` moves on to the newest, and the numbered names never change.
SHIPPED_WEIGHTS = {"champion": CHAMPION, **_CHAMPIONS}
_SHIPPED_OPTIONS = {
    path: {"sample": "bluffs"} for name, path in _CHAMPIONS.items() if name != "champion_v1"
}
BUILT_IN = (*SCRIPTS, "search", *SHIPPED_WEIGHTS)
# For each architecture, the function that makes an agent from a weights file's arrays, header and
# path. Its other parameters are the agent's options.
ARCHITECTURES = {
    "color_sharing": "uno_env.agents.neural.agent:color_sharing_agent",
    "table": "uno_env.agents.exact.table:table_agent",
    "custom": "uno_env.train.networks.custom_file:custom_agent",
}
EXEC = "exec:"

# A command may have colons of its own, as in `exec:uno agent search:simulations=9`.
_COMMAND_OPTION_START = re.compile(r":(?=(?:name|version|startup|time[-_]limit)=)")
_QUOTED = re.compile(r"'[^']*'" + r'|"(?:[^"\\]|\\.)*"')
_COMMA = re.compile(",")
_CODE = re.compile(r"(?P<source>.+\.py|\w+(\.\w+)*(?=:))(:(?P<attribute>\w+(\.\w+)*))?", re.DOTALL)
_ACCEPTED = (
    f"Give one of {', '.join(BUILT_IN)}, a run folder, a weights file, a Stable-Baselines3 .zip, "
    "an .onnx model, my_bot.py:Bot, module:Bot or exec:COMMAND"
)

# Python 3.14 would evaluate annotations, whose names may be imported only for a type checker.
_LAZY_ANNOTATIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _LAZY_ANNOTATIONS = {"annotation_format": Format.FORWARDREF}

_stand_ins: dict[Any, Agent] = {}
_own_names: dict[int, tuple[Agent, object]] = {}  # of objects in users' modules, by their ids


class Spec(NamedTuple):
    """An agent as typed, in its parts: `my_bot.py:Bot:level=3:name=Bob`."""

    target: str
    options: dict[str, str]
    name: str | None

    def __str__(self) -> str:
        """The text without the display name."""
        return "".join([self.target, *(f":{key}={value}" for key, value in self.options.items())])


def read_spec(agent: str | Path) -> Spec:
    text = str(agent)
    if len(text) > MAX_SPEC_LENGTH:
        raise UnoError(f"An agent's name or path has at most {MAX_SPEC_LENGTH:,} characters.")
    if isinstance(agent, str) and _is_command(text):
        target, *rest = _split_outside_quotes(_COMMAND_OPTION_START, text.strip())
        _, options = split_options(":".join(["exec", *rest]))
    else:
        target, options = (text, {}) if _exists(text) else split_options(text.strip())
    if isinstance(agent, str) and checks.plain_name(target) in BUILT_IN:
        typed = Spec(checks.plain_name(target), options, None)
        target, options = split_options(TODAY.exact(str(typed)))
    elif isinstance(agent, Path) and (target in BUILT_IN or _is_command(target)):
        target = f"./{target}"
    name = options.pop("name", None)
    return Spec(target, options, name or None)


def _is_command(text: str) -> bool:
    return text.lstrip().startswith(EXEC)


def _split_outside_quotes(separator: re.Pattern[str], text: str) -> list[str]:
    """The parts on either side of the first separator that isn't in quotes, if there is one."""
    found = separator.search(_QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text))
    return [text[: found.start()], text[found.end() :]] if found else [text]


def load(agent: Any, seed: int | None = 0) -> Agent:
    """The agent that a name, a path or an object stands for.

    Text is a built-in name, a run folder, a weights file, a Stable-Baselines3 `.zip`, an `.onnx`
    from `uno export`, `my_bot.py:Bot`, `module:Bot`, or `exec:COMMAND` for any program. Options
    follow after colons, as in `search:simulations=200`, and `name=` gives any agent a display name.
    A stored model that needs code of its own runs it only with `:trust=true`. An object is an
    agent, its class, a function of a view or a Stable-Baselines3 model.
    """
    seed = checks.checked_seed(seed)
    if not isinstance(agent, str | Path):
        return _from_object(agent, {}, seed)
    if agent in _stand_ins:
        return _stand_ins[agent]
    spec = read_spec(agent)
    loaded = _from_spec(spec, seed)
    if spec.target in BUILT_IN:  # Results name the exact player under any display name.
        loaded._built_in_name = str(spec)  # type: ignore[attr-defined]
    named_itself = spec.target not in BUILT_IN and getattr(loaded, "name", None)
    with suppress(AttributeError):  # a frozen class keeps its own name
        loaded.name = spec.name or named_itself or str(spec)  # type: ignore[attr-defined]
    return loaded


def listed(agents: Any) -> list[Any]:
    """One agent, a list, or names with commas between them, as a list of what `load` takes."""
    found: list[Any] = []
    for each in agents if isinstance(agents, list | tuple) else [agents]:
        is_several = isinstance(each, str) and not _exists(each)
        found += _split_at_commas(each) if is_several else [each]
    if not found:
        raise UnoError(f"The list of agents is empty. {_ACCEPTED}.")
    return [each.strip() if isinstance(each, str) else each for each in found]


def _split_at_commas(text: str) -> list[str]:
    """Only in a command do quotes hold a comma, since a name may have an apostrophe."""
    parts, rest = [], [text]
    while rest:
        (text,) = rest
        first, *rest = (
            _split_outside_quotes(_COMMA, text) if _is_command(text) else text.split(",", 1)
        )
        parts.append(first)
    return parts


def load_all(agents: Any, seed: int | None = 0) -> list[Agent]:
    """`load` for one agent, a list, or names with commas between them."""
    folder, loaded = user_code.working_folder(), []
    for agent in listed(agents):
        with user_code.loading_from(folder):
            loaded.append(load(agent, seed))
    return loaded


@contextmanager
def standing_in(agents: dict[str, Agent]) -> Iterator[None]:
    """Have `load` give these agents for these texts, on a machine that doesn't have their files."""
    _stand_ins.update(agents)
    try:
        yield
    finally:
        _stand_ins.clear()


def source_file(spec: Spec) -> Path | None:
    """The file that holds the agent's weights or code, if there is one."""
    if spec.target in BUILT_IN:
        return SHIPPED_WEIGHTS.get(spec.target)
    if _is_command(spec.target):
        return None
    if _exists(spec.target):
        return weights_path(spec.target)
    code = _CODE.fullmatch(spec.target)
    return user_code.file_of(code["source"]) if code else None


def import_root(spec: Spec) -> Path:
    """The folder from which an agent's Python file imports the modules that come with it."""
    file, code = source_file(spec), _CODE.fullmatch(spec.target)
    assert file is not None
    if code is None or code["source"].endswith(".py"):
        return file.resolve().parent
    return file.resolve().parents[code["source"].count(".") + (file.name == "__init__.py")]


def runs_users_files(spec: Spec) -> bool:
    """Whether `load` reads a user's code or weights, as another process could do in our place."""
    is_here_only = spec.target.startswith("__main__:")
    return not (spec.target in BUILT_IN or _is_command(spec.target) or is_here_only)


def option_files(spec: Spec) -> dict[str, Path]:
    """The options that name a file, such as an agent's own weights."""
    paths = {key: Path(text).expanduser() for key, text in spec.options.items() if _exists(text)}
    return {key: path for key, path in paths.items() if path.is_file()}


def _exists(text: str) -> bool:
    try:
        return bool(text) and Path(text).expanduser().exists()
    except (OSError, RuntimeError):  # too long for a path, or an unknown user's home
        return False


def _from_spec(spec: Spec, seed: int) -> Agent:
    target = spec.target
    if target in SCRIPTS:
        return _make(lambda: ScriptedAgent(target, seed), target, spec.options, seed)
    if target == "search":
        search = import_module("uno_env.agents.search.agent").SearchAgent
        return _make(search, target, spec.options, seed)
    if _is_command(target):
        command = target.removeprefix(EXEC)
        return _make(CommandAgent, "exec", spec.options, seed, command)
    code = _CODE.fullmatch(target)
    if code and (target.endswith(".py") or not _exists(target)):
        found = user_code.find(code["source"], code["attribute"])
        if _is_agent(found) and not isinstance(found, type):
            _restore_name(found)
        agent = _from_object(found, spec.options, seed)
        if inspect.isroutine(found) and name_of(agent) == found.__name__:
            agent.name = ""  # type: ignore[attr-defined]  # a.py:act and b.py:act go by their text
        return agent
    if target not in SHIPPED_WEIGHTS and not _exists(target):
        if re.search(r"[/\\.]", target):
            raise UnoError(f"There is no file or folder {short_repr(target)}. {_ACCEPTED}.")
        raise UnoError(unknown("agent", target, BUILT_IN, _ACCEPTED))
    path = SHIPPED_WEIGHTS.get(target) or weights_path(target)
    if path.suffix.lower() == ".zip":
        return _make(_saved_models().load_model, target, spec.options, seed, path)
    if path.suffix.lower() == ".onnx":
        exported = resolve_name("uno_env.train.export.agent:onnx_agent")
        return _make(exported, target, spec.options, seed, path)
    return _from_weights(path, spec, seed)


def _from_weights(path: Path, spec: Spec, seed: int) -> Agent:
    try:
        tensors, header = read_weights(path)
    except UnoError as error:
        if path.suffix == ".safetensors":
            raise
        # It may not be meant as weights at all, but be a program such as bot.js.
        raise UnoError(f"{error} {_ACCEPTED}.") from None
    with errors_prefixed_with(path):
        architecture = header.get("architecture")
        if not isinstance(architecture, str) or architecture not in ARCHITECTURES:
            raise UnoError(
                f"This release has no architecture {short_repr(architecture)}. Upgrade uno-env."
            )
        maker = resolve_name(ARCHITECTURES[architecture])
        options = _SHIPPED_OPTIONS.get(path, {}) | spec.options
        agent = _make(maker, spec.target, options, seed, tensors, header, path)
    agent.name = str(spec)  # type: ignore[attr-defined]
    return agent


def _is_agent(found: object) -> bool:
    """From Python 3.12, `isinstance(found, Agent)` misses an `act` that `__getattr__` supplies."""
    return callable(getattr(found, "act", None))


def _restore_name(agent: Agent) -> None:
    """A module's object is the same at each `load`, but mustn't keep the name that one gave it."""
    _, name = _own_names.setdefault(id(agent), (agent, getattr(agent, "name", None)))
    with suppress(AttributeError):
        agent.name = name  # type: ignore[attr-defined]


def _saved_models() -> Any:
    require_extra("train", "A Stable-Baselines3 model", "torch", "stable_baselines3", "sb3_contrib")
    return import_module("uno_env.train.sb3.agent")


class _ViewFunction:
    def __init__(self, function: Callable[[View], int | str]) -> None:
        self.act, self.name = function, getattr(function, "__name__", type(function).__name__)


def _from_object(found: Any, options: dict[str, str], seed: int) -> Agent:
    label = getattr(found, "__name__", type(found).__name__)
    if isinstance(found, type):
        return _make(found, label, options, seed)
    if _is_agent(found):
        return _make(lambda: found, label, options, seed)
    if hasattr(found, "policy") and hasattr(found, "predict"):
        return _make(_saved_models().model_agent, label, options, seed, found)
    if not callable(found):
        raise UnoError(f"{short_repr(found)} isn't an agent: it has no act(view). {_ACCEPTED}.")
    if "encoding" in options:
        return _make(BatchAgent, label, options, seed, found)
    wanted = len(_missing(found, [*options, "seed"]))
    if wanted > 1:
        raise UnoError(
            f"{label} must name the encoding of its observations: "
            f"agents.BatchAgent({label}, 'standard'), or my_net.py:{label}:encoding=standard."
        )
    return _make((lambda: _ViewFunction(found)) if wanted else found, label, options, seed)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function, **_LAZY_ANNOTATIONS).parameters.values())
    except ValueError:  # a compiled class may have no signature
        return []


def _missing(function: Callable[..., Any], given: Iterable[str]) -> list[str]:
    return [
        each.name
        for each in _parameters(function)
        if each.default is each.empty
        and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        and each.name not in given
    ]


def _make(
    maker: Callable[..., Any], label: str, options: dict[str, str], seed: int, *first: Any
) -> Agent:
    """Call a class or a factory with the options as typed, and with the seed if it takes one."""
    parameters = _parameters(maker)[len(first) :]
    named = {each.name: each for each in parameters if each.kind != each.VAR_KEYWORD}
    values: dict[str, Any] = {"seed": seed} if "seed" in named else {}
    for key, text in options.items():
        if key not in named and len(named) == len(parameters):
            if key == "version":  # Any agent takes it, for the arena's logs.
                continue
            accepted = f"{label} takes {', '.join(sorted({*named, 'name'}))}"
            raise UnoError(unknown("option", key, named, accepted))
        values[key] = _read_option(text, named.get(key))
    for key in _missing(maker, values)[len(first) :]:
        raise UnoError(f"{label} needs a value for {key}. Add :{key}=VALUE after its name.")
    with reporting(f"Making the agent {label}"):
        agent = maker(*first, **values)
    if not _is_agent(agent):
        raise UnoError(f"{label} isn't an agent. Give it a method act(self, view).")
    return agent


def _read_option(text: str, parameter: inspect.Parameter | None) -> Any:
    if parameter and parameter.annotation in (str | None, "str | None"):
        return None if text.lower() == "none" else text
    if parameter and (parameter.annotation in (str, "str") or isinstance(parameter.default, str)):
        return text
    return user_code.option_value(text)
