"""A training run: its loop, its folder, its checkpoints and its reports."""

from typing import TYPE_CHECKING

from uno_env._support.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.train.run.loop import Run, resume, train

__all__ = ["Run", "resume", "train"]

__getattr__, __dir__ = lazy_exports(__name__, dict.fromkeys(__all__, "loop"))
