"""What a log keeps of each agent, so that no other player can go on with its games."""

import ast
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uno_env.agents import loading
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import Agent, AgentError, BatchAgent
from uno_env.agents.envs.seated_games import SeatedGames, plays_in_batches
from uno_env.agents.external.user_code import is_installed
from uno_env.agents.scripted.agent import SCRIPTS, ScriptedAgent, exact_name
from uno_env.rules import Rules

OBJECT = "object of "
# Other files that an option or a command names, such as logs, may be written during play.
_CODE_AND_WEIGHTS = {
    *(".bin", ".ckpt", ".gguf", ".h5", ".joblib", ".keras", ".npy", ".npz", ".onnx", ".pickle"),
    *(".pkl", ".pt", ".pth", ".safetensors", ".weights", ".zip", ".cjs", ".class", ".dll", ".exe"),
    *(".go", ".jar", ".java", ".jl", ".js", ".lua", ".mjs", ".php", ".pl", ".py", ".r", ".rb"),
    *(".sh", ".so", ".ts", ".wasm"),
}
_PROBE_GAMES, _PROBE_MOVES = 32, 16
_SEARCH = re.compile(r"(^|\buno agent )search[: ]")
_SEARCH_VERSION = re.compile(r" version \d+( sha256:\w+)?")
_ANY_DIGEST_OR_VERSION = re.compile(r" version \d+| sha256:\w+")
# In a command that runs one of our players, a name that moves to each newer version of it.
_SERVED_NAME = re.compile(r"(?<=\buno agent )(champion|heuristic|search)(?=$|[: ])")


class Identity(NamedTuple):
    """`player` is in every log. `details` has what release 1.0 didn't log, under a label each."""

    player: str
    details: dict[str, str]


def identify(rules: Rules, entrant: Entrant) -> Identity:
    """The agent's exact name, or its options with digests of its code and weights."""
    agent, details = entrant.agent, {}
    if isinstance(version := getattr(agent, "version", None), str | int):
        details["version"] = str(version)
    if entrant.spec is None:
        if isinstance(agent, ScriptedAgent):
            details["script"] = str(agent._script)
        elif choices := _digest_of_choices(agent, rules):
            details["choices"] = choices
        return Identity(f"{OBJECT}{type(agent).__qualname__}", details)
    spec = loading.read_spec(entrant.spec)
    if spec.target in SCRIPTS:
        return Identity(exact_name(spec.target), {})
    if spec.target in loading.SHIPPED_WEIGHTS:
        # The digest tells the versions apart, so weights keep their identity under a new name.
        player = str(spec._replace(target="champion"))
        return Identity(f"{player} {_digest(loading.SHIPPED_WEIGHTS[spec.target])}", {})
    words = [_SERVED_NAME.sub(lambda name: _with_version(name[0]), str(spec))]
    if spec.target == "search":
        words.append(f"version {details.pop('version')}")
        if "guide" in spec.options:  # Its files count as the search's own.
            spec = loading.read_spec(spec.options["guide"])
    if file := loading.source_file(spec):
        words.append(_digest(file))
        for path in _imported_from_beside(file, loading.import_root(spec)):
            details[path.relative_to(loading.import_root(spec)).as_posix()] = _digest(path)
    details |= {str(path): _digest(path) for path in _code_and_weights(spec)}
    return Identity(" ".join(words), details)


def as_written_today(player: object) -> object:
    """Releases 1.0 and 1.1 logged some short names as typed, when they meant version 1."""
    if isinstance(player, str):
        return re.sub(r"(^heuristic$|\buno agent (heuristic|champion)(?=$|[: ]))", r"\1_v1", player)
    return player


def is_other_version_of_search(logged: object, player: str) -> bool:
    """Whether both are `search` with the same options and guide, but from different releases."""
    if logged == player or not (isinstance(logged, str) and _SEARCH.search(player)):
        return False
    # Where the guide is named `champion`, its weights too have changed with the release.
    version = _ANY_DIGEST_OR_VERSION if re.search(r":guide=champion\b", player) else _SEARCH_VERSION
    return version.sub("", logged) == version.sub("", player)


def shipped_name(player: object) -> str | None:
    """The name under which a logged built-in player is still there, unchanged."""
    if player in SCRIPTS:
        return str(player)
    for name, path in reversed(loading.SHIPPED_WEIGHTS.items()):
        if str(player).startswith("champion") and str(player).endswith(_digest(path)):
            return name
    return None


def _with_version(short_name: str) -> str:
    if short_name == "search":
        return f"search version {loading.load('search').version}"  # type: ignore[attr-defined]
    if weights := loading.SHIPPED_WEIGHTS.get(short_name):
        return max(name for name, path in loading.SHIPPED_WEIGHTS.items() if path == weights)
    return exact_name(short_name)


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}"


def _code_and_weights(spec: loading.Spec) -> list[Path]:
    return [
        path
        for path in loading.named_files(spec)
        if path.suffix.lower() in _CODE_AND_WEIGHTS
        or (not path.suffix and os.access(path, os.X_OK))
    ]


def _imported_from_beside(file: Path, root: Path) -> list[Path]:
    """The Python files under `root` that the import statements of `file` lead to, at any depth."""
    found = [file.resolve()] if file.suffix == ".py" and not is_installed(str(file)) else []
    for source in found:
        with suppress(SyntaxError, ValueError):
            for module in _imported_modules(source, root):
                for path in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                    if path not in found and path.is_relative_to(root) and path.is_file():
                        found.append(path)
    return sorted(found[1:])


def _imported_modules(source: Path, root: Path) -> Iterator[Path]:
    """Where each module that is imported would lie, without its suffix."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start, package = root, []
            if isinstance(node, ast.ImportFrom):
                start = (
                    source.parents[min(node.level, len(source.parents)) - 1] if node.level else root
                )
                package = node.module.split(".") if node.module else []
            for alias in node.names:
                parts = [*package, *alias.name.split(".")]
                if parts[0] != "uno_env":  # A bot may lie in a clone of this project.
                    yield from (start.joinpath(*parts[: end + 1]) for end in range(len(parts)))


def _digest_of_choices(agent: Agent, rules: Rules) -> str | None:
    """A network in memory has no file, so it is known by how it opens some fixed games."""
    if not isinstance(agent, BatchAgent) or not plays_in_batches(agent):
        return None
    if not type(agent._function).__module__.startswith("uno_env."):
        return None  # A user's function may be dear to call, or have chance of its own.
    games, numbers = (
        SeatedGames([rules], _PROBE_GAMES, [agent]),
        np.arange(_PROBE_GAMES, dtype="i8"),
    )
    games.deal(numbers, numbers, np.zeros((_PROBE_GAMES, rules.players), np.int64))
    with suppress(AgentError):  # which the real games will report
        for _ in range(_PROBE_MOVES):
            games.ask_agents()
    hands = [games.game(game).hand(seat) for game in numbers for seat in range(rules.players)]
    return f"sha256:{hashlib.sha256(str(hands).encode()).hexdigest()[:16]}"
