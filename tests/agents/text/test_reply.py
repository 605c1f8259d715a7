import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples

from uno_env import Card, Game, Rules, UnoError, action_name
from uno_env.agents import read_move
from uno_env.agents.text.reply import _name_meant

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


def test_no_reply_is_played_as_a_wrong_move():
    cases = list(labelled_replies())
    assert [case for case in cases if case[2] not in (case[1], None)] == []
    assert sum(read is not None for _, _, read in cases) >= 250


DRAFT = "A first idea:\nMove: red 2\nThe opponent has one card, so skipping is safer."


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("  **Red 5**.\n", "red 5"),
        ("Move: 5 rojo", "red 5"),
        ("It is close. Move: Wild (Blue)", "wild blue"),
        ("Move: 2. red 5", "red 5"),
        ('{"action": "r-draw_2"}', "red +2"),
        ('Here:\n```json\n{"move": 2,\n "reason": "a {fine} one"}\n```', "red 5"),
        (r"Final Answer: $\boxed{2}$", "red 5"),
        ("\\[\n\\boxed{\\text{red skip}}\n\\]", "red skip"),
        ("So <answer>draw</answer>", "draw"),
        ("Move: red 2\nNo, wait.\n**Final answer:**\n`red 5`", "red 5"),
        ("<think>Move: red 2?</think>red 5", "red 5"),
        ("[THINK]Move: red 2[/THINK]Move: red 5</s>", "red 5"),
        ("<|begin_of_thought|>Move: red 2<|end_of_thought|>red 5<|im_end|>", "red 5"),
        (f"<|channel>thought\n{DRAFT}<channel|>So:\nMove: red skip<turn|>", "red skip"),
        (f"analysis{DRAFT}assistantfinalMove: red skip", "red skip"),
        (f"<|channel|>analysis<|message|>{DRAFT}<|channel|>final<|message|>draw<|return|>", "draw"),
        (r"So the final answer is \(\boxed{\text{red 5}}\).", "red 5"),
        ("- Reason: it is safe\n- Move: red 5", "red 5"),
        ("Move: red 5<|endoftext|>Question: What is 1 + 2?\nAnswer: 3", "red 5"),
        ("red 5<|im_end|>\n<|im_start|>assistant\nMove: red 2<|im_end|>", "red 5"),
        ("<analysis>Move: red 2</analysis>\nMove: red 5", "red 5"),
        ("Let me think.\n" * 10_000 + "Move: red 5", "red 5"),
    ],
    ids=lambda text: text[:30],
)
def test_an_answer_that_ends_the_reply_is_read(reply, meant, view):
    assert action_name(read_move(reply, view)) == meant


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "didn't end with an answer"),
        (None, "didn't end with an answer"),
        (DRAFT, "didn't end with an answer"),
        ("Move: red 2\nLast move: red 5", "didn't end with an answer"),
        ('[\n{"move": "red 2"},\n{"move": "red 5"}\n]', "didn't end with an answer"),
        ("<think>One idea.\nMove: red 2", "cut off"),
        ("<seed:think>One idea.\nMove: red 2", "cut off"),
        ("<|channel>thought\nOne idea.\nMove: red 2", "cut off"),
        ("analysisOne idea.\nMove: red 2", "cut off"),
        ("<analysis>\nMove: red 2", "cut off"),
        (r"The answer is red $\boxed{2}$", "isn't the name of a move"),
        (r"\boxed{red 2} or \boxed{red 5}", "isn't the name of a move"),
        ("<answer>red 2</answer> or <answer>red 5</answer>", "isn't the name of a move"),
        ("End with a line, e.g. Move: red 2", "isn't the name of a move"),
        ("Answer: D", "isn't the name of a move"),
        ("Options:\n- Move: red 5\n- Move: draw", "a list of moves"),
        ("1. **Move:** red 2\n   It keeps red.\n2. **Move:** draw", "a list of moves"),
        ('{"move": "red 2"}\n\n{"move": "red 5"}\n\n{"move": "draw"}', "a list of moves"),
        ("99", "no move 99"),
        ("Move: 0", "no move 0"),
        ("I play red 5.", "isn't the name of a move"),
        ("Move: Wild Draw Four", "isn't the name of a move"),
        ("Move: red 5 or red 2", "isn't the name of a move"),
        ("Move: red 5?", "isn't the name of a move"),
        ("Move: red 2+", "isn't the name of a move"),
        ("Move: 🟥 2", "isn't the name of a move"),
        ('{"rank": 2}', "must have one key"),
        ('{"move": "2", "color": "red"}', "must have one key"),
        ('{"move": "red 2", "move": "red 5"}', "JSON isn't valid"),
        ("Move: 1. red 5", "two different moves"),
        ("Move: red 2\nMove: red 5\nMove: draw", "a list of moves"),
        ("Move: blue 3", "'blue 3' isn't legal"),
        (3, "A reply is text"),
    ],
)
def test_a_reply_that_settles_nothing_says_why(reply, fault, view):
    with pytest.raises(UnoError, match=fault):
        read_move(reply, view)


def test_the_names_of_any_deck_are_told_apart():
    names = ["pink skip", "pink skip all", "wild draw color teal", "wild reverse +4 red", "red +4"]
    names += ["wild", "wild roulette", "wild skip", "wild skip two", "wild target +2", "target 2"]
    names += ["red discard all", "wild +10 blue", "wild +1 blue", "storm red", "draw"]
    for name in names:
        assert _name_meant(name, names) == _name_meant(name.replace(" ", "_"), names) == name
    for text in ("pink", "wild draw color", "storm", "red discard", "target", "skip all"):
        with pytest.raises(UnoError, match="isn't the name"):
            _name_meant(text, names)


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("Move: Red Draw Four", "red +4"),
        ("Move: Wild Reverse +4 (red)", "wild reverse +4 red"),
        ("Move: red Skip-All", "red skip all"),
        ("Move: big ÑU blue", "Big ñu blue"),
        ("Move: wild +4 red", None),
        ("Move: +4 red", None),
        ("Move: red skip", None),
        ("Move: wild roulette red", None),
    ],
)
def test_a_reply_names_a_move_of_the_games_own_deck(reply, meant):
    rules = Rules.preset("no_mercy", new_cards=[Card("Big ñu", wild=True)])
    hand = ["red +4", "wild reverse +4", "red skip all", "wild roulette", "Big ñu"]
    view = view_after(rules, [hand, ["green 1"]], "red 7")
    with nullcontext() if meant else pytest.raises(UnoError):
        assert rules.actions[read_move(reply, view)] == meant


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
