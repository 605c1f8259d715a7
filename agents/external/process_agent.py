"""Agents that run in child processes, which are killed when a move takes too long."""

import functools
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from uno_env.agents.base import Agent
from uno_env.agents.external.asking import checked_action
from uno_env.agents.external.child_process import ChildEndedError, close_all
from uno_env.agents.external.clock import clock
from uno_env.agents.external.counters import CounterReader
from uno_env.agents.external.python_child import PythonChild, report_pause
from uno_env.agents.external.time_limit import too_slow
from uno_env.agents.external.user_code import RemoteError, describe
from uno_env.errors import UnoError
from uno_env.game.view import View

T = TypeVar("T")

_SECONDS_TO_LOAD = 600.0
_SECONDS_TO_WARM_UP = 5.0


class ProcessAgent(ABC):
    """An agent that keeps its own time limit, and has processes to end."""

    time_limit: float

    @abstractmethod
    def close(self, at_once: bool = False) -> None:
        """End the processes of this agent and its copies. A further move starts a new one."""


class IsolatedAgent(ProcessAgent):
    """Stands for the Python agent that `make` returns in a child process.

    A child that is late or dies is replaced, so the agent is made afresh for its next game.
    """

    def __init__(
        self, make: Callable[[], Agent], name: str, time_limit: float, folder: Path | None
    ) -> None:
        self.name, self.time_limit, self.counters = name, time_limit, Counter[str]()
        self._make, self._folder = make, folder
        self._child: PythonChild | None = None
        self._family = [self]  # shared with the copies
        self._has_moved, self._may_warm_up = False, True

    def apply(self, function: Callable[[Agent], T]) -> T:
        """Call a function on the real agent, in its process, free of the limit for a move."""
        try:
            if self._child is None or not self._child.process.is_usable:
                self._child = PythonChild(_Host(self._make), folder=self._folder)
                self._has_moved = False
            return self._child.call("apply", function, seconds=_SECONDS_TO_LOAD)
        except TimeoutError:
            reason = f"took more than {_SECONDS_TO_LOAD:g} s"
        except ChildEndedError as ended:
            reason = str(ended)
        raise UnoError(f"The process that loads the agent {self.name!r} {reason}.")

    @functools.cached_property
    def has_reset(self) -> bool:
        return self.apply(_has_reset)

    def reset(self, seed: int) -> None:
        if self.has_reset:
            self._request("reset", seed)
        else:
            self._start()

    def act(self, view: View) -> int:
        return self._request("act", view)

    def close(self, at_once: bool = False) -> None:
        children = [each._child.process for each in self._family if each._child]
        close_all(children, at_once)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self._make, self.name, self.time_limit, self._folder)
        twin._family = self._family
        self._family.append(twin)
        return twin

    def _start(self) -> PythonChild:
        if self._child is None or not self._child.process.is_usable:
            self.apply(_has_reset)  # Any call loads the agent.
        assert self._child is not None
        return self._child

    def _request(self, method: str, argument: object) -> Any:
        child = self._start()
        # A late first move is a fault too, but it may finish. Otherwise an agent that loads its
        # model then would be killed in every game.
        patience = _SECONDS_TO_WARM_UP if self._may_warm_up and not self._has_moved else 0
        self._has_moved |= method == "act"
        try:
            reply = child.call(method, argument, seconds=self.time_limit + patience)
        except TimeoutError:
            self._may_warm_up &= not patience
            raise too_slow(self.time_limit) from None
        except ChildEndedError as ended:
            raise RemoteError(f"Its process {ended}") from None
        answer, counted, seconds = reply
        self.counters.update(counted)
        if seconds > self.time_limit:
            raise too_slow(self.time_limit)
        if isinstance(answer, RemoteError):
            raise answer
        return answer


def _has_reset(agent: Agent) -> bool:
    return hasattr(agent, "reset")


class _Host:
    """The child's side, which makes the agent at the first request."""

    def __init__(self, make: Callable[[], Agent]) -> None:
        self._make = make
        self._agent: Any = None

    def __call__(self, method: str, argument: Any) -> Any:
        if self._agent is None:
            self._agent = self._make()
            self._reader = CounterReader(self._agent, {})
            clock.on_pause = report_pause
        if method == "apply":
            return argument(self._agent)
        answer: int | RemoteError | None = None
        start = clock.nanoseconds()
        try:
            if method == "act":
                seat, legal = argument.seat, argument.legal_actions
                answer = checked_action(self._agent.act(argument), seat, legal)
            else:
                self._agent.reset(argument)
        except BaseException as error:  # Ctrl-C doesn't reach this process, so all is a fault.
            answer = RemoteError(describe(error))
            answer.add_note("".join(traceback.format_exception(error)))
        seconds = (clock.nanoseconds() - start) / 1e9
        self._reader.add_to(counted := Counter[str](), after_reset=method == "reset")
        return answer, dict(counted), seconds
