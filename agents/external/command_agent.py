"""Any program as an agent: `exec:COMMAND`."""

import copy
import os
import shlex
import shutil
import sys
import sysconfig
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from uno_env._support import checks
from uno_env._support.faults import RemoteError
from uno_env._support.working_folder import loading_from, working_folder
from uno_env.agents.base import choices_in
from uno_env.agents.external import protocol
from uno_env.agents.external.child_process import ChildEndedError, ChildProcess, close_all
from uno_env.agents.external.process_agent import ProcessAgent
from uno_env.agents.external.time_limit import Grace, checked_time_limit, too_slow
from uno_env.engine.chance import game_seed
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View

# A batch has a copy of the agent for each seat of each game. Beyond this many, they take turns.
MOST_PROCESSES_A_THREAD = 10
_SECONDS_TO_START_READING = 120.0
_FLUSH = ". It must end each answer with a line break, and flush its output"
_TAIL_BYTES, _MOST_ECHOED_BYTES = 600, 2**20


class _Fault(Exception):
    """The message goes on from "The program"."""


def split_command(command: str) -> list[str]:
    """The words of a command, with quotes as in a shell, and nothing expanded."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # A backslash is part of a path there.
    try:
        return list(words)
    except ValueError as error:
        raise UnoError(f"The command {short_repr(command)} can't be read: {error}.") from None


def _runnable(command: str) -> list[str]:
    """The command's words, with the program's full path."""
    if not (words := split_command(command)) or "\0" in command:
        raise UnoError("exec: needs a command after it, as in exec:./my_bot.")
    if words[0] == "uno":  # ours, whether or not its environment is activated
        return [sys.executable, "-m", "uno_env", *words[1:]]
    program = os.path.expanduser(words[0])  # noqa: PTH111 (Path would drop a leading ./)
    found = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    if found:
        return [str(Path(found).absolute()), *words[1:]]
    if not os.path.isfile(program):  # noqa: PTH113 (Path raises for a name that is too long)
        remedy = "Give its path, or put it on PATH."
    elif os.access(program, os.X_OK):
        remedy = f"For the one in this folder, write exec:./{program}."
    else:
        remedy = "Make that file executable, or name its interpreter first."
    raise UnoError(f"There is no program {short_repr(words[0])} to run. {remedy}")


class _ErrorOutput:
    """The end of one process's standard error."""

    def __init__(self, echo_room: list[int]) -> None:
        self._tail, self._echo_room = b"", echo_room

    def add(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        if (room := self._echo_room[0]) > 0:
            self._echo_room[0] -= len(data)
            with suppress(OSError):
                os.write(2, data[:room])

    def __str__(self) -> str:
        return " ".join(self._tail.decode(errors="replace").split())


class _Program:
    """One process of the command. `player` is the copy of the agent that it serves."""

    def __init__(self, words: list[str], folder: Path, echo_room: list[int]) -> None:
        self.errors = _ErrorOutput(echo_room)
        try:
            self.process = ChildProcess.start(words, folder=folder, on_error_output=self.errors.add)
        except OSError as error:
            raise RemoteError(f"The program couldn't be started: {error.strerror}") from None
        self.player: Any = lambda: None
        self.thread = self.sent = 0
        self.is_in_a_game = self.has_answered = False
        self.unread = b""

    def read_line(self, deadline: float) -> bytes:
        """The next line that isn't blank."""
        while b"\n" not in self.unread.lstrip():
            if len(self.unread) > protocol.MAX_ANSWER_BYTES:
                raise _Fault(f"wrote over {protocol.MAX_ANSWER_BYTES >> 20} MiB and no answer")
            if self.unread and time.monotonic() > deadline:
                raise TimeoutError
            self.unread += self.process.read(deadline)
        line, _, self.unread = self.unread.lstrip().partition(b"\n")
        return line

    def require_silence(self) -> None:
        """A line too many would pass for the answer to the next question."""
        if not self.unread.strip():
            self.unread = self.process.read() if self.process.has_output() else b""
        if extra := self.unread.strip():
            raise _Fault(
                f"wrote {_quoted(extra)} without being asked. Only act is answered, with one line; "
                "print all else on standard error"
            )


class _Programs:
    """The processes that an agent shares with its copies."""

    def __init__(self, command: str, folder: Path) -> None:
        self.command, self.folder = command, folder
        with loading_from(folder):
            self._words = _runnable(command)
        self._running: list[_Program] = []
        self._lock, self._echo_room = threading.Lock(), [_MOST_ECHOED_BYTES]

    def of(self, player: object) -> _Program | None:
        """The process that serves the player, if one does."""
        with self._lock:
            for program in self._running:
                if program.player() is player and program.process.is_usable:
                    program.thread = threading.get_ident()
                    return program
        return None

    def assign(self, player: object) -> _Program:
        """A process for a player that has none: a spare one, a new one, or another player's."""
        with self._lock:
            running = self._running = [each for each in self._running if each.process.is_usable]
            spare = [each for each in running if each.player() is None]
            # No question is under way to the processes that this thread was the last to use.
            ours = [each for each in running if each.thread == threading.get_ident()]
            if spare or len(ours) >= MOST_PROCESSES_A_THREAD:
                program = (spare or ours)[-1]
            else:
                running.append(program := _Program(self._words, self.folder, self._echo_room))
            program.player, program.thread = weakref.ref(player), threading.get_ident()
            return program

    def close(self, at_once: bool) -> None:
        with self._lock:
            running = self._running.copy()
        close_all([each.process for each in running], at_once)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Programs, (self.command, self.folder)


class CommandAgent(ProcessAgent):
    """Plays by asking a program, which serves it for game after game. A fault ends the process.

    A move may take `time_limit` seconds, and a process's first move `startup` seconds more. The
    program runs in the folder where it was named.
    """

    def __init__(
        self, command: str, time_limit: float = 60.0, startup: float = 2.0, seed: int | None = 0
    ) -> None:
        self.name = f"exec:{command}"
        self.time_limit = checked_time_limit("time_limit", time_limit)
        self._loading = Grace(_SECONDS_TO_START_READING)
        self._startup = Grace(checks.real_number("startup", startup, 0, 1e6))
        self._programs = _Programs(command, working_folder())
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """The program hears of the new game along with its first question."""
        self._seed, self._moves = checks.checked_seed(seed), 0
        self._last_view: View | None = None
        self._is_same_table = False

    def next_game(self, view: View, seed: int) -> None:
        """Only a process that has heard of the last game's end is told that the table stays."""
        if (program := self._programs.of(self)) is not None and program.is_in_a_game:
            self._end_game(view)
        self.reset(seed)
        self._is_same_table = program is not None

    def act(self, view: View) -> int:
        choices_in(view)
        if (program := self._programs.of(self)) is None:
            program, self._last_view = self._programs.assign(self), None
            self._is_same_table = False
        try:
            program.require_silence()
            question = self._news(program, view, "act")
            answer = self._ask(program, question)
            try:
                action = protocol.read_answer(answer, view)
            except UnoError as error:
                raise _Fault(f"answered {_quoted(answer)}. {str(error).rstrip('.')}") from None
        except BaseException as error:
            program.process.kill()
            if isinstance(error, TimeoutError | ChildEndedError | _Fault):
                raise RemoteError(self._account_of(error, program)) from None
            raise
        self._moves += 1
        return action

    def close(self, at_once: bool = False) -> None:
        self._programs.close(at_once)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def _end_game(self, view: View) -> None:
        """Send the result to a process that is still there. Nothing is a fault any more."""
        if (program := self._programs.of(self)) is not None:
            try:
                program.process.write(self._news(program, view, "end"), self._deadline())
            except (TimeoutError, ChildEndedError):
                program.process.kill()
            program.is_in_a_game = False

    def _news(self, program: _Program, view: View, kind: str) -> bytes:
        """The lines that bring the program up to this view."""
        lines = b""
        if not program.is_in_a_game or not _follows(view, self._last_view):
            if program.is_in_a_game:
                lines += protocol.line_of("end", {"places": None})
            # A process that takes over in mid-game mustn't repeat the chance of the one before.
            seed = game_seed(self._seed, 0, self._moves)
            lines += protocol.start_line(view, int(seed), self._is_same_table)
            program.is_in_a_game, program.sent, self._is_same_table = True, 0, False
        content, program.sent = view._dict_since(program.sent)
        self._last_view = view
        return lines + protocol.line_of(kind, content)

    def _ask(self, program: _Program, question: bytes) -> bytes:
        if program.has_answered:
            deadline = self._deadline()
            program.process.write(question, deadline)
            return program.read_line(deadline)
        # A new process is timed from when it has read the question, so that it may load first.
        with self._within(self._loading, "didn't read its standard input") as deadline:
            for line in question.splitlines(keepends=True):
                program.process.write(line, deadline)
                program.process.wait_until_it_reads(deadline)
        with self._within(self._startup, "gave no first answer", _FLUSH) as deadline:
            answer = program.read_line(deadline)
        program.has_answered = True
        return answer

    @contextmanager
    def _within(self, grace: Grace, failure: str, remedy: str = "") -> Iterator[float]:
        """Gives the deadline for one step of a new process."""
        start, more = time.monotonic(), grace.seconds
        try:
            yield start + self.time_limit + more
        except TimeoutError:
            grace.note_miss()
            limit = f"the limit of {self.time_limit:g} s and {more:.3g} s for its startup"
            raise _Fault(f"{failure} within {limit}{remedy}") from None
        grace.note_need(time.monotonic() - start)

    def _deadline(self) -> float:
        return time.monotonic() + self.time_limit

    def _account_of(self, error: Exception, program: _Program) -> str:
        account = f"The program {error}"
        if isinstance(error, TimeoutError):
            account = str(too_slow(self.time_limit)).rstrip(".")
        errors = str(program.errors)
        return f"{account}. Its standard error ends: {errors}" if errors else account


def _follows(view: View, earlier: View | None) -> bool:
    """Whether the view is of the same seat and game as an earlier one."""
    if earlier is None or (view.seat, view.rules) != (earlier.seat, earlier.rules):
        return False
    # The views of one game share their history, except when its array has had to grow.
    seen = earlier._entries()
    is_shared = view._log is earlier._log and view._log_size >= len(seen)
    return is_shared or view._entries()[: len(seen)].tobytes() == seen.tobytes()


def _quoted(output: bytes) -> str:
    return short_repr(output[:200].decode(errors="replace").strip())
