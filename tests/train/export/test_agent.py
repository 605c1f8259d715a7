import json
import pickle
from pathlib import Path

import onnx
import pytest

from uno_env import Game, UnoError, agents
from uno_env.train.export.model import onnx_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
STORED = FIXTURES / "onnx" / "player.onnx"


def outcome(agent):
    result = agents.evaluate(agent, games=40, seed=3, workers=1)
    return result.win_rate, result.mean_points


def with_header(path, **changes):
    model = onnx.load(STORED)
    header = json.loads(model.metadata_props[0].value) | changes
    onnx.helper.set_model_props(model, {"uno_env": json.dumps(header)} if changes else {})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("sample", ["true", "false", "bluffs"])
def test_a_model_draws_its_moves_as_the_exported_player_did(sample, tmp_path):
    # A young network has no ties, which another order of sums could break otherwise.
    player = f"{FIXTURES / 'run'}:sample={sample}"
    onnx.save(onnx_model(agents.load(player)), path := tmp_path / "player.onnx")
    assert outcome(path) == outcome(f"{STORED}:sample={sample}") == outcome(player)


def test_a_stored_model_plays_here_and_in_another_process():
    agent, network = agents.load(STORED), agents.load(FIXTURES / "run")
    assert agent.name == str(STORED)
    assert outcome(pickle.loads(pickle.dumps(agent))) == outcome(network)
    view = (game := Game(seed=0)).view(game.current_player)
    assert agent.win_estimate(view) == pytest.approx(network.win_estimate(view), abs=1e-5)


def test_code_runs_only_if_the_caller_names_it(tmp_path):
    (code := tmp_path / "own.py").write_text("def encode(view): return view.observation()")
    with pytest.raises(UnoError, match="doesn't have"):
        agents.load(with_header(tmp_path / "named.onnx", encoding=f"{code}:encode"))
    path = with_header(tmp_path / "own.onnx", encoding="custom")
    with pytest.raises(UnoError, match=r":encoding=my_net\.py:encode"):
        agents.load(path)
    assert outcome(f"{path}:encoding={code}:encode") == outcome(STORED)


def test_other_files_and_options_are_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(STORED.read_bytes()[:999])
    for spec, message in [
        (tmp_path / "cut.onnx", "cut.onnx: This isn't an ONNX model"),
        (with_header(tmp_path / "foreign.onnx"), "isn't from uno export"),
        (with_header(tmp_path / "newer.onnx", version=99), "Upgrade uno-env"),
        (f"{STORED}:sample=often", "sample must be"),
        (f"{STORED}:encoding=planes", "reads 'standard'"),
    ]:
        with pytest.raises(UnoError, match=message):
            agents.load(spec)
    with pytest.raises(UnoError, match="an ONNX model already"):
        onnx_model(agents.load(STORED))
