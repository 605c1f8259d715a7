"""What the workers of one run tell each other. With one worker, nothing is sent."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from torch import Tensor, cat, distributed

from uno_env.errors import UnoError

T = TypeVar("T")


class WorkerLostError(UnoError):
    """Another worker has ended, or can't be reached."""

    def __init__(self, message: str = "Another worker of this run has stopped.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class WorkerGroup:
    """This worker's place among `size`. The leader has rank 0, and alone writes the run folder.

    All workers must call the methods in the same order. `local_rank` counts on this machine, and
    `check_alive` raises `WorkerLostError` if a worker is known to have ended.
    """

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    check_alive: Callable[[], None] = lambda: None

    def share_of(self, count: int) -> range:
        """This worker's part of `range(count)`."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def average(self, tensor: Tensor) -> Tensor:
        """Replace the tensor, in place, by its mean over the workers."""
        if self.size > 1:
            _send(distributed.all_reduce, tensor)
            tensor /= self.size
        return tensor

    def gather(self, value: T) -> list[T]:
        """Every worker's value, in the order of their ranks."""
        values = [value] * self.size
        if self.size > 1:
            _send(distributed.all_gather_object, values, value)
        return values

    def from_leader(self, value: Any) -> Any:
        """The value that the leader gave."""
        values = [value]
        if self.size > 1:
            _send(distributed.broadcast_object_list, values, 0)
        return values[0]

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite the tensors with the leader's. Those of one kind travel as one message."""
        kinds: dict[object, list[Tensor]] = {}
        for tensor in tensors if self.size > 1 else ():
            kinds.setdefault((tensor.dtype, tensor.device), []).append(tensor.detach())
        for alike in kinds.values():
            _send(distributed.broadcast, joined := cat([each.flatten() for each in alike]), 0)
            parts = joined.split([each.numel() for each in alike])
            for tensor, part in zip(alike, parts, strict=True):
                tensor.copy_(part.view(tensor.shape))


ALONE = WorkerGroup()


def _send(operation: Callable[..., Any], *arguments: Any) -> None:
    try:
        operation(*arguments)
    except RuntimeError as error:
        raise WorkerLostError from error
