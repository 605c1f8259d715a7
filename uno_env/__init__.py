"""A reinforcement-learning environment for the card game UNO."""

import sys
import time

import gymnasium
import lazy_loader
import pettingzoo

from uno_env._aliases import LayerFinder
from uno_env.stored.pickled_modules import PickledModuleFinder

__version__ = "2.0.0"
_IMPORTED_AT = time.time()  # The package's other modules may load much later.

# Names load on first use, so that `uno --help` doesn't wait for numba or torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

sys.meta_path.insert(0, LayerFinder())
sys.meta_path.append(PickledModuleFinder(__version__))

gymnasium.register(
    "Uno-v0",
    entry_point="uno_env.agents.envs.seats:SeatEnv",
    vector_entry_point="uno_env.agents.envs.vector_env:SeatVectorEnv",
)
if hasattr(pettingzoo, "register"):  # Older versions have no registry.
    pettingzoo.register("aec", "uno_env/uno-v0", "uno_env.envs.aec:raw_env")
