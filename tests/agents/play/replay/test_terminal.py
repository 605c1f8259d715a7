import re
import shutil
from itertools import pairwise
from pathlib import Path

import click
import pytest
from terminal import exit_code, uno_in_terminal, untrained_weights

from uno_env import Game, Record, Rules
from uno_env.agents.play.replay import terminal
from uno_env.cli import main

GAME = Path(__file__).parents[3] / "fixtures" / "records" / "party.json"


def test_keys_step_through_a_game_in_a_real_terminal(tmp_path):
    record = Record.load(GAME)
    last = len(record.moves)
    with uno_in_terminal("replay", GAME, "--network", untrained_weights(tmp_path)) as child:

        def press(key):
            if key:
                child.waitnoecho()  # keys that come before it listens are dropped
                child.send(key)
            child.expect("q: quit")
            return click.unstyle(child.before)

        screen = press("")
        assert f"Move 0 of {last}" in screen
        assert f"Next, Seat {record.moves[0].seat}: {record.moves[0].name}" in screen
        for key, move in [
            ("p", 0),
            ("n\x1b[C ", 3),
            ("\x1b[D", 2),
            ("l", last),
            ("n", last),
            ("f", 0),
        ]:
            assert f"Move {move} of" in press(key)
        assert "Chance to win" in " ".join(press("n").split())
        assert "[][]" in press("1") and "[][]" not in press("a")
        child.waitnoecho()
        child.send("q")
        assert exit_code(child) == 0


def test_no_key_leaves_the_view_of_a_given_seat(monkeypatch, capsys):
    monkeypatch.setattr(click, "getchar", iter("a0q").__next__)
    terminal.step_through(Record.load(GAME), None, 1)
    *screens, _ = capsys.readouterr().out.split("q: quit\n")
    assert screens == [screens[0]] * 3 and "a: all" not in screens[0]


def test_off_a_terminal_the_whole_game_is_printed(capsys):
    assert main(["replay", str(GAME), "--network", "none", "--seat", "1"]) == 0
    output = capsys.readouterr().out
    assert "jumped in with" in output and "Seat 0 (7 cards) [][]" in output
    assert output.endswith("Seat 0 won.\n")


def test_a_printed_match_has_the_records_numbers_and_says_that_it_is_unfinished(capsys):
    game = Game.from_position(Rules(scoring="collect"), [["red 1"], ["blue 7"]], "red 5")
    game.step("red 1")
    game.step(game.legal_actions()[-1])
    terminal.print_all(Record.from_game(game), None, None)
    output = capsys.readouterr().out
    assert re.findall(r"^ +(\d+)\. ", output, re.MULTILINE) == ["1", "2"]
    assert output.endswith("The game stops here, unfinished.\n")


def test_a_printed_game_has_the_networks_view_of_the_open_hands_choices(tmp_path, capsys):
    assert (
        main(["replay", str(GAME), "--network", str(untrained_weights(tmp_path)), "--seat=1"]) == 0
    )
    lines = capsys.readouterr().out.splitlines()
    advised = [move for move, line in pairwise(lines) if "Chance to win" in line]
    assert advised and all(". Seat 1 " in move for move in advised)


def test_a_folder_is_answered_with_a_record_in_it(tmp_path, capsys):
    shutil.copy(GAME, tmp_path / "game-00000.json")
    assert main(["replay", str(tmp_path)]) == 2
    assert f"such as {tmp_path / 'game-00000.json'}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--network", "bot.py:Bot"], "has no probabilities"),
        (["--review"], "--review needs --html and --seat"),
        (["--seat", "4"], "--seat must be a whole number from 0 to 3"),
        (["--html", "bot.py"], "add --overwrite"),
        (["--overwrite", "--html", "game.json"], "the record itself"),
        (["--overwrite", "--html", "~/game.json"], "the record itself"),
        (["--html", "no/such/page.html"], "no folder no/such"),
    ],
)
def test_bad_flags_are_refused_and_lose_nothing(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(GAME, "game.json")
    Path("bot.py").write_text("class Bot:\n    def act(self, view): return 'draw'")
    assert main(["replay", "game.json", "--network", "none", *flags]) == 2
    assert message in capsys.readouterr().err
    assert Record.load("game.json") == Record.load(GAME)
