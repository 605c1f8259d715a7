"""A reinforcement-learning environment for the card game UNO."""

from typing import TYPE_CHECKING

import gymnasium

from uno_env.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env import agents, encodings
    from uno_env.aec import env, raw_env
    from uno_env.batch import BatchEnv, BatchStep
    from uno_env.cards import action_id, action_name
    from uno_env.demonstrations import RecordArrays, record_arrays
    from uno_env.errors import IllegalActionError, UnoError
    from uno_env.events import Event
    from uno_env.game import Game
    from uno_env.record import Record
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
    "Record",
    "RecordArrays",
    "Rules",
    "Trajectories",
    "UnoError",
    "View",
    "action_id",
    "action_name",
    "agents",
    "encodings",
    "env",
    "raw_env",
    "record_arrays",
    "seat_trajectories",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "BatchEnv": "batch",
        "BatchStep": "batch",
        "Event": "events",
        "Game": "game",
        "IllegalActionError": "errors",
        "Record": "record",
        "RecordArrays": "demonstrations",
        "Rules": "rules",
        "Trajectories": "trajectories",
        "UnoError": "errors",
        "View": "view",
        "action_id": "cards",
        "action_name": "cards",
        "env": "aec",
        "raw_env": "aec",
        "record_arrays": "demonstrations",
        "seat_trajectories": "trajectories",
        "agents": None,
        "encodings": None,
    },
)

gymnasium.register(
    "Uno-v0",
    entry_point="uno_env.agents.seats:SeatEnv",
    vector_entry_point="uno_env.agents.vector_env:SeatVectorEnv",
)
