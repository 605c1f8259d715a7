import numpy as np
import pytest
from mini_game import MINI
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_run import tiny_config
from user_networks import Remembering

from uno_env import UnoError, agents
from uno_env.agents.exact.tree import Replayer, game_tree
from uno_env.train import resume, train
from uno_env.train.run import loop, points
from uno_env.train.run.folder import CURVE, read_metrics
from uno_env.train.run.points import read_points


def test_a_run_logs_and_draws_its_players_exploitability(tmp_path, pictures):
    settings = {"steps": 1500, "exploitability_every": 1000, "checkpoint_seconds": 1000}
    train(tiny_config(tmp_path, rules=MINI, eval_games=0, **settings), progress=False)
    metrics = read_metrics(tmp_path)
    is_measured = np.isfinite(metrics["exploitability"])
    assert is_measured.sum() == 2 < len(is_measured)
    assert [point.games for point in read_points(tmp_path)] == [0, 0, 0]
    for column, options in [("exploitability", ""), ("sampling_exploitability", ":sample=true")]:
        stored = agents.exploitability(f"{tmp_path}{options}", MINI)
        assert metrics[column][-1] == pytest.approx(stored, abs=1e-5)
    with Image.open(tmp_path / CURVE) as picture:
        assert picture.height > 0.8 * picture.width


@pytest.mark.parametrize("killed_at", [1, 3])
def test_a_killed_run_measures_its_saved_player_once_a_point(tmp_path, monkeypatch, killed_at):
    def save_or_die(path, learner):
        if learner.updates == killed_at:
            raise KeyboardInterrupt
        save(path, learner)

    save = loop.save_checkpoint
    measured = {"eval_every": 1, "eval_rules": "simple", "eval_against": "greedy", "players": 3}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_or_die)
        train(tiny_config(tmp_path, algorithm="mmd", steps=700, **measured), progress=False)
    run = resume(tmp_path, progress=False)

    found, metrics = read_points(tmp_path), read_metrics(tmp_path)
    assert [point.steps for point in found] == [0, *metrics["steps"]]
    assert [point.seconds for point in found] == pytest.approx([0, *metrics["seconds"]], abs=0.01)
    assert {point.rules for point in found} == {str(run.results[0].rules)} == {"simple, players=3"}
    seeds = [points._deals_seed(seed, point.steps) for point in found for seed in (0, 1)]
    assert len({0, 1, *seeds}) == len(seeds) + 2
    seed = points._deals_seed(run.config.seed, run.steps)
    stored = agents.evaluate(tmp_path, "greedy", "simple", 3, 20, seed)
    assert found[-1][4:8] == (20, stored.win_rate, *stored.interval)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    logged = events.Scalars("eval/simple, players=3/against greedy")
    assert [event.step for event in logged] == [point.steps for point in found]


def test_a_networks_memory_is_followed_as_in_a_game(tmp_path):
    config = tiny_config(tmp_path, rules=MINI, steps=1, network=Remembering, eval_games=0)
    train(config, progress=False)
    player = agents.load(f"{tmp_path}:trust=true:sample=true")
    states = agents.exact_values(player, MINI)
    # The sampling player may act otherwise than in that history, but its memory is of views alone.
    tree = game_tree(MINI)
    replayer, node = Replayer(tree), tree.choices[0].nodes[tree.choices[0].parents.argmax()]
    view = replayer.view(node)
    forgetful = player.probabilities(view)
    for earlier in replayer.earlier_views(0):
        player.act(earlier)
    [state] = [s for s in states if s.view.information_state() == view.information_state()]
    assert state.probabilities == pytest.approx(player.probabilities(view), abs=1e-6)
    assert state.probabilities != pytest.approx(forgetful, abs=1e-6)


def test_a_game_that_is_too_large_is_refused_before_a_folder_is_made(tmp_path):
    with pytest.raises(UnoError, match=r"exploitability_every needs a small game.*tiny"):
        train(tiny_config(tmp_path / "run", exploitability_every=1000))
    assert not (tmp_path / "run").exists()
