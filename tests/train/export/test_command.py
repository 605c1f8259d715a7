import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from uno_env import BatchEnv, Rules, agents
from uno_env.cli import main
from uno_env.rules import PRESETS

FIXTURES = Path(__file__).parents[2] / "fixtures"


def session(path):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # By default it reports its use to its maker.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def exported(agent, folder):
    assert main(["export", str(agent), "--onnx", str(folder / "player.onnx")]) == 0
    onnx.checker.check_model(folder / "player.onnx", full_check=True)
    return session(folder / "player.onnx")


@pytest.fixture(scope="module")
def positions():
    """10,000 of the champion's own choices, under every preset, at small and large tables."""
    rules = [Rules.preset(name, players=players) for name in PRESETS for players in (2, 4, 10)]
    games, champion = BatchEnv(rules, 200, seed=5, skip_forced=True), agents.load("champion")
    steps = [games.reset()]
    while len(steps) < 50:
        chances = champion.predict(steps[-1].observation, steps[-1].action_mask)[0]
        steps.append(games.step(chances.argmax(1)))
    names = ("observation", "action_mask")
    return {name: np.concatenate([getattr(step, name) for step in steps]) for name in names}


def test_onnxruntime_picks_the_champions_move(positions, tmp_path):
    probabilities, values = exported("champion", tmp_path).run(
        ["probabilities", "value"], positions
    )
    expected, expected_values = agents.load("champion").predict(*positions.values())
    chance_of_its_pick = expected[np.arange(10_000), probabilities.argmax(1)]
    assert (chance_of_its_pick > expected.max(1) - 1e-5).all()  # Two colours can tie.
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)
    np.testing.assert_allclose(values, expected_values, atol=1e-4)
    assert not probabilities[positions["action_mask"] == 0].any()


def test_an_export_is_like_the_stored_one(positions, tmp_path):
    def interface(model):
        ends = [
            (each.name, each.type, each.shape) for each in model.get_inputs() + model.get_outputs()
        ]
        header = json.loads(model.get_modelmeta().custom_metadata_map["uno_env"])
        # The stored one names no rules, and lacks two keys that have these defaults.
        return ends, {"sample": False, "actions": 82} | header | {"rules": None}

    stored, new = session(FIXTURES / "onnx" / "player.onnx"), exported(FIXTURES / "run", tmp_path)
    assert interface(new) == interface(stored)
    batch = {name: each[:50].copy() for name, each in positions.items()}
    batch["action_mask"][0] = 0
    for found, expected in zip(new.run(None, batch), stored.run(None, batch), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert not new.run(None, batch)[0][0].any()


def test_a_file_is_replaced_only_when_told(tmp_path, capsys):
    (path := tmp_path / "player.onnx").write_text("mine")
    command = ["export", str(FIXTURES / "run"), "--onnx", str(path)]
    assert main(command) == 2 and path.read_text() == "mine"
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0 and onnx.load(path).graph.node


def test_our_weights_need_no_torch(tmp_path):
    script = (
        "import sys; sys.modules['torch'] = None; from uno_env.cli import main; "
        "sys.exit(main(['export', 'champion', '--onnx', 'player.onnx']) "
        "or main(['eval', 'player.onnx', '--games', '2']))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "player.onnx").exists()


@pytest.mark.parametrize(
    ("agent", "target", "message"),
    [
        ("heuristic", "player.onnx", "is no trained network"),
        ("net.safetensors", "net.safetensors", "the player's own file"),
        ("champion", "missing/player.onnx", "missing"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(
    agent, target, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("net.safetensors").write_bytes(
        weights := (FIXTURES / "run/weights.safetensors").read_bytes()
    )
    assert main(["export", agent, "--onnx", target]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [weights]
