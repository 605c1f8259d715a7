"""The words for events, questions and actions follow the cards, on any deck."""

from uno_env import Card, Game, Rules
from uno_env.game import words

NAMES = ["Ana", "Bo", "Cy"]


def told(game):
    return words.account(game.events, NAMES)


def test_a_challenge_names_the_card_that_was_challenged():
    hands = [["wild draw color", "pink 1"], ["teal 2"]]
    game = Game.from_position("flip", hands=hands, top="pink 5", side="dark")
    game.step("wild draw color teal")
    assert words.menu(game.view(1), NAMES[:2]) == [
        "1. draw (take the penalty until teal comes)",
        "2. challenge (claim that the wild draw color is a bluff)",
    ]
    game.step("challenge")
    assert told(game)[:2] == [
        "Ana played wild draw color and named teal.",
        "Bo challenged Ana: the wild draw color was a bluff.",
    ]
    assert words.account(game.events[1:], NAMES) == told(game)[1:]


def test_a_roulette_is_played_without_a_colour():
    hands = [["wild roulette", "red 1"], ["red 2"]]
    game = Game.from_position("no_mercy", hands=hands, top="blue 5")
    game.step("wild roulette")
    assert told(game) == ["Ana played wild roulette."]
    assert words.status(game, 1, NAMES) == "Bo to name a colour, and draw until it comes."


def test_the_menu_explains_an_invented_card_once():
    zap = Card("zap", wild=True, draw=2, target="chosen", reverse=True)
    hands = [["zap", "red skip"], ["red 2"], ["red 3", "red 4"]]
    rules = Rules(players=3, new_cards=[zap])
    game = Game.from_position(rules, hands=hands, top="red 5")
    assert words.menu(game.view(0), NAMES)[:3] == [
        "1. red skip",
        "2. zap red (the direction of play changes; its player chooses another, who draws 2 cards)",
        "3. zap green",
    ]
    game.step("zap red")
    assert words.menu(game.view(0), NAMES) == [
        "1. target 1 (Cy, who holds 2 cards)",
        "2. target 2 (Bo, who holds 1 card)",
    ]
