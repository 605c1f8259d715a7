"""Each fault of a user's code gives one message with their file and line, and a run to resume."""

from pathlib import Path

import pytest
from tiny_run import tiny_config, tiny_flags

from uno_env import UnoError
from uno_env.cli import main
from uno_env.train import train
from uno_env.train.run.folder import read_metrics

CODE = """\
import pathlib, sys, torch

def is_late():
    return pathlib.Path("run/checkpoint.safetensors").exists()

class Net(torch.nn.Module):
    def __init__(self, observation_shape, num_actions):
        super().__init__()
        self.layer = torch.nn.Linear(observation_shape[0], num_actions + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        if is_late(): {network}
        return outputs[:, 1:], outputs[:, 0]

def bonus(steps):
    if is_late(): {shaping}
    return steps.reward

def encode(view):
    if is_late(): {encoding}
    return [len(view.hand)]

class Bot:
    def act(self, view):
        if is_late(): {bot}
        return view.legal_actions[0]
"""
SOUND = dict.fromkeys(("network", "shaping", "encoding", "bot"), "pass")
SETTINGS = {
    "network": {"network": "mine.py:Net"},
    "shaping": {"shaping": "mine.py:bonus"},
    "encoding": {"network": "mine.py:Net", "encoding": "mine.py:encode"},
    "opponent": {"opponents": "mine.py:Bot"},
    "teacher": {"teacher": "mine.py:Bot"},
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("role", "fault", "line", "message"),
    [
        ("network", "sys.exit()", 13, "SystemExit"),
        ("network", "1 / 0", 13, "ZeroDivisionError"),
        ("network", "return outputs, outputs[:, 0]", 11, "logits of shape"),
        ("network", "return outputs", 11, "(logits, values)"),
        ("network", "outputs = outputs * torch.nan", 11, "NaN"),
        ("network", "outputs = outputs + (outputs * 0).sqrt()", 11, "gradient that isn't finite"),
        ("network", "return outputs[:, 1:].detach(), outputs[:, 0].detach()", 11, "grad"),
        ("shaping", "sys.exit(0)", 17, "SystemExit"),
        ("shaping", "return steps.observation", 16, "a number for each"),
        ("shaping", "return None", 16, "not None"),
        ("shaping", "return steps.reward + float('inf')", 16, "NaN or infinity"),
        ("encoding", "sys.exit()", 21, "SystemExit"),
        ("encoding", "return [1, 2]", 20, "one shape"),
        ("encoding", "return [float('nan')]", 20, "NaN"),
        ("opponent", "sys.exit()", 26, "SystemExit"),
        ("teacher", "raise KeyError('x')", 26, "KeyError"),
    ],
)
def test_a_fault_is_one_message_and_the_run_resumes(role, fault, line, message, capsys):
    place = role if role in SOUND else "bot"
    Path("mine.py").write_text(CODE.format(**SOUND | {place: fault}))
    small = {"out": "run", "steps": 200, "rollout_size": 64, "eval_games": 0}
    assert main(["train", *tiny_flags(**small | {"opponents": "random"} | SETTINGS[role])]) == 2
    error = capsys.readouterr().err
    assert "Traceback" not in error
    (said,) = (each for each in error.splitlines() if each.startswith("uno: "))
    assert f"mine.py, line {line}" in said and message in said
    assert said.endswith("uno train --resume run --trust")

    Path("mine.py").write_text(CODE.format(**SOUND))
    assert main(["train", "--resume", "run", "--trust"]) == 0
    assert read_metrics(Path("run"))["steps"][-1] >= 200
    assert Path("run/code/mine.py").read_text() == CODE.format(**SOUND)


@pytest.mark.parametrize(
    ("code", "network", "message"),
    [
        ("import sys\nsys.exit()", "mine.py:Net", r"SystemExit \(mine.py, line 2\)"),
        ("class Net(:", "mine.py:Net", r"SyntaxError.*line 1"),
        (CODE.format(**SOUND), "mine.py:net", "Did you mean 'Net'"),
        (CODE.format(**SOUND), "mine.py:Net:size=3", "unexpected keyword argument 'size'"),
        (CODE.format(**SOUND), "mine.py", r"like my_net\.py:Net"),
        ("def Net(shape, actions): return 3", "mine.py:Net", "must be a torch module"),
        ("", "stable_baselines3.ppo:MlpPolicy", "has no masks"),
    ],
    ids=range(7),
)
def test_code_that_cannot_start_leaves_no_folder(code, network, message):
    Path("mine.py").write_text(code)
    with pytest.raises(UnoError, match=message):
        train(tiny_config("run", network=network))
    assert not Path("run").exists()
