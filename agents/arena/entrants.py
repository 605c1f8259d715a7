"""An agent as the arena knows it: by a name, and by enough to make it again elsewhere."""

import copy
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import cloudpickle

from uno_env.agents import loading
from uno_env.agents.arena.execution.packing import Sources, pack_sources, pickle_with_code
from uno_env.agents.base import Agent, SeededAgent, name_of
from uno_env.agents.envs.seated_games import plays_in_batches
from uno_env.agents.external.user_code import describe
from uno_env.errors import UnoError


@dataclass(frozen=True)
class Entrant:
    """`spec` is the text that the agent was loaded from, if it was."""

    name: str
    agent: Agent
    spec: str | None = None

    @classmethod
    def of(cls, given: Any) -> Self:
        if isinstance(given, cls):
            return given
        agent = loading.load(given)
        if not isinstance(given, str | Path):
            return cls(name_of(agent), agent)
        spec = loading.read_spec(given)
        name = spec.name or (name_of(agent) if hasattr(agent, "name") else str(spec))
        return cls(name, agent, str(spec))

    def identity(self) -> str:
        """What must stay the same for earlier games to count: code or weights, and options."""
        if self.spec is None:
            return f"object of {type(self.agent).__qualname__}"
        spec = loading.read_spec(self.spec)
        if spec.target == "search" and "guide" in spec.options:
            spec = loading.read_spec(spec.options["guide"])
        file = loading.source_file(spec)
        return self.spec if file is None else f"{self.spec} {_digest(file)}"

    def copy(self) -> Agent:
        """An agent for another seat or thread, which shares no memory of a game with this one."""
        if isinstance(self.agent, SeededAgent) and plays_in_batches(self.agent):
            return self.agent._twin()
        try:
            return copy.deepcopy(self.agent)
        except Exception as error:
            if self.spec is not None and (fresh := loading.load(self.spec)) is not self.agent:
                return fresh
            raise self._refusal("copied for another seat or worker", error) from error

    def recipe(self, shared_disk: bool) -> Callable[[], "Entrant"]:
        """A function that can be sent to another process, and makes this entrant there."""
        if self.spec is not None and shared_disk:
            return partial(_load, self.name, self.spec)
        try:
            return partial(cloudpickle.loads, pickle_with_code(Entrant(self.name, self.agent)))
        except Exception as error:
            if self.spec is None:
                raise self._refusal("sent to another process", error) from error
            # An agent that holds a lock or a connection is made afresh, from its source.
            return partial(_unpack, self.name, pack_sources(loading.read_spec(self.spec)))

    def _refusal(self, purpose: str, error: Exception) -> UnoError:
        return UnoError(
            f"The agent {self.name!r} can't be {purpose}: {describe(error)}. "
            "Give its class as my_bot.py:Bot, so that it can be made afresh."
        )


def _load(name: str, spec: str) -> Entrant:
    return Entrant(name, loading.load(spec), spec)


def _unpack(name: str, sources: Sources) -> Entrant:
    entrant = _load(name, sources.unpack())
    with suppress(AttributeError):  # or it would go by its temporary path
        entrant.agent.name = name  # type: ignore[attr-defined]
    return entrant


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}"
