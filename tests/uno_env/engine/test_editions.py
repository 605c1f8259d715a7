"""The editions' decks, and our own rulings on them. `positions.jsonl` has the sheets' rulings."""

import hashlib
from collections import Counter

import pytest
from positions import BLUE, GREEN, YELLOW, all_cards, asked, dealt, legal, play, table

from uno_env import Card, Game, Rules
from uno_env.engine.log import MOST_ENTRIES_IN_A_MOVE

FLIP = {"preset": "flip", "top": "red 5/pink 2"}
NO_MERCY = {"preset": "no_mercy", "hand_size": 2}


def symbols(edition, side=0):
    """The copies of each symbol, over all colours."""
    rules = Rules.preset(edition)
    faces = (card.split("/")[side] for card in rules.cards)
    colors = rules._catalog.colors[side]
    return Counter(face.split(" ", 1)[1] if face.startswith(colors) else face for face in faces)


def test_each_edition_has_the_cards_of_its_box():
    eights = dict.fromkeys([*"123456789", "reverse", "flip"], 8)
    assert symbols("flip") == eights | {"+1": 8, "skip": 8, "wild": 4, "wild +2": 4}
    assert symbols("flip", 1) == eights | {"+5": 8, "skip all": 8, "wild": 4, "wild draw color": 4}
    assert symbols("no_mercy") == {
        **dict.fromkeys([*"0123456789", "+4", "skip all", "wild reverse +4", "wild roulette"], 8),
        **dict.fromkeys(["skip", "reverse", "+2", "discard all"], 12),
        **dict.fromkeys(["wild +6", "wild +10"], 4),
    }
    assert symbols("all_wild") == {
        **{"wild": 54, "wild reverse": 14, "wild skip": 14, "wild skip two": 6, "wild +2": 10},
        **{"wild +4": 6, "wild target +2": 4, "wild swap": 4},
    }


@pytest.mark.parametrize(
    ("edition", "actions", "digest"),
    [
        ("flip", 142, "545d72e0651c"),
        ("no_mercy", 95, "5dd240823424"),
        ("all_wild", 31, "3fe5b180b727"),
    ],
)
def test_the_ids_of_an_edition_never_change(edition, actions, digest):
    rules = Rules.preset(edition)
    assert len(rules.actions) == actions
    assert hashlib.sha256(repr((rules.cards, rules.actions)).encode()).hexdigest()[:12] == digest


def test_cards_held_through_a_flip_are_known_to_all():
    game = table("red flip, red 1/pink 3", "blue 2/pink 6, green 7/teal 2", **FLIP)
    view = game.view(0)
    assert (view.known_cards[1], view.backs[1]) == ([], ["pink 6", "teal 2"])
    view = play(game, "red flip").view(0)
    assert (view.known_cards[1], view.backs[1]) == (["pink 6", "teal 2"], ["blue 2", "green 7"])


def test_the_card_that_was_on_top_of_the_pile_is_known_when_it_comes_up_last():
    pile = {"pile": "green 9/orange +5, blue 4/purple 1", "rest": "discards"}
    game = table("red flip, red 1/pink 3", "blue 2/pink 6", **FLIP, **pile, discards="red 8/teal 7")
    assert game.pile_back == "orange +5"
    play(game, "red flip")
    for _ in range(3):
        while game.decision != "turn":
            game.step(game.legal_actions()[-1])
        if game.draw_pile_size:
            drawer = game.current_player
            game.step("draw")
    known = [card for seat in (0, 1) for card in game.view(1 - seat).known_cards[seat]]
    assert "orange +5" in game.view(1 - drawer).known_cards[drawer] and "purple 1" not in known


def test_a_flip_that_ends_the_round_turns_nothing():
    game = play(table("red flip", "red 6/pink skip all", **FLIP), "red flip")
    assert (game.side, game.scores) == ("light", [6, 0])


def test_the_cards_of_a_roulette_are_known_to_all():
    game = table("wild roulette, red 1", BLUE, GREEN, pile="red 2, yellow 9", **NO_MERCY)
    assert play(game, "wild roulette, color yellow").view(2).known_cards[1] == ["red 2", "yellow 9"]


def test_a_hand_that_is_put_out_waits_for_the_next_reshuffle():
    cards = {
        "pile": "blue 9, yellow 9",
        "deck": "r1 r2 r3 r5 r+2 b1 b2 b9 g1 g2 y9",
        "hand_size": 1,
    }
    game = table("red +2, red 1", BLUE, GREEN, discards="red 2, red 3", mercy=4, **cards)
    play(game, "red +2")
    assert (game.hand_sizes, game.hand(1), game.draw_pile_size) == ([1, 0, 2], [], 0)
    assert all_cards(game) == Counter(game.rules.cards)
    reshuffle = play(game, "draw").last_events[0]
    assert (reshuffle.kind, reshuffle.count) == ("reshuffle", 7)


def test_those_put_out_come_last_and_count_250():
    def finished(scoring):
        seats = "red +2, red +2, red 1", BLUE, "red 7", "red 8, green 2", "wild"
        game = table(
            *seats, pile="blue 9, blue 9", mercy=4, hand_size=1, scoring=scoring, target_score=1
        )
        return play(game, "red +2, red 7")

    assert (finished("none").places, finished("none").scores[2]) == ([3, 5, 1, 2, 4], 331)
    assert finished("lowest").scores == [21, 250, 0, 10, 50]


def test_a_fine_puts_nobody_out_but_in_an_ordinary_turn():
    game = table("red +2, red 1", BLUE, GREEN, YELLOW, mercy=4, hand_size=1, stacking="same")
    game.penalize(3)
    assert game.hand_sizes == [2, 2, 2, 0]
    play(game, "red +2").penalize(2)
    assert game.hand_sizes == [1, 2, 3, 0]


def test_no_opening_card_puts_a_player_out():
    rules = Rules(deck="10x red +2, 10x red 1", hand_size=1, mercy=3, scoring="collect")
    assert {Game(rules, seed).top_card for seed in range(30)} == {"red 1"}
    assert dealt("red 1", "red 2", top="red +2", dealer=0, mercy=4).hand_sizes == [1, 3]


def test_a_deal_that_leaves_no_opener_opens_on_any_card_with_no_effect():
    rules = Rules(deck="no_mercy: 20x red 1, 20x red +4", hand_size=10, opening="number")
    order = bytes(map(rules._catalog.card_id, rules.cards))
    game = Game._scripted(rules, 0, [order])
    assert (game.top_card, game.hand_sizes, game.decision) == ("red +4", [10, 10], "turn")


def test_a_hand_that_must_end_on_a_number_cannot_end_by_discarding_its_colour():
    options = {"last_card": "number", **NO_MERCY}
    assert legal(table("red discard all, red 1", BLUE, **options)) == {"red 1"}
    assert "red discard all" in legal(table("red discard all, red 1, blue 3", BLUE, **options))
    pile = "green discard all, red 9"
    game = table(GREEN, BLUE, top="red discard all", pile=pile, **options)
    assert legal(play(game, "draw")) == {"red 9"}


def test_a_reverse_is_no_skip_for_putting_the_third_player_out():
    gale = Card("gale", reverse=True, draw=2, target="chosen")
    game = table("red gale, red 1", BLUE, GREEN, new_cards=[gale], mercy=4, hand_size=1)
    assert play(game, "red gale, target 1").current_player == 1


def test_all_who_hold_the_top_card_are_asked_to_jump_in():
    game = table("red 1, red 2", *["red 1, blue 1"] * 3, deck="2x classic", jump_in=True)
    assert asked(play(game, "red 1, pass, pass")) == (3, {"red 1", "pass"})


def test_one_move_reshuffles_once_and_fits_its_room_in_the_log():
    gale = Card("gale", wild=True, hands="pass", draw=50, target="others")
    hands = [["gale", *["red 1"] * 48], *[["red 1"] * 49] * 3, *[["red 1"]] * 6]
    rules = Rules(players=10, deck="249x red 1", new_cards=[gale], mercy=50)
    game = Game.from_position(rules, hands, "red 1")
    before = game._log_size
    game.step("gale red")
    assert [event.kind for event in game.last_events].count("reshuffle") == 1
    assert 340 < game._log_size - before <= MOST_ENTRIES_IN_A_MOVE
    assert all_cards(game) == Counter(rules.cards)


def test_a_wrong_answer_about_a_last_card_brings_nobody_back_into_the_round():
    hands = [["wild target +2"], ["wild"], ["wild"]]
    rules = Rules.preset("all_wild", players=3, ending="last_left")
    game = Game.from_position(rules, hands, "wild")
    game.step("wild target +2")
    game.step("draw", illegal_action="penalty")
    assert (game.hand_sizes, game.current_player) == ([0, 3, 1], 1)
