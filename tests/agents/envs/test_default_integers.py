"""NumPy 1 on Windows makes 32-bit integers unless told otherwise. Seeds need 64 bits."""

import os
import subprocess
import sys

NARROW_DEFAULTS = """
import sys

import numpy as np


def narrowed(make, dtype_position):
    def narrow(*arguments, **keywords):
        array = make(*arguments, **keywords)
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("uno_env")
        is_typed = "dtype" in keywords or len(arguments) > dtype_position
        is_typed |= any(isinstance(each, np.ndarray | np.generic) for each in arguments)
        fits = array.dtype == np.int64 and (abs(array) < 2**31).all()
        return array.astype(np.int32) if is_ours and fits and not is_typed else array

    return narrow


np.arange, np.array = narrowed(np.arange, 3), narrowed(np.array, 1)
np.full = narrowed(np.full, 2)
"""
GAMES = """
import gymnasium

from uno_env import BatchEnv, Rules, agents

seed, rules = 2**62 + 12345, Rules(hand_size=2, max_steps=30)
batch = BatchEnv(rules, 2, seed)
batch.reset()
vector = gymnasium.make_vec("uno_env:Uno-v0", 2, rules=rules, opponents="random")
vector.reset(seed=seed)
print([(game.hand(0), game.hand(1)) for game in (batch.game(1), vector.game(1))])
print(agents.evaluate("greedy", "random", rules, games=12, seed=seed, workers=1).to_dict())
"""


def test_large_seeds_give_the_same_games(capsys):
    exec(GAMES, {})
    # With the JIT off, nothing has to be compiled for the narrower arrays.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-c", NARROW_DEFAULTS + GAMES]
    assert subprocess.check_output(command, env=environment, text=True) == capsys.readouterr().out
