"""The tuned build, stock numba and plain Python play the same games."""

import os
import subprocess
import sys

import pytest

GAMES = """
import hashlib
import random

from uno_env import Game, Rules
from uno_env.rules import PRESETS

digest, chance = hashlib.sha256(), random.Random(0)
for seed, preset in enumerate(PRESETS):
    game = Game(Rules.preset(preset, players=2 + seed % 3, hand_size=4, target_score=30), seed)
    while not game.is_over:
        legal = game.legal_actions()
        game.step(chance.choice(legal) if chance.random() < 0.2 else legal[0])
        digest.update(game._states.tobytes())
print(digest.hexdigest())
"""
# The cut takes a game's record, its table of cards and our intrinsics, and compiles in seconds.
CUTS = """
from uno_env import Rules
from uno_env.engine.single import cut_for_dealer
from uno_env.engine.state import blank_state

print([cut_for_dealer(blank_state(Rules(players=10), None), seed) for seed in range(20)])
"""
# As a new numba might, this renames a private method that we override, along with its callers.
RENAME_AN_INTERNAL = """
import inspect

from numba.core import codegen

library = codegen.CPUCodeLibrary
library._optimize_module = library._optimize_final_module
del library._optimize_final_module
source = inspect.getsource(library.finalize).replace("_optimize_final_", "_optimize_")
exec("if True:\\n" + source, vars(codegen), renamed := {})
library.finalize = renamed["finalize"]
"""


def run(script, **variables):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_DISABLE_JIT"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout, done.stderr
    return done.stdout, done.stderr


@pytest.mark.parametrize(
    "script", [CUTS, pytest.param(GAMES, marks=pytest.mark.slow_build)], ids=["cuts", "games"]
)
def test_with_an_internal_of_numba_renamed_the_results_are_the_same_after_one_warning(script):
    # Optimising would only lengthen the test.
    results, warnings = run(RENAME_AN_INTERNAL + script, NUMBA_OPT="0", PYTHONWARNINGS="always")
    assert run(script) == (results, "")
    assert warnings.count("Warning") == 1
    assert "has changed in a part that uno-env relies on" in warnings


def test_with_the_jit_off_the_games_are_the_same():
    games, warnings = run(GAMES, NUMBA_DISABLE_JIT="1")
    assert run(GAMES) == (games, "") and not warnings
