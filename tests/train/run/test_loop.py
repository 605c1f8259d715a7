import errno
import json
import os
import random
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_run import load_checkpoint, tiny_config

from uno_env import UnoError, agents
from uno_env.cli import main
from uno_env.train import TrainConfig, resume, train
from uno_env.train.league.collector import Collector
from uno_env.train.league.group import ALONE
from uno_env.train.learner import Learner
from uno_env.train.run import folder as files
from uno_env.train.run.checkpoint import save_checkpoint

STORED_RUN = Path(__file__).parents[2] / "fixtures" / "run"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train(tiny_config(tmp_path_factory.mktemp("runs") / "año 1"), progress=False)


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def assert_unbroken(run):
    metrics = files.read_metrics(run.folder)
    assert metrics["update"] == list(range(1, len(metrics["update"]) + 1))
    assert metrics["steps"][-1] == run.steps >= run.config.steps
    assert np.diff(metrics["learning_rate"]).max() < 0
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in logged] == metrics["steps"]


def interfere(monkeypatch, update, action):
    """Call `action(learner)` once, before an update."""
    improve = Learner.improve

    def improve_after(learner, *hook):
        if learner.updates + 1 == update:
            monkeypatch.setattr(Learner, "improve", improve)
            action(learner)
        return improve(learner, *hook)

    monkeypatch.setattr(Learner, "improve", improve_after)


def test_a_run_folder_explains_itself(finished):
    folder = finished.folder
    assert TrainConfig.load(folder / "config.toml") == tiny_config()
    versions = json.loads((folder / "run.json").read_text())["versions"]
    assert versions["torch"] in (torch.__version__, torch.__version__.partition("+")[0])
    evaluation = json.loads((folder / "evaluation.json").read_text())
    assert [each["against"] for each in evaluation] == [["random"], ["heuristic_v1"]]
    assert (folder / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert agents.load(folder).metadata["training"]["steps"] == finished.steps
    assert_unbroken(finished)


def test_the_seed_alone_fixes_the_weights(finished, tmp_path):
    def global_chance():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    torch.manual_seed(123)
    before = global_chance()
    same = train(tiny_config(tmp_path / "same"), progress=False)
    assert global_chance() == before
    assert weights(same.folder) == weights(finished.folder)
    other = train(tiny_config(tmp_path / "other", seed=finished.config.seed + 1), progress=False)
    biases = (agents.load(run.folder)._network.tensors["summary.bias"] for run in (same, other))
    assert not np.allclose(*biases)


def test_no_run_is_overwritten(finished, tmp_path, monkeypatch):
    with pytest.raises(UnoError, match="already holds a run"):
        train(tiny_config(finished.folder))
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    with pytest.raises(UnoError, match="isn't an empty folder"):
        train(tiny_config(tmp_path))
    with files.new_run(tiny_config()) as first, files.new_run(tiny_config()) as second:
        assert first != second


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"opponents": "heurstic"}, "heuristic"),
        ({"eval_against": "nobody"}, "nobody"),
        ({"device": "abacus"}, "Use cpu"),
        ({"init": "random"}, "has no weights"),
        ({"init": "champion", "encoding": "standard_no_rules"}, "Set encoding"),
    ],
)
def test_a_mistake_leaves_no_folder(tmp_path, changes, message):
    with pytest.raises(UnoError, match=message):
        train(tiny_config(tmp_path / "run", **changes))
    assert not (tmp_path / "run").exists()


def test_init_starts_from_the_given_weights_and_size(finished, tmp_path):
    config = tiny_config(tmp_path, init=str(finished.folder), width=20, learning_rate=1e-9, seed=5)
    runs = (finished, train(config, progress=False))
    before, after = (agents.load(run.folder)._network.tensors for run in runs)
    np.testing.assert_allclose(after["color_in.weight"], before["color_in.weight"], atol=1e-6)
    assert TrainConfig.load(tmp_path / "config.toml").width == finished.config.width


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_a_checkpoint_holds_optimiser_league_schedule_and_chance(tmp_path, optimizer):
    learner = Learner(tiny_config(optimizer=optimizer))
    learner.improve()
    save_checkpoint(tmp_path / "first", learner)
    restored = load_checkpoint(tmp_path / "first", learner.config)
    # Given the same fresh deals, the two go on alike.
    learner.league.choose_snapshots()
    learner.collector = Collector(
        learner.config, learner.network, learner._behaviour, learner.league, ALONE, learner.device
    )
    assert (
        learner.improve()["learning_rate"]
        == restored.improve()["learning_rate"]
        < learner.config.learning_rate
    )
    learner.seconds = restored.seconds
    save_checkpoint(tmp_path / "first", learner)
    save_checkpoint(tmp_path / "second", restored)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize(
    ("stored", "optimizer"), [("run", "Adam"), ("custom_run/run", "Adam"), ("soap_run", "Soap")]
)
def test_a_stored_run_goes_on_with_the_optimiser_that_it_had(
    stored, optimizer, tmp_path, monkeypatch
):
    fixtures = Path(__file__).parents[2] / "fixtures"
    monkeypatch.chdir(tmp_path)
    shutil.copy(fixtures / "custom_run" / "my_net.py", tmp_path)
    config = TrainConfig.load(fixtures / stored / files.CONFIG)
    learner = load_checkpoint(fixtures / stored / files.CHECKPOINT, config)
    assert type(learner.updater.optimizer).__name__ == optimizer
    assert learner.improve()["value_loss"] > 0


@pytest.mark.parametrize(
    ("numbers", "stop"),
    [([signal.SIGINT], KeyboardInterrupt), ([signal.SIGTERM] * 2, SystemExit)],  # as from `timeout`
)
def test_a_signal_saves_the_update_under_way(tmp_path, monkeypatch, numbers, stop):
    interfere(monkeypatch, 3, lambda _: list(map(signal.raise_signal, numbers)))
    config = tiny_config(tmp_path, checkpoint_seconds=1000)
    with pytest.raises(stop):
        train(config, progress=False)
    assert load_checkpoint(tmp_path / files.CHECKPOINT, config).updates == 3
    assert_unbroken(resume(tmp_path, progress=False))


def test_a_run_keeps_others_out_and_resumes_from_what_a_kill_would_leave(tmp_path, monkeypatch):
    def copy_the_folder(_):
        with pytest.raises(UnoError, match="Another process"):
            resume(tmp_path / "run")
        shutil.copytree(tmp_path / "run", tmp_path / "killed")

    interfere(monkeypatch, 4, copy_the_folder)
    config = tiny_config(tmp_path / "run", checkpoint_seconds=1000, eval_games=0)
    train(config, progress=False)
    assert load_checkpoint(tmp_path / "killed" / files.CHECKPOINT, config).updates == 1
    assert files.read_metrics(tmp_path / "killed")["update"] == [1, 2, 3]
    assert_unbroken(resume(tmp_path / "killed", progress=False))


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_disk(learner):
        calls = iter(range(10))

        def sync(descriptor):
            if next(calls) > 0:  # the row of metrics still fits
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", sync)

    interfere(monkeypatch, 3, fill_disk)
    with pytest.raises(UnoError, match=r"checkpoint\.safetensors: No space left"):
        train(tiny_config(tmp_path), progress=False)
    monkeypatch.undo()
    assert load_checkpoint(tmp_path / files.CHECKPOINT, tiny_config()).updates == 2
    assert_unbroken(resume(tmp_path, progress=False))


@pytest.mark.parametrize("layer", ["value_out", "color_out"])
def test_a_loss_that_is_not_finite_stops_with_the_last_good_checkpoint(
    tmp_path, monkeypatch, layer
):
    interfere(monkeypatch, 3, lambda learner: learner.network.module[layer].bias.data.fill_(np.nan))
    with pytest.raises(UnoError, match="finite in update 3"):
        train(tiny_config(tmp_path), progress=False)
    assert load_checkpoint(tmp_path / files.CHECKPOINT, tiny_config()).updates == 2


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (files.CHECKPOINT, lambda content: content[:-10], "cut off"),
        (files.CHECKPOINT, lambda content: b"", "empty"),
        (files.CHECKPOINT, lambda content: content.replace(b'n\\": 2', b'n\\": 3'), "Upgrade"),
        (files.CHECKPOINT, lambda content: content.replace(b"named", b"nomad"), "damaged"),
        (files.CHECKPOINT, lambda content: content.replace(b"policy/", b"police/"), "damaged"),
        (files.METRICS, lambda content: content[: content.index(b"\n2,") + 1], "lacks some"),
        (files.METRICS, lambda content: content[:-3], "lacks some"),
        (files.METRICS, lambda content: content.replace(b",", b";"), "table of numbers"),
        (files.CHECKPOINT, lambda content: content.replace(b"standard", b"stranger"), "encoding"),
        (files.CONFIG, lambda content: content.replace(b'"random"', b'"gone.py"'), "gone.py"),
        (files.RUN, lambda content: content.replace(b'n": 1', b'n": 2'), "Upgrade"),
    ],
)
def test_a_spoiled_file_is_named(finished, tmp_path, name, spoil, message):
    path = shutil.copytree(finished.folder, tmp_path / "run") / name
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UnoError, match=f"{name}: .*{message}"):
        resume(path.parent)


def test_a_finished_run_goes_on_with_more_steps_and_keeps_its_columns(
    finished, tmp_path, monkeypatch, pictures
):
    folder = shutil.copytree(finished.folder, tmp_path / "run")
    config, metrics = folder / files.CONFIG, folder / files.METRICS
    config.write_text(config.read_text().replace("steps = 1000", "steps = 1500"))
    # As another release might have named a column, and as a spreadsheet saves it.
    text = metrics.read_text().replace("approx_kl", "divergence")
    metrics.write_text(text, encoding="utf-8-sig", newline="\r\n")
    before, seen = files.read_metrics(folder)["update"], []
    interfere(monkeypatch, len(before) + 1, lambda _: seen.extend(folder.iterdir()))

    assert resume(folder, progress=False).steps >= 1500
    assert seen and folder / files.EVALUATION not in seen
    after = files.read_metrics(folder)
    assert np.isnan(after["divergence"][len(before) :]).all()
    assert np.isnan(after["approx_kl"]).tolist() == [each in before for each in after["update"]]
    assert len(list(folder.iterdir())) == len(list(finished.folder.iterdir()))  # nothing piles up


def test_a_run_against_an_object_resumes_once_its_config_says_where_that_is(tmp_path):
    config = tiny_config(tmp_path, opponents=[agents.load("greedy")], steps=300)
    with files.new_run(config):
        pass
    with pytest.raises(UnoError, match=r"config\.toml: .*like my_bot\.py:Bot"):
        resume(tmp_path)
    path = tmp_path / files.CONFIG
    path.write_text(path.read_text().replace("<ScriptedAgent object>", "greedy"))
    assert_unbroken(resume(tmp_path, progress=False))


def test_a_folder_that_merely_has_a_config_is_left_alone(tmp_path):
    (tmp_path / files.CONFIG).write_text("steps = 300")
    (tmp_path / files.METRICS).write_text("mine")
    with pytest.raises(UnoError, match="isn't a run folder"):
        resume(tmp_path)
    assert (tmp_path / files.METRICS).read_text() == "mine"


def test_a_run_that_the_first_release_stored_plays_and_resumes(tmp_path):
    folder = shutil.copytree(STORED_RUN, tmp_path / "run")
    stored = files.read_metrics(folder)["steps"]
    assert agents.load(folder).metadata["training"]["steps"] == stored[-1]
    steps = resume(folder, progress=False).steps
    assert files.read_metrics(folder)["steps"][: len(stored)] == stored
    assert steps > stored[-1]


def test_kept_players_are_named_by_step_and_one_tournament_rates_them(tmp_path):
    run = train(tiny_config(tmp_path, keep_every=400, steps=1200, eval_games=0), progress=False)
    players = [tmp_path / "players" / f"{step}.safetensors" for step in (400, 800, 1200)]
    assert set((tmp_path / "players").iterdir()) == set(players)
    steps = [agents.load(player).metadata["training"]["steps"] for player in players]
    assert 400 <= steps[0] < 800 <= steps[1] < 1200 <= steps[2] == run.steps
    assert main(["tournament", *map(str, players), "--games", "30", "--workers", "1"]) == 0


def test_a_run_starts_from_its_positions_and_keeps_them(tmp_path):
    endgame = {"hands": [["red 1"], ["red 2"], ["red 3"]], "top": "red 5"}
    (file := tmp_path / "endgames.json").write_text(json.dumps([endgame]))
    config = tiny_config(tmp_path / "run", rules="simple", positions=file, steps=300, eval_games=30)
    run = train(config, progress=False)
    assert max(files.read_metrics(run.folder)["game_length"]) < 2
    assert run.results[0].to_act is not None

    file.unlink()
    moved = run.folder.rename(tmp_path / "moved")
    assert resume(moved, progress=False).config.positions == [endgame]


def test_an_opponent_that_changes_the_working_folder_loses_no_file(tmp_path, monkeypatch):
    def wanderer(view):
        os.chdir(tmp_path / "elsewhere")
        return view.legal_actions[0]

    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    run = train(tiny_config("run", opponents=[wanderer], steps=600), progress=False)
    assert run.folder.absolute() == tmp_path / "run"
    assert_unbroken(run)
