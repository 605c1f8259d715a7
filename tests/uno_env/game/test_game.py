"""`Game` as a user meets it: its events, its seeds, and the checks at its door."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from positions import (
    BLUE,
    GREEN,
    YELLOW,
    all_cards,
    draw_pile,
    full_deck,
    hands,
    play,
    snapshot,
    table,
)
from properties import ANYTHING, examples, is_one_short_line
from random_play import play_randomly, random_rules

from uno_env import Game, IllegalActionError, Rules, UnoError
from uno_env.cards import CARD_NAMES
from uno_env.events import EVENT_KINDS

POSITION = {"rules": "official", "hands": [["red 1"], ["blue 1"]], "top": "red 5"}


def test_a_seed_fixes_the_game_and_global_chance_is_left_alone():
    def whole_game(seed):
        game = Game("spanish_house", seed, players=3)
        return list(play_randomly(game, random.Random(0))), snapshot(game)

    before = random.getstate(), np.random.get_state()[1].tolist()
    assert whole_game(7) == whole_game(np.int64(7)) != whole_game(8)
    assert hands(Game()) != hands(Game())
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_position_is_laid_out_as_given():
    settings = {"pile": "wild, red 9", "discards": "blue 7, +4", "top": "+4", "color": "green"}
    game = table("red 2, blue 3", GREEN, YELLOW, current_player=2, direction=-1, **settings)
    assert (game.current_player, game.dealer, game.direction, game.penalty) == (2, 0, -1, 0)
    assert (game.hand(0), game.color, game.scores) == (["blue 3", "red 2"], "green", [0, 0, 0])
    assert (draw_pile(game)[:2], game.discards) == (["wild", "red 9"], ["blue 7", "+4"])

    game = table(BLUE, GREEN, rest="discards", **settings)
    assert (draw_pile(game), game.discards[-2:]) == (["wild", "red 9"], ["blue 7", "+4"])
    assert all_cards(game) == full_deck(game.rules)


def test_events_tell_the_story():
    game = table("+4, red 1", "green skip, green 1, green 2", pile="blue 1", uno_call="catch")
    play(game, "+4 green, pass, catch, challenge, green skip")
    assert [tuple(event) for event in game.events] == [
        ("play", 0, "+4", "green", None, None),
        ("silence", 0, None, None, None, None),
        ("catch", 1, None, None, None, 0),
        ("penalty", 0, "+4", "green", 2, None),
        ("bluff_caught", 1, None, None, None, 0),
        ("penalty", 0, "+4", "green", 4, None),
        ("play", 1, "green skip", "green", None, None),
        ("skip", 0, None, None, None, None),
    ]
    assert game.last_events == game.events[-2:]


def test_events_start_again_with_each_round():
    game = play(table("red 1", GREEN, scoring="collect"), "red 1")
    assert game.events[0].kind == "deal"
    assert [event.kind for event in game.last_events[:3]] == ["play", "out", "deal"]


def test_events_account_for_every_card_held_however_long_the_round():
    rng, kinds, longest = random.Random(0), set(), 0
    for seed in range(70):
        game = Game(random_rules(rng, scoring="none", max_steps=400, any_deck=seed % 2), seed)
        for _ in play_randomly(game, rng):
            pass
        held = 0
        for event in game.events:
            kinds.add(event.kind)
            if event.kind == "deal":
                held = event.count * game.rules.players
            elif event.kind in ("draw", "penalty", "reveal"):
                held += event.count
            elif event.kind == "discard":
                held -= event.count
            elif event.kind == "mercy":
                held -= game.rules.mercy
            elif event.kind in ("play", "jump_in"):
                held -= 1
        assert held == sum(game.hand_sizes)
        longest = max(longest, len(game.events))
    assert kinds == set(EVENT_KINDS) - {"fine", "forfeit"}
    assert longest > 300


def test_an_illegal_action_is_refused_with_the_legal_ones():
    with pytest.raises(IllegalActionError, match=r"'blue 1'.*seat 0.*'red 1' \(1\), 'draw' \(60\)"):
        table("red 1, blue 1", GREEN).step("blue 1")


@pytest.mark.parametrize("mode", ["raise", "forfeit", "penalty"])
@pytest.mark.parametrize("action", [-1, 82, 128, 140, 2**70, 60.0, True, None, [60], "purple 5"])
def test_what_is_no_action_at_all_is_refused_in_every_mode(action, mode):
    game = table(BLUE, GREEN)
    with pytest.raises(IllegalActionError, match="0 to 81"):
        game.step(action, illegal_action=mode)
    assert snapshot(game) == snapshot(table(BLUE, GREEN))


@pytest.mark.parametrize("method", [Game.hand, Game.view, Game.penalize, Game.forfeit])
@pytest.mark.parametrize("seat", [-1, 2, 10, 1.0, True, None, "0"])
def test_a_bad_seat_is_refused(method, seat):
    with pytest.raises(UnoError, match="seat must be a whole number from 0 to 1"):
        method(table(BLUE, GREEN), seat)


def test_a_player_who_is_out_cannot_be_fined():
    with pytest.raises(UnoError, match="out of the round"):
        play(table("red 1", BLUE, GREEN, ending="last_left"), "red 1").penalize(0)


@pytest.mark.parametrize(
    "move",
    [
        lambda game: game.step("draw"),
        lambda game: game.step("draw", illegal_action="penalty"),
        lambda game: game.step("draw", illegal_action="forfeit"),
        lambda game: game.penalize(1),
        lambda game: game.forfeit(0),
    ],
)
def test_nothing_happens_after_the_end(move):
    game = play(table("red 1", GREEN), "red 1")
    before = snapshot(game)
    with pytest.raises(UnoError, match="over"):
        move(game)
    assert snapshot(game) == before


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"rules": "oficial"}, "Did you mean 'official'"),
        ({"rules": {"players": 2}}, "must be a Rules or one of official"),
        ({"players": 1}, "from 2 to 10"),
        ({"players": 11}, "from 2 to 10"),
        ({"rules": Rules(), "players": 3}, "conflicts"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 2**63}, "seed must be"),
        ({"seed": 1.0}, "seed must be"),
        ({"reward": "score"}, "win, rank, points"),
    ],
)
def test_a_bad_game_is_refused(arguments, remedy):
    with pytest.raises(UnoError, match=remedy):
        Game(**arguments)


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"rules": Rules(players=3)}, "3 players need as many hands"),
        ({"hands": [["red 1"]]}, "from 2 to 10"),
        ({"hands": [["red 1"], []]}, "seat 1 is empty"),
        ({"hands": ["red 1", "blue 1"]}, "must be a list"),
        ({"hands": [["red 1"], ["swap 1"]]}, "Unknown card"),
        ({"hands": [["red 5"], ["red 5"]]}, "3 of 'red 5', but the deck has 2"),
        ({"hands": [["red 1"], ["blank"]]}, "Raise blank_cards"),
        ({"draw_pile": iter(lambda: "wild", None)}, "longer than the deck"),
        ({"discards": ["red 0", "red 0"]}, "the deck has 1"),
        ({"top": "wild"}, "needs a color"),
        ({"color": "blue"}, "doesn't fit"),
        ({"rest": "box"}, "draw_pile, discards"),
        ({"current_player": 2}, "from 0 to 1"),
        ({"direction": 0}, "1 .clockwise. or -1"),
        ({"direction": True}, "1 .clockwise. or -1"),
    ],
)
def test_an_impossible_position_is_refused(changes, remedy):
    with pytest.raises(UnoError, match=remedy):
        Game.from_position(**POSITION | changes)


CARD_LISTS = st.lists(st.sampled_from(CARD_NAMES), max_size=4)
ARGUMENTS = ANYTHING | CARD_LISTS | st.lists(CARD_LISTS, max_size=3) | st.sampled_from(CARD_NAMES)
OPTIONAL = [
    "color",
    "draw_pile",
    "discards",
    "rest",
    "current_player",
    "direction",
    "seed",
    "reward",
]


@pytest.mark.parametrize("name", [*POSITION, *OPTIONAL])
@examples(25)
@given(value=ARGUMENTS)
def test_any_position_gives_a_sound_game_or_one_line(name, value):
    try:
        game = Game.from_position(**POSITION | {name: value})
    except UnoError as error:
        assert is_one_short_line(error)
    else:
        assert all_cards(game) == full_deck(game.rules)
        assert game.legal_actions()


@pytest.mark.parametrize(
    "call",
    [
        lambda game, value: Game(value),
        lambda game, value: Game(seed=value),
        lambda game, value: Game(players=value),
        lambda game, value: Game(reward=value),
        lambda game, value: game.step(value),
        lambda game, value: game.step("pass", illegal_action=value),
        lambda game, value: game.penalize(value),
        lambda game, value: game.view(value),
        lambda game, value: game.view(0).observation(value),
    ],
)
@examples(40)
@given(value=ANYTHING)
def test_any_argument_works_or_gives_one_line_and_changes_nothing(call, value):
    game = table(BLUE, GREEN)
    before = snapshot(game)
    try:
        call(game, value)
    except UnoError as error:
        assert is_one_short_line(error)
        assert snapshot(game) == before


@pytest.mark.parametrize("mode", ["ignore", None, np.array([1, 2])])
def test_an_unknown_way_to_treat_illegal_actions_is_refused_even_for_a_legal_one(mode):
    with pytest.raises(UnoError, match="raise, forfeit, penalty"):
        table(BLUE, GREEN).step("draw", illegal_action=mode)
