"""Players of the game, and the arena that measures them. Nothing here needs torch."""

from typing import TYPE_CHECKING

from uno_env.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.agents.base import Agent, AgentError, BatchAgent
    from uno_env.agents.loading import load
    from uno_env.agents.neural import NetworkAgent
    from uno_env.agents.seats import SeatEnv
    from uno_env.agents.vector_env import SeatVectorEnv
    from uno_env.agents.text import TextAgent

__all__ = [
    "Agent",
    "AgentError",
    "BatchAgent",
    "NetworkAgent",
    "SeatEnv",
    "SeatVectorEnv",
    "TextAgent",
    "load",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Agent": "base",
        "AgentError": "base",
        "BatchAgent": "base",
        "NetworkAgent": "neural",
        "SeatEnv": "seats",
        "SeatVectorEnv": "vector_env",
        "TextAgent": "text",
        "load": "loading",
    },
)
