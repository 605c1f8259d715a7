import io
import json
import subprocess
import sys

import pytest
from bots import save_random_network

from uno_env import agents
from uno_env.agents.arena.commands import AGENTS_HELP
from uno_env.agents.naming import BUILT_IN
from uno_env.cli import main

WITHOUT_TORCH = """
import sys
from importlib.machinery import PathFinder
extras = {"torch", "stable_baselines3", "sb3_contrib", "matplotlib", "ray"}
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest, **more: (
    None if name in extras else find(name, *rest, **more)
)
import uno_env
from uno_env.cli import main
main(["--help"])
assert "numba" not in sys.modules
assert main(["eval", "net", "--games", "4"]) == main(["tournament", "greedy", "--games", "4"]) == 0
assert main(["exploit", "net", "--rules=tiny", "--deck=r1 r1 r2", "--hand-size=1", "--exact"]) == 0
assert main(["eval", "model.zip"]) == main(["eval", "random", "--ray", "127.0.0.1:0"]) == 2
"""


def test_the_help_names_every_built_in_agent():
    assert all(name.partition("_v")[0] in AGENTS_HELP for name in BUILT_IN)


def test_json_is_the_result_and_nothing_else(tmp_path, capsys):
    bot = tmp_path / "chatty.py"
    bot.write_text("print(1)\ndef act(view):\n    print(2)\n    return view.legal_actions[0]\n")
    flags = "--against greedy --against random --rules Simple --players 3 --games 1e1 --seed 2"
    assert main(["eval", f"{bot}:act", *flags.split(), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == agents.evaluate(f"{bot}:act", "greedy,random", "simple", 3, 10, 2).to_dict()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("eval bots:Dice:name=[red]x --games 4", "[red]x counted: moves"),
        ("eval greedy --players 4 --teams --partner random --games 8", "partnered by random"),
        ("eval greedy --compare greedy --precision 5%", "could be chance"),
        ("eval greedy --suite --games 12", "isn't comparable"),
        ("eval --suite greedy --games 2", "Mean win rate"),
        ("eval greedy --suite generalization --games 2", "Mean score"),
        ("eval greedy --suite generalization --tracks Opponents --games 2", "to the last, it"),
        ("eval greedy --rules simple,party --players 2,4 --games 4", "\nparty, players=4 "),
        ("eval greedy --players 2,3 --compare random --games 6", "greedy less random"),
        ("eval greedy --players 2,3 --games 2 --reduce-luck", "with less luck"),
        ("eval bots:Dice --players 2,3 --games 2 --hand-size 2", "Dice counted: moves"),
        ("eval greedy --players 2,2 --games 2", "2 games against random (official"),
        ("tournament greedy random --games 4", "anchor"),
    ],
)
def test_results_are_printed(command, expected, capsys):
    assert main(command.split()) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("eval greedy --suite --players 4", "Leave out --players"),
        ("eval greedy --suite --seed 0", "Leave out --seed"),
        ("eval greedy --precision fine", "0.01 or 1%"),
        ("eval greedy --players 11", "from 2 to 10"),
        ("tournament greedy nobody", "Unknown agent"),
        # These are refused before any agent is loaded, which may compile the engine.
        ("eval nobody --suite generalisation", "generalization"),
        ("eval nobody --suite generalization --tracks rules,decks", "cards"),
        ("eval nobody --suite --tracks rules", "suite_v1 has no tracks"),
        ("eval nobody --tracks rules", "needs --suite"),
        ("eval nobody --games 0", "games must be"),
        ("eval nobody --compare nobody --precision 90%", "precision"),
        ("eval nobody --seed -1", "seed must be"),
        ("eval nobody --players 2,4 --games 0", "games must be"),
        ("eval nobody --players 4,3 --teams", "teams"),
        ("eval nobody --players 4,2 --against random,greedy", "players=2"),
        ("eval nobody --rules simple,", "Unknown"),
    ],
)
def test_a_mistake_is_one_line(command, expected, capsys):
    assert main(command.split()) == 2
    out, error = capsys.readouterr()
    assert not out and error.count("\n") == 1 and expected in error


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_name_that_the_output_cannot_encode_is_escaped(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main([command, "bots:Dice:name=Łukasz é", "--games", "2"]) == 0
    out.flush()
    assert "\\u0141ukasz é counted" in out.buffer.getvalue().decode("cp1252")


def test_a_narrow_terminal_gets_whole_words_and_figures(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "70")
    assert main(["eval", "greedy", "--suite", "--games", "12"]) == 0
    table = capsys.readouterr().out.split("\n\n")[1].splitlines()
    assert table[2] == "simple, players=2  random" and table[3].count("%") == 4
    assert len(table) == 2 * 19 and max(map(len, table[2:])) <= 70


def test_the_arena_and_exact_play_work_without_torch(tmp_path):
    save_random_network(tmp_path / "net")
    (tmp_path / "model.zip").touch()
    command = [sys.executable, "-c", WITHOUT_TORCH]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Install the train extra" in done.stderr and "Install the ray extra" in done.stderr
