"""A sleeping fork of a child process, whose copies replace that child in milliseconds.

The child itself does the work until it is killed, so an agent that is never late never runs in a
fork. Only Linux has spares: elsewhere, system libraries don't survive a fork.
"""

import os
import select
import signal
import socket
import stat
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from threadpoolctl import ThreadpoolController

IS_POSSIBLE = sys.platform == "linux"
_NUMBER = struct.Struct("i")
_SECONDS_TO_FORK = 10.0
_OMP_PAUSE_SOFT = 1


class Copy:
    """The parent's side: a new copy of the spare on that socket, with the methods of a `Popen`.

    It raises `OSError` if there is no spare.
    """

    stderr = None

    def __init__(self, control: socket.socket) -> None:
        self._control, self._lock = control.dup(), threading.Lock()
        self.returncode: int | None = None
        (its_input, our_input), (our_output, its_output) = os.pipe(), os.pipe()
        self.stdin: IO[bytes] = os.fdopen(our_input, "wb", 0)
        self.stdout: IO[bytes] = os.fdopen(our_output, "rb", 0)
        try:
            socket.send_fds(control, [b"\0"], [its_input, its_output])
            if not (pid := self._receive(_SECONDS_TO_FORK)) or pid < 0:
                raise ChildProcessError
            self.pid = pid
        except OSError:
            for each in (self.stdin, self.stdout, self._control):
                each.close()
            raise
        finally:
            os.close(its_input)
            os.close(its_output)

    def poll(self) -> int | None:
        return self._status(0)

    def wait(self, timeout: float | None = None) -> int:
        if (status := self._status(timeout)) is None:
            raise subprocess.TimeoutExpired("a copy", timeout or 0)
        return status

    def kill(self) -> None:
        """It leads its group, so it has died with that."""

    def _status(self, seconds: float | None) -> int | None:
        with self._lock:
            if self.returncode is None:
                self.returncode = self._receive(seconds)
            if self.returncode is not None:
                self._control.close()
            return self.returncode

    def _receive(self, seconds: float | None) -> int | None:
        """A copy sends its id, and the spare its exit status. A dead spare stands for a kill."""
        poll = select.poll()
        poll.register(self._control, select.POLLIN)
        if not poll.poll(None if seconds is None else seconds * 1000):
            return None
        data = self._control.recv(_NUMBER.size)
        return _NUMBER.unpack(data)[0] if data else -signal.SIGKILL


class Keeper:
    """The child's side. `pipes` are the descriptors of its input and output."""

    def __init__(self, control: socket.socket, pipes: tuple[int, int]) -> None:
        control.set_inheritable(False)
        self._control, self._pipes = control, pipes
        self._own_files, self._spare = _open_files(), 0

    def keep(self) -> bool:
        """Make this moment the spare, if a fork would be whole. Each copy returns from here too."""
        # A fork has no other threads or children, and would share connections with the dead.
        is_copy, has_threads = self._control.fileno() < 0, threading.active_count() > 1
        if is_copy or has_threads or _has_children() or _open_files() - self._own_files:
            return False
        # Either there is no memory for a fork, or the agent collects our children for itself.
        with suppress(OSError):
            if _end_library_threads():
                self._fork_spare()
                return True
        return False

    def _fork_spare(self) -> None:
        former, self._spare = self._spare, os.fork()
        if not self._spare:
            self._serve_copies()
            return
        os.setpgid(self._spare, self._spare)  # so that it outlives the killing of this group
        if former:
            os.kill(former, signal.SIGKILL)
            os.waitpid(former, 0)

    def _serve_copies(self) -> None:
        """Returns only in a copy. The spare exits when the parent closes the socket, or dies."""
        try:
            # The parent must see the pipes close when the child dies.
            self._use(os.open(os.devnull, os.O_RDONLY), os.open(os.devnull, os.O_WRONLY))
            while pipes := socket.recv_fds(self._control, 1, 2)[1]:
                if not (copy := os.fork()):
                    os.setsid()
                    self._use(*pipes)
                    with self._control:
                        self._control.send(_NUMBER.pack(os.getpid()))
                    return
                for pipe in pipes:
                    os.close(pipe)
                status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
                self._control.send(_NUMBER.pack(status))
        except BaseException:
            os._exit(1)
        os._exit(0)

    def _use(self, *pipes: int) -> None:
        for new, old in zip(pipes, self._pipes, strict=True):
            os.dup2(new, old, inheritable=False)
            os.close(new)


def _end_library_threads() -> bool:
    """End the pools that start again when needed. Returns whether a fork would miss no thread."""
    for library in ThreadpoolController().select(user_api="openmp").lib_controllers:
        with suppress(AttributeError):
            library.dynlib.omp_pause_resource_all(_OMP_PAUSE_SOFT)
    os.waitpid(os.fork() or os._exit(0), 0)  # OpenBLAS ends its pool at any fork.
    if _comes_down_to(1):
        return True
    # The first `set_num_threads` starts one more pool, which torch replaces in a fork. After this
    # call that pool is surely there, so any thread beyond its size is another library's.
    if (torch := sys.modules.get("torch")) and _comes_down_to(threads := torch.get_num_threads()):
        torch.set_num_threads(threads)
        return _comes_down_to(threads)
    return False


def _comes_down_to(threads: int) -> bool:
    for _ in range(20):  # A thread that has ended is listed for a moment longer.
        if len(list(Path("/proc/self/task").iterdir())) == threads:
            return True
        time.sleep(0.005)
    return False


def _has_children() -> bool:
    """Whether it has any in its own group, which the spare isn't in."""
    try:
        os.waitid(os.P_PGID, os.getpgrp(), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _open_files() -> set[str]:
    """The descriptors, but for files that are only written to, such as a log."""
    found = set()
    for link in list(Path("/proc/self/fd").iterdir()):
        with suppress(FileNotFoundError):  # That one was the listing's own.
            if link.lstat().st_mode & stat.S_IRUSR or not link.is_file():
                found.add(link.name)
    return found
