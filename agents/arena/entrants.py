"""An agent as the arena knows it: by a name, and by enough to make it again elsewhere."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import cloudpickle

from uno_env._support.faults import describe
from uno_env._support.user_code import Spec
from uno_env.agents.arena.execution.packing import pack_sources, pickle_with_code
from uno_env.agents.arena.identity import Identity, identify
from uno_env.agents.base import Agent, BatchAgent, SeededAgent, name_of
from uno_env.agents.envs.seated_games import plays_in_batches
from uno_env.agents.external.process_agent import IsolatedAgent, ProcessAgent
from uno_env.agents.loading import load, under
from uno_env.agents.naming import exact_under, is_command, is_file_or_module, with_specs
from uno_env.errors import UnoError
from uno_env.rules import Rules
from uno_env.stored.players import TODAY, Meanings, meanings_under

T = TypeVar("T")


@dataclass(frozen=True)
class Entrant:
    """`spec` is what the agent was loaded from, unless it came as an object."""

    name: str
    agent: Agent
    spec: Spec | None = None
    meanings: Meanings = TODAY  # of the short names in a command

    @classmethod
    def of(cls, given: Any, time_limit: float | None = None) -> Self:
        """Under a time limit, a user's file or module is loaded only in a child process."""
        if isinstance(given, cls):
            return given
        (spec,) = with_specs([given])
        if not isinstance(spec, Spec):
            agent = load(given)
            # The arena sets the time limit of a command, which mustn't stay with its owner's.
            agent = copy.deepcopy(agent) if isinstance(agent, ProcessAgent) else agent
            return cls(name_of(agent), agent)
        if time_limit is not None and _runs_users_files(spec):
            agent = IsolatedAgent(partial(load, spec), spec.name or str(spec), time_limit)
            agent.name = agent.apply(partial(_display_name, spec))
            if not (isolated := cls(agent.name, agent, spec)).identity.is_dear:
                return isolated
            isolated.close()  # A language model has no time limit.
        agent = load(spec)
        return cls(_display_name(spec, agent), agent, spec)

    def under(self, *rule_sets: Rules) -> Self:
        """As the exact player that it is under these rules, which is what gets stored."""
        if self.spec is not None and is_command(self.spec.target):
            meanings = meanings_under(rule_sets)
            return self if meanings == self.meanings else replace(self, meanings=meanings)
        if (agent := under(self.agent, rule_sets)) is self.agent:
            return self
        name = name_of(agent if self.name == name_of(self.agent) else self)
        spec = self.spec and exact_under(self.spec, rule_sets)
        return replace(self, name=name, agent=agent, spec=spec)

    def refusal(self, rules: Rules) -> str | None:
        """Why it can't play these rules, if that is known before a game."""
        return self._apply(partial(_why_unfit, rules))

    def _apply(self, function: Callable[[Agent], T]) -> T:
        """Call a function on the agent, in the process that has its code."""
        if isinstance(self.agent, IsolatedAgent):
            return self.agent.apply(function)
        return function(self.agent)

    @cached_property
    def identity(self) -> Identity:
        return self._apply(partial(identify, spec=self.spec, meanings=self.meanings))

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
            if self.spec is not None and (fresh := load(self.spec)) is not self.agent:
                return fresh
            raise _refusal(self.name, "copied for another seat or worker", error) from error

    def close(self, at_once: bool = False) -> None:
        """End any processes of the agent and its copies."""
        if isinstance(self.agent, ProcessAgent):
            self.agent.close(at_once)

    def recipe(self, shared_disk: bool) -> Callable[[], "Entrant"]:
        """A function that can be sent to another process, and makes this entrant there."""
        make: Callable[[], Agent]
        if self.spec is not None and shared_disk:
            make = partial(load, self.spec)
        else:
            make = self._apply(partial(_self_contained_maker, self.name, self.spec))
        limit = self.agent.time_limit if isinstance(self.agent, IsolatedAgent) else None
        return partial(_enter, make, self.name, self.spec if shared_disk else None, limit)


def distinct_names(names: list[str]) -> list[str]:
    """A name that is taken gets a number."""
    distinct: list[str] = []
    for given in names:
        name, repeats = given, 1
        while name in distinct:
            name = f"{given} ({(repeats := repeats + 1)})"
        distinct.append(name)
    return distinct


def _runs_users_files(spec: Spec) -> bool:
    """Whether `load` reads a user's code or weights, as another process could do in our place."""
    return is_file_or_module(spec) and spec.source != "__main__"


def _why_unfit(rules: Rules, agent: Agent) -> str | None:
    try:
        if isinstance(agent := under(agent, [rules]), BatchAgent):
            agent._check_rules([rules])
    except UnoError as error:
        return str(error)
    return None


def _display_name(spec: Spec, agent: Agent) -> str:
    return spec.name or (name_of(agent) if hasattr(agent, "name") else str(spec))


def _enter(make: Callable[[], Agent], name: str, spec: Spec | None, limit: float | None) -> Entrant:
    return Entrant(name, make() if limit is None else IsolatedAgent(make, name, limit), spec)


def _self_contained_maker(name: str, spec: Spec | None, agent: Agent) -> Callable[[], Agent]:
    """A function that makes the agent on a machine that has none of its files."""
    try:
        return partial(cloudpickle.loads, pickle_with_code(agent))
    except Exception as error:
        if spec is None:
            raise _refusal(name, "sent to another process", error) from error
        # An agent that holds a lock or a connection is made afresh, from its source.
        return pack_sources(replace(spec, name=name)).load  # or it would go by a temporary path


def _refusal(name: str, purpose: str, error: Exception) -> UnoError:
    return UnoError(
        f"The agent {name!r} can't be {purpose}: {describe(error)}. "
        "Give its class as my_bot.py:Bot, so that it can be made afresh."
    )
