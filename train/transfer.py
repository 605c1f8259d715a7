"""Moving many arrays between the processor and a device in one copy.

Each copy has a fixed cost, and one back from a GPU also waits for all the work queued there.
On the processor, nothing is copied.
"""

import math
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

CPU = torch.device("cpu")
_ALIGNMENT = 64


class Parcel:
    """Empty `arrays`, each given as a shape and a type, to be filled and then sent together."""

    def __init__(self, device: torch.device, *kinds: tuple[tuple[int, ...], DTypeLike]) -> None:
        sizes = [math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in kinds]
        *starts, total = accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0)
        self._spans = [slice(at, at + size) for at, size in zip(starts, sizes, strict=True)]
        # From pinned memory, the copy runs while Python goes on. torch reuses such memory safely.
        self._device, self._is_pinned = device, device.type == "cuda"
        self._bytes = torch.empty(total, dtype=torch.uint8, pin_memory=self._is_pinned)
        self.arrays: list[NDArray[Any]] = [
            self._bytes.numpy()[span].view(dtype).reshape(shape)
            for span, (shape, dtype) in zip(self._spans, kinds, strict=True)
        ]

    def send(self) -> list[Tensor]:
        sent = self._bytes.to(self._device, non_blocking=self._is_pinned)
        # Without `data`, autograd would take a change to one of them for a change to all.
        return [
            sent[span].view(torch.from_numpy(array).dtype).view(array.shape).data
            for span, array in zip(self._spans, self.arrays, strict=True)
        ]


def to_device(device: torch.device, *arrays: NDArray[Any]) -> list[Tensor]:
    if device.type == "cpu" or not arrays:
        return list(map(torch.from_numpy, arrays))
    parcel = Parcel(device, *((array.shape, array.dtype) for array in arrays))
    for place, array in zip(parcel.arrays, arrays, strict=True):
        place[...] = array
    return parcel.send()


def as_bytes(tensor: Tensor) -> Tensor:
    """A flat view of a contiguous tensor. One that has a single number may have any stride."""
    return tensor.as_strided([tensor.numel()], [1]).view(torch.uint8)


def to_host(*tensors: Tensor) -> list[NDArray[Any]]:
    """Contiguous arrays. That of a tensor which is on the processor may share its memory."""
    found = [each.detach().contiguous() for each in tensors]
    if away := {at: each for at, each in enumerate(found) if not each.is_cpu}:
        # With the widest types first, every part is aligned.
        order = sorted(away, key=lambda at: -away[at].itemsize)
        joined = torch.cat([as_bytes(away[at]) for at in order]).cpu()
        for at, part in zip(order, joined.split([away[at].nbytes for at in order]), strict=True):
            found[at] = part.view(away[at].dtype).view(away[at].shape)
    return [each.numpy() for each in found]
