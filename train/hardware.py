"""The settings that suit a device. It imports torch only to find out what `auto` stands for."""

import math
import os
from collections.abc import Mapping
from typing import Any

from uno_env.rules import Rules

_SIZES = {"games": 512, "rollout_size": 16_384, "batch_size": 2048}
# A call costs a GPU as long as thousands of rows do, so its sizes are this many times as large.
_LEAST_GPU_SCALE, _MOST_GPU_SCALE = 2, 16
_MOST_MPS_SCALE = 4  # It may get the gradient of 32,767 rows wrong, and has little memory.
# They grow no further than leaves a run this many updates. Fewer would make a weaker player.
_FEWEST_UPDATES = 120
_GPU_STEPS_A_MINUTE = 10_000_000  # a cautious guess, for a run that is limited by time
_MOST_THREADS = 8
_SMALL_TABLE = 4


def device_name(setting: str) -> str:
    """The setting, with `auto` as the best device here."""
    if (name := setting.lower()) != "auto":
        return name
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def suited_settings(given: Mapping[str, Any]) -> dict[str, int]:
    """The defaults for a config. Its sizes must fit together, so one that is given fixes all."""
    settings = {"workers": int(given["device"].lower() != "auto"), "threads": 1, **_SIZES}
    has_no_sizes = all(given[name] is None for name in _SIZES)
    is_new_and_ours = given["network"] is None and given["init"] is None
    if has_no_sizes and is_new_and_ours and all(map(_is_short, given["rules"])):
        settings["games"] *= 2
    if all(given[name] is not None for name in settings):
        return settings
    if (kind := device_name(given["device"]).partition(":")[0]) == "cpu":
        return settings
    from uno_env.agents.arena.execution.executors import count_cores  # It is slow to import.

    # torchrun sets the count of workers itself.
    if given["workers"] in (None, 0, 1) and os.getenv("LOCAL_WORLD_SIZE", "1") == "1":
        settings["threads"] = min(count_cores(), _MOST_THREADS)
    if has_no_sizes:
        limits = (given["steps"], given["minutes"] and given["minutes"] * _GPU_STEPS_A_MINUTE)
        room = min(filter(None, limits), default=1) / _FEWEST_UPDATES / _SIZES["rollout_size"]
        most = _MOST_MPS_SCALE if kind == "mps" else _MOST_GPU_SCALE
        scale = min(max(2 ** math.floor(math.log2(room)), _LEAST_GPU_SCALE), most)
        settings |= {name: scale * settings[name] for name in _SIZES}
    return settings


def _is_short(rules: Rules) -> bool:
    """More games share Python's cost of a step, but the first of them end later in the run."""
    return rules.scoring == "none" and rules.players <= _SMALL_TABLE
