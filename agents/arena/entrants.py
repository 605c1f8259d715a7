"""An agent as the arena knows it: by a name, and by enough to make it again elsewhere."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import cloudpickle

from uno_env._support.faults import describe
from uno_env._support.user_code import loading_from, working_folder
from uno_env.agents import loading
from uno_env.agents.arena.execution.packing import Sources, pack_sources, pickle_with_code
from uno_env.agents.arena.identity import Identity, identify
from uno_env.agents.base import Agent, SeededAgent, name_of
from uno_env.agents.envs.seated_games import plays_in_batches
from uno_env.agents.external.process_agent import IsolatedAgent, ProcessAgent
from uno_env.errors import UnoError

T = TypeVar("T")


@dataclass(frozen=True)
class Entrant:
    """`spec` is the text that the agent was loaded from, if it was, and `folder` is where."""

    name: str
    agent: Agent
    spec: str | None = None
    folder: Path | None = None

    @classmethod
    def of(cls, given: Any, time_limit: float | None = None, folder: Path | None = None) -> Self:
        """Under a time limit, a user's file or module is loaded only in a child process."""
        if isinstance(given, cls):
            return given
        if not isinstance(given, str | Path):
            agent = loading.load(given)
            # The arena sets the time limit of a command, which mustn't stay with its owner's.
            agent = copy.deepcopy(agent) if isinstance(agent, ProcessAgent) else agent
            return cls(name_of(agent), agent)
        folder = folder or working_folder()
        with loading_from(folder):
            spec = loading.read_spec(given)
        make = partial(_load, given, folder)
        if time_limit is not None and loading.runs_users_files(spec):
            agent = IsolatedAgent(make, spec.name or str(spec), time_limit, folder)
            agent.name = agent.apply(partial(_display_name, spec))
            return cls(agent.name, agent, str(spec), folder)
        agent = make()
        return cls(_display_name(spec, agent), agent, str(spec), folder)

    def inspect(self, function: Callable[["Entrant"], T]) -> T:
        """Call a function on this entrant in the process, and the folder, that has its code."""
        if isinstance(self.agent, IsolatedAgent):
            return self.agent.apply(partial(_inspect, function, self.name, self.spec, self.folder))
        with loading_from(self.folder):
            return function(self)

    @cached_property
    def identity(self) -> Identity:
        return self.inspect(_identify)

    @property
    def player(self) -> str:
        """Who plays, whatever the display name. It changes with the agent's file and version."""
        return str(self.identity)

    @property
    def needs_a_copy_for_each_seat(self) -> bool:
        """An agent that has `reset` may remember its game."""
        if isinstance(self.agent, IsolatedAgent):
            return self.agent.has_reset
        return hasattr(self.agent, "reset")

    def copy(self) -> Agent:
        """An agent for another seat or thread, which shares no memory of a game with this one."""
        if isinstance(self.agent, SeededAgent) and plays_in_batches(self.agent):
            return self.agent._twin()
        try:
            return copy.deepcopy(self.agent)
        except Exception as error:
            if self.spec is not None and (fresh := _load(self.spec, self.folder)) is not self.agent:
                return fresh
            raise self._refusal("copied for another seat or worker", error) from error

    def close(self, at_once: bool = False) -> None:
        """End any processes of the agent and its copies."""
        if isinstance(self.agent, ProcessAgent):
            self.agent.close(at_once)

    def recipe(self, shared_disk: bool) -> Callable[[], "Entrant"]:
        """A function that can be sent to another process, and makes this entrant there."""
        make: Callable[[], Agent]
        if self.spec is not None and shared_disk:
            make = partial(_load, self.spec, self.folder)
        else:
            make = self.inspect(_self_contained_maker)
        limit = self.agent.time_limit if isinstance(self.agent, IsolatedAgent) else None
        place = (self.spec, self.folder) if shared_disk else (None, None)
        return partial(_enter, make, self.name, *place, limit)

    def _refusal(self, purpose: str, error: Exception) -> UnoError:
        return UnoError(
            f"The agent {self.name!r} can't be {purpose}: {describe(error)}. "
            "Give its class as my_bot.py:Bot, so that it can be made afresh."
        )


def _load(spec: str | Path, folder: Path | None) -> Agent:
    with loading_from(folder):
        return loading.load(spec)


def _display_name(spec: loading.Spec, agent: Agent) -> str:
    return spec.name or (name_of(agent) if hasattr(agent, "name") else str(spec))


def _identify(entrant: Entrant) -> Identity:
    return identify(entrant.agent, entrant.spec)


def _inspect(
    function: Callable[[Entrant], T], name: str, spec: str | None, folder: Path | None, agent: Agent
) -> T:
    return Entrant(name, agent, spec, folder).inspect(function)


def _enter(
    make: Callable[[], Agent], name: str, spec: str | None, folder: Path | None, limit: float | None
) -> Entrant:
    agent = make() if limit is None else IsolatedAgent(make, name, limit, folder)
    return Entrant(name, agent, spec, folder)


def _self_contained_maker(entrant: Entrant) -> Callable[[], Agent]:
    """A function that makes the agent on a machine that has none of its files."""
    try:
        return partial(cloudpickle.loads, pickle_with_code(entrant.agent))
    except Exception as error:
        if entrant.spec is None:
            raise entrant._refusal("sent to another process", error) from error
        # An agent that holds a lock or a connection is made afresh, from its source.
        return partial(_unpack, entrant.name, pack_sources(loading.read_spec(entrant.spec)))


def _unpack(name: str, sources: Sources) -> Agent:
    agent = loading.load(sources.unpack())
    with suppress(AttributeError):  # or it would go by its temporary path
        agent.name = name  # type: ignore[attr-defined]
    return agent
