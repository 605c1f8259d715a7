"""Invented cards as people write them, and the cards and decks that make no game."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import ANYTHING, examples, is_one_short_line

from uno_env import Card, Rules, UnoError
from uno_env._support.settings import settings_of

STORM = Card("storm", wild=True, copies=4, draw=1, target="others")
FIELDS = 'wild = true\ncopies = 4\ndraw = 1\ntarget = "others"'


@pytest.mark.parametrize(
    "text",
    [
        f'[[new_cards]]\nname = "storm"\n{FIELDS}',
        f'[new_cards]\nname = "storm"\n{FIELDS}',
        f"[new_cards.storm]\n{FIELDS}",
        'new-cards = [{Name=" storm", wild = "yes", copies = "4", draw = 1.0, target = "Others"}]',
    ],
)
def test_each_way_to_write_a_card_gives_it(text):
    assert Rules.from_dict(tomllib.loads(text)) == Rules(new_cards=[STORM])


@pytest.mark.parametrize("name", ["Leap", "+3", "ice-9", "ñu", "嵐", "तूफ़ान"])
def test_a_name_may_be_in_any_script(name):
    rules = Rules(new_cards=[Card(name)])
    assert rules.actions[rules._catalog.action_id(f"{name.upper()} RED")] == f"red {name}"


def test_an_accent_is_the_same_however_it_was_typed():
    assert Card("e\u0301clair") == Card("\u00e9clair")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"skip": 1, "draw": 2}, "already costs its victim the turn"),
        ({"wild": True, "discard_color": True}, "no colour to discard"),
        ({"target": "others"}, "give draw too"),
        ({"hands": "shuffle", "draw": 1}, "can't both"),
        ({"draw": "roulette"}, "needs a wild card"),
        ({"wild": True, "draw": 2, "hands": "swap"}, "before a challenge could show it"),
        ({"draw": 51}, "draw must be a whole number from 0 to 50"),
        ({"drw": 2}, "Did you mean 'draw'"),
        ({"copies": 36}, "252 cards, and the limit is 250"),
        ({"name": "wild swap", "hands": "swap"}, "Give wild=True"),
        ({"name": "Draw Two"}, r"reads as '\+2'"),
        ({"name": "pass"}, "reads as 'pass'"),
        ({"name": "red alert"}, "has a colour"),
        ({"name": "10"}, "reads as a count"),
        ({"name": "<b>"}, "A card's name is text"),
    ],
)
def test_a_card_that_makes_no_sense_is_refused(fields, message):
    with pytest.raises(UnoError, match=message):
        Rules(new_cards=[{"name": "storm", **fields}])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"new_cards": [STORM, STORM]}, "reads as 'storm'"),
        ({"new_cards": [Card(f"gale {k}") for k in range(15)]}, "up to 14 cards"),
        ({"deck": "flip", "new_cards": [STORM]}, "two faces"),
        ({"deck": "all_wild", "new_cards": [Card("leap")]}, "needs colours"),
        ({"deck": "all_wild", "opening": "number"}, "no number to open a round"),
        ({"deck": "all_wild without wild"}, "no card that can open a round"),
        ({"deck": "30x red +2", "mercy": 9}, "no card that can open a round"),
        ({"deck": "all_wild", "last_card": "no_wild"}, "would never end"),
        ({"deck": "30x red +2"}, "Every card of this deck makes a player draw"),
        ({"deck": "20x red 1, 20x green 2"}, "from 'red 1' to 'green 2'"),
    ],
)
def test_a_deck_that_makes_no_game_is_refused(options, message):
    with pytest.raises(UnoError, match=message):
        Rules(**options)


def test_colours_may_meet_through_others():
    assert Rules(deck="9x red 1, yellow 1-2, blue 2-3, 9x green 3").cards


@examples(200)
@given(st.dictionaries(st.sampled_from(list(settings_of(Card))), ANYTHING, max_size=2))
def test_any_table_gives_a_card_that_reads_back_or_one_line(fields):
    try:
        rules = Rules(new_cards=[{"name": "storm"} | fields])
    except UnoError as error:
        assert is_one_short_line(error)
    else:
        assert Rules.from_dict(rules.to_dict()) == rules
