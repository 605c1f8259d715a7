import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples

from uno_env import Game, UnoError, action_name
from uno_env.agents.text.reply import read_reply

HAND = ["red 2", "red 5", "red skip", "red +2", "blue 3", "wild", "+4"]
VIEW = Game.from_position("official", [HAND, ["green 1"]], "red 7").view(0)


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("red 5", "red 5"),
        ("  **Red 5**.\n", "red 5"),
        ("R5", "red 5"),
        ("5 red", "red 5"),
        ("2", "red 5"),
        ("Option 2.", "red 5"),
        ("2) red 5", "red 5"),
        ("I'd play my red five on the red 7, as in any game of UNO.", "red 5"),
        (
            "red 2 is tempting, and so is wild blue.\nMove: red skip\nGood luck with draw!",
            "red skip",
        ),
        ("Move: red 2\nNo, wait.\n**Final answer:**\n`red 5`", "red 5"),
        ('{"reason": "red 2 can wait", "move": "red +2"}', "red +2"),
        ('{"move": "red +2", "reason": "red 2 can wait"}', "red +2"),
        ("<think>Move: red 2?</think>red 5", "red 5"),
        ("I could play red 2 or red skip.\nred skip", "red skip"),
        ("The best move is Red Draw Two!", "red +2"),
        ("I play a wild card, and I choose blue.", "wild blue"),
        ("I play Wild Draw Four (green)", "+4 green"),
        ("Move:\n2. red 5\n\nIt is better than red 2.", "red 5"),
        ("Move: +4 yellow", "+4 yellow"),
        ("I play red 5 rather than draw.", "red 5"),
        ("I can't play blue 3, so I will draw a card.", "draw"),
    ],
)
def test_a_reply_is_read_as_it_was_meant(reply, meant):
    assert action_name(read_reply(reply, VIEW)) == meant


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "no move"),
        ("Sure! Let me help you with that.", "no move"),
        ("wild", "no move"),
        ("99", "no move"),
        ("0", "no move"),
        ("I play red 55", "no move"),
        ("I won't draw.", "no move"),
        ("Move: Green", "no move"),
        ("You are in seat 0.\nThe draw pile has 92 cards.\nTop card: red 5", "no move"),
        ("red 5 or red 2", "several"),
        ("I play blue 3, or else draw.", "several"),
        ("1. red 2\n2. red 5\n3. red skip", "several"),
        ("Move: Move:\n1. red 2\n2. red 5\n3. draw\n\nYou", "several"),
        ("Move: blue 3", "'blue 3' isn't legal"),
        ("challenge", "'challenge' isn't legal"),
    ],
)
def test_a_reply_that_settles_nothing_says_why(reply, fault):
    with pytest.raises(UnoError, match=fault):
        read_reply(reply, VIEW)


def test_every_legal_name_is_read_back_inside_a_sentence():
    for action in VIEW.legal_actions:
        assert read_reply(f"Then I go for {action_name(action)} this time.", VIEW) == action


WORDS = st.sampled_from(
    ["red", "5", "Move:", "wild", "+4", "not", "draw", "\n", "swap", "9" * 5000]
)


@examples(200)
@given(st.lists(WORDS | st.text(max_size=5), max_size=8).map(" ".join))
def test_any_reply_gives_a_legal_action_or_our_error(reply):
    try:
        assert read_reply(reply, VIEW) in VIEW.legal_actions
    except UnoError as error:
        assert str(error).isprintable()
