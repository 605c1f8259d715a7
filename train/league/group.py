"""What the workers of one run tell each other: tensors and plain data, and never a pickle.

With one worker, nothing is sent.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

import safetensors.numpy
import torch
from torch import Tensor

from uno_env._support.faults import describe
from uno_env.agents.neural.weights_file import Tensors
from uno_env.errors import UnoError
from uno_env.train.league.links import receive
from uno_env.train.transfer import as_bytes


class WorkerLostError(UnoError):
    """Another worker has ended, or can't be reached."""

    def __init__(self, message: str = "Another worker of this run has stopped.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class WorkerGroup:
    """This worker's place among `size`. The leader has rank 0, and alone writes the run folder.

    All workers must call the methods in the same order. `local_rank` counts on this machine, and
    `check_alive` raises `WorkerLostError` if a worker is known to have ended. The leader has
    `links` to all the others, and they have one to it. Every message goes through the processor's
    memory, so workers may share a GPU of any kind.
    """

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    check_alive: Callable[[], None] = lambda: None
    links: list[Connection] = field(default_factory=list)

    def share_of(self, count: int) -> range:
        """This worker's part of `range(count)`."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def add_up(self, tensor: Tensor) -> None:
        """Replace a flat tensor, in place, by its sum over the workers."""
        if self.size > 1:
            for part in self._to_leader(_bytes_of(tensor) if self.rank else b""):
                tensor += _like(tensor, part).to(tensor.device)
            self._share(tensor)

    def numbers(self, own: int) -> list[int]:
        """Every worker's number, in the order of their ranks."""
        return self.from_leader([own, *map(int, self._to_leader(b"%d" % own))])

    def gather(self, arrays: Tensors) -> list[Tensors]:
        """Every worker's arrays, in the order of their ranks."""
        if self.size == 1:
            return [arrays]
        own = safetensors.numpy.save(arrays)
        parts = [own, *self._to_leader(own)]  # Only the leader has them all.
        shared = (self._from_leader(b"" if self.rank else parts[rank]) for rank in range(self.size))
        return list(map(safetensors.numpy.load, shared))

    def from_leader(self, value: Any) -> Any:
        """The value that the leader gave, which JSON must be able to hold. NumPy's become plain."""
        if self.size == 1:
            return value
        text = "" if self.rank else json.dumps(value, default=lambda each: each.tolist())
        return json.loads(self._from_leader(text.encode()))

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite the tensors with the leader's. Those of one kind travel as one message."""
        kinds: dict[object, list[Tensor]] = {}
        for tensor in tensors if self.size > 1 else ():
            kinds.setdefault((tensor.dtype, tensor.device), []).append(tensor.detach())
        for alike in kinds.values():
            joined = torch.cat([each.flatten() for each in alike])
            self._share(joined)
            parts = joined.split([each.numel() for each in alike])
            for tensor, part in zip(alike, parts, strict=True):
                tensor.copy_(part.view(tensor.shape))

    def _to_leader(self, own: Any) -> list[bytes]:
        """The leader gets the others' messages, and they get none."""
        with _naming_failures():
            if not self.rank:
                return list(map(receive, self.links))
            self.links[0].send_bytes(own)
            return []

    def _from_leader(self, own: Any) -> Any:
        """The leader's message."""
        with _naming_failures():
            if self.rank:
                return receive(self.links[0])
            for link in self.links:
                link.send_bytes(own)
            return own

    def _share(self, tensor: Tensor) -> None:
        """Overwrite a flat tensor with the leader's."""
        message = self._from_leader(b"" if self.rank else _bytes_of(tensor))
        if self.rank:
            tensor.copy_(_like(tensor, message))


ALONE = WorkerGroup()


def _bytes_of(tensor: Tensor) -> Any:
    return as_bytes(tensor.cpu()).numpy()


def _like(tensor: Tensor, message: bytes) -> Tensor:
    """A copy, since torch has no tensor over bytes that can't be written."""
    if len(message) != tensor.nbytes:
        raise UnoError("The workers are out of step. Each must take as many gradient steps.")
    received = torch.empty(tensor.shape, dtype=tensor.dtype)
    memoryview(_bytes_of(received))[:] = message
    return received


@contextmanager
def _naming_failures() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise WorkerLostError from error
    except OSError as error:
        if "end of file" in str(error):  # in the middle of a message
            raise WorkerLostError from error
        raise UnoError(f"The workers can't exchange their data: {describe(error)}.") from error
