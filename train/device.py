"""Choosing the device that a run's networks are on."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from uno_env.errors import UnoError, short_repr
from uno_env.train.hardware import device_name


def checked_device(setting: str, local_rank: int = 0) -> torch.device:
    """Under `cuda`, the workers on a machine take its GPUs in turn."""
    try:
        device = torch.device(device_name(setting))
        if device.type == "cuda" and local_rank:
            index = ((device.index or 0) + local_rank) % max(torch.cuda.device_count(), 1)
            device = torch.device("cuda", index)
        (trial := torch.zeros(1, device=device)).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise UnoError(
            f"torch can't use the device {short_repr(setting)} ({reason}). Use cpu."
        ) from None
    return trial.device


@contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's own generators, which first weights and dropout draw on, for the block only.

    Meanwhile a user's `.cuda()` means this worker's GPU, and not the first.
    """
    is_gpu = device.type in ("cuda", "mps")
    with (
        torch.cuda.device(device) if device.type == "cuda" else nullcontext(),
        torch.random.fork_rng([device] * is_gpu, device_type=device.type if is_gpu else "cuda"),
    ):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield
