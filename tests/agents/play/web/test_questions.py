import pytest

from uno_env import Game, Rules
from uno_env.agents.play.table.frames import frame_of
from uno_env.agents.play.table.narrator import Narrator
from uno_env.agents.play.web.questions import question_of

NAMES = ["Ana", "Bo", "Cy"]


def after(moves, hands, draw_pile=(), **options):
    rules = Rules(players=3, **options)
    game = Game.from_position(
        rules, [*hands, ["green 1"]], "red 5", draw_pile=draw_pile, current_player=0
    )
    for move in moves:
        game.step(move)
    return game


def asked(game):
    return question_of(game.view(game.current_player), NAMES)


@pytest.mark.parametrize("challenger", ["victim", "anyone"])
@pytest.mark.parametrize("kept", ["yellow 1", "blue 1"])
def test_a_challenge_states_the_covered_colour_and_what_the_engine_then_deals(challenger, kept):
    hands = [["+4", "blue 9"], ["+4", kept]]
    options = {"bluff_penalty": 7, "challenge_penalty": 3, "stacking": "same"}
    moves = (
        ["+4 yellow", "+4 green"] if challenger == "victim" else ["+4 yellow", "pass", "+4 green"]
    )
    game = after(moves, hands, challenger=challenger, **options)
    reason, seat, sizes = asked(game)["reason"], game.current_player, game.hand_sizes
    assert reason.startswith("Bo played the +4 on yellow: a bluff, if they held a card in yellow.")
    game.step("challenge")
    loser, words = (1, "they draw {};") if kept == "yellow 1" else (seat, "you draw {}.")
    assert words.format(game.hand_sizes[loser] - sizes[loser]) in reason


def test_a_penalty_says_when_a_card_passes_it_on():
    hands = [["red +2", "red 1"], ["blue +2", "blue 1"]]
    question = asked(after(["red +2"], hands, stacking="same"))
    assert question["prompt"] == "You face a penalty of 2 cards."
    assert question["reason"] == "A lit card passes it on."
    assert asked(after(["red +2"], [hands[0], ["blue 1"]], stacking="same"))["reason"] == ""


@pytest.mark.parametrize("drawn_card", ["forced", "optional"])
def test_a_forced_card_says_so(drawn_card):
    game = after(["draw"], [["blue 1"], ["blue 2"]], ["red 1"], drawn_card=drawn_card)
    assert ("must play it" in asked(game)["reason"]) == (drawn_card == "forced")


def test_cards_that_lie_face_up_say_why():
    def notes(game, seat, other):
        return frame_of(Narrator(seat, NAMES).begin(game))["seats"][other]["notes"]

    game = after(["+4 blue", "challenge"], [["+4", "blue 1", "blue 2"], ["blue 3"]])
    assert (notes(game, 1, 0), notes(game, 2, 0)) == (
        ["2 cards", "2 seen in a challenge"],
        ["2 cards"],
    )
    game = after(["red 7", "swap 1"], [["red 7", "blue 1", "blue 2"], ["blue 3"]], seven_zero=True)
    assert notes(game, 0, 1) == ["2 cards", "2 seen before hands moved"]


def played(rules, hands, top, *moves, **position):
    game = Game.from_position(rules, hands, top, **position)
    for move in moves:
        game.step(move)
    return game


def test_the_editions_decisions_explain_themselves():
    hands = [["wild target +2", "wild"], ["wild"], ["wild"]]
    question = asked(played("all_wild", hands, "wild", "wild target +2"))
    assert question["prompt"] == "Choose a player to draw 2 cards."
    assert [choice["seat"] for choice in question["choices"]] == [1, 2]

    hands = [["wild roulette", "wild +10", "red 1"], [f"blue {n // 2}" for n in range(15)]]
    assert "face up until" in asked(played("no_mercy", hands, "red 5", "wild roulette"))["reason"]
    assert "knocks you out" in asked(played("no_mercy", hands, "red 5", "wild +10 red"))["reason"]

    hands = [["red flip", "red 1"], ["blue 1"]]
    question = asked(played("flip", hands, "red skip/wild", "red flip"))
    assert question["reason"].startswith("Your flip turned up a wild card.")
    assert question["choices"][0] == {"action": "color pink", "color": "pink"}

    hands = [["wild draw color", "teal 1"], ["pink 1"]]
    question = asked(played("flip", hands, "pink 5", "wild draw color teal", side="dark"))
    assert question["prompt"] == "You face a penalty of drawing until teal comes."
    assert question["reason"].endswith("you draw until teal comes, and 2 more.")
    assert question["choices"][0]["label"] == "Draw until teal"


def test_of_two_cards_with_one_face_the_one_that_would_be_played_is_offered():
    game = played("flip", [["red 3/pink 7", "red 3/wild draw color"], ["blue 1"]], "red 5")
    choice = asked(game)["choices"][0]
    game.step(choice["action"])
    assert choice["back"] == "wild draw color" and game.backs[0] == ["pink 7"]
