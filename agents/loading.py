"""From a name, a path or an object to an agent."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.files import errors_prefixed_with
from uno_env._support.user_code import Spec, exists, find_in, import_source, option_value
from uno_env._support.working_folder import loading_from
from uno_env.agents import naming
from uno_env.agents.base import Agent, BatchAgent, can_remember, name_of
from uno_env.agents.external.command_agent import CommandAgent
from uno_env.agents.naming import ACCEPTED, BUILT_IN, SHIPPED_WEIGHTS
from uno_env.agents.neural.weights_file import read_weights, weights_path
from uno_env.agents.scripted.agent import SCRIPTS, ScriptedAgent
from uno_env.agents.scripted.styles import STYLE_NAMES, STYLED
from uno_env.errors import UnoError, require_extra, short_repr, unknown
from uno_env.game.game import View
from uno_env.rules import Rules

_SHIPPED_OPTIONS = {
    path: {"sample": "bluffs"} for name, path in SHIPPED_WEIGHTS.items() if name != "champion_v1"
}
# For each architecture, the function that makes an agent from a weights file's arrays, header and
# path. Its other parameters are the agent's options.
ARCHITECTURES = {
    "color_sharing": "uno_env.agents.neural.agent:color_sharing_agent",
    "table": "uno_env.agents.exact.table:table_agent",
    "custom": "uno_env.train.networks.custom_file:custom_agent",
}

# Python 3.14 would evaluate annotations, whose names may be imported only for a type checker.
_LAZY_ANNOTATIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _LAZY_ANNOTATIONS = {"annotation_format": Format.FORWARDREF}

_stand_ins: dict[Spec, Agent] = {}
_own_names: dict[int, tuple[Agent, object]] = {}  # of objects in users' modules, by their ids


def load(agent: Any, seed: int | None = 0) -> Agent:
    """The agent that a name, a path or an object stands for.

    Text is a built-in name, a run folder, a weights file, a Stable-Baselines3 `.zip`, an `.onnx`
    from `uno export`, `my_bot.py:Bot`, `module:Bot`, `llm:MODEL` for a language model on a server,
    or `exec:COMMAND` for any program. Options follow after colons, as in `search:simulations=200`,
    and `name=` gives any agent a display name. A stored model that needs code of its own runs it
    only with `:trust=true`. An object is an agent, its class, a function of a view or a
    Stable-Baselines3 model.
    """
    seed = checks.checked_seed(seed)
    (spec,) = naming.with_specs([agent])
    if not isinstance(spec, Spec):
        return _from_object(agent, {}, seed)
    if spec in _stand_ins:
        return _stand_ins[spec]
    with loading_from(spec.folder):
        loaded = _from_spec(spec, seed)
    # Results name the exact player under any display name.
    if is_named := spec.target in BUILT_IN or naming.is_served(spec.target):
        loaded._built_in_name = str(spec)  # type: ignore[attr-defined]
    named_itself = not is_named and getattr(loaded, "name", None)
    with suppress(AttributeError):  # a frozen class keeps its own name
        name = spec.name or named_itself or str(naming.as_player(spec))
        loaded.name = name  # type: ignore[attr-defined]
        loaded._stated_version = spec.options.get("version")  # type: ignore[attr-defined]
    return loaded


def under(agent: Agent, rule_sets: Sequence[Rules]) -> Agent:
    """A loaded agent as the exact player that it is under these rules, and by that name.

    Who `heuristic` and `search` are depends on the deck. A built-in who can't play it is refused.
    """
    if not (text := getattr(agent, "__dict__", {}).get("_built_in_name")):
        return agent
    spec = naming.exact_under(naming.read_spec(text), rule_sets)
    if str(spec) == text or can_remember(agent):
        return agent
    exact: Any = load(replace(spec, name=None if name_of(agent) == text else name_of(agent)))
    exact._stream[:] = agent._stream  # type: ignore[attr-defined]
    return exact


def load_all(agents: Any, seed: int | None = 0) -> list[Agent]:
    """`load` for one agent, a list, or names with commas between them."""
    return [load(agent, seed) for agent in naming.with_specs(naming.listed(agents))]


@contextmanager
def standing_in(agents: dict[str, Agent]) -> Iterator[None]:
    """Have `load` give these agents for these texts, on a machine that doesn't have their files."""
    _stand_ins.update({naming.read_spec(text): agent for text, agent in agents.items()})
    try:
        yield
    finally:
        _stand_ins.clear()


def _from_spec(spec: Spec, seed: int) -> Agent:
    target = spec.target
    if target in SCRIPTS:
        return _make(lambda: ScriptedAgent(target, seed), target, spec.options, seed)
    if target == STYLED:
        return _make(_styled, target, spec.options, seed)
    if target == "search":
        search = import_module("uno_env.agents.search.agent").SearchAgent
        return _make(search, target, spec.options, seed)
    if naming.is_command(target):
        command = target.removeprefix(naming.EXEC)
        return _make(CommandAgent, "exec", spec.options, seed, command)
    if naming.is_served(target):
        served = resolve_name("uno_env.agents.text.served:ServedAgent")
        return _make(served, "llm", spec.options, seed, target.removeprefix(naming.LLM))
    if spec.is_code:
        return _from_code(spec, seed)
    if target not in SHIPPED_WEIGHTS and not exists(target):
        if re.search(r"[/\\.]", target):
            raise UnoError(f"There is no file or folder {short_repr(target)}. {ACCEPTED}.")
        raise UnoError(unknown("agent", target, BUILT_IN, ACCEPTED))
    path = SHIPPED_WEIGHTS.get(target) or weights_path(target)
    if path.suffix.lower() == ".zip":
        agent = _make(_saved_models().load_model, target, spec.options, seed, path)
    elif path.suffix.lower() == ".onnx":
        exported = resolve_name("uno_env.train.export.agent:onnx_agent")
        agent = _make(exported, target, spec.options, seed, path)
    else:
        agent = _from_weights(path, spec, seed)
    agent.name = str(spec)  # type: ignore[attr-defined]  # A stored model goes by its path.
    return agent


def _styled(style: int, seed: int) -> Agent:
    style = checks.whole_number("style", style, 0, len(STYLE_NAMES) - 1)
    return ScriptedAgent(STYLE_NAMES[style], seed)


def _from_code(spec: Spec, seed: int) -> Agent:
    """A file's only class with `act` needn't be named."""
    module = import_source(spec.source)
    classes = [
        name
        for name, value in vars(module).items()
        if isinstance(value, type) and hasattr(value, "act") and value.__module__ == module.__name__
    ]
    if spec.attribute is None and len(classes) != 1:
        raise UnoError(f"Name the agent in the file, as in {spec.source}:{[*classes, 'Bot'][0]}.")
    remedy = f"The classes with act(view) in {spec.source}: {', '.join(classes) or 'none'}"
    found = find_in(module, spec.attribute or classes[0], remedy)
    if _is_agent(found) and not isinstance(found, type):
        _restore_name(found)
    agent = _from_object(found, spec.options, seed)
    if inspect.isroutine(found) and name_of(agent) == found.__name__:
        agent.name = ""  # type: ignore[attr-defined]  # a.py:act and b.py:act go by their text
    return agent


def _from_weights(path: Path, spec: Spec, seed: int) -> Agent:
    try:
        tensors, header = read_weights(path)
    except UnoError as error:
        if path.suffix == ".safetensors":
            raise
        # It may not be meant as weights at all, but be a program such as bot.js.
        raise UnoError(f"{error} {ACCEPTED}.") from None
    with errors_prefixed_with(path):
        architecture = header.get("architecture")
        if not isinstance(architecture, str) or architecture not in ARCHITECTURES:
            raise UnoError(
                f"This release has no architecture {short_repr(architecture)}. Upgrade uno-env."
            )
        maker = resolve_name(ARCHITECTURES[architecture])
        is_mixed = header.get("sample") is True
        own = {"sample": "true"} if is_mixed else _SHIPPED_OPTIONS.get(path, {})
        return _make(maker, spec.target, own | spec.options, seed, tensors, header, path)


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
        raise UnoError(f"{short_repr(found)} isn't an agent: it has no act(view). {ACCEPTED}.")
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
        if key == "version" and key not in named:  # Any agent takes it, for the arena's logs.
            continue
        if key not in named and len(named) == len(parameters):
            accepted = f"{label} takes {', '.join(sorted({*named, 'name'}))}"
            raise UnoError(unknown("option", key, named, accepted))
        values[key] = _read_option(text, named.get(key))
    for key in _missing(maker, values)[len(first) :]:
        raise UnoError(f"{label} needs a value for {key}. Add :{key}=VALUE after its name.")
    with reporting_faults(f"making of the agent {label}"):
        agent = maker(*first, **values)
    if not _is_agent(agent):
        raise UnoError(f"{label} isn't an agent. Give it a method act(self, view).")
    return agent


def _read_option(text: str, parameter: inspect.Parameter | None) -> Any:
    if parameter and parameter.annotation in (str | None, "str | None"):
        return None if text.lower() == "none" else text
    if parameter and (parameter.annotation in (str, "str") or isinstance(parameter.default, str)):
        return text
    return option_value(text)
