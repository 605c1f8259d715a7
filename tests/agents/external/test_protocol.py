import io
import json
import sys
from pathlib import Path

import pytest

from uno_env import Card, Game, Rules, agents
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


def test_start_tells_the_decks_colours_cards_and_actions():
    rules = Rules(new_cards=[Card("storm", wild=True, draw=1, target="others")])
    start = json.loads(protocol.start_line(Game(rules, 0).view(0), 0))
    assert start["actions"] == list(rules.actions) and start["cards"]["5"] == {"points": 5}
    assert start["cards"]["storm"] == {
        **{"points": 50, "wild": True, "draw": 1, "target": "others"},
        "effect": "Every other player draws 1 card.",
    }
    start = json.loads(protocol.start_line(Game("flip", 0).view(0), 0))
    assert start["colors"][3:5] == ["yellow", "pink"] and start["cards"]["flip"]["flips"]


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


START, FIRST, SECOND = LINES[:3]
ANSWERS = (STORED / "version_1_answers.txt").read_text().splitlines()


def changed(line, **changes):
    return json.dumps(json.loads(line) | changes) + "\n"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["hello\n"], "Line 1 of the input: This isn't valid JSON"),
        (["[]\n"], 'an object with a "type"'),
        ([" " * 9999 + "1\n"], "over the limit"),
        ([FIRST], "Send start before act"),
        (['{"type": "start"}\n', FIRST], "start needs rules and seat"),
        ([changed(START, version=99), FIRST], "Upgrade"),
        ([START, changed(START, seat=7), FIRST], "start was refused. Line 2 of the input: seat"),
        ([changed(START, rules=[]), FIRST], "Expected a table"),
        ([START, SECOND], "Line 2 of the input"),
        ([START, changed(FIRST, events=[3])], "Expected a table"),
    ],
)
def test_a_bad_message_gets_one_error_and_the_next_game_is_played(run, lines, message, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_MESSAGE_BYTES", 4000)
    status, out, error = run([*lines, *LINES])
    reply, *moves = out.splitlines()
    assert message in json.loads(reply)["error"] and message in error
    assert (status, moves) == (0, ANSWERS)


def test_an_act_that_got_an_error_counts_as_never_sent(run):
    too_few = {"type": "act", "events": json.loads(SECOND)["events"][:1]}
    bad = [changed(SECOND, hand=[]), json.dumps(too_few) + "\n"]
    replies = run([START, FIRST, *bad, *LINES[2:]])[1].splitlines()
    assert "lead to hand=" in replies.pop(1) and "error" in json.loads(replies.pop(1))
    assert replies == ANSWERS


def test_a_fault_of_the_agent_is_an_error_too(run, tmp_path):
    (bot := tmp_path / "once.py").write_text(
        "moves = [0]\ndef act(view):\n"
        "    return 1 / moves.pop() if moves else view.legal_actions[0]\n"
    )
    fault, move = run([START, FIRST, FIRST], f"{bot}:act")[1].splitlines()
    assert "ZeroDivisionError" in json.loads(fault)["error"]
    assert move == json.loads(FIRST)["legal_actions"][0]


def test_unknown_keys_are_ignored_at_any_depth(run):
    def with_more(table):
        return table | {"note": {"by": "us"}} | ({"ends_turn": 3} if "kind" in table else {})

    lines = [json.dumps(json.loads(line, object_hook=with_more)) + "\n" for line in LINES]
    status, out, error = run(lines * 2)
    assert (status, out.splitlines()) == (0, ANSWERS * 2)
    assert error == "There is no rule option 'note', so it is ignored.\n"


def test_the_exchange_in_the_manual(run, tmp_path):
    (bot := tmp_path / "bold.py").write_text(
        "moves = ['green 7', 'challenge']\ndef act(view):\n    return moves.pop()\n"
    )
    page = (STORED.parents[2] / "docs" / "protocol.md").read_text().splitlines(keepends=True)
    sent, answers = ([line[2:] for line in page if line.startswith(mark)] for mark in ("> ", "< "))
    assert len(answers) == 3 and run(sent, f"{bot}:act")[1] == "".join(answers)
