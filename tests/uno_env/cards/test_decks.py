"""Decks as people write them."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples, is_one_short_line

from uno_env import Rules, UnoError
from uno_env.cards import CLASSIC_DECK, COLORS
from uno_env.cards.decks import deck_as_text, deck_in_words, read_deck
from uno_env.cli import main
from uno_env.train import TrainConfig

DECK = ("red 1", "red 1", "red 2", "red 2", "green 0", "green 1", "green 2", "wild", "+4", "+4")
WRITTEN = "2x red 1-2\ngreen 0-2\nwild\n+4 x2\n"


@pytest.mark.parametrize(
    "written",
    [
        "\n".join(DECK),
        "\ufeff" + "\r\n\r\n".join(DECK).title(),
        "\r".join(DECK),
        "; ".join(DECK),
        WRITTEN,
        "red 1 x2, Red 2 (X2), green 0 to 2, wild and 2 × +4.",
        "x2 red 1, red 2 2x, 0–2 green, 1*wild, wild draw 4 * 2, 0x blue 5",
        "2 red 1\n2\tred\u00a02\ngreen 0 - green 2\n1 wild\n2 +4",
        "# Reds\n- red 1..2: 2\n\n1. green 0\n2) green 1-2  # once each\n* wild\n• +4 = 2",
        "2xr1-r2 g0-2\nwild +4x2",
        "r1 r1 r2 r2 g0 g1 g2 +4\nwild +4",
        "2x rojo 1-2, verde 0-2, comodín, 2x roba cuatro",
        deck_in_words(DECK).partition(":")[2],
        WRITTEN.splitlines(),
        Counter(DECK),
        json.dumps(Counter(DECK), indent=2),
        {"red 1-2": "2", "green 0-2": 1, "wild": 1.0, "+4": 2, "blank": 0},
    ],
)
def test_each_way_to_write_a_deck_gives_its_cards(written):
    assert read_deck(written) == DECK


def test_the_classic_deck_can_be_written_out():
    faces = ("1-9", "skip", "reverse", "+2")
    lines = [f"{color} 0" for color in COLORS] + [f"2x {c} {f}" for c in COLORS for f in faces]
    assert Rules(deck="\n".join([*lines, "4x wild", "4x +4"])) == Rules()


def test_counts_and_ranges_take_cards_out_too():
    left = read_deck("Classic without: 3x wild, 8-9, red 0-1, blue skip x1")
    ranks = [card for card in CLASSIC_DECK if card[-1] in "89"]
    gone = [*ranks, "red 0", "red 1", "red 1", "blue skip", *["wild"] * 3]
    assert Counter(CLASSIC_DECK) - Counter(left) == Counter(gone)


@pytest.mark.parametrize(
    ("written", "size"),
    [
        ("2x classic", 216),
        ("No Mercy", 168),
        ("no_mercy without roulette, yellow", 124),
        ("no_mercy: 3x red 1-3, wild +10", 10),
        ("all-wild without wild swap", 108),
        ("2x all_wild", 224),
        ("30x wild", 30),
    ],
)
def test_an_edition_is_doubled_cut_down_or_listed(written, size):
    rules = Rules(deck=written, hand_size=2)
    assert len(rules.cards) == size
    assert Rules(deck=deck_as_text(rules.deck), hand_size=2) == rules


def test_a_flag_and_a_config_take_it(tmp_path, capsys):
    assert main(["rules", "--deck", WRITTEN, "--hand-size", "2"]) == 0
    assert deck_in_words(DECK) in capsys.readouterr().out
    for deck in (f'deck = """\n{WRITTEN}"""', f"deck = {WRITTEN.splitlines()}"):
        (path := tmp_path / "config.toml").write_text(f"hand_size = 2\n{deck}")
        assert TrainConfig.load(path).rules[0].deck == DECK
    path.write_text('hand_size = 2\n[deck]\n"red 1-2" = 2\n"green 0-2" = 1\nwild = 1\n"+4" = 2')
    assert TrainConfig.load(path).rules[0].deck == DECK


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("red 1 2", "a count or another card.*'red 1 x2'"),
        ("red 1, wild 4", "a count or another card.*'wild x4'"),
        ("r1\nr2\nwild +4", r"'wild \+4' may be one card or two"),
        ("red 1, 2, 3", "Give each card its colour"),
        ("0-9", "Give each card its colour"),
        ("r1 2x r2", "Put commas between"),
        ("2x red 1 x2", "Unknown card '2x red 1 x2'"),
        ("red 9-1", "A range runs upwards"),
        ("red 1-12", "Unknown card 'red 1-12'"),
        ("red 1 - blue 3", "Unknown card"),
        ("26x red 0-9", "260 cards, and the limit is 250"),
        ("3x classic", "324 cards, and the limit is 250"),
        ("no_mersy", "For the edition, write deck='no_mercy'"),
        ("UNO Flip", "For the edition, write deck='flip'"),
        ("red 1, 3x red discard all", "another edition, which is written as deck='no_mercy: ...'"),
        ("flip without red", "played whole"),
        ("no_mercy: red 1, wild", "Unknown card 'wild'"),
        ("2x rde 1\nwild", "Did you mean 'red 1'"),
        ("r1 r2 wlid", "Did you mean 'wild'"),
        ({"red 1": 1.5}, "The count of 'red 1' must be a whole number"),
        ("without yelow", "Did you mean 'yellow'"),
        ("without 0 +4", "with commas between"),
        ("without 3x skip", "Unknown colour, rank or card '3x skip'"),
        ("without 5x wild", "takes out 5 of 'wild'"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(written, message):
    with pytest.raises(UnoError, match=message):
        read_deck(written)


PIECES = ["red ", "g", "wild", "+4", "without ", "2x ", "\n", ", ", " to ", *"0129x- :"]
PIECES += ["no_mercy", "all_wild", "flip"]


@examples(300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_a_deck_that_reads_back_or_one_line(text):
    try:
        deck = read_deck(text)
    except UnoError as error:
        assert is_one_short_line(error)
    else:
        assert read_deck(deck_as_text(deck)) == deck
