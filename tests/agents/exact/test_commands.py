import json
import signal
from pathlib import Path

import pytest
from mini_game import MINI

from uno_env import __version__, agents
from uno_env.agents.exact.cfr import Solver
from uno_env.cli import main
from uno_env.cli.flags import rule_arguments

RULES = rule_arguments(MINI)
STORED = Path(__file__).parents[2] / "fixtures" / "exact"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored_keys(name):
    return json.loads((STORED / name).read_text()).keys()


def test_solve_stores_an_agent_that_exploit_measures(capsys):
    assert main(["solve", *RULES, "--json"]) == 0
    printed = capsys.readouterr()
    solution = json.loads(printed.out)
    assert "iterations, exploitability" in printed.err and solution["exploitability"] <= 1e-5
    assert main(["exploit", solution["file"], *RULES, "--exact", "--json"]) == 0
    measured = json.loads(capsys.readouterr().out)
    assert measured["exploitability"] == pytest.approx(solution["exploitability"])
    assert solution["library_version"] == measured["library_version"] == __version__
    assert stored_keys("solution.json") <= solution.keys()
    assert stored_keys("exploitability.json") <= measured.keys()


def test_sigterm_like_ctrl_c_stores_what_was_reached(monkeypatch, capsys):
    iterate = Solver.iterate

    def interrupted(solver):
        if solver.iterations == 25:
            signal.raise_signal(signal.SIGTERM)
        iterate(solver)

    monkeypatch.setattr(Solver, "iterate", interrupted)
    assert main(["solve", *RULES, "--target", "0"]) == 143
    assert "after 20 iterations, short of the target" in capsys.readouterr().out
    assert agents.load("equilibrium.safetensors").metadata["stopped_by"] == "interruption"


def test_exploit_stores_the_best_response(capsys):
    assert main(["exploit", "champion_v1", *RULES, "--exact", "--out", "reply.safetensors"]) == 0
    printed, reply = capsys.readouterr().out, agents.load("reply.safetensors")
    assert f"{reply.metadata['reward']:.6f}" in printed and ":sample=true" in printed
    assert main(["exploit", "reply.safetensors", *RULES, "--exact", "--out", "./reply.safetensors"])
    assert "--overwrite" in capsys.readouterr().err
    again = [*RULES, "--exact", "--out", "./reply.safetensors", "--overwrite"]
    assert main(["exploit", "reply.safetensors", *again]) == 2
    assert "the agent's own file" in capsys.readouterr().err
    assert main(["exploit", "heuristic", *again]) == 0
    assert agents.load("reply.safetensors").metadata["best_response_to"] == "heuristic_v1"


def test_a_file_that_appears_while_solving_is_kept_and_so_is_the_solution(monkeypatch, capsys):
    iterate, other = Solver.iterate, Path("equilibrium.safetensors")
    monkeypatch.setattr(Solver, "iterate", lambda self: (other.write_text("mine"), iterate(self)))
    assert main(["solve", *RULES, "--iterations", "2", "--json"]) == 0
    printed = capsys.readouterr()
    file = json.loads(printed.out)["file"]
    assert other.read_text() == "mine" and file in printed.err
    assert agents.load(file).metadata["iterations"] == 2
    assert main(["solve", *RULES, "--iterations", "1", "--overwrite"]) == 0
    assert agents.load(other).metadata["iterations"] == 1


def test_the_stored_exploitability_comes_out_again(capsys):
    assert main(["exploit", "uniform", "--rules", "tiny", "--exact", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = json.loads((STORED / "exploitability.json").read_text())
    assert found["exploitability"] == pytest.approx(expected["exploitability"], abs=1e-12)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("solve", "for ever"),
        ("solve --rules tiny --out .", "is a folder"),
        ("solve --rules tiny --out missing/table", "no folder missing"),
        ("solve --rules tiny --out notes.txt", "add --overwrite"),
        ("solve --rules tiny --target nan", "target"),
        ("solve --rules tiny --iterations 0", "iterations"),
        ("exploit uniform --exact", "for ever"),
        ("exploit uniform --rules tiny --exact --steps 5", "Leave out --steps"),
        ("exploit uniform --rules tiny --json", "--exact"),
        ("exploit search --rules tiny --exact", "chance of its own"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(words, message, capsys):
    Path("notes.txt").write_text("mine")
    assert main(words.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
