"""A child process that can't hold up its parent, and doesn't outlive it."""

import math
import os
import select
import signal
import struct
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, TypeAlias

from uno_env.agents.external import reaper
from uno_env.agents.external.spare import Copy

_Process: TypeAlias = "subprocess.Popen[bytes] | Copy"
_CHUNK_BYTES = 2**16
_SECONDS_BETWEEN_CHECKS = 0.25  # of whether a silent child is still alive
_SECONDS_TO_EXIT = 2.0

# In a group of its own, a child can be killed with all that it started, and gets no Ctrl-C.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


class ChildEndedError(Exception):
    """The child exited, or closed a pipe. The message reads like "exited with status 1"."""


class ChildProcess:
    """A process that leads a group of its own, with pipes to its standard input and output.

    A deadline is a `time.monotonic()`, after which `TimeoutError` is raised. The child ends with
    `close_all` or `kill`, or else when this object is collected or its process ends. Its standard
    error is ours, unless `on_error_output` is given, which is then called from another thread.
    """

    @classmethod
    def start(
        cls,
        command: Sequence[str],
        *,
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
        on_error_output: Callable[[bytes], None] | None = None,
        descriptors: Sequence[int] = (),
    ) -> Self:
        """Run a command without a shell. It inherits the `descriptors`."""
        process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if on_error_output else None,
            cwd=folder if folder and folder.is_dir() else None,
            env={**os.environ, **(environment or {})},
            pass_fds=descriptors,
            **_OWN_GROUP,
        )
        return cls(process, on_error_output)

    def __init__(
        self, process: _Process, on_error_output: Callable[[bytes], None] | None = None
    ) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._input, self._output, self._parent = process.stdin, process.stdout, os.getpid()
        self._finalizer = weakref.finalize(self, _close, process, self._parent)
        _registry.add(process.pid)
        if sys.platform != "win32":
            os.set_blocking(self._input.fileno(), False)
        self._error_reader = None
        if on_error_output:
            arguments = (process.stderr, on_error_output)
            self._error_reader = threading.Thread(target=_drain, args=arguments, daemon=True)
            self._error_reader.start()

    @property
    def is_usable(self) -> bool:
        """False once it is known to have ended, and in a fork of its parent."""
        return self._process.returncode is None and self._parent == os.getpid()

    def write(self, data: bytes, deadline: float = math.inf) -> None:
        """Send all of `data`."""
        rest = memoryview(data)
        try:
            while rest := rest[self._input.write(rest) or 0 :]:
                self._wait_for(self._input, deadline)
        except TimeoutError:
            raise
        except OSError:
            raise self._ended("closed its standard input") from None

    def read(self, deadline: float = math.inf) -> bytes:
        """The next bytes of its output."""
        self._wait_for(self._output, deadline)
        if not (data := self._output.read(_CHUNK_BYTES)):
            raise self._ended("closed its standard output")
        return data

    def has_output(self) -> bool:
        """Whether `read` would return or fail at once."""
        return _is_ready(self._output, 0)

    def wait_until_it_reads(self, deadline: float) -> None:
        """Wait until it has taken all that was sent, or has written something, or has ended."""
        while _has_unread_bytes(self._input) and self._process.poll() is None:
            if _is_ready(self._output, 0.002):
                return
            if time.monotonic() >= deadline:
                raise TimeoutError

    def kill(self) -> None:
        """End it at once. Another thread that is waiting for it gets `ChildEndedError`."""
        if self._parent == os.getpid():
            _kill(self._process)
            if self._error_reader:
                self._error_reader.join(1)

    def _wait_for(self, pipe: IO[bytes], deadline: float) -> None:
        # The pipe is looked at before the clock, so a child isn't late just because we were.
        while not _is_ready(pipe, min(deadline - time.monotonic(), _SECONDS_BETWEEN_CHECKS)):
            # A process that the child started may keep the pipe open after the child's death.
            has_exited, is_late = self._process.poll() is not None, time.monotonic() >= deadline
            if (has_exited or is_late) and not _is_ready(pipe, 0):
                raise self._ended("exited") if has_exited else TimeoutError

    def _ended(self, otherwise: str) -> ChildEndedError:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return ChildEndedError(otherwise)
        if status >= 0:
            return ChildEndedError(f"exited with status {status}")
        names = {each.value: each.name for each in signal.Signals}
        return ChildEndedError(f"was ended by {names.get(-status, f'signal {-status}')}")


def close_all(children: Iterable[ChildProcess], at_once: bool = False) -> None:
    """Close their inputs, give them a moment to exit, and then kill what is left.

    With `at_once` they are only killed, which is safe while other threads are talking to them.
    """
    ours = [child for child in children if child._parent == os.getpid()]
    if not at_once:
        _end_all([child._process for child in ours])
    for child in ours:
        child.kill()


def _end_all(processes: list[_Process]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_EXIT
    try:
        for process in processes:
            assert process.stdin
            process.stdin.close()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
    finally:
        for process in processes:
            _kill(process)


def _close(process: _Process, parent: int) -> None:
    assert process.stdout
    if parent == os.getpid():
        _end_all([process])
        process.stdout.close()


def _kill(process: _Process) -> None:
    if _registry.holds(process.pid):  # Otherwise its id may be another process's by now.
        reaper.kill_with_descendants(process.pid)
        process.kill()
        process.wait()
        _registry.remove(process.pid)


def _drain(pipe: IO[bytes], receive: Callable[[bytes], None]) -> None:
    with pipe:
        while data := pipe.read(_CHUNK_BYTES):
            receive(data)


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _is_ready(pipe: IO[bytes], seconds: float) -> bool:
        """Windows can't wait on a pipe with a timeout, so this keeps looking."""
        deadline, handle = time.monotonic() + seconds, msvcrt.get_osfhandle(pipe.fileno())
        with suppress(BrokenPipeError):
            while not (pipe.writable() or _winapi.PeekNamedPipe(handle)[0]):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(1e-4)
        return True

    def _has_unread_bytes(pipe: IO[bytes]) -> bool:
        """Windows doesn't tell the writer, so a child is taken to have read once it answers."""
        return True

else:
    import fcntl
    import termios

    def _is_ready(pipe: IO[bytes], seconds: float) -> bool:
        """Wait until a pipe can be used without blocking, or its other end is closed."""
        poll = select.poll()
        poll.register(pipe, select.POLLOUT if pipe.writable() else select.POLLIN)
        return bool(poll.poll(max(seconds, 0) * 1000))

    def _has_unread_bytes(pipe: IO[bytes]) -> bool:
        """Only Linux tells the writer. Elsewhere, a child is taken to have read once it answers."""
        if sys.platform != "linux":
            return True
        return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0] > 0


class _Registry:
    """Tells the reaper of our children. It runs only while there are any."""

    def __init__(self) -> None:
        self._reaper: subprocess.Popen[bytes] | None = None
        self.start_afresh()

    def start_afresh(self) -> None:
        """A fork must let go of the reaper, which its copy of the pipe would keep waiting."""
        # Reentrant, because the garbage collector may close a child at any point.
        self._lock = threading.RLock()
        self._children: set[int] = set()
        self._dismiss_reaper()

    def holds(self, pid: int) -> bool:
        return pid in self._children

    def add(self, pid: int) -> None:
        with self._lock:
            self._children.add(pid)
            if self._reaper is None:
                command = [sys.executable, "-I", "-S", reaper.__file__]
                streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
                self._reaper = subprocess.Popen(command, bufsize=0, **streams, **_OWN_GROUP)
            self._send(pid)

    def remove(self, pid: int) -> None:
        with self._lock:
            self._children.discard(pid)
            self._send(-pid)
            if not self._children and (idle := self._reaper):
                self._dismiss_reaper()
                idle.wait()

    def _dismiss_reaper(self) -> None:
        former, self._reaper = self._reaper, None
        if former and former.stdin:
            former.stdin.close()

    def _send(self, number: int) -> None:
        if self._reaper and self._reaper.stdin:
            with suppress(OSError):
                self._reaper.stdin.write(b"%+d\n" % number)


_registry = _Registry()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_registry.start_afresh)
