"""Who exactly an agent is, whatever name it goes by, and what the arena may assume of it."""

import hashlib
import inspect
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from uno_env._support.user_code import Spec
from uno_env.agents.base import Agent, can_remember, keeps_its_seed
from uno_env.agents.naming import BUILT_IN, as_player, is_served, read_spec, source_file
from uno_env.agents.search.agent import SEARCH_VERSION
from uno_env.agents.text.agent import TextAgent
from uno_env.game.record_format import UNVERSIONED
from uno_env.stored.players import TODAY, Meanings

OBJECT = "object of "
_SERVED = re.compile(r"(?<=\buno agent )\S+")


class Identity(NamedTuple):
    """`player` is a built-in's exact name, a text with the digest of its file, or else `kind`.

    Only if it `is_exact` does that settle how the agent plays. `version` is what its owner states.
    It `is_vouched` for if that was said of this very agent, and not of its class or its file.
    """

    player: str
    version: str | None
    is_vouched: bool
    kind: str
    is_exact: bool
    is_dear: bool
    can_remember: bool
    keeps_its_seed: bool
    says_it_forgets: bool
    number: int = 0  # tells objects of one class apart in records

    def __str__(self) -> str:
        return self.player if self.version is None else f"{self.player} version {self.version}"

    def for_records(self) -> str:
        """Records outlive their log, so they say whether the same text means the same player."""
        text = str(self) if self.is_exact or not self.is_vouched else without_digests(str(self))
        text += f" #{self.number}" if self.number else ""
        return text + ("" if self.is_exact or self.version is not None else UNVERSIONED)


def identify(agent: Agent, spec: Spec | None, meanings: Meanings = TODAY) -> Identity:
    """`spec` is what the agent was loaded from. Its files are read, but nothing is played."""
    player = kind = f"{OBJECT}{type(agent).__qualname__}"
    version = getattr(agent, "_stated_version", None) or getattr(agent, "version", None)
    is_exact = False
    is_vouched = spec is None and "version" in getattr(agent, "__dict__", {})
    if spec is None and (built_in := getattr(agent, "__dict__", {}).get("_built_in_name")):
        spec = read_spec(built_in)
    if spec is not None:
        spec = as_player(spec)
        is_vouched |= "version" in spec.options
        version = spec.options.pop("version", version)
        runs_code = spec.options.get("trust") == "true" and spec.options.pop("trust")
        player = _player(spec, meanings)
        # Weights for a user's own network, or for Stable-Baselines3, also depend on other code.
        is_exact = spec.target in BUILT_IN or _is_only_weights(agent, spec)
        is_exact &= not (runs_code or can_remember(agent))
    elif isinstance(agent, TextAgent):
        traits = repr(_traits(agent._function)).encode()
        player += f" sha256:{hashlib.sha256(traits).hexdigest()[:16]}"
    return Identity(
        player,
        str(version) if isinstance(version, str | int | float) else None,
        version is not None and (is_vouched or isinstance(agent, TextAgent)),
        kind,
        is_exact,
        isinstance(agent, TextAgent),
        can_remember(agent),
        keeps_its_seed(agent),
        getattr(agent, "remembers", True) is False,
    )


def without_digests(player: str) -> str:
    return re.sub(r" sha256:\w+", "", player)


def is_earlier_search(logged: str, player: str) -> bool:
    """Whether both are `search` with the same options, but of different versions."""
    (then, _, old), (now, _, new) = (each.partition(" version ") for each in (logged, player))
    is_same_text = now.startswith("search:") and then in (now, now.partition(":guide=")[0])
    return is_same_text and old.split()[:1] != new.split()[:1]


def _player(spec: Spec, meanings: Meanings) -> str:
    words = [_SERVED.sub(lambda served: meanings.exact(served[0]), str(spec))]
    if is_served(spec.target):
        words.append(f"prompt {TextAgent.prompt_version}")
    if spec.target == "search":
        words.append(f"version {SEARCH_VERSION}")
        spec = replace(read_spec(spec.options.get("guide", "none")), folder=spec.folder)
    if spec.target not in BUILT_IN and (file := source_file(spec)):
        with file.open("rb") as content:
            words.append(f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}")
    return " ".join(words)


def _traits(function: Any) -> list[object]:
    """A reply function's code, and the texts and fractions that it sees, such as a model's name."""
    if isinstance(function, partial):
        return [_traits(function.func), _settings([*function.args, *function.keywords.values()])]
    owner = function if not inspect.isroutine(function) else getattr(function, "__self__", None)
    seen = [*getattr(owner, "__dict__", {}).values()]
    if not inspect.isfunction(function := getattr(function, "__func__", function)):
        return [type(owner).__qualname__, _settings(seen)]
    code = function.__code__
    seen += [*code.co_consts, *(function.__defaults__ or ())]
    seen += map(function.__globals__.get, code.co_names)
    with suppress(ValueError):  # A variable may have no value yet.
        seen += [cell.cell_contents for cell in function.__closure__ or ()]
    return [code.co_code, code.co_names, _settings(seen)]


def _settings(values: list[object]) -> list[object]:
    # A whole number is as likely to be a count, which changes.
    return [value for value in values if isinstance(value, str | float)]


def _is_only_weights(agent: Agent, spec: Spec) -> bool:
    file = source_file(spec)
    is_ours = type(agent).__module__.startswith("uno_env.agents.")
    is_ours &= "trust" not in spec.options
    return is_ours and file is not None and file.suffix == ".safetensors"
