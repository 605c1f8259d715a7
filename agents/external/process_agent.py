"""Agents that run in child processes, which are killed when a move takes too long."""

import functools
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from uno_env._support.faults import RemoteError, describe
from uno_env.agents.base import Agent
from uno_env.agents.external.asking import NoMoveError, ServiceError, begin_game, checked_action
from uno_env.agents.external.child_process import ChildEndedError, close_all
from uno_env.agents.external.clock import clock
from uno_env.agents.external.counters import CounterReader
from uno_env.agents.external.python_child import PythonChild, report_pause
from uno_env.agents.external.time_limit import Grace, too_slow
from uno_env.errors import UnoError
from uno_env.game.game import RawView, View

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

    A child that is late or dies is replaced by a copy of itself from just after it loaded the
    agent. Where there can be none, the agent is made afresh.
    """

    def __init__(self, make: Callable[[], Agent], name: str, time_limit: float) -> None:
        self.name, self.time_limit, self.counters = name, time_limit, Counter[str]()
        self._make = make
        self._child: PythonChild | None = None
        self._family, self._grace = [self], Grace(_SECONDS_TO_WARM_UP)  # shared with the copies
        # Of this process: the seconds of its first `act` and `reset`, and if it has moved in time.
        self._first_calls: dict[str, float] = {}
        self._is_warm = False

    def apply(self, function: Callable[[Agent], T]) -> T:
        """Call a function on the real agent, in its process, free of the limit for a move."""
        child = self._start()
        with self._loading():
            return child.call("apply", function, seconds=_SECONDS_TO_LOAD)

    @functools.cached_property
    def has_reset(self) -> bool:
        return self.apply(_has_reset)

    def reset(self, seed: int) -> None:
        if self.has_reset:
            self._request("reset", (seed, None))
        else:
            self._start()

    def next_game(self, view: View, seed: int) -> None:
        self._request("reset", (seed, RawView(view)))

    def act(self, view: View) -> int:
        return self._request("act", RawView(view))

    def close(self, at_once: bool = False) -> None:
        children = [each._child for each in self._family if each._child]
        for child in children:
            child.drop_spare()
        close_all([child.process for child in children], at_once)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self._make, self.name, self.time_limit)
        twin._family, twin._grace = self._family, self._grace
        self._family.append(twin)
        return twin

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, ChildEndedError) as error:
            reason = str(error) or f"took more than {_SECONDS_TO_LOAD:g} s"
            raise UnoError(f"The process that loads the agent {self.name!r} {reason}.") from None

    def _start(self) -> PythonChild:
        """A living process that has loaded the agent."""
        if (child := self._child) and child.process.is_usable:
            return child
        self._first_calls, self._is_warm = {}, False
        with self._loading():
            if not (child and child.revive(_SECONDS_TO_LOAD)):
                child = PythonChild(_Host(self._make), has_spare=True)
                self._child = child
                child.keep_spare(_SECONDS_TO_LOAD)  # in case the loaded agent can't be forked
            child.call("apply", _has_reset, seconds=_SECONDS_TO_LOAD)  # Any call loads the agent.
            child.keep_spare(_SECONDS_TO_LOAD)
        return child

    def _request(self, method: str, argument: object) -> Any:
        child = self._start()
        # A late first move is a fault too, but it may finish. Otherwise an agent that loads its
        # model then would be killed in every game.
        patience = 0 if method in self._first_calls else self._grace.seconds
        try:
            answer, counted, seconds = child.call(
                method, argument, seconds=self.time_limit + patience
            )
            self._first_calls.setdefault(method, seconds)
            if method == "act" and seconds <= self.time_limit and not self._is_warm:
                self._note_warm(child)
        except TimeoutError:
            if not self._is_warm:
                self._grace.note_miss()
            raise too_slow(self.time_limit) from None
        except ChildEndedError as ended:
            raise RemoteError(f"Its process {ended}") from None
        self.counters.update(counted)
        if seconds > self.time_limit:
            raise too_slow(self.time_limit)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _note_warm(self, child: PythonChild) -> None:
        """What a late first move loaded goes into the spare, or else each process needs as long."""
        self._is_warm, longest = True, max(self._first_calls.values())
        if longest <= self.time_limit or not child.keep_spare(_SECONDS_TO_LOAD):
            self._grace.note_need(longest)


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
        answer: int | Exception | None = None
        start = clock.nanoseconds()
        try:
            if method == "act":
                seat, legal = argument.seat, argument.legal_actions
                answer = checked_action(argument.rules, self._agent.act(argument), seat, legal)
            else:
                begin_game(self._agent, *argument)
        except (NoMoveError, ServiceError) as error:
            answer = error
        except BaseException as error:  # Ctrl-C doesn't reach this process, so all is a fault.
            answer = RemoteError(describe(error))
            answer.add_note("".join(traceback.format_exception(error)))
        seconds = (clock.nanoseconds() - start) / 1e9
        self._reader.add_to(counted := Counter[str](), after_reset=method == "reset")
        return answer, dict(counted), seconds
