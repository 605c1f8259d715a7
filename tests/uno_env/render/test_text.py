import random

import click
import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, Rules, UnoError
from uno_env.events import EVENT_KINDS, Event
from uno_env.game.words import account
from uno_env.render import render_text
from uno_env.rules import EDITIONS

HANDS = [["red +2", "wild"], ["blue +2", "green 5", "green 5"], ["yellow 9"]]


def test_a_view_reads_like_this():
    game = Game.from_position("party", HANDS, "red 7")
    game.step("red +2")
    assert str(game.view(1)).splitlines() == [
        "Top card: [red +2]   Colour: red   Penalty waiting: 2 cards",
        "Direction: clockwise (down this list)   Draw pile: 101 cards",
        "",
        "  Seat 0 (1 card) []",
        "> Seat 1 (3 cards) [blue +2] [green 5] [green 5]",
        "  Seat 2 (1 card) []",
        "",
        "Seat 0 played red +2.",
        "Seat 1 to answer the penalty.",
        "Legal: [blue +2] [draw]",
    ]
    assert "[yellow 9]" in str(game)


def test_the_end_shows_pairs_scores_and_places():
    rules = Rules(players=4, teams=True, scoring="collect", target_score=1)
    game = Game.from_position(rules, [["red 1"], ["blue 2"], ["blue 3"], ["blue 4"]], "red 7")
    game.step("red 1")
    text = render_text(game, names=["Ana", "Bo", "Ana", "Di"])
    assert "Ana #0 (out, pair A, 6 points, 1st)" in text
    assert "Di (1 card, pair B, 0 points, 3rd)" in text
    assert text.endswith("Ana #0 and Ana #2 won.")


@pytest.mark.parametrize("seed", range(12))
def test_any_position_fits_80_columns_and_says_the_same_in_colour(seed):
    rng = random.Random(seed)
    game = Game(random_rules(rng, max_steps=40), seed)
    for _ in play_randomly(game, rng):
        for table in game, game.view(0):
            text = render_text(table)
            assert text.isascii() and max(map(len, text.splitlines())) <= 80
            assert click.unstyle(colored := render_text(table, True)) == text != colored
    assert "won" in str(game) or "first place" in str(game)


def test_flip_reads_with_both_faces():
    hands = [["red 1/pink 3", "red flip/pink 8"], ["blue 2/pink 6"]]
    game = Game.from_position("flip", hands, "red 5/teal 5", draw_pile=["yellow 2/teal 1"])
    assert str(game.view(0)).splitlines()[2:6] == [
        "Side: light, with cards as [face|back]   Next to draw: [?|teal 1]",
        "",
        "> Seat 0 (2 cards) [red 1|pink 3] [red flip|pink 8]",
        "  Seat 1 (1 card) [?|pink 6]",
    ]
    game.step("red flip")
    assert "Side: dark" in str(game) and "[pink 6|blue 2]" in str(game.view(0))


def test_mercy_shows_the_limit_and_who_is_out_and_all_wild_no_colour():
    hands = [["red +2", "red 1"], ["blue 1", "blue 2"], ["blue 3"]]
    game = Game.from_position(Rules(players=3, hand_size=2, mercy=4), hands, "red 5")
    game.step("red +2")
    assert "Seat 0 (1/4 cards)" in str(game) and "Seat 1 (knocked out)" in str(game)
    assert "Colour" not in str(Game("all_wild", 0))


@pytest.mark.parametrize("rules", ["official", *EDITIONS])
def test_a_view_shows_nothing_of_the_hidden_cards(rules):
    game = Game(rules, 3, players=4)
    view = game.view(game.current_player)
    one, other = view.sample(1), view.sample(2)
    assert str(one) != str(other)
    assert str(one.view(view.seat)) == str(other.view(view.seat))


def test_names_cannot_steer_the_terminal():
    text = render_text(Game(seed=0), names=["\x1b[2J{0}\n", "x" * 1000])
    assert "\x1b" not in text and r"\x1b[2J{0}\n" in text and "x" * 30 not in text


def test_every_kind_of_event_has_its_own_sentence():
    events = [Event(kind, 0, "red 5", "red", 2, 1) for kind in EVENT_KINDS]
    assert len(set(account(events, ["Ana", "Bo"]))) == len(EVENT_KINDS)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("a game", {}, "Only a Game or a View"),
        (None, {"names": ["one"]}, "one name for each of 2 seats"),
        (None, {"names": ["one", 2]}, "A name is text"),
        (None, {"color": "red"}, "true or false"),
    ],
)
def test_bad_arguments_are_refused(table, options, message):
    with pytest.raises(UnoError, match=message):
        render_text(table or Game(seed=0), **options)
