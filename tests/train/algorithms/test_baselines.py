"""Every baseline learns, resumes and is saved as it plays."""

import ast
import inspect
import signal

import numpy as np
import pytest
from tiny_run import tiny_config

from uno_env import Game, UnoError, agents
from uno_env.train import resume, train
from uno_env.train.algorithms.base import epsilon_greedy
from uno_env.train.config import ALGORITHMS
from uno_env.train.learner import Learner
from uno_env.train.run.checkpoint import Checkpoint, save_checkpoint
from uno_env.train.run.folder import read_metrics

OTHERS = [name for name in ALGORITHMS if name != "ppo"]
# Skipping first wins. Playing the number first lets the other go out.
PUZZLE = {"hands": [["red 1", "red skip"], ["red 3"]], "top": "red 5"}


def puzzle_view():
    return Game.from_position("simple", **PUZZLE).view(0)


@pytest.mark.parametrize("algorithm", OTHERS)
def test_it_learns_the_one_winning_move(algorithm):
    settings = {"rules": "simple", "positions": [PUZZLE], "opponents": "greedy", "steps": 8000}
    learner = Learner(tiny_config(algorithm=algorithm, **settings))
    assert learner.player().probabilities(puzzle_view())["red skip"] < 0.51
    while learner.progress < 1:
        learner.improve()
    assert learner.player().probabilities(puzzle_view())["red skip"] > 0.55


@pytest.mark.parametrize("algorithm", OTHERS)
def test_a_stopped_run_resumes_and_its_player_is_saved_as_it_plays(algorithm, tmp_path):
    def crash(variables, _):
        if variables["self"].num_timesteps > 600:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)  # The second one saves nothing.
        return True

    config = tiny_config(tmp_path, algorithm=algorithm, teacher="greedy", eval_games=0)
    with pytest.raises(KeyboardInterrupt):
        train(config, progress=False, callback=crash)
    run = resume(tmp_path, progress=False)
    updates = read_metrics(tmp_path)["update"]
    assert run.steps >= config.steps and updates == list(range(1, len(updates) + 1))
    assert agents.load(tmp_path)._sample == run.player._sample == (algorithm in ("mmd", "nfsp"))
    assert not agents.load(f"{tmp_path}:sample=false")._sample


@pytest.mark.parametrize("algorithm", OTHERS)
def test_a_checkpoint_holds_every_network_and_its_optimiser(algorithm, tmp_path):
    learner = Learner(tiny_config(algorithm=algorithm, games=8, rollout_size=128, hand_size=2))
    for _ in range(3):
        learner.improve()
    save_checkpoint(tmp_path / "first", learner)
    restored = Checkpoint.read(tmp_path / "first").learner(learner.config)
    save_checkpoint(tmp_path / "second", restored)
    first, second = (Checkpoint.read(tmp_path / name).groups for name in ("first", "second"))
    assert ("network_1" in first) == (algorithm != "dmc")
    np.testing.assert_equal(first, second)


def test_dmc_waits_for_a_match_to_end_and_can_be_resumed_meanwhile(tmp_path):
    learner = Learner(tiny_config(algorithm="dmc", rules="spanish_house"))
    assert "q_loss" not in learner.improve()
    save_checkpoint(tmp_path / "checkpoint", learner)
    assert Checkpoint.read(tmp_path / "checkpoint").learner(learner.config).updates == 1


@pytest.mark.parametrize("algorithm", ["mmd", "dmc", "dqn"])
def test_it_takes_a_network_with_memory(algorithm):
    learner = Learner(tiny_config(algorithm=algorithm, network="user_networks:Remembering"))
    metrics = [learner.improve() for _ in range(3)][-1]
    assert metrics.get("q_loss", metrics.get("value_loss")) > 0


def test_nfsp_refuses_a_network_with_memory():
    with pytest.raises(UnoError, match="without memory"):
        Learner(tiny_config(algorithm="nfsp", network="user_networks:Remembering"))


def test_nfsp_imitates_no_exploring_move():
    learner = Learner(tiny_config(algorithm="nfsp:epsilon=0.4:anticipation=1"))
    learner.improve()
    responses = learner.algorithm.responses
    assert 0 < len(responses) < learner.collector.rollout.complete
    assert np.exp(responses.log_probs[: len(responses)]).min() > 0.6


def test_mmds_bonus_is_smaller_in_a_longer_game_and_falls():
    def bonuses(rules):
        learner = Learner(tiny_config(algorithm="mmd", rules=rules))
        while learner.progress < 1:
            learner.improve()
            yield learner.algorithm.bonus

    short, long = list(bonuses("tiny")), list(bonuses("simple"))
    assert short[0] > 2 * short[-1] and sum(short) > 3 * sum(long)


def test_epsilon_is_shared_among_the_legal_actions():
    masks = np.array([[True, True, False, True]])
    scores = np.array([[0, 5, -np.inf, 1]], np.float32)
    assert np.exp(epsilon_greedy(scores, masks, 0.3))[0] == pytest.approx([0.1, 0.8, 0, 0.1])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_uses_no_private_name(algorithm):
    kind = type(Learner(tiny_config(algorithm=algorithm)).algorithm)
    nodes = ast.walk(ast.parse(inspect.getsource(inspect.getmodule(kind))))
    assert not [
        node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr[0] == "_"
    ]
