import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from uno_env import Rules
from uno_env.cli import main, signals

MISTAKES = {
    "evl greedy": "Did you mean 'eval'",
    "eval": "Missing argument",
    "eval greedy --gmes 5": "--games",
    "eval greedy --games": "requires an argument",
    "eval greedy --games 2.5": "like 5000, 5_000 or 5e3",
    "eval greedy --games 0": "from 1 to",
    "eval greedy --seed -1": "from 0 to",
    "eval greedy --players 1": "from 2 to 10",
    "eval greedy --players 11": "from 2 to 10",
    "eval greedy --rules spansh": "Did you mean 'spanish'? Choose from official, simple",
    "eval greedy --stacking lots": "Choose from off, draw_two, same, mixed",
    "eval greedy --teams": "4, 6, 8 or 10 players",
    "eval gredy": "Did you mean 'greedy'? Give one of random",
    "eval greedy --against ''": "Give one of random",
    "eval missing.safetensors": "no file or folder 'missing.safetensors'",
    "eval notes.txt": "notes.txt: This isn't a safetensors file of ours, or it is cut off. Give",
    "eval greedy --out notes.txt": "This is a file",
    "eval greedy --out notes.txt/results": "notes.txt/results: ",
    "tournament greedy nobody": "Unknown agent 'nobody'",
    "play --seat 2": "from 0 to 1",
    "replay missing.json": "missing.json: No such file",
    "replay notes.txt": "notes.txt: This isn't valid JSON",
    "replay '\x1b[2J\nred.json'": "\\x1b[2J red.json: ",
    "rules oficial": "Did you mean 'official'",
    "sweep notes.txt": "notes.txt: This isn't valid TOML",
    "train notes.txt": "notes.txt: This isn't valid TOML",
    "train --players 1": "from 2 to 10",
    "train --learning-rate fast": "must be a number from",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_one_line_that_says_what_would_do(command, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("Buy milk.")
    assert main(shlex.split(command)) == 2
    out, error = capsys.readouterr()
    # With a cold cache, one of these cases may be the first to need the engine.
    (line,) = [line for line in error.splitlines() if not line.startswith("Compiling the engine")]
    assert not out and line.startswith("uno: ") and line.isprintable()
    assert MISTAKES[command] in line
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]


def test_flags_and_values_are_read_as_people_type_them(capsys):
    command = "Rules Spanish-House --Max_Steps 1e3 --target-score 1,000 --no_multi_play --JSON"
    assert main(command.split()) == 0
    expected = Rules.preset("spanish_house", max_steps=1000, target_score=1000, multi_play=False)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [(MemoryError, 1, "Out of memory"), (KeyboardInterrupt, 130, "Interrupted")],
)
def test_being_stopped_is_one_line(fault, code, message, monkeypatch, capsys):
    def fail(self):
        raise fault

    monkeypatch.setattr(Rules, "describe", fail)
    assert main(["rules", "party"]) == code
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert message in line


def test_sigterm_is_ctrl_c_and_its_echo_does_not_cut_the_saving_short(monkeypatch, capsys):
    def work(self):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)
            print("saved")
            raise

    monkeypatch.setattr(signals, "_SECONDS_FOR_ECHOES", 1e9)
    monkeypatch.setattr(Rules, "describe", work)
    assert main(["rules", "party"]) == 143
    assert capsys.readouterr().out == "saved\n"
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.skipif(os.name != "posix", reason="It needs Unix signals.")
def test_a_later_sigterm_ends_code_that_caught_the_first():
    script = (
        "import contextlib, signal; from uno_env.cli import signals\n"
        "signals._SECONDS_FOR_ECHOES = -1\n"
        "with signals.interrupted_by_signals():\n"
        "    for _ in range(2):\n"
        "        with contextlib.suppress(BaseException): signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM


def print_rules(stdout):
    command = [sys.executable, "-m", "uno_env", "rules", "party"]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs /dev/full.")
def test_output_to_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        assert print_rules(full) == (1, "uno: No space left on device.\n")


@pytest.mark.skipif(os.name != "posix", reason="It needs a Unix pipe.")
def test_output_to_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert print_rules(pipe) == (1, "")
