"""`deck`, `reshuffle="never"` and `last_card`, from the rules up to the agents."""

import json
import random
from collections import Counter

import numpy as np
import pytest
from positions import BLUE, GREEN, all_cards, asked, full_deck, legal, play, table
from random_play import play_randomly

from uno_env import BatchEnv, Game, Record, Rules, UnoError, action_name, agents
from uno_env.cards import CARD_NAMES
from uno_env.encodings import STANDARD
from uno_env.render import render_image

MINI = "r1 r2 r3 g1 g2 g3 wild +4"
TWO_COLORS = Rules(deck="classic without red, blue, 0", players=3, reshuffle="never")


def test_every_way_to_write_a_deck_gives_the_same_rules():
    listed = Rules(deck=["red 1", "green 2", "wild", "red 1"], hand_size=1)
    for deck in ["r1 r1 g2 wild", "Wild, red 1, green two, 1 red", json.dumps(listed.deck)]:
        assert Rules(deck=deck, hand_size=1) == listed
    assert Rules(deck="red 1, red \uff11\ngreen 2\nwild", hand_size=1) == listed
    assert Rules(deck=Rules().cards) == Rules(deck=" Classic") == Rules()


def test_the_classic_deck_without_colours_ranks_and_cards():
    rules = Rules(deck="classic without yellow, 0, +4 and red skip", blank_cards=1)
    assert Counter(Rules().cards) - Counter(rules.cards) == Counter(
        card for card in Rules().cards if {"yellow", "0", "+4"} & set(card.split())
    ) + Counter({"red skip": 2})
    assert len(rules.cards) == 75
    assert Rules(deck="classic without\nyellow\n0\n+4\nred skip\n", blank_cards=1) == rules
    assert "deck=classic without yellow and 0 and red skip and +4" in str(rules)


def test_rules_are_stored_with_their_deck():
    assert Rules().to_dict()["deck"] == "classic"
    rules = Rules(deck=MINI, hand_size=2, last_card="number")
    assert Rules.from_dict(rules.to_dict()) == rules


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deck": []}, "The deck has no cards"),
        ({"deck": ["red 1", "blank"]}, "blank_cards"),
        ({"deck": "classic without purple"}, "Unknown colour, rank or card 'purple'"),
        ({"deck": "classic without"}, "Say what the deck is without"),
        ({"deck": "red 1 red 2 wild"}, "Put commas between"),
        ({"deck": 5}, "deck must be a list"),
        ({"deck": MINI}, "has 8 cards, .* needs 16, .* hand_size of at most 3"),
        ({"deck": "r1 r2 +4 +4", "hand_size": 1}, "has 4 cards, .* needs 5"),
    ],
)
def test_a_deck_that_cannot_be_dealt_is_refused(options, message):
    with pytest.raises(UnoError, match=message):
        Rules(**options)


def test_the_smallest_deck_always_opens_and_any_seat_may_deal():
    rules = Rules(deck="rs wild wild +4 +4 +4 wild", hand_size=1, players=3)
    games = [Game(rules, seed) for seed in range(300)]
    assert {game.events[0].card for game in games} == {"red skip", "wild"}
    assert min(Counter(game.dealer for game in games)[seat] for seat in range(3)) > 60


def test_only_the_colours_of_the_deck_can_be_named():
    game = table("wild, red 2", "green 1", top="red 1", deck=MINI, hand_size=1)
    assert legal(game) == {"wild red", "wild green", "red 2", "draw"}
    with pytest.raises(UnoError, match="The deck has no blue card"):
        table("red 2", "green 1", top="wild", color="blue", deck=MINI, hand_size=1)
    with pytest.raises(UnoError, match="1 of 'red 9', but the deck has 0"):
        table("red 9", "green 1", top="red 1", deck=MINI, hand_size=1)


def used_up(*seats, **options):
    return table(*seats, rest="discards", reshuffle="never", **options)


def test_with_the_pile_used_up_a_player_who_can_play_must():
    game = used_up("red +2, blue 9", GREEN)
    assert legal(game) == {"red +2"}
    assert play(game, "red +2").hand_sizes == [1, 2]


def test_a_round_in_which_all_pass_is_blocked_and_goes_by_points():
    game = play(used_up("blue 9", GREEN, BLUE), "draw, draw")
    assert not game.is_over
    play(game, "draw")
    assert (game.events[-1].kind, game.places, game.scores) == ("blocked", [3, 1, 1], [0, 0, 0])


def test_a_play_starts_the_count_of_passes_again():
    game = play(used_up("blue 9", "red 1, green 9"), "draw, red 1, draw")
    assert asked(game) == (1, {"draw"})


def test_a_match_in_which_nobody_can_score_is_truncated():
    game = Game(Rules(deck="r0 g0 b0", hand_size=1, scoring="collect"), seed=0)
    list(play_randomly(game, random.Random(0)))
    assert game.is_truncated and "Nobody scored in 100 rounds" in str(game)


@pytest.mark.parametrize(
    ("last_card", "allowed"),
    [
        ("any", {"red 1", "red skip", "wild"}),
        ("no_wild", {"red 1", "red skip"}),
        ("number", {"red 1"}),
    ],
)
def test_what_a_hand_may_end_on(last_card, allowed):
    for card in ["red 1", "red skip", "wild"]:
        game = table(card, GREEN, last_card=last_card, voluntary_draw=False)
        assert (legal(game) != {"draw"}) == (card in allowed)


def test_a_forbidden_last_card_is_neither_stacked_nor_jumped_in_with():
    game = table("red +2, blue 9", "red +2", last_card="number", stacking="same", jump_in=True)
    assert asked(play(game, "red +2")) == (1, {"draw"})
    assert game.decision == "penalty"


def test_the_heuristic_keeps_a_card_that_it_may_end_on():
    for last_card, first in [("any", "red 1"), ("no_wild", "wild red")]:
        view = table("red 1, wild", GREEN + ", blue 1, blue 2", last_card=last_card).view(0)
        assert action_name(agents.load("heuristic").act(view)) == first


def test_unseen_counts_and_samples_follow_the_deck():
    game = Game(TWO_COLORS, seed=0)
    view = game.view(game.current_player)
    fields = STANDARD.split(view.observation())
    counts = 2 * np.concatenate([fields["unseen"].ravel(), fields["unseen_wild"]])
    unseen = full_deck(TWO_COLORS) - Counter([*view.hand, view.top_card])
    assert counts.tolist() == [unseen[card] for card in CARD_NAMES]
    assert all_cards(view.sample(0)) == full_deck(TWO_COLORS)


@pytest.mark.many_games
def test_a_batch_never_offers_a_colour_that_the_deck_lacks():
    env, rng = BatchEnv(TWO_COLORS, 64, seed=0), np.random.default_rng(0)
    masks, offered = env.reset().action_mask, set()
    for _ in range(60):
        offered |= set(map(action_name, np.flatnonzero(masks.any(0))))
        masks = env.step((rng.random(masks.shape) * masks).argmax(1)).action_mask
    assert {"wild green", "+4 yellow"} <= offered
    assert not [name for name in offered if "red" in name or "blue" in name]


@pytest.mark.parametrize("name", ["random", "greedy", "uniform", "heuristic", "champion"])
@pytest.mark.parametrize("rules", ["tiny", TWO_COLORS], ids=["tiny", "two colours"])
@pytest.mark.many_games
def test_agents_play_it_and_records_keep_it(name, rules):
    agent = agents.load(name)
    for seed in range(5):
        game = Game(rules, seed)
        while not game.is_over:
            game.step(agent.act(game.view(game.current_player)))
        stored = json.loads(json.dumps(Record.from_game(game).to_dict()))
        assert Record.from_dict(stored).replay().places == game.places


def test_a_blocked_round_can_be_shown():
    game = play(used_up("blue 9", GREEN), "draw, draw")
    assert "Seat 1 had nothing to draw. Nobody could play or draw" in str(game)
    assert "Seat 1 won." in str(game)
    assert render_image(game).size == render_image(table("blue 9", GREEN)).size
