"""The opening card, and the fairness of the cut, the deal and later shuffles."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from positions import BLUE, GREEN, all_but, asked, dealt, in_any_color, play, table
from scipy import stats
from twin import DECK

from uno_env import Game, Rules
from uno_env.cards import card_id

# The seeds are fixed, so each test has one outcome; a fair engine would fail it once in 10,000.
UNLIKELY = 1e-4
GAMES = 12_000
HANDS = BLUE, GREEN, "yellow +2, yellow 2"


def test_the_player_after_the_dealer_begins():
    assert dealt(*HANDS, top="red 5", dealer=1).current_player == 2
    assert dealt(*HANDS, top="red 5", dealer=1, clockwise=False).current_player == 0


def test_an_opening_skip_skips():
    assert dealt(*HANDS, top="red skip", dealer=1).current_player == 0


@pytest.mark.parametrize("players", [2, 3])
def test_an_opening_reverse_lets_the_dealer_begin(players):
    game = dealt(*HANDS[:players], top="red reverse", dealer=1)
    assert (game.current_player, game.direction) == (1, -1)


def test_an_opening_draw_two_is_a_penalty_like_any_other():
    game = dealt(*HANDS, top="red +2", dealer=1)
    assert (game.current_player, game.hand_sizes) == (0, [2, 2, 4])
    game = dealt(*HANDS, top="red +2", dealer=1, stacking="draw_two")
    assert play(game, "yellow +2, draw").hand_sizes == [6, 2, 1]


@pytest.mark.parametrize("top", ["wild", "blank"])
def test_an_opening_wild_is_named_by_the_first_player_who_then_plays(top):
    game = dealt(*HANDS, top=top, dealer=0, blank_cards=1, blank_effect="swap_hands")
    assert (game.color, asked(game)) == (None, (1, in_any_color("color")))
    assert asked(play(game, "color green")) == (1, {"green 1", "green 2", "draw"})


@pytest.mark.parametrize("top", ["red 7", "red 0"])
def test_no_house_rule_fires_on_the_opening_card(top):
    house = {"seven_zero": True, "jump_in": True, "multi_play": True, "uno_call": "strict"}
    game = dealt("red 7", "blue 1", top=top, dealer=0, **house)
    assert (asked(game), game.hand(1)) == ((1, {"draw"}), ["blue 1"])


@cache
def deals(players):
    """For seeds 0, 1, 2...: the dealer, the first player, and the cards in the order dealt."""
    rules = Rules(players=players)
    games = [Game(rules, seed) for seed in range(GAMES)]
    orders = np.array([list(game._orders[0]) for game in games])
    return [game.dealer for game in games], [game.current_player for game in games], orders


def is_uniform(values, kinds):
    return stats.chisquare(np.bincount(values, minlength=kinds)).pvalue > UNLIKELY


def follows(cards, copies):
    """Whether the cards come in proportion to `copies`."""
    counts, shares = np.bincount(cards, minlength=len(copies)), copies / copies.sum()
    possible = copies > 0
    fit = stats.chisquare(counts[possible], shares[possible] * counts[possible].sum())
    return not counts[~possible].any() and fit.pvalue > UNLIKELY


def are_unrelated(first, second):
    counts = stats.contingency.crosstab(first, second).count
    return stats.chi2_contingency(counts).pvalue > UNLIKELY


COPIES = np.bincount([card_id(card) for card in DECK])


@pytest.mark.many_games
@pytest.mark.parametrize("players", [2, 7])
def test_every_seat_deals_and_begins_as_often(players):
    dealers, first_players, _ = deals(players)
    assert is_uniform(dealers, players)
    assert is_uniform(first_players, players)


@pytest.mark.many_games
@pytest.mark.parametrize("players", [2, 7])
def test_any_card_is_as_likely_anywhere_but_that_a_draw_four_never_opens(players):
    orders, opening = deals(players)[2], 7 * players
    but_draw_fours = np.where(np.arange(len(COPIES)) == card_id("+4"), 0, COPIES)
    assert follows(orders[:, opening], but_draw_fours)
    assert follows(orders[:, :opening].ravel(), COPIES)
    for position in [*range(opening), opening + 1, 107]:
        assert follows(orders[:, position], COPIES), position


@pytest.mark.many_games
@pytest.mark.parametrize("gap", [1, 2, 256])
def test_neighbouring_seeds_give_unrelated_games(gap):
    dealers, _, orders = deals(7)
    assert are_unrelated(dealers[:-gap], dealers[gap:])
    for position in (0, 1, 107):
        ranks = orders[:, position] % 13
        assert are_unrelated(ranks[:-gap], orders[gap:, 0] % 13)
        assert are_unrelated(ranks, dealers)
    agreement = (orders[:-gap] == orders[gap:]).mean()
    assert agreement == pytest.approx(((COPIES / 108) ** 2).sum(), rel=0.03)


@pytest.mark.many_games
def test_every_order_of_the_discards_is_as_likely():
    discards = "yellow 1, yellow 2, yellow 3"
    hoard = all_but(BLUE, discards, "red 5")
    games = (table(BLUE, hoard, discards=discards, seed=seed) for seed in range(1200))
    counts = Counter(play(game, "draw")._orders for game in games)
    assert len(counts) == 6
    assert stats.chisquare(list(counts.values())).pvalue > UNLIKELY
