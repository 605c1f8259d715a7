"""Trained networks as players, and the files that hold their weights."""

from typing import TYPE_CHECKING

from uno_env._support.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.agents.neural.agent import NetworkAgent

__all__ = ["NetworkAgent"]

__getattr__, __dir__ = lazy_exports(__name__, {"NetworkAgent": "agent"})
