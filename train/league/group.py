"""What the workers of one run tell each other: tensors and plain data, and never a pickle.

With one worker, nothing is sent.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, distributed

from uno_env._support.faults import describe
from uno_env.agents.neural.weights_file import Tensors
from uno_env.errors import UnoError

# How gloo says that the other end has gone.
_GONE = re.compile("by peer|Broken pipe")


class WorkerLostError(UnoError):
    """Another worker has ended, or can't be reached."""

    def __init__(self, message: str = "Another worker of this run has stopped.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class WorkerGroup:
    """This worker's place among `size`. The leader has rank 0, and alone writes the run folder.

    All workers must call the methods in the same order. `local_rank` counts on this machine, and
    `check_alive` raises `WorkerLostError` if a worker is known to have ended. Every message goes
    through the processor's memory, so workers may share a GPU of any kind.
    """

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    check_alive: Callable[[], None] = lambda: None

    def share_of(self, count: int) -> range:
        """This worker's part of `range(count)`."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def add_up(self, tensor: Tensor) -> None:
        """Replace the tensor, in place, by its sum over the workers."""
        if self.size > 1:
            with _sending(tensor) as message:
                distributed.all_reduce(message)

    def numbers(self, own: int) -> list[int]:
        """Every worker's number, in the order of their ranks."""
        numbers = torch.zeros(self.size, dtype=torch.int64)
        numbers[self.rank] = own
        self.add_up(numbers)
        return numbers.tolist()

    def gather(self, arrays: Tensors) -> list[Tensors]:
        """Every worker's arrays, in the order of their ranks."""
        if self.size == 1:
            return [arrays]
        return list(map(safetensors.numpy.load, self._exchange(safetensors.numpy.save(arrays))))

    def from_leader(self, value: Any) -> Any:
        """The value that the leader gave, which JSON must be able to hold."""
        if self.size == 1:
            return value
        return json.loads(self._exchange(b"" if self.rank else json.dumps(value).encode())[0])

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite the tensors with the leader's. Those of one kind travel as one message."""
        kinds: dict[object, list[Tensor]] = {}
        for tensor in tensors if self.size > 1 else ():
            kinds.setdefault((tensor.dtype, tensor.device), []).append(tensor.detach())
        for alike in kinds.values():
            with _sending(joined := torch.cat([each.flatten() for each in alike])) as message:
                distributed.broadcast(message, 0)
            parts = joined.split([each.numel() for each in alike])
            for tensor, part in zip(alike, parts, strict=True):
                tensor.copy_(part.view(tensor.shape))

    def _exchange(self, own: bytes) -> list[bytes]:
        ends = np.cumsum([0, *self.numbers(len(own))])
        joined = np.zeros(ends[-1], np.uint8)
        joined[ends[self.rank] : ends[self.rank + 1]] = np.frombuffer(own, np.uint8)
        self.add_up(torch.from_numpy(joined))
        return [part.tobytes() for part in np.split(joined, ends[1:-1])]


ALONE = WorkerGroup()


@contextmanager
def _sending(tensor: Tensor) -> Iterator[Tensor]:
    """The tensor in the processor's memory. What the block makes of that is copied back."""
    message = tensor.cpu()
    try:
        yield message
    except RuntimeError as error:
        if _GONE.search(str(error)):
            raise WorkerLostError from error
        raise UnoError(f"The workers can't exchange their data: {describe(error)}.") from error
    if message is not tensor:
        tensor.copy_(message)
