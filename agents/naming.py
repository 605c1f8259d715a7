"""What an agent's name, path or command says, before anything is loaded."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from uno_env._support import checks
from uno_env._support.user_code import MAX_SPEC_LENGTH, Spec, exists, file_of, split_options
from uno_env.agents.neural.weights_file import weights_path
from uno_env.agents.scripted.agent import SCRIPTS
from uno_env.agents.scripted.styles import STYLE_NAMES, STYLED, TRAINING_STYLES
from uno_env.errors import UnoError
from uno_env.rules import Rules
from uno_env.stored.players import TODAY, meanings_under

# The networks that ship. A short name moves on to the newest, and the numbered ones never change.
SHIPPED_WEIGHTS = {
    name: Path(__file__).parent / "weights" / f"{TODAY.exact(name)}.safetensors"
    for name in (
        *("champion", "champion_v1", "champion_v2", "champion_v3", "champion_v4"),
        *("generalist", "generalist_v1"),
    )
}
BUILT_IN = (*SCRIPTS, STYLED, "search", *SHIPPED_WEIGHTS)
EXEC, LLM = "exec:", "llm:"
# These options of a language model don't change how it plays.
_NOT_OF_PLAY = ("budget", "patience", "timeout", "transcript")
ACCEPTED = (
    f"Give one of {', '.join(BUILT_IN)}, a run folder, a weights file, a Stable-Baselines3 .zip, "
    "an .onnx model, my_bot.py:Bot, module:Bot, llm:MODEL or exec:COMMAND"
)

# A command may have colons of its own, as in `exec:uno agent search:simulations=9`.
_COMMAND_OPTION_START = re.compile(r":(?=(?:name|version|startup|time[-_]limit)=)")
_QUOTED = re.compile(r"'[^']*'" + r'|"(?:[^"\\]|\\.)*"')
_COMMA = re.compile(",")
_STYLE_RANGE = re.compile(r"style=\s*(\d{1,9})\s*[-–]\s*(\d{1,9})")


def default_player(*rule_sets: Rules) -> str:
    """The opponent and the adviser where none is named: `champion`, or else `generalist`."""
    return meanings_under(rule_sets).default


def path_text(path: str | os.PathLike[str]) -> str:
    """A path as an agent's text, in which a folder `generalist` isn't the player of that name."""
    text = os.fspath(path)
    name = checks.plain_name(text.partition(":")[0])
    is_taken = name in (*BUILT_IN, "self") or is_command(text) or is_served(text)
    return f"./{text}" if is_taken else text


def read_spec(agent: str | Path) -> Spec:
    """An agent's text in its parts. A built-in one has its exact name, if that needs no rules."""
    text = path_text(agent) if isinstance(agent, Path) else agent
    if len(text) > MAX_SPEC_LENGTH:
        raise UnoError(f"An agent's name or path has at most {MAX_SPEC_LENGTH:,} characters.")
    if is_command(text):
        command, *rest = _split_outside_quotes(_COMMAND_OPTION_START, text.strip())
        spec = Spec(command, options=split_options(":".join(["exec", *rest]))[1])
    elif is_served(text):  # A model's name may hold a colon.
        model, options = split_options(text.strip())
        spec = Spec(model if is_served(model) else LLM, options=options)
    else:
        spec = Spec.read(text)
    if (built_in := checks.plain_name(spec.target)) in BUILT_IN:
        spec = replace(spec, source=built_in)
        if not (built_in == "heuristic" or (built_in == "search" and "guide" not in spec.options)):
            spec = Spec.read(TODAY.exact(str(spec)))
    return replace(spec, name=spec.options.pop("name", None) or None)


def exact_under(spec: Spec, rule_sets: Sequence[Rules]) -> Spec:
    """The one player that it names under these rules. One who can't play them is refused."""
    if spec.target not in BUILT_IN:
        return spec
    meanings = meanings_under(rule_sets)
    exact = replace(Spec.read(meanings.exact(str(spec))), name=spec.name, folder=spec.folder)
    meanings.check_can_play(exact.options.get("guide", exact.target).partition(":")[0])
    return exact


def with_specs(agents: Iterable[Any]) -> list[Any]:
    """The agents with each text read. Loading one may change the folder, so this comes first."""
    return [read_spec(agent) if isinstance(agent, str | Path) else agent for agent in agents]


def is_command(text: str) -> bool:
    return text.lstrip().startswith(EXEC)


def is_served(text: str) -> bool:
    """Whether it names a language model on a server. `llm.py:Bot` is the way to a module `llm`."""
    return text.lstrip().startswith(LLM)


def is_file_or_module(spec: Spec) -> bool:
    return not (spec.target in BUILT_IN or is_command(spec.target) or is_served(spec.target))


def as_player(spec: Spec) -> Spec:
    """Without the options that may change while an experiment goes on."""
    unimportant = _NOT_OF_PLAY if is_served(spec.target) else ()
    return replace(spec, options={k: v for k, v in spec.options.items() if k not in unimportant})


def _split_outside_quotes(separator: re.Pattern[str], text: str) -> list[str]:
    """The parts on either side of the first separator that isn't in quotes, if there is one."""
    found = separator.search(_QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text))
    return [text[: found.start()], text[found.end() :]] if found else [text]


def listed(agents: Any) -> list[Any]:
    """One agent, a list, or names with commas between them, as a list of what `load` takes."""
    found: list[Any] = []
    for each in agents if isinstance(agents, list | tuple) else [agents]:
        is_several = isinstance(each, str) and not exists(each)
        found += _split_at_commas(each) if is_several else [each]
    if not found:
        raise UnoError(f"The list of agents is empty. {ACCEPTED}.")
    return [each for agent in found for each in members_of(agent)]


def members_of(agent: Any) -> list[Any]:
    """The agent alone, but in a list `styled` is all styles for training, and may name a range."""
    if not isinstance(agent, str):
        return [agent]
    name, _, options = agent.strip().partition(":")
    span = _STYLE_RANGE.fullmatch(options)
    if checks.plain_name(name) != STYLED or (options and not span):
        return [agent.strip()]
    first, last = map(int, span.groups()) if span else (TRAINING_STYLES[0], TRAINING_STYLES[-1])
    checks.whole_number("style", first, 0, len(STYLE_NAMES) - 1)
    checks.whole_number("The last style of a range", last, first, len(STYLE_NAMES) - 1)
    return list(STYLE_NAMES[first : last + 1])


def _split_at_commas(text: str) -> list[str]:
    """Only in a command do quotes hold a comma, since a name may have an apostrophe."""
    parts, rest = [], [text]
    while rest:
        (text,) = rest
        first, *rest = (
            _split_outside_quotes(_COMMA, text) if is_command(text) else text.split(",", 1)
        )
        parts.append(first)
    return parts


def source_file(spec: Spec) -> Path | None:
    """The file that holds the agent's weights or code, if there is one."""
    if spec.target in BUILT_IN:
        return SHIPPED_WEIGHTS.get(spec.target)
    if not spec.source or not is_file_or_module(spec):
        return None
    path = file_of(spec) if spec.is_code else spec.path(spec.source)
    return weights_path(path) if path and exists(path) else None
