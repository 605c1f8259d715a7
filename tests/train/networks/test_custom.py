import functools
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import user_networks
from tiny_run import load_checkpoint, tiny_config, tiny_flags, trained

from uno_env import Game, Rules, UnoError, agents
from uno_env._support.user_code import find_code
from uno_env.cli import main
from uno_env.train import resume, train
from uno_env.train.networks.custom_file import _path_from
from uno_env.train.run.checkpoint import save_checkpoint

STORED_RUN = Path(__file__).parents[2] / "fixtures" / "custom_run"
SIZES = {"games": 128, "rollout_size": 1024, "batch_size": 256, "learning_rate": 0.01}


class OneAtATime:
    """Makes the arena ask an agent through `act`, and not in batches."""

    def __init__(self, agent):
        self.agent = agent

    def reset(self, seed):
        self.agent.reset(seed)

    def act(self, view):
        return self.agent.act(view)


class Forgetful(OneAtATime):
    def act(self, view):
        self.reset(0)
        return super().act(view)


class Lowest:
    """An opponent of a user's, against which no agent meets a deal twice."""

    def act(self, view):
        return view.legal_actions[0]


def test_a_users_network_beats_random_and_plays_the_same_after_a_reload(tmp_path):
    config = tiny_config(
        tmp_path,
        network="user_networks:Remembering",
        optimizer="soap",
        voluntary_draw=False,  # A short run then wins by a wide margin.
        opponents="random",
        teacher="heuristic",
        teacher_weight=2,
        steps=30_000,
        memory_steps=4,
        eval_against="random",
        eval_games=4000,
        checkpoint_seconds=1000,
        **SIZES,
    )
    run = train(config, progress=False)
    assert run.results[0].interval[0] > 0.5

    reloaded = agents.load(f"{tmp_path}:trust=true")
    players = (run.player, reloaded, OneAtATime(reloaded))
    results = (agents.evaluate(each, Lowest(), players=3, games=12, workers=1) for each in players)
    assert len({(result.win_rate, result.mean_points) for result in results}) == 1


# The first seat wins within three moves only by playing its skip, and then naming the colour of its
# last card with its +4. The encoding shows that colour before the skip, and never again.
PUZZLE = Rules.preset("simple", draw_four="enforced", max_steps=3)
COLORS = ("green", "blue", "yellow")
POSITIONS = [
    {"hands": [["red skip", "+4", f"{color} 1"], ["red 2"]], "top": "red 5"} for color in COLORS
]


def first_glance(view):
    names = " ".join(view.hand) if len(view.hand) == 3 else ""
    return [color in names for color in COLORS]


def puzzles_solved(agent):
    solved = 0
    for position in POSITIONS:
        game = Game.from_position(PUZZLE, **position)
        agent.reset(0)
        while not game.is_over:
            game.step(agent.act(game.view(game.current_player)))
        solved += not game.hand(0)
    return solved


def test_a_network_with_memory_learns_a_task_that_needs_it():
    learner = trained(
        network="user_networks:Remembering",
        encoding=first_glance,
        optimizer="soap",
        rules=[PUZZLE],
        positions=POSITIONS,
        opponents="self",
        mirror_share=1,
        steps=8000,
        games=64,
        batch_size=64,
        learning_rate=0.01,
        entropy=0.3,
        gae_lambda=1,
    )
    assert puzzles_solved(learner.player()) == 3
    assert puzzles_solved(Forgetful(learner.player())) <= 1


@pytest.mark.parametrize(
    "network",
    [
        "user_networks:Remembering:hidden=4",
        "user_networks:Extractor",
        "sb3_contrib.ppo_mask:MlpPolicy",
        functools.partial(user_networks.Plain, hidden=4),
    ],
    ids=["memory", "extractor", "policy", "object"],
)
def test_a_checkpoint_holds_a_users_network_and_its_past_selves(network, tmp_path):
    learner = trained(network=network, encoding="history", steps=400)
    save_checkpoint(tmp_path / "first", learner)
    restored = load_checkpoint(tmp_path / "first", learner.config)
    learner.league.choose_snapshots()  # as restoring does
    save_checkpoint(tmp_path / "first", learner)
    save_checkpoint(tmp_path / "second", restored)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert np.isfinite(restored.improve()["value_loss"])


def test_dropout_follows_the_seed_and_leaves_torchs_generator_alone():
    before = torch.get_rng_state()
    first, second = (trained(network="user_networks:Extractor", steps=300) for _ in range(2))
    assert torch.equal(torch.get_rng_state(), before)
    torch.testing.assert_close(*(each.network.module.state_dict() for each in (first, second)))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A stored run, as somebody else sent it. Its code leaves a mark when it is imported."""
    monkeypatch.chdir(shutil.copytree(STORED_RUN, tmp_path / "sent"))
    return Path("imported.txt")


@pytest.mark.parametrize(
    "command", ["eval run", "train --init run", "train --opponents run", "train --teacher run"]
)
def test_opening_an_untrusted_run_imports_nothing(stored, command, capsys):
    modules = set(sys.modules)
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "my_net.py" in line and "trust=true" in line
    assert not stored.exists()
    assert not [name for name in set(sys.modules) - modules if name.startswith("uno_bot")]


def test_a_stored_run_plays_as_it_did_and_resumes(stored):
    (expected,) = json.loads(Path("run/evaluation.json").read_text())
    rules = Rules.from_dict(expected["rules"])
    result = agents.evaluate("run:trust=true", "random", rules, games=20, workers=1)
    assert stored.exists()
    assert (result.win_rate, result.mean_points) == (expected["win_rate"], expected["mean_points"])
    config = Path("run/config.toml")
    config.write_text(config.read_text().replace("steps = 300", "steps = 900"))
    assert resume("run", progress=False, trust=True).steps >= 900


def test_a_users_network_is_an_opponent_a_teacher_and_a_start(stored):
    player = "run:trust=true"
    flags = tiny_flags(
        out="next", init=player, teacher=player, opponents=player, steps=200, eval_games=0
    )
    assert main(["train", *flags, "--learning-rate", "1e-9"]) == 0
    before, after = (agents.load(each)._network.tensors for each in (player, "next:trust=true"))
    np.testing.assert_allclose(after["head.weight"], before["head.weight"], atol=1e-6)


def test_changed_code_is_warned_of_or_refused(stored, caplog):
    code = Path("my_net.py")
    code.write_text(code.read_text() + "# edited\n")
    agents.load("run:trust=true")
    assert "has changed since" in caplog.text
    code.write_text(code.read_text().replace("memory_size = 2", "memory_size = 3"))
    with pytest.raises(UnoError, match="Use the code that trained them"):
        agents.load("run:trust=true")
    code.unlink()
    with pytest.raises(UnoError, match=r"needs my_net\.py"):
        agents.load("run:trust=true")


SENT_CODE = """
import torch

class Net(torch.nn.Module):
    def __init__(self, observation_shape, num_actions, forgetful=False):
        super().__init__()
        self.layer = torch.nn.Linear(observation_shape[0], num_actions + 1)
        self.scale = torch.randn(observation_shape[0]) if forgetful else 1

    def forward(self, observations):
        outputs = self.layer(observations * self.scale)
        return outputs[:, 1:], outputs[:, 0]
"""


def run_in(project, monkeypatch, network):
    project.mkdir()
    monkeypatch.chdir(project)
    Path("net.py").write_text(SENT_CODE)
    small = {"steps": 200, "keep_every": 200, "eval_games": 0}
    train(tiny_config("runs/mine", network=network(), **small), progress=False)


@pytest.mark.parametrize(
    "network",
    [
        lambda: "net.py:Net",
        lambda: find_code("network", "net.py:Net"),
        lambda: f"{Path.cwd()}/net.py:Net",
        lambda: "net:Net",
    ],
    ids=["file", "class", "absolute", "module"],
)
def test_a_run_that_is_moved_or_sent_finds_its_code(network, tmp_path, monkeypatch, caplog):
    def check_players(run):
        for player in (run, f"{run}/players/200.safetensors"):
            sys.modules.pop("net", None)
            agents.load(f"{player}:trust=true")

    monkeypatch.setattr(sys, "path", list(sys.path))
    run_in(tmp_path / "project", monkeypatch, network)
    for name in ("weights.safetensors", "config.toml"):
        assert tmp_path.name.encode() not in Path("runs/mine", name).read_bytes()
    agents.load(f"{shutil.copy('runs/mine/weights.safetensors', tmp_path)}:trust=true")

    Path("net.py").write_text("raise RuntimeError('edited')")
    check_players("runs/mine")

    monkeypatch.chdir(tmp_path)
    Path("project/runs/mine").rename("sent")
    shutil.rmtree("project")
    check_players("sent")
    config = Path("sent/config.toml")
    config.write_text(config.read_text().replace("steps = 200", "steps = 600"))
    assert resume("sent", progress=False, trust=True).steps >= 600
    check_players("sent")
    sys.modules.pop("net", None)
    assert not caplog.text


@pytest.mark.parametrize(
    ("folder", "file", "path"),
    [
        ("/home/ann/uno/runs/a", "/home/ann/uno/net.py", "../../net.py"),
        ("/scratch/run", "/home/ann/uno/net.py", "~/uno/net.py"),
        ("/home/bob/run", "/home/ann/uno/net.py", "~/uno/net.py"),
        ("/home/ann/run", "/shared/ann/net.py", "net.py"),
    ],
)
def test_a_stored_path_never_spells_out_an_absolute_one(folder, file, path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert _path_from(Path(folder), Path(file)) == path


def test_a_network_that_would_reload_as_another_is_refused_at_the_start(tmp_path, monkeypatch):
    with pytest.raises(UnoError, match="register_buffer"):
        run_in(tmp_path / "project", monkeypatch, lambda: "net.py:Net:forgetful=true")
    assert not Path("runs").exists()


def test_a_network_that_reloads_as_another_is_refused(tmp_path, monkeypatch):
    run_in(tmp_path / "project", monkeypatch, lambda: "net.py:Net")
    for code in Path().rglob("net.py"):
        code.write_text(SENT_CODE.replace("else 1", "else 2"))
    with pytest.raises(UnoError, match="gives other numbers"):
        agents.load("runs/mine:trust=true")


def test_a_class_of_a_script_that_has_ended_is_explained():
    with pytest.raises(UnoError, match="in the script or notebook"):
        find_code("network", "__main__:Gone")
