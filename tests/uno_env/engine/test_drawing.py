"""Drawing, the drawn card and the piles, where they meet the other options."""

import pytest
from positions import BLUE, GREEN, YELLOW, all_but, asked, in_any_color, legal, play, table


def test_without_voluntary_draws_one_draws_only_when_stuck():
    assert legal(table("red 1, blue 2", GREEN, voluntary_draw=False)) == {"red 1"}
    assert legal(table(BLUE, GREEN, voluntary_draw=False)) == {"draw"}


def test_without_voluntary_draws_an_honest_draw_four_must_be_played():
    assert legal(table("+4, blue 2", GREEN, voluntary_draw=False)) == in_any_color("+4")


def test_without_voluntary_draws_stacking_stays_optional():
    game = table("red +2, red 1", "blue +2, blue 1", stacking="same", voluntary_draw=False)
    assert legal(play(game, "red +2")) == {"blue +2", "draw"}


@pytest.mark.parametrize(
    ("hand", "draw_four", "expected"),
    [
        (BLUE, "challenge", in_any_color("+4")),
        ("red 1, blue 2", "challenge", in_any_color("+4") | {"pass"}),
        ("red 1, blue 2", "free", in_any_color("+4")),
        (BLUE, "enforced", in_any_color("+4")),
    ],
)
def test_a_forced_drawn_draw_four_may_be_kept_only_to_avoid_a_bluff(hand, draw_four, expected):
    game = table(hand, GREEN, pile="+4", drawn_card="forced", draw_four=draw_four)
    assert asked(play(game, "draw")) == (0, expected)


def test_a_drawn_draw_four_that_is_illegal_ends_the_turn():
    game = play(table("red 1, blue 2", GREEN, pile="+4", draw_four="enforced"), "draw")
    assert (game.current_player, game.hand_sizes) == (1, [3, 2])


def test_drawing_until_playable_goes_past_an_illegal_draw_four():
    game = table("red 1", GREEN, pile="+4, red 9", draw_four="enforced", draw_until_playable=True)
    assert asked(play(game, "draw")) == (0, {"red 9", "pass"})
    assert game.hand(0) == ["+4", "red 1", "red 9"]


def test_drawing_until_playable_does_not_lengthen_a_penalty():
    game = table("red +2, red 1", BLUE, pile=GREEN, stacking="same", draw_until_playable=True)
    assert play(game, "red +2, draw").hand_sizes == [1, 4]


def test_a_drawn_card_may_bring_an_uno_call():
    game = table("blue 1", GREEN, pile="red 9", uno_call="strict")
    assert asked(play(game, "draw, red 9")) == (0, {"uno", "pass"})


def test_flipped_discards_are_drawn_oldest_first():
    discards = "yellow 9, yellow 3, yellow 8"
    hoard = all_but(BLUE, GREEN, discards, "red 5")
    game = play(table(BLUE, GREEN, hoard, discards=discards, reshuffle="flip"), "draw, draw")
    assert (game.hand(0)[-1], game.hand(1)[-1]) == ("yellow 9", "yellow 3")


def test_the_pile_is_rebuilt_only_when_a_card_is_needed():
    hoard = all_but(BLUE, "red 1, red 2", "green 9", "red 5")
    game = play(table(BLUE, "red 1, red 2", hoard, pile="green 9"), "draw, red 1, draw")
    assert asked(game) == (2, {"red 5", "pass"})


@pytest.mark.parametrize("until_playable", [False, True])
def test_with_nothing_left_a_draw_just_passes_the_turn(until_playable):
    game = table(BLUE, all_but(BLUE, "red 5"), draw_until_playable=until_playable)
    assert legal(game) == {"draw"}
    assert (play(game, "draw").current_player, game.hand_sizes) == (1, [2, 105])


def test_the_part_of_a_penalty_that_cannot_be_dealt_is_forgiven():
    hand = "+4, blue 1"
    game = table(hand, YELLOW, all_but(hand, YELLOW, "red 5"), draw_four="free")
    play(game, "+4 green, green 1, draw")
    assert game.hand(1) == ["red 5", "yellow 1", "yellow 2"]


def test_a_wild_comes_back_from_the_discards_without_its_colour():
    hand = "wild, blue 1"
    game = table(hand, GREEN, all_but(hand, GREEN, "red 5"), reshuffle="flip")
    play(game, "wild green, green 1, draw, draw")
    assert asked(game) == (0, in_any_color("wild") | {"pass"})
