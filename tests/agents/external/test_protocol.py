import io
import json
import sys
from pathlib import Path

import pytest

from uno_env import Game, Rules, agents
from uno_env.agents.external import protocol
from uno_env.cli import main

STORED = Path(__file__).parents[2] / "fixtures" / "protocol"
LINES = (STORED / "version_1.jsonl").read_text().splitlines(keepends=True)


def lines_of_a_game():
    """What seat 0 is sent in the stored game, and what it answers."""
    game, player = Game(Rules.preset("party", players=3, hand_size=4), 1), agents.load("greedy")
    lines, moves, mark = [protocol.start_line(game.view(0), 0)], [], 0
    while not game.is_over:
        view = game.view(game.current_player)
        if view.seat == 0:
            content, mark = view._dict_since(mark)
            lines.append(protocol.line_of("act", content))
            moves.append(player.act(view))
        game.step(moves[-1] if view.seat == 0 else view.legal_actions[0])
    return [*lines, protocol.line_of("end", game.view(0)._dict_since(mark)[0])], moves


@pytest.fixture
def run(monkeypatch, capsys):
    def run(lines, agent="greedy"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("".join(lines).encode())))
        return main(["agent", agent]), *capsys.readouterr()

    return run


def test_the_stored_messages_are_still_sent():
    for stored, line in zip(map(json.loads, LINES), lines_of_a_game()[0], strict=True):
        sent = json.loads(line)
        assert stored.pop("rules", {}).items() <= sent.get("rules", {}).items()
        assert stored.items() <= sent.items()


def test_the_stored_messages_still_get_the_stored_answers(run):
    unknown = ["\n", '{"type": "chat"}\r\n']
    answers = (STORED / "version_1_answers.txt").read_text()
    assert run([*LINES, *unknown, *LINES]) == (0, answers * 2, "")


def test_start_is_read_as_a_view_is(run):
    hand = ["r1", "b1", "b2", "b3", "b4", "b6", "b7"]
    deal = {"kind": "deal", "seat": 1, "card": "red 5", "cards": hand}
    start = {"type": "start", "rules": "simple", "seat": "0", "seed": 7.0}
    lines = [json.dumps(message) + "\n" for message in (start, {"type": "act", "events": [deal]})]
    assert run(lines) == (0, "red 1\n", "")


def test_what_an_agent_prints_is_no_answer(run, tmp_path):
    (bot := tmp_path / "chatty.py").write_text(
        "print('loading')\ndef act(view):\n    print('hmm')\n    return view.legal_actions[0]\n"
    )
    status, out, error = run(LINES[:2], f"{bot}:act")
    assert (status, out) == (0, json.loads(LINES[1])["legal_actions"][0] + "\n") and "hmm" in error


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["hello\n"], "Line 1 of the input: This isn't valid JSON"),
        (["[]\n"], 'an object with a "type"'),
        (LINES[1:], "Send start before act"),
        (['{"type": "start"}\n'], "start needs rules and seat"),
        ([LINES[0].replace('"version":1', '"version":2')], "Upgrade"),
        ([LINES[0].replace('"seat":0', '"seat":7')], "seat must be"),
        ([LINES[0], LINES[2]], "Line 2 of the input"),
    ],
)
def test_a_bad_message_ends_the_command_with_its_line(run, lines, message):
    status, out, error = run(lines)
    assert (status, out) == (2, "") and message in error
