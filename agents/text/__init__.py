"""Language models as players: the prompt, and the reading of a reply."""

from typing import TYPE_CHECKING

from uno_env._support.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.agents.text.agent import TextAgent

__all__ = ["TextAgent"]

__getattr__, __dir__ = lazy_exports(__name__, {"TextAgent": "agent"})
