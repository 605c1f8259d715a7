import io
import json
import re
import signal
import sys
from dataclasses import replace

import click
import pytest
from terminal import exit_code, uno_in_terminal, untrained_weights

from uno_env import Card, Game, Record, Rules, UnoError, action_id, action_name
from uno_env.agents.base import hidden_seed
from uno_env.agents.play.terminal_game import read_typed
from uno_env.cli import main
from uno_env.rules import EDITIONS, PRESETS

ASKED = r"Your move( \(or Enter\))?: "


@pytest.fixture
def play(monkeypatch, capsys, tmp_path):
    """Runs `uno play` on typed bytes. Gives the exit code, the output and the record's path."""

    def run(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed)))
        path = tmp_path / "game.json"
        code = main(["play", "--seed", "3", "--record", str(path), *map(str, arguments)])
        return code, "".join(capsys.readouterr()), path

    return run


def test_a_full_game_in_a_real_terminal(tmp_path):
    path, chosen = tmp_path / "game.json", []
    flags = ["--against", "random,greedy", "--rules", "party", "--seed", 3, "--record", path]
    flags += ["--hand-size", 3]
    with uno_in_terminal("play", *flags, "--hint", untrained_weights(tmp_path)) as child:
        child.expect(ASKED)
        assert "\x1b[" in child.before, "a terminal gets colours"
        menu = child.before
        for typed, answer in [("rde 5", "isn't a move"), ("hint", r"%\)\. Chance to win: \d+%")]:
            child.sendline(typed)
            child.expect(ASKED)
            assert re.search(answer, child.before)
        while True:
            name = re.search(r" 1\. (.+?)(?: \(|  )", click.unstyle(menu))[1]
            chosen.append(name)
            child.sendline(["1", name.title(), f" {name.upper()} "][len(chosen) % 3])
            if child.expect([ASKED, r"won\."]):
                break
            menu = child.before
        assert exit_code(child) == 0
    record = Record.load(path)
    assert record.names == ["You", "random", "greedy"] and record.replay().places
    assert [name for seat, name in record.moves if seat == 0] == chosen


def test_an_agent_that_changes_folder_moves_no_file_of_ours(play, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(
            f"import os\nclass Bot:\n    def __init__(self): os.chdir({str(elsewhere)!r})\n"
            "    def act(self, view): return view.legal_actions[0]\n"
            "    def probabilities(self, view): return {}"
        )
    assert play(b"quit\n", "--hint", "a.py", "--against", "b.py", "--record", "g.json")[0] == 0
    monkeypatch.chdir(tmp_path)
    assert main(["replay", "g.json", "--network", "a.py", "--html", "g.html"]) == 0
    assert (tmp_path / "g.html").is_file() and not any(elsewhere.iterdir())


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_every_move(play, tmp_path, name):
    number = getattr(signal, name, None) or pytest.skip(f"This system has no {name}.")
    bot = tmp_path / f"{name}.py"
    bot.write_text(
        "import signal\nclass Bot:\n    def act(self, view):\n"
        f"        if len(view.hand) > 7: signal.raise_signal({int(number)})\n"
        "        return 'draw'"
    )
    usual = signal.default_int_handler if name == "SIGINT" else signal.SIG_DFL
    before = signal.signal(number, usual)
    code, output, path = play(b"draw\npass\n" * 9, "--against", f"{bot}:Bot", "--hint", "none")
    assert signal.signal(number, before) is usual and "Saved the game" in output
    assert code == 128 + number and Record.load(path).replay().hand_sizes[1] == 8


def test_a_recorded_game_is_replaced_only_on_request(play):
    _, _, path = play(b"1\n", "--against", "random")
    saved = path.read_bytes()
    code, output, _ = play(b"", "--against", "greedy")
    assert code == 2 and "add --overwrite" in output and path.read_bytes() == saved
    assert play(b"", "--against", "greedy", "--overwrite")[0] == 0
    assert Record.load(path).names[1] == "greedy"


@pytest.mark.parametrize("flags", [["--hint", "None"], ["--blind"]])
def test_hints_can_be_turned_off(play, flags):
    _, output, path = play(b"hint\n", "--against", "greedy", *flags)
    assert "This game has no hints." in output and Record.load(path).names[1] == "greedy"
    assert ("greedy" in output) == ("Seed" in output) == (flags != ["--blind"])


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_plays_to_the_end(play, preset):
    flags = ["--rules", preset, "--players", 4, "--seat", 2, "--hand-size", 3, "--target-score", 60]
    code, output, path = play(b"1\n" * 2000, "--against", "heuristic", *flags)
    record = Record.load(path)
    assert code == 0 and " won." in output and record.replay().places
    assert record.names == ["heuristic_v1", "heuristic_v1", "You", "heuristic_v1"]
    assert "heuristic #0" in output


@pytest.mark.parametrize(
    "rules",
    [
        *map(Rules.preset, EDITIONS),
        Rules(new_cards=[Card("storm", wild=True, target="others", draw=1)]),
    ],
    ids=[*EDITIONS, "invented"],
)
def test_other_cards_are_played_replayed_and_reviewed_by_default(play, rules, tmp_path, capsys):
    rules = replace(rules, hand_size=2)
    (file := tmp_path / "rules.json").write_text(json.dumps(rules.to_dict()))
    flags = ["--rules", file, "--players", rules.players, "--seat", Game(rules, 3).current_player]
    code, output, path = play(b"hint\n" + b"1\n" * 2000, *flags)
    assert code == 0 and "generalist suggests: " in output and " won." in output
    assert set(Record.load(path).names) == {"You", "generalist_v1"}
    assert main(["replay", str(path), "--seat", "0", "--network", "none"]) == 0
    assert " won." in capsys.readouterr().out
    assert main(["review", str(path), "--playouts", "2"]) == 0
    assert "by heuristic_v2" in capsys.readouterr().out


def test_a_player_has_its_short_name_only_where_that_means_it(play):
    flags = ["--against", "heuristic_v2,search:guide=generalist", "--overwrite"]
    assert re.search(r"heuristic_v2 \(.*search:guide=", play(b"", *flags)[1], re.DOTALL)
    output = play(b"", *flags, "--rules", "flip")[1]
    assert re.search(r"heuristic \(.*search \(", output, re.DOTALL)


def test_the_opponents_set_the_size_of_a_table_of_pairs(play):
    code, _, path = play(b"", "--teams", "--against", "random,greedy,random")
    assert code == 0 and Record.load(path).rules == Rules(players=4, teams=True)


def test_a_match_tells_the_scores_between_rounds(play):
    _, output, _ = play(b"1\n" * 100, "--against", "greedy", "--scoring", "collect")
    first_end = output[output.index("went out.") : output.index("The round is over.")]
    points = re.search(r": (\d+) in hand", first_end)[1]
    assert f" 0 + {points} = {points}" in first_end and "[]" not in first_end


def test_the_person_is_told_their_own_cards_and_no_others(play):
    _, output, path = play(b"draw\n", "--against", "random")
    steps = Record.load(path).steps()
    before = next(game for game, move in steps if move == (0, "draw"))
    held = before.hand(0)
    before.step("draw")
    (drawn,) = set(before.hand(0)) - set(held)
    assert f"You drew 1 card: {drawn}." in output
    assert all(
        re.fullmatch(r"( ?\[\])+", cards) for cards in re.findall(r"random \(.*?\)(.*)", output)
    )


@pytest.mark.parametrize("ending", [b"", b"quit\n"])
def test_mistakes_ask_again_and_leaving_is_clean(play, ending):
    typed = b"\n0\n\xff\xfe\n\x1b[2J\n" + b"9" * 900 + b"\ncatch\nrules\nhelp\nhint\n" + ending
    code, output, path = play(typed, "--against", "random", "--hint", "greedy")
    assert code == 0 and "You left the game." in output and "\x1b" not in output
    assert "There are 2 players." in output and "greedy suggests: " in output
    assert all(seat == 1 for seat, _ in Record.load(path).moves)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--against", "radnom"], "Did you mean 'random'"),
        (["--against", "random,random", "--players", 2], "2 opponents need --players 3"),
        (["--against", "random", "--hint", "gredy"], "Did you mean 'greedy'"),
        (["--rules", "flip", "--against", "champion"], "the classic deck alone"),
        (["--rules", "flip", "--hint", "champion", "--web"], "the classic deck alone"),
        (["--humans", 2], "Add --web"),
        (["--web", "--humans", 11], "--humans must be a whole number from 1 to 10"),
        (["--web", "--humans", 3, "--players", 2], "3 people need --players 3"),
        (["--web", "--against", "random", "--port", 70000], "--port must be"),
        (["--against", "random", "--seat", 2], "--seat must be a whole number from 0 to 1"),
        (["--against", "random", "--record", "no/such/folder.json"], "no folder no/such"),
    ],
)
def test_bad_flags_are_refused_before_the_deal(play, flags, message):
    code, output, path = play(b"", *flags)
    assert code == 2 and message in output and not path.exists()


@pytest.mark.parametrize(
    ("answer", "message"), [("1 / 0", "ZeroDivisionError"), ("'catch'", "isn't legal")]
)
def test_a_failing_opponent_is_named_and_the_game_is_kept(play, tmp_path, answer, message):
    (bot := tmp_path / "bot.py").write_text(f"class Bot:\n    def act(self, view): return {answer}")
    code, output, path = play(b"1\n" * 9, "--against", f"{bot}:Bot:name=Bob")
    assert code == 2 and re.search(f"uno: The agent 'Bob'.*{message}", output)
    assert Record.load(path).replay().current_player == 1


def test_no_agent_is_handed_a_seed_that_can_be_turned_back_into_the_deal(play, tmp_path):
    (bot := tmp_path / "telling.py").write_text(
        "class Bot:\n    def reset(self, seed): print('got', seed)\n"
        "    def act(self, view): return view.legal_actions[0]"
    )
    _, output, _ = play(b"hint\n", "--against", bot, "--hint", bot)
    assert re.findall(r"got (\d+)", output) == [str(hidden_seed(3, seat)) for seat in (1, 0)]


def test_records_tell_apart_agents_that_share_a_name(play, tmp_path):
    (bot := tmp_path / "plain.py").write_text("def act(view): return view.legal_actions[0]")
    named = [f"{bot}:act:name=X", f"{bot}:act:version=2:name=X", "champion:name=X"]
    record = Record.load(play(b"", "--against", ",".join(named), "--hint", "none")[2])
    you, unstated, stated, champion = record.identities
    assert record.names == ["You", "X", "X", "X"] and (you, champion) == ("You", "champion_v4")
    assert re.search(r"sha256:\w+ start \w+$", unstated) and stated.endswith(" version 2")


def test_typing_is_read_forgivingly():
    game = Game.from_position("official", [["red 5", "wild"], ["blue 1"]], "red 7")
    view, stuck = game.view(0), Game.from_position("official", [["blue 1"]] * 2, "red 7").view(0)
    meant = {"r5": "red 5", "red 5": "red 5", "4": "wild blue", "4.": "wild blue", "d": "draw"}
    assert {typed: action_name(read_typed(typed, view)) for typed in meant} == meant
    assert read_typed("", stuck) == action_id("draw")
    for typed, message in [("wild", "Name a colour"), ("7", "no move 7"), ("r6", "isn't allowed")]:
        with pytest.raises(UnoError, match=message):
            read_typed(typed, view)
