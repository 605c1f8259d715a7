"""Stored models still play after an action is appended, as docs/architecture.md says to."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests" / "fixtures"
LAST_ACTIONS = '    *(f"swap {distance}" for distance in range(1, MAX_PLAYERS)),\n'
MODELS = ["champion_v1", str(FIXTURES / "run"), str(FIXTURES / "stable_baselines3" / "model.zip")]

OPINIONS = """
import json, sys
import numpy as np, onnx.reference, torch
from uno_env import Game, agents
from uno_env.cards import NUM_ACTIONS
from uno_env.train import ColorSharingPolicy
from uno_env.train.export.model import onnx_model

def opinions(models):
    hands = [["red 5", "red skip", "blue 7", "wild", "+4"], ["green 1", "green 2"]]
    view = Game.from_position("official", hands, "red 7").view(0)
    # Any new action is legal beside the old ones in the first row, and alone in the second.
    masks = np.zeros((2, NUM_ACTIONS), np.int8)
    masks[0, view.legal_actions] = masks[:, 82:] = 1
    observations = np.stack([view.observation()] * 2)
    found = {}
    for name in models:
        agent = agents.load(name)
        found[name] = [agent.act(view), agent.predict(observations, masks)[0].tolist()]
    policy = ColorSharingPolicy.from_weights("champion_v1")
    chances = policy._log_probs_and_value(torch.tensor(observations), masks)[0].exp()
    found["torch"] = [None, chances.tolist()]
    model = onnx.reference.ReferenceEvaluator(onnx_model(agents.load(models[1])))
    inputs = {"observation": observations, "action_mask": masks}
    found["onnx"] = [None, model.run(None, inputs)[0].tolist()]
    return found
"""


def test_stored_models_play_the_same_and_take_a_new_action_only_when_they_must(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "uno_env", tmp_path / "uno_env", symlinks=True, ignore=skipped)
    for layer in ("agents", "train"):
        shutil.copytree(ROOT / layer, tmp_path / layer, ignore=skipped)
    cards = tmp_path / "uno_env" / "cards" / "ids.py"
    source = cards.read_text("utf-8")
    assert source.count(LAST_ACTIONS) == 1
    cards.write_text(source.replace(LAST_ACTIONS, f'{LAST_ACTIONS}    "resign",\n'), "utf-8")

    # With the JIT off, the changed copy has nothing to compile.
    script = f"{OPINIONS}\nprint(json.dumps(opinions(sys.argv[1:])))"
    done = subprocess.run(
        [sys.executable, "-c", script, *MODELS],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    exec(OPINIONS, here := {})
    before = here["opinions"](MODELS)
    for name, (action, (beside_old, alone)) in json.loads(done.stdout).items():
        assert action == before[name][0]
        assert beside_old == pytest.approx([*before[name][1][0], 0], abs=1e-5)
        assert alone == pytest.approx([0] * 82 + [1])
