"""Stacks, bluffs, challenges and fines."""

import pytest
from positions import BLUE, GREEN, YELLOW, asked, in_any_color, legal, play, table

BLUFF = "+4, red 1, blue 9"
HONEST = "+4, blue 8, blue 9"
TO_CHALLENGE = {"challenge", "pass"}


@pytest.mark.parametrize(
    ("stacking", "attack", "answers"),
    [
        ("draw_two", "red +2", {"blue +2", "green +2"}),
        ("same", "red +2", {"blue +2", "green +2"}),
        ("same", "+4 blue", in_any_color("+4")),
        ("mixed", "red +2", {"blue +2", "green +2"} | in_any_color("+4")),
        ("mixed", "+4 blue", {"blue +2"} | in_any_color("+4")),
    ],
)
def test_what_stacks_on_what(stacking, attack, answers):
    hands = "red +2, +4, red 1", "blue +2, green +2, +4, wild, red 2, blue 2"
    game = play(table(*hands, stacking=stacking, draw_four="free"), attack)
    assert asked(game) == (1, answers | {"draw"})


def test_a_victim_who_cannot_stack_is_still_asked():
    assert asked(play(table("red +2, red 1", BLUE, stacking="same"), "red +2")) == (1, {"draw"})


def test_a_draw_four_with_no_possible_answer_is_dealt_at_once():
    game = play(table(HONEST, GREEN, stacking="draw_two", draw_four="free"), "+4 red")
    assert (game.current_player, game.hand_sizes) == (0, [2, 6])


def test_a_mixed_stack_adds_up_and_can_come_home():
    hands = "red +2, green +2, red 1", "+4, blue 1"
    game = play(table(*hands, stacking="mixed"), "red +2, +4 green, green +2")
    assert legal(game) == {"draw"}  # The covered +4 can no longer be challenged.
    assert (play(game, "draw").current_player, game.hand_sizes) == (0, [1, 9])


def test_a_penalty_that_was_taken_cannot_be_stacked_on():
    game = table("red +2, red 1", BLUE, "green +2, green 1", stacking="same")
    assert play(game, "red +2, draw, green +2, draw").hand_sizes == [3, 4, 1]


def test_a_caught_bluffer_draws_the_whole_stack():
    game = table(HONEST, "+4, green 1", YELLOW, stacking="same", bluff_penalty=6)
    play(game, "+4 green, +4 yellow, challenge")
    assert game.hand_sizes == [2, 11, 2]
    assert asked(game) == (2, {"yellow 1", "yellow 2", "draw"})


def test_only_the_top_draw_four_is_judged():
    game = play(table(BLUFF, "+4, blue 1", YELLOW, stacking="same"), "+4 green, +4 red, challenge")
    assert (game.current_player, game.hand_sizes) == (0, [2, 1, 12])


def test_a_stacked_draw_four_is_honest_when_any_playable_card_is_the_test():
    hands = "red +2, red 1", "+4, red 2, blue +2"
    game = table(*hands, stacking="mixed", draw_four_test="no_playable")
    assert play(game, "red +2, +4 red, challenge").hand_sizes == [9, 2]


def test_an_illegal_draw_four_cannot_be_stacked():
    game = table(HONEST, "+4, green 1", stacking="same", draw_four="enforced")
    assert legal(play(game, "+4 green")) == {"draw"}


@pytest.mark.parametrize(
    ("other_card", "test", "is_honest"),
    [
        ("red skip", "no_color", False),
        ("blue 5", "no_color", True),
        ("wild", "no_color", True),
        ("blue 5", "no_playable", False),
        ("wild", "no_playable", False),
        ("blank", "no_playable", False),
        ("+4", "no_playable", True),
    ],
)
def test_what_makes_a_draw_four_honest(other_card, test, is_honest):
    hands, options = (f"+4, {other_card}", GREEN), {"draw_four_test": test, "blank_cards": 1}
    assert ("+4 red" in legal(table(*hands, draw_four="enforced", **options))) == is_honest
    challenged = play(table(*hands, **options), "+4 red, challenge")
    assert challenged.hand_sizes == ([1, 8] if is_honest else [5, 2])


def test_honesty_is_fixed_before_a_fine_changes_the_hand():
    game = table("+4, blue 9", GREEN, pile="red 1, red 2", uno_call="strict")
    assert play(game, "+4 red, pass, challenge").hand_sizes == [3, 8]


def test_a_last_card_cannot_be_challenged_when_play_goes_on():
    game = play(table("+4", BLUE, GREEN, ending="last_left"), "+4 red")
    assert (game.current_player, game.hand_sizes) == (2, [0, 6, 2])
    game = play(table("+4", BLUE, GREEN, ending="last_left", stacking="same"), "+4 red")
    assert asked(game) == (1, {"draw"})


def test_a_final_card_on_a_stack_deals_all_of_it_unanswered():
    hands = "red +2, red 1", "blue +2", "green +2"
    game = play(table(*hands, pile=f"{YELLOW}, {BLUE}", stacking="same"), "red +2, blue +2")
    assert (game.hand_sizes, game.scores) == ([1, 0, 5], [0, 27, 0])


def test_bystanders_are_asked_in_the_direction_of_play_and_then_the_victim():
    game = table(HONEST, BLUE, GREEN, YELLOW, challenger="anyone", clockwise=False)
    assert asked(play(game, "+4 red")) == (2, TO_CHALLENGE)
    assert asked(play(game, "pass")) == (1, TO_CHALLENGE)
    assert asked(play(game, "pass")) == (3, {"challenge", "draw"})


def test_a_partner_is_no_bystander():
    game = table(HONEST, BLUE, GREEN, YELLOW, challenger="anyone", teams=True)
    assert asked(play(game, "+4 red")) == (3, TO_CHALLENGE)


def test_a_wrong_bystander_settles_the_challenge_and_keeps_their_turn():
    game = table(HONEST, BLUE, GREEN, YELLOW, challenger="anyone", challenge_penalty=3)
    assert asked(play(game, "+4 red, challenge")) == (1, {"draw"})
    assert (play(game, "draw").current_player, game.hand_sizes) == (2, [2, 6, 5, 2])


def test_only_the_challenger_sees_the_hand_and_not_what_is_then_drawn():
    game = play(table(BLUFF, GREEN, YELLOW, challenger="anyone"), "+4 red, challenge")
    assert game.view(2).known_cards[0] == ["blue 9", "red 1"]
    assert game.view(1).known_cards[0] == []


def wrong_card(game):
    game.step("yellow 0", illegal_action="penalty")
    return game


def test_a_wrong_card_costs_two_and_the_turn():
    game = wrong_card(table("red 1", GREEN, pile="red 2, red 3"))
    assert (game.current_player, game.hand_sizes, game.top_card) == (1, [3, 2], "red 5")


def test_a_wrong_card_against_a_penalty_costs_both():
    game = wrong_card(play(table("red +2, red 1", "blue +2", stacking="same"), "red +2"))
    assert (game.current_player, game.hand_sizes) == (0, [1, 5])


def test_a_wrong_card_in_place_of_a_call_is_also_silence():
    game = wrong_card(play(table("red 1, red 2", GREEN, uno_call="strict"), "red 1"))
    assert (game.current_player, game.hand_sizes) == (1, [5, 2])


def test_a_wrong_card_does_not_escape_a_forced_play():
    game = wrong_card(play(table(BLUE, GREEN, pile="wild", drawn_card="forced"), "draw"))
    assert (game.top_card, game.color, game.hand_sizes) == ("wild", "red", [4, 2])


def test_a_fine_can_make_a_drawn_draw_four_illegal():
    game = table(BLUE, GREEN, pile="+4, red 1, red 2", drawn_card="forced", draw_four="enforced")
    play(game, "draw").penalize(0)
    assert asked(game) == (0, {"pass"})


def test_table_talk_costs_two_cards_and_no_turn():
    game = table(BLUE, GREEN, pile="red 1, blue 3")
    game.penalize(0)
    game.penalize(1)
    assert (game.hand_sizes, asked(game)) == ([4, 4], (0, {"red 1", "draw"}))
