"""Scores, matches, places, rewards, forfeits and truncation."""

import pytest
from positions import BLUE, GREEN, YELLOW, play, table

from uno_env import IllegalActionError

FOUR = "red 1", "wild", BLUE, GREEN  # Seat 0 goes out, and leaves 50, 3 and 3 points.


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        (None, [1, -1 / 3, -1 / 3, -1 / 3]),
        ("rank", [1, -1, 0, 0]),
        ("points", [42 / 500, -14 / 500, -14 / 500, -14 / 500]),
    ],
)
def test_rewards(reward, expected):
    assert play(table(*FOUR, reward=reward), "red 1").rewards == pytest.approx(expected)


def test_going_out_beats_holding_nothing_of_value():
    assert play(table("red 1", "blue 0"), "red 1").places == [1, 2]


def test_a_blank_is_worth_forty():
    assert play(table("red 1", "blank, +4, red skip", blank_cards=1), "red 1").scores == [110, 0]


def test_playing_on_scores_each_who_goes_out_and_pays_by_rank():
    game = play(table("red 1", "red 2", "red 3, wild", ending="last_left"), "red 1")
    assert (game.scores, game.places, game.rewards) == ([55, 0, 0], None, [0, 0, 0])
    play(game, "red 2")
    assert (game.scores, game.places, game.rewards) == ([55, 53, 0], [1, 2, 3], [1, 0, -1])


def test_a_last_draw_two_that_does_not_end_the_round_is_not_scored():
    game = play(table("red +2", BLUE, GREEN, pile="wild, wild", ending="last_left"), "red +2")
    assert (game.scores, game.hand_sizes) == ([6, 0, 0], [0, 4, 2])


def test_losing_pairs_are_placed_by_their_points_together():
    seats = "red 1", "blue 9", "blue 5", "wild", "green 0", "green 5"
    game = play(table(*seats, teams=True), "red 1")
    assert (game.places, game.scores) == ([1, 3, 5] * 2, [19, 0, 0] * 2)
    assert game.rewards == [1, -0.5, -0.5] * 2


@pytest.mark.parametrize(("target", "is_over"), [(56, True), (57, False)])
def test_a_match_ends_on_reaching_the_target(target, is_over):
    game = play(table(*FOUR, scoring="collect", target_score=target), "red 1")
    assert (game.is_over, game.scores) == (is_over, [56, 0, 0, 0])
    assert game.places == ([1, 2, 2, 2] if is_over else None)


def test_a_match_goes_on_to_the_end_of_the_round():
    game = table("red 1", "red 2", "wild", scoring="collect", target_score=5, ending="last_left")
    assert not play(game, "red 1").is_over
    assert play(game, "red 2").places == [1, 2, 3]


@pytest.mark.parametrize(("clockwise", "dealer"), [(True, 0), (False, 2)])
def test_the_deal_moves_in_the_first_direction_whatever_the_last_was(clockwise, dealer):
    game = table(*FOUR, scoring="collect", clockwise=clockwise, direction=1)
    assert (game.dealer, play(game, "red 1").dealer) == (3, dealer)
    game = table(*FOUR, scoring="collect", clockwise=clockwise, direction=-1)
    assert (game.dealer, play(game, "red 1").dealer) == (1, (dealer + 2) % 4)


def test_points_are_paid_after_each_round_and_wins_only_at_the_end():
    assert play(table(*FOUR, scoring="collect"), "red 1").rewards == [0] * 4
    game = play(table(*FOUR, scoring="lowest", target_score=100, reward="points"), "red 1")
    assert (game.is_over, game.scores) == (False, [0, 50, 3, 3])
    assert game.rewards == pytest.approx([0.14, -0.36, 0.11, 0.11])


def test_under_lowest_the_pair_that_went_out_can_lose():
    seats = "red 1", BLUE, "wild", GREEN
    game = play(table(*seats, teams=True, scoring="lowest", target_score=50), "red 1")
    assert (game.scores, game.places) == ([50, 6] * 2, [3, 1] * 2)


def test_joint_winners_each_get_a_whole_win():
    game = play(table("red 1", "blue 0", "wild", scoring="lowest", target_score=50), "red 1")
    assert (game.places, game.rewards) == ([1, 1, 3], [1, 1, -2])


@pytest.mark.parametrize("reward", ["win", "rank", "points"])
def test_a_tie_of_all_pays_nothing(reward):
    seats = "red 1", "blue 1", "red 3", "blue 2"
    game = table(*seats, teams=True, scoring="lowest", target_score=3, reward=reward)
    assert (play(game, "red 1").places, game.rewards) == ([1] * 4, [0] * 4)


@pytest.mark.parametrize(
    ("reward", "expected"),
    [("win", [-2, 1, 1]), ("rank", [-1, 0.5, 0.5]), ("points", [-1, 0.5, 0.5])],
)
def test_an_illegal_action_can_forfeit(reward, expected):
    game = table(BLUE, GREEN, YELLOW, reward=reward)
    game.step("blue 1", illegal_action="forfeit")
    assert (game.places, game.rewards, game.is_truncated) == ([3, 1, 1], expected, False)


def test_a_forfeit_takes_the_partner_down_and_ends_a_whole_match():
    game = table(*FOUR, teams=True, scoring="collect")
    game.forfeit(3)
    assert (game.is_over, game.places, game.rewards) == (True, [1, 3] * 2, [1, -1] * 2)


def test_a_round_that_runs_too_long_is_truncated():
    game = play(table("red 1, red 2", "red 3, red 4", max_steps=2), "red 1")
    assert not game.is_over
    play(game, "red 3")
    assert (game.is_over, game.is_truncated, game.places, game.rewards) == (
        True,
        True,
        None,
        [0, 0],
    )
    with pytest.raises(IllegalActionError, match="over"):
        game.step("red 2")


def test_going_out_on_the_last_step_allowed_is_no_truncation():
    assert play(table(*FOUR, max_steps=1), "red 1").places == [1, 4, 2, 2]
    assert not play(table(*FOUR, max_steps=1, scoring="collect"), "red 1").is_over
