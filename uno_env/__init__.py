"""A reinforcement-learning environment for the card game UNO.

Names load on first use, so that `uno --help` doesn't wait for numba.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

import gymnasium as _gymnasium

if TYPE_CHECKING:
    from uno_env import agents, encodings
    from uno_env.batch import BatchEnv, BatchStep
    from uno_env.cards import action_id, action_name
    from uno_env.errors import IllegalActionError, UnoError
    from uno_env.events import Event
    from uno_env.game import Game
    from uno_env.rules import Rules
    from uno_env.trajectories import Trajectories, seat_trajectories
    from uno_env.view import View

__version__ = "1.0.0"

__all__ = [
    "BatchEnv",
    "BatchStep",
    "Event",
    "Game",
    "IllegalActionError",
    "Rules",
    "Trajectories",
    "UnoError",
    "View",
    "action_id",
    "action_name",
    "agents",
    "encodings",
    "seat_trajectories",
]

_SUBPACKAGES = ("agents", "encodings")
_HOMES = {
    "BatchEnv": "batch",
    "BatchStep": "batch",
    "Event": "events",
    "Game": "game",
    "IllegalActionError": "errors",
    "Rules": "rules",
    "Trajectories": "trajectories",
    "UnoError": "errors",
    "View": "view",
    "action_id": "cards",
    "action_name": "cards",
    "seat_trajectories": "trajectories",
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return _import_module(f"uno_env.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'uno_env' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"uno_env.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__


_gymnasium.register(
    "Uno-v0",
    entry_point="uno_env.agents.seats:SeatEnv",
    vector_entry_point="uno_env.agents.vector_env:SeatVectorEnv",
)
