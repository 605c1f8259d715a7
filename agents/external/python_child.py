"""Calling a function in a fresh Python process, which can be killed in the middle of a call.

Unlike multiprocessing, this doesn't run the user's script again in the child, and the death of one
child doesn't end the others.
"""

import math
import os
import pickle
import socket
import struct
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from uno_env._support.faults import RemoteError, describe
from uno_env.agents.external import spare
from uno_env.agents.external.child_process import ChildEndedError, ChildProcess

_START = (
    "import sys; control, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from uno_env.agents.external.python_child import serve; serve(control)"
)
# Whatever the child prints as Python starts comes before this, and is skipped.
_GREETING = b"\0uno-env child\0"
_LENGTH = struct.Struct("<Q")
_RETURNED, _RAISED, _PAUSED, _RESUMED = range(4)
_MOST_PAUSED_SECONDS = 600.0  # in one call

_replies: IO[bytes] | None = None  # in the child
_replies_lock = threading.Lock()


class PythonChild:
    """A process that keeps `function`, and calls it on request. It starts in the background.

    With `has_spare`, it can keep a fork of itself to come back to.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        environment: Mapping[str, str] | None = None,
        has_spare: bool = False,
    ) -> None:
        self._unsent: bytes | None = _framed(function)
        self._received, self._parent = bytearray(), os.getpid()
        self._control: socket.socket | None = None  # to the spare
        descriptors = []
        if has_spare and spare.IS_POSSIBLE:
            self._control, its_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
            weakref.finalize(self, self._control.close)
            descriptors.append(its_end.fileno())
        control = str(descriptors[0]) if descriptors else ""
        command = [sys.executable, "-c", _START, control, *map(str, sys.path)]
        self.process = ChildProcess.start(command, environment=environment, descriptors=descriptors)
        if descriptors:
            its_end.close()

    def call(self, *arguments: Any, seconds: float = math.inf) -> Any:
        """The function's result or exception, or else `TimeoutError` or `ChildEndedError`.

        After those two, and after Ctrl-C, the process has been killed.
        """
        return self._ask(_framed(arguments), seconds)

    def keep_spare(self, seconds: float) -> bool:
        """Have `revive` come back to the process as it is now. False if it can't be forked."""
        return self._control is not None and self._ask(_LENGTH.pack(0), seconds)

    def revive(self, seconds: float) -> bool:
        """Replace a process that has ended by a copy of the spare. False if there is none."""
        if self._control is None or self._parent != os.getpid():
            return False
        self.process.kill()  # It may have left children.
        try:
            self.process, self._received = ChildProcess(spare.Copy(self._control)), bytearray()
            return self._ask(b"", seconds)  # The copy answers the request that made the spare.
        except (OSError, ChildEndedError):
            return False

    def drop_spare(self) -> None:
        """The spare exits once it has reported the end of its copy."""
        if (control := self._control) and self._parent == os.getpid():
            control.shutdown(socket.SHUT_WR)

    def _ask(self, request: bytes, seconds: float) -> Any:
        try:
            kind, value = self._exchange(request, time.monotonic() + seconds)
        except BaseException:
            self.process.kill()
            raise
        if kind == _RAISED:
            raise value
        return value

    def _exchange(self, request: bytes, deadline: float) -> tuple[int, Any]:
        if self._unsent is not None:
            while _GREETING not in self._received:
                self._received += self.process.read(deadline)
            self._received.clear()
            self.process.write(self._unsent, deadline)
            self._unsent = None
        self.process.write(request, deadline)
        latest = deadline + _MOST_PAUSED_SECONDS
        left: float | None = None
        while (reply := self._receive(deadline))[0] in (_PAUSED, _RESUMED):
            if reply[0] == _PAUSED:
                left, deadline = deadline - time.monotonic(), latest
            elif left is not None:
                deadline, left = min(time.monotonic() + left, latest), None
        return reply

    def _receive(self, deadline: float) -> tuple[int, Any]:
        (length,) = _LENGTH.unpack(self._take(_LENGTH.size, deadline))
        return pickle.loads(self._take(length, deadline))

    def _take(self, count: int, deadline: float) -> bytearray:
        while len(self._received) < count:
            self._received += self.process.read(deadline)
        taken = self._received[:count]
        del self._received[:count]
        return taken


def report_pause(is_paused: bool) -> None:
    """In the child, during a call: stop the caller's clock, or start it again."""
    _reply(_framed((_PAUSED if is_paused else _RESUMED, None)))


def serve(control: str) -> None:
    """The child's main program. `control` is the descriptor of the spare's socket, or empty."""
    global _replies
    # The pipes move out of the way of whatever the function reads or prints.
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if control:
        pipes = requests.fileno(), _replies.fileno()
        keeper = spare.Keeper(socket.socket(fileno=int(control)), pipes)
    function = None
    with suppress(EOFError, BrokenPipeError):
        _reply(_GREETING)
        pickled_function = _read_frame(requests)
        while True:
            request = _read_frame(requests)
            try:
                if function is None:
                    function, pickled_function = pickle.loads(pickled_function), b""
                # An empty request is for a spare.
                result = function(*pickle.loads(request)) if request else keeper.keep()
                reply = _framed((_RETURNED, result))
            except BaseException as error:
                reply = _framed((_RAISED, _portable(error)))
            _reply(reply)


def _portable(error: BaseException) -> BaseException:
    """The error with its traceback as a note, or its description if the caller can't raise it."""
    note = "".join(traceback.format_exception(error))
    try:
        copy = cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = None
    # `SystemExit` would end the caller without a word, and two errors stand for this process.
    is_ambiguous = isinstance(copy, TimeoutError | ChildEndedError)
    if not isinstance(copy, Exception | KeyboardInterrupt) or is_ambiguous:
        copy = RemoteError(describe(error))
    if not hasattr(copy, "__notes__"):
        copy.add_note(note)
    return copy


def _framed(value: object) -> bytes:
    data = cloudpickle.dumps(value)
    return _LENGTH.pack(len(data)) + data


def _read_frame(pipe: IO[bytes]) -> bytes:
    if len(header := pipe.read(_LENGTH.size)) < _LENGTH.size:
        raise EOFError
    return pipe.read(_LENGTH.unpack(header)[0])


def _reply(data: bytes) -> None:
    assert _replies is not None
    with _replies_lock:
        _replies.write(data)
        _replies.flush()
