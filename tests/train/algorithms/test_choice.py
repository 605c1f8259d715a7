"""A user's own algorithm, from its name to its faults."""

from pathlib import Path

import numpy as np
import pytest
from tiny_run import tiny_config, tiny_flags

from uno_env import UnoError
from uno_env.cli import main
from uno_env.train import resume, train
from uno_env.train.learner import Learner
from uno_env.train.run.folder import read_metrics

CODE = """\
import torch
from uno_env.train import PPO

class Mine(PPO):
    beta = 0.1

    def loss(self, outputs, batch):
        spread = batch.legal(outputs.scores).square().mean()
        if self.progress:
            self.log(spread=spread, beta=self.beta)
            {loss}
        return super().loss(outputs, batch) + self.beta * spread

    def behaviour(self, scores, choices):
        if self.progress: {behaviour}
        return scores
"""
SMALL = {"out": "run", "steps": 200, "rollout_size": 64, "eval_games": 0}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write()


def write(**faults):
    Path("mine.py").write_text(CODE.format(**{"loss": "pass", "behaviour": "pass"} | faults))


def test_one_that_ignores_the_teacher_is_told_so():
    write(loss="return spread")
    with pytest.raises(UnoError, match="ignores the teacher"):
        train(tiny_config(algorithm="mine.py:Mine", teacher="greedy", **SMALL), progress=False)


def test_its_options_metrics_and_code_reach_the_run_folder():
    train(tiny_config(algorithm="mine.py:Mine:beta=2", **SMALL), progress=False)
    metrics = read_metrics(Path("run"))
    assert np.isnan(metrics["beta"][0]) and set(metrics["beta"][1:]) == {2}
    assert min(metrics["spread"][1:]) > 0
    assert Path("run/code/mine.py").read_text() == Path("mine.py").read_text()
    with pytest.raises(UnoError, match="add --trust"):
        resume("run")


def test_a_run_folder_may_be_named_as_its_algorithm():
    for out in ("dqn", "again"):
        train(tiny_config(algorithm="DQN:n-steps=1", **SMALL | {"out": out}), progress=False)
    assert resume("again", progress=False).config.algorithm == "dqn:n_steps=1"


@pytest.mark.parametrize(
    ("fault", "line", "message"),
    [
        ({"loss": "1 / 0"}, 11, "ZeroDivisionError"),
        ({"loss": "raise SystemExit"}, 11, "SystemExit"),
        ({"loss": "spread = (-spread).sqrt()"}, 7, "isn't finite"),
        ({"loss": "spread = torch.nan"}, 7, "isn't finite"),
        ({"behaviour": "return scores * float('nan')"}, 14, "no NaN"),
        ({"behaviour": "return scores[:, :3]"}, 14, "shape"),
        ({"behaviour": "return scores.x"}, 15, "AttributeError"),
    ],
    ids=range(7),
)
def test_a_fault_is_one_message_with_its_line_and_the_run_resumes(fault, line, message, capsys):
    write(**fault)
    assert main(["train", *tiny_flags(algorithm="mine.py:Mine", **SMALL)]) == 2
    (said,) = (each for each in capsys.readouterr().err.splitlines() if each.startswith("uno: "))
    assert f"mine.py, line {line}" in said and message in said
    write()
    assert main(["train", "--resume", "run", "--trust"]) == 0


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ("dqm", "Did you mean 'dqn'"),
        ("mine.py", r"like my_net\.py:Mine"),
        ("mine.py:torch.nn.Linear", "must be a subclass"),
        ("dqn:epsilom=0.1", "Did you mean 'epsilon'"),
        ("dqn:epsilon=high", "epsilon must be"),
        ("dqn:epsilon=2", "epsilon must be"),
        ("dqn:n_steps=0.5", "n_steps must be"),
        ("nfsp:reservoir_size=0", "reservoir_size must be"),
    ],
)
def test_a_mistake_is_refused_before_training(algorithm, message):
    with pytest.raises(UnoError, match=message):
        Learner(tiny_config(algorithm=algorithm))
