"""Runs, calls, moving hands, jump-ins and playing on, above all where two of them meet."""

from positions import BLUE, GREEN, YELLOW, asked, hands, legal, play, table

TO_CALL = {"uno", "pass"}
TO_CATCH = {"catch", "pass"}


def holdings(game):
    return [", ".join(hand) for hand in hands(game)]


def test_only_numbers_run():
    game = table("red skip, blue skip, red 1", GREEN, YELLOW, multi_play=True)
    assert play(game, "red skip").current_player == 2


def test_a_drawn_card_starts_no_run():
    game = table("blue 9, blue 1", GREEN, pile="red 9", multi_play=True)
    assert play(game, "draw, red 9").current_player == 1


def test_a_jump_in_starts_no_run():
    game = table("red 3, red 1", GREEN, "red 3, blue 3, blue 4", multi_play=True, jump_in=True)
    assert play(game, "red 3, red 3").current_player == 0


def test_a_run_can_go_out_without_a_call():
    game = table("red 3, blue 3", GREEN, multi_play=True, uno_call="strict")
    assert play(game, "red 3, blue 3").places == [1, 2]


def test_a_run_that_stops_at_one_card_brings_a_call():
    game = table("red 3, blue 3", GREEN, multi_play=True, uno_call="strict")
    assert asked(play(game, "red 3, pass")) == (0, TO_CALL)


def test_a_run_of_zeros_moves_the_hands_once():
    game = table("red 0, blue 0, red 1", GREEN, YELLOW, multi_play=True, seven_zero=True)
    assert holdings(play(game, "red 0, blue 0")) == [YELLOW, "red 1", GREEN]


def test_only_the_last_card_of_a_run_can_be_jumped_on():
    seats = "red 3, blue 3, red 1", GREEN, "red 3, red 2", "blue 3, blue 4"
    game = play(table(*seats, multi_play=True, jump_in=True), "red 3, blue 3")
    assert asked(game) == (3, {"blue 3", "pass"})


def test_a_call_ends_the_matter():
    game = play(table("red 1, red 2", GREEN, uno_call="catch"), "red 1, uno")
    assert asked(game) == (1, {"green 1", "draw"})


def test_a_partner_does_not_catch():
    game = table("red 1, red 2", BLUE, GREEN, YELLOW, uno_call="catch", teams=True)
    assert asked(play(game, "red 1, pass, pass")) == (3, TO_CATCH)


def test_catching_comes_before_a_reverse_takes_effect():
    game = table("red reverse, red 2", BLUE, GREEN, uno_call="catch")
    assert asked(play(game, "red reverse, pass")) == (1, TO_CATCH)
    assert (play(game, "catch").current_player, game.direction) == (2, -1)


def test_a_player_who_is_out_does_not_catch():
    game = table("red 1", "red 2, red 3", GREEN, uno_call="catch", ending="last_left")
    assert asked(play(game, "red 1, red 2, pass, pass")) == (2, {"green 2", "draw"})


def test_no_call_is_due_when_hands_have_moved():
    game = table("red 7, red 1", "blue 9", seven_zero=True, uno_call="strict")
    assert asked(play(game, "red 7")) == (0, {"swap 1"})
    assert asked(play(game, "swap 1")) == (1, {"red 1", "draw"})


def test_hands_move_in_the_direction_of_play():
    options = {"seven_zero": True, "clockwise": False}
    swapped = play(table("red 7, red 1", BLUE, GREEN, **options), "red 7, swap 1")
    assert holdings(swapped) == [GREEN, BLUE, "red 1"]
    passed_on = play(table("red 0, red 1", BLUE, GREEN, **options), "red 0")
    assert holdings(passed_on) == [BLUE, GREEN, "red 1"]


def test_hands_move_past_a_player_who_is_out():
    seats = "red 1", "red 7, red 0, red 2", BLUE, GREEN
    game = play(table(*seats, seven_zero=True, ending="last_left"), "red 1")
    assert legal(play(game.copy(), "red 7")) == {"swap 1", "swap 2"}
    assert holdings(play(game, "red 0")) == ["", GREEN, "red 2, red 7", BLUE]


def test_a_last_zero_moves_no_hands_even_if_play_goes_on():
    game = table("red 0", BLUE, GREEN, seven_zero=True, ending="last_left")
    assert holdings(play(game, "red 0")) == ["", BLUE, GREEN]


def test_a_shuffling_blank_deals_from_the_next_player():
    seats = "blank, red 1", "red 2", "red 3, red 4, red 6, red 7, red 8"
    game = play(table(*seats, blank_cards=1, blank_effect="shuffle_hands"), "blank blue")
    assert (game.hand_sizes, game.color, game.current_player) == ([2, 3, 2], "blue", 1)


def test_a_seven_can_hand_over_the_card_that_jumps_on_it():
    game = table("red 7, red 7, red 1", BLUE, GREEN, seven_zero=True, jump_in=True)
    assert asked(play(game, "red 7, swap 2")) == (2, {"red 7", "pass"})
    assert asked(play(game, "red 7")) == (2, {"swap 1", "swap 2"})


def test_nobody_jumps_on_their_own_card_or_on_a_wild():
    assert play(table("red 3, red 3, red 1", GREEN, jump_in=True), "red 3").current_player == 1
    game = table("wild, red 1", GREEN, "wild, red 2", jump_in=True)
    assert play(game, "wild red").current_player == 1


def test_a_declined_jump_in_leaves_the_card_for_ones_own_turn():
    game = play(table("red 3, red 1", "red 3, blue 1", jump_in=True), "red 3, pass")
    assert asked(game) == (1, {"red 3", "draw"})


def test_a_jumped_reverse_turns_play_only_once():
    game = table("red reverse, red 1", BLUE, "red reverse, red 2", GREEN, jump_in=True)
    assert (play(game, "red reverse, red reverse").current_player, game.direction) == (1, -1)


def test_a_jumped_draw_two_is_void_but_the_stack_beneath_it_stands():
    seats = "red +2, red 1", "blue +2, blue 1", GREEN, "blue +2, blue 2"
    game = play(table(*seats, jump_in=True, stacking="same"), "red +2, blue +2, blue +2, draw")
    assert (game.current_player, game.hand_sizes) == (1, [5, 1, 2, 1])


def test_the_call_comes_before_the_jump_in_and_the_jumper_calls_too():
    game = table("red 3, red 1", BLUE, "red 3, red 2", jump_in=True, uno_call="strict")
    assert asked(play(game, "red 3")) == (0, TO_CALL)
    assert asked(play(game, "uno, red 3")) == (2, TO_CALL)


def test_a_card_that_ends_the_round_cannot_be_jumped_on():
    assert play(table("red 3", "red 3", jump_in=True), "red 3").places == [1, 2]


def test_one_can_jump_out_on_somebody_elses_last_card():
    game = table("red 3", BLUE, "red 3", jump_in=True, ending="last_left")
    assert play(game, "red 3, red 3").places == [1, 3, 2]


def test_a_last_skip_or_reverse_still_acts():
    assert play(table("red skip", BLUE, GREEN, ending="last_left"), "red skip").current_player == 2
    game = play(table("red reverse", BLUE, GREEN, ending="last_left"), "red reverse")
    assert game.current_player == 2  # Three were in when it was played, so nobody is skipped.


def test_a_reverse_skips_once_only_two_are_left():
    game = table("red 1", "red reverse, red 2", GREEN, ending="last_left")
    assert play(game, "red 1, red reverse").current_player == 1


def test_a_skip_is_not_wasted_on_an_empty_seat():
    game = table("red 1", "red 2, red 3", "red skip, red 4", ending="last_left")
    assert play(game, "red 1, red 2, red skip").current_player == 2
