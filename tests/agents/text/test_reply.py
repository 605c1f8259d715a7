import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples

from uno_env import Game, Rules, UnoError, action_name
from uno_env.agents import read_move

HAND = ["red 2", "red 5", "red skip", "red +2", "blue 3", "wild", "+4"]


def view_after(rules, hands, top, *moves, **position):
    game = Game.from_position(rules, hands, top, **position)
    for move in moves:
        game.step(move)
    return game.view(game.current_player)


FOUR_HANDS = [["red 7", "red 1"], ["blue 1"], ["blue 2"] * 2, ["blue 3", "blue 4", "blue 5"]]
VIEWS = {
    "turn": lambda: view_after("official", [HAND, ["green 1"]], "red 7"),
    "penalty": lambda: view_after("official", [["+4", "red 1", "red 3"], HAND], "red 7", "+4 red"),
    "drawn": lambda: view_after(
        "official", [["blue 3"], ["green 1"]], "red 7", "draw", draw_pile=["red 9"]
    ),
    "swap": lambda: view_after(Rules(players=4, seven_zero=True), FOUR_HANDS, "red 3", "red 7"),
}


@pytest.fixture(scope="module")
def view():
    return VIEWS["turn"]()


def labelled_replies():
    """Model-labelled replies: `move` is the legal move that one clearly chooses, or else null.

    Those with a `model` are that model's real replies to our prompt. The rest are made up.
    """
    for line in (Path(__file__).parent / "replies.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        named = VIEWS.get(case.get("position"))
        view = named() if named else view_after("official", case["hands"], case["top"])
        try:
            read = action_name(read_move(case["reply"], view))
        except UnoError:
            read = None
        yield case["reply"], case["move"], read


def test_no_reply_is_played_as_a_wrong_move_and_nearly_all_clear_ones_are_read():
    cases = list(labelled_replies())
    assert len(cases) >= 300
    assert [case for case in cases if case[2] not in (case[1], None)] == []
    clear = [(reply, read) for reply, meant, read in cases if meant]
    unread = [reply for reply, read in clear if read is None]
    assert len(unread) <= 0.05 * len(clear), unread


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ('{"action": "r-draw_2"}', "red +2"),
        ("Move: red skip\nThe other choice is red 5, which is weaker.", "red skip"),
        ('{"move": 2, "reason": "fine"}', "red 5"),
        (r"Final Answer: \boxed{2}", "red 5"),
        ("Move: red 2\nNo, wait.\n**Final answer:**\n`red 5`", "red 5"),
        ("<think>Move: red 2?</think>red 5", "red 5"),
        ("I play a wild card, and I choose blue.", "wild blue"),
        ("I can't play blue 3, so I will draw a card.", "draw"),
        ("Juego el cinco rojo.", "red 5"),
        ("Jogada: curinga verde", "wild green"),
        ("Let me think.\n" * 100_000 + "Move: red 5", "red 5"),
    ],
    ids=lambda text: text[:30],
)
def test_a_reply_is_read_as_it_was_meant(reply, meant, view):
    assert action_name(read_move(reply, view)) == meant


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "no move"),
        ("99", "no move"),
        ("Move: Green", "no move"),
        ("Move: Wild Draw Four", r"no colour for its '\+4'"),
        ("Red 5 is weak, so I play my wild.", "no colour for its 'wild'"),
        ("<think>One possible move is red 2, but", "ended before its thinking did"),
        ("red 5 or red 2", "several"),
        ("Playing red 2 here is a mistake.", "no move"),
        ("### Red 2\nThis matches the colour, but it lets", "no move"),
        ("Red 5. Too weak. Red skip is what I want.", "several"),
        ("Move: red 2\nI take that back.", "no move"),
        ("Move: wild. The colour is red now, so I want something else.", "no colour"),
        pytest.param("```" + " " * 19_000 + "x", "no move", id="a fence that never closes"),
        ("Move: 1. red 5", "several"),
        ("Move: blue 3", "'blue 3' isn't legal"),
        ("challenge", "'challenge' isn't legal"),
        (None, "A reply is text"),
    ],
)
def test_a_reply_that_settles_nothing_says_why(reply, fault, view):
    with pytest.raises(UnoError, match=fault):
        read_move(reply, view)


def test_every_legal_name_is_read_back_inside_a_sentence():
    for view in (make() for make in VIEWS.values()):
        for action in view.legal_actions:
            assert read_move(f"Then I go for {action_name(action)} this time.", view) == action


PIECES = [
    "red",
    "5",
    "Move:",
    "wild",
    "+4",
    "not",
    "draw",
    "\n",
    "swap",
    "9" * 5000,
    "{",
    "}",
    "1.",
]


@examples(200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map(" ".join))
def test_any_reply_gives_a_legal_action_or_our_error(view, reply):
    try:
        assert read_move(reply, view) in view.legal_actions
    except UnoError as error:
        assert str(error).isprintable()
