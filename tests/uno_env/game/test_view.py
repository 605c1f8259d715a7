"""What a View shows, and the games that it samples. engine/test_secrecy.py has what it hides."""

import gc
import random
from collections import Counter

import numpy as np
import pytest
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
from random_play import play_randomly, random_rules
from scipy import stats

from uno_env import Event, Game, UnoError
from uno_env.encodings import LAYOUTS


def test_a_view_shows_the_table_and_one_hand():
    game = play(table("red 1, wild, blue 9", GREEN, YELLOW), "wild green")
    view = game.view(0)
    assert (view.seat, view.hand, view.hand_sizes) == (0, ["blue 9", "red 1"], [2, 2, 2])
    assert (view.top_card, view.color, view.direction) == ("wild", "green", 1)
    assert view.known_cards == [["blue 9", "red 1"], [], []]
    assert view.events == [Event("play", 0, "wild", "green", None, None)]
    assert "blue 9" in str(view)
    assert "green 1" not in str(view)


def test_a_seat_that_is_not_asked_learns_nothing_of_the_question():
    view = play(table(BLUE, GREEN, pile="red 9"), "draw").view(1)
    assert (view.legal_actions, view.decision) == ([], None)
    with pytest.raises(UnoError, match="isn't to act"):
        view.sample(0)


def test_a_view_is_a_snapshot_with_no_way_back():
    game = Game(seed=0)
    view = game.view(game.current_player)
    before = snapshot(view)
    list(play_randomly(game, random.Random(0)))
    assert snapshot(view) == before

    for part in gc.get_referents(view):
        assert not isinstance(part, Game)
        if isinstance(part, np.ndarray):
            assert not np.shares_memory(part, game._states) and not np.shares_memory(
                part, game._log
            )


def test_known_cards_follow_the_hand_until_they_are_played():
    seats = "red 7, red 0, red 2, blue 9", "red 1, green 1", YELLOW
    game = play(table(*seats, seven_zero=True), "red 7, swap 1")
    assert game.view(0).known_cards[1] == ["blue 9", "red 0", "red 2"]
    assert game.view(2).known_cards[:2] == [[], []]
    play(game, "red 0")
    assert game.view(0).known_cards == [
        ["yellow 1", "yellow 2"],
        ["green 1", "red 1"],
        ["blue 9", "red 2"],
    ]


def test_playing_a_drawn_copy_leaves_the_known_one():
    game = table("red 7, red 2", BLUE, pile="red 2", seven_zero=True)
    assert play(game, "red 7, swap 1, draw, red 2").view(0).known_cards[1] == ["red 2"]


def test_pooling_the_hands_wipes_out_what_was_known():
    options = {"seven_zero": True, "blank_cards": 1, "blank_effect": "shuffle_hands"}
    game = play(table("red 7, blank, red 2", BLUE, **options), "red 7, swap 1, blank red")
    assert game.view(0).known_cards[1] == []


@pytest.mark.many_games
def test_a_sample_fits_its_view_and_plays_on():
    rng, decisions = random.Random(0), Counter()
    for seed in range(60):
        game = Game(random_rules(rng, max_steps=40), seed)
        for _ in play_randomly(game, rng):
            if decisions[game.decision] > 30 and rng.random() < 0.8:
                continue
            decisions[game.decision] += 1
            view = game.view(game.current_player)
            sample = view.sample(rng.getrandbits(63))
            again = sample.view(view.seat)
            assert snapshot(again) == snapshot(view)
            assert again.information_state() == view.information_state()
            for name in LAYOUTS:
                assert np.array_equal(again.observation(name), view.observation(name))
            for known, hand in zip(view.known_cards, hands(sample), strict=True):
                assert Counter(known) <= Counter(hand)
            assert [len(hand) for hand in hands(sample)] == view.hand_sizes
            list(zip(range(5), play_randomly(sample, rng), strict=False))
            assert all_cards(sample) == full_deck(game.rules)
    assert len(decisions) == 10


@pytest.mark.many_games
def test_samples_deal_the_unseen_cards_evenly():
    game = table("wild", "red 1")
    view, unseen = game.view(0), all_cards(game) - Counter(["wild", "red 5"])
    samples = [view.sample(seed) for seed in range(2120)]
    for drawn in (
        Counter(g.hand(1)[0] for g in samples),
        Counter(draw_pile(g)[0] for g in samples),
    ):
        fit = stats.chisquare([drawn[card] for card in unseen], [20 * n for n in unseen.values()])
        assert fit.pvalue > 1e-4


def test_a_sample_depends_on_its_seed_alone():
    view = table(BLUE, GREEN).view(0)
    assert snapshot(view.sample(5)) == snapshot(view.sample(5)) != snapshot(view.sample(6))
    assert snapshot(view.sample()) != snapshot(view.sample())


@pytest.mark.parametrize("real_card", ["red 1", "blue 1"])
@pytest.mark.parametrize(
    ("test", "gives_away"),
    [("no_color", ("red",)), ("no_playable", ("red", "5", "wild"))],
)
def test_a_sample_judges_a_draw_four_by_the_hand_it_dealt(real_card, test, gives_away):
    view = play(table(f"+4, {real_card}", GREEN, draw_four_test=test), "+4 green").view(1)
    verdicts = set()
    for seed in range(60):
        sample = view.sample(seed)
        is_bluff = any(word in gives_away for word in sample.hand(0)[0].split())
        assert play(sample, "challenge").hand_sizes == ([5, 2] if is_bluff else [1, 8])
        verdicts.add(is_bluff)
    assert verdicts == {True, False}


def test_the_other_seats_of_a_sample_have_forgotten_what_they_knew():
    game = play(table("red 7, red 2", BLUE, seven_zero=True), "red 7, swap 1")
    sample = game.view(1).sample(0)
    assert hands(sample) == hands(game)
    assert sample.view(0).known_cards[1] == []


@pytest.mark.parametrize("seed", [-1, 2**63, 1.5, True, "0"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(UnoError, match="seed must be"):
        table(BLUE, GREEN).view(0).sample(seed)
