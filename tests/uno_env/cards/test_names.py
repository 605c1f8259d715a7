"""The names and ids of cards and actions, and the readers of what people type."""

import itertools

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from properties import ANYTHING, examples, is_one_short_line

from uno_env import Game, IllegalActionError, Rules, UnoError, action_id, action_name
from uno_env.cards import (
    ACTION_NAMES,
    CARD_NAMES,
    CLASSIC_CATALOG,
    COLORS,
    COPIES,
    POINTS,
    card_id,
)

WORDS = [*COLORS, *"rgbywsdp0123456789+- _", "wild", "draw", "skip", "four", "blank", "swap"]
NEAR_MISSES = st.lists(st.sampled_from(WORDS), max_size=5).map("".join)


def test_the_tables_are_the_twins():
    assert list(ACTION_NAMES) == twin.ACTIONS
    assert sorted(np.repeat(CARD_NAMES, COPIES)) == sorted(twin.DECK + ["blank"] * 4)
    faces = twin.faces_by_side(Rules(blank_cards=1))[0]
    assert list(POINTS) == [faces[card].symbol.points for card in CARD_NAMES]


@pytest.mark.parametrize(
    "respell",
    [str, str.upper, str.title, " {}\n".format, lambda name: name.replace(" ", "_")],
)
def test_every_name_reads_back(respell):
    assert [action_id(respell(name)) for name in ACTION_NAMES] == list(range(82))
    assert [card_id(respell(name)) for name in CARD_NAMES] == list(range(55))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("R5", "red 5"),
        ("5 red", "red 5"),
        ("r-5", "red 5"),
        ("green draw two", "green +2"),
        ("b-draw_2", "blue +2"),
        ("y+2", "yellow +2"),
        ("rr", "red reverse"),
        ("gs", "green skip"),
        ("blue wild", "wild blue"),
        ("g-wild_draw_4", "+4 green"),
        ("colour red", "color red"),
        ("swap2", "swap 2"),
        ("red WD4", "+4 red"),
        ("W+4 blue", "+4 blue"),
        ("green two", "green 2"),
        ("uno", "uno"),
        ("uno rojo", "red 1"),
        ("roba dos verde", "green +2"),
        ("Cambio de sentido amarillo", "yellow reverse"),
        ("COMODÍN azul", "wild blue"),
        ("comodín roba cuatro rojo", "+4 red"),
        ("robar", "draw"),
        ("três vermelho", "red 3"),
        ("inversão amarela", "yellow reverse"),
        ("pular verde", "green skip"),
        ("curinga mais quatro azul", "+4 blue"),
        ("cor vermelha", "color red"),
    ],
)
def test_loose_spellings(typed, meant):
    assert action_name(typed) == meant


@pytest.mark.parametrize("deck", ["classic", "flip", "no_mercy"])
def test_the_id_of_a_name_is_that_move_under_any_deck(deck):
    # In No Mercy, the classic deck's id of `draw` plays the yellow +2.
    hand = ["yellow +2" if deck == "no_mercy" else "yellow 2", "yellow 1"]
    game = Game.from_position(Rules(deck=deck), [hand, ["blue 1"]], "yellow 5")
    game.step(action_id("draw"))
    assert game.events[-1].kind == "draw"


@pytest.mark.parametrize("action", [60, np.int8(60), np.uint64(60), np.array(60)])
def test_any_kind_of_integer_is_an_id(action):
    assert type(action_id(action)) is int
    assert action_name(action) == "draw"


@pytest.mark.parametrize(
    "action",
    [-1, 82, 2**64, 5.0, True, None, b"draw", [60], np.array([60]), np.array(5.0), np.True_],
)
def test_what_is_no_id_is_refused_with_the_range(action):
    with pytest.raises(IllegalActionError, match="0 to 81"):
        action_id(action)


@pytest.mark.parametrize(
    "typed",
    ["", "wild", "+4", "red 10", "red -5", "red +5", "red blue 5", "swap 0", "swap 10", "red 2 2"],
)
def test_a_name_is_never_guessed(typed):
    with pytest.raises(IllegalActionError, match="like 'red 5'"):
        action_id(typed)


def test_nothing_at_the_end_of_a_long_name_is_ignored():
    with pytest.raises(IllegalActionError):
        action_id("red 5" + " " * 100 + "or rather blue 5")


@pytest.mark.parametrize("color", COLORS)
def test_every_colour_reads_before_and_after_every_face(color):
    spellings = {
        f"+4 {color}": ["+4", "draw 4", "draw four", "plus 4", "d4", "WD4", "w+4", "wild draw 4"],
        f"wild {color}": ["wild", "w"],
        f"blank {color}": ["blank"],
        f"{color} +2": ["+2", "draw 2", "draw two", "plus 2", "d2"],
        **{f"{color} {face}": [face] for face in [*"0123456789", "skip", "reverse"]},
    }
    for meant, faces in spellings.items():
        for face, word in itertools.product(faces, [color, color[0]]):
            assert action_name(f"{word} {face}") == action_name(f"{face} {word}") == meant


@pytest.mark.parametrize("reader", [card_id, action_id])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rde 5", "'red 5'"),
        ("RD5", "'red 5'"),
        ("erde 5", "'green 5'"),
        ("rjoo 5", "'red 5'"),
        ("bleu drwa two", "'blue +2'"),
        ("yelow skip", "'yellow skip'"),
        ("ylw revrse", "'yellow reverse'"),
        ("red fine", "'red 5' or 'red 9'"),
    ],
)
def test_a_slip_is_answered_with_what_was_meant(reader, typed, meant):
    with pytest.raises(UnoError) as refusal:
        reader(typed)
    assert f"Did you mean {meant}?" in str(refusal.value)


@pytest.mark.parametrize("name", ["red 5", "green skip", "wild blue", "yellow 0", "draw", "catch"])
def test_any_swapped_doubled_or_missing_letter_is_mended(name):
    for index in (index for index, letter in enumerate(name) if letter.isalpha()):
        before, letter, after = name[:index], name[index], name[index + 1 :]
        slips = [before + after, before + 2 * letter + after]
        if after[:1].isalpha():
            slips.append(before + after[0] + letter + after[1:])
        for typed in set(slips) - {name}:
            with pytest.raises(UnoError, match=f"Did you mean ('[^']*' or )?'{name}'"):
                action_id(typed)


def test_an_unknown_colour_is_answered_with_all_of_them():
    with pytest.raises(UnoError, match="red, green, blue, yellow"):
        CLASSIC_CATALOG.color_id("purple")


@pytest.mark.parametrize("reader", [card_id, action_id])
@pytest.mark.parametrize("typed", ["red 10", "green twelve", "red +3", "red WD5", "blue", "pink 5"])
def test_a_hint_never_names_another_card(reader, typed):
    if (reader, typed) != (action_id, "blue"):  # That one names a colour.
        with pytest.raises(UnoError) as refusal:
            reader(typed)
        assert "Did you mean" not in str(refusal.value)


def test_rlcards_wilds_are_cards_whatever_their_colour():
    hands = [["g-wild_draw_4", "r-wild", "b-draw_2"], ["y-skip"]]
    game = Game.from_position("official", hands, "b-wild")
    assert (game.hand(0), game.color) == (["+4", "blue +2", "wild"], "blue")
    assert Game.from_position("official", hands, "b-wild", "red").color == "red"


def test_colours_are_read_in_three_languages():
    colors = map(CLASSIC_CATALOG.color_id, ["Rojo", "verde", " azul ", "amarela", "y"])
    assert list(colors) == [0, 1, 2, 3, 3]


@pytest.mark.parametrize(
    ("reader", "names"),
    [(action_id, ACTION_NAMES), (card_id, CARD_NAMES), (CLASSIC_CATALOG.color_id, COLORS)],
)
@examples(200)
@given(value=ANYTHING | NEAR_MISSES)
def test_a_reader_gives_an_id_or_one_line(reader, names, value):
    try:
        assert reader(value) in range(len(names))
    except UnoError as error:
        assert is_one_short_line(error)
