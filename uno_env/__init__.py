"""A reinforcement-learning environment for the card game UNO."""

import sys
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from uno_env._aliases import AliasFinder, LayerFinder
from uno_env._support.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env import agents, encodings
    from uno_env.cards import action_id, action_name
    from uno_env.envs.aec import env, raw_env
    from uno_env.envs.batch import BatchEnv, BatchStep
    from uno_env.envs.trajectories import Trajectories, seat_trajectories
    from uno_env.errors import IllegalActionError, UnoError
    from uno_env.events import Event
    from uno_env.game.game import Game
    from uno_env.game.view import View
    from uno_env.record.arrays import RecordArrays, record_arrays
    from uno_env.record.record import Record
    from uno_env.rules import Rules

__version__ = "2.0.0.dev0"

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
        "BatchEnv": "envs.batch",
        "BatchStep": "envs.batch",
        "Event": "events",
        "Game": "game",
        "IllegalActionError": "errors",
        "Record": "record",
        "RecordArrays": "record.arrays",
        "Rules": "rules",
        "Trajectories": "envs.trajectories",
        "UnoError": "errors",
        "View": "game",
        "action_id": "cards",
        "action_name": "cards",
        "env": "envs.aec",
        "raw_env": "envs.aec",
        "record_arrays": "record.arrays",
        "seat_trajectories": "envs.trajectories",
        "agents": None,
        "encodings": None,
    },
)

sys.meta_path.insert(0, LayerFinder())
sys.meta_path.append(AliasFinder())

gymnasium.register(
    "Uno-v0",
    entry_point="uno_env.agents.envs.seats:SeatEnv",
    vector_entry_point="uno_env.agents.envs.vector_env:SeatVectorEnv",
)
if hasattr(pettingzoo, "register"):  # Older versions have no registry.
    pettingzoo.register("aec", "uno_env/uno-v0", "uno_env.envs.aec:raw_env")
