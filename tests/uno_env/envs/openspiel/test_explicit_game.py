"""Explicit chance gives each outcome as often as the engine's own shuffles do."""

import random
from collections import Counter

import pytest
from random_play import random_move, random_rules
from scipy.stats import chisquare

from uno_env import Game, Rules, action_id
from uno_env.game.explicit_game import ExplicitGame

DECK = "r1 r1 r2 r2 g1 g2 g3 wild +4"
SAMPLES = 1000


def table(game):
    hands = tuple(tuple(game.hand(seat)) for seat in range(game.rules.players))
    return hands, tuple(game.events), game.current_player, game.decision


def odds_of_tables(history, chance=1.0):
    if not history.outcomes:
        return Counter({table(history.game): chance})
    assert sum(history.outcomes.values()) == pytest.approx(1)
    found = Counter()
    for outcome, probability in history.outcomes.items():
        found += odds_of_tables(history.after(outcome), chance * probability)
    return found


def check_frequencies(history, games):
    odds, counts = odds_of_tables(history), Counter(map(table, games))
    assert len(odds) > 1 and counts.keys() <= odds.keys()
    expected = [chance * counts.total() for chance in odds.values()]
    assert chisquare([counts[key] for key in odds], expected).pvalue > 1e-4


@pytest.mark.parametrize(
    "options",
    [
        {"deck": "r1 r1 g1 wild +4 +4 g2", "hand_size": 2},
        {"deck": "red 1, red +2, red +2, green 1, green 1, +4", "hand_size": 1, "players": 3},
    ],
)
@pytest.mark.many_games
def test_the_cut_and_the_deal(options):
    rules = Rules(**options)
    games = (Game(rules, seed) for seed in range(2 * SAMPLES))
    check_frequencies(ExplicitGame.before_the_cut(rules), games)


@pytest.mark.parametrize(
    ("options", "hand", "discards", "move"),
    [
        ({}, ["red 1"], [], "draw"),
        ({"draw_until_playable": True}, ["red 1"], [], "draw"),
        ({"draw_until_playable": True}, ["red 1"], ["green 1", "green 2", "wild", "+4"], "draw"),
        ({"draw_four": "free"}, ["red 1", "+4"], [], "red +4"),
        ({"draw_four": "free"}, ["red 1", "+4"], ["green 1", "green 2", "wild"], "red +4"),
        (
            {"blank_cards": 1, "blank_effect": "shuffle_hands"},
            ["blank", "r1", "r1", "g1", "g2"],
            [],
            "r blank",
        ),
    ],
)
@pytest.mark.many_games
def test_a_move_that_takes_cards(options, hand, discards, move):
    rules = Rules(deck=DECK, hand_size=2, **options)

    def game(seed, *moves):
        game = Game.from_position(rules, [hand, ["red 2"]], "green 3", discards=discards, seed=seed)
        for each in moves:
            game.step(each)
        return game

    history = ExplicitGame(game(0), {}).after(action_id(move))
    check_frequencies(history, (game(seed, move) for seed in range(SAMPLES)))


def test_a_flipped_pile_leaves_nothing_to_chance():
    rules = Rules(deck=DECK, hand_size=2, reshuffle="flip", drawn_card="optional")
    game = Game.from_position(rules, [["red 1"], ["red 2"]], "green 3", rest="discards")
    history = ExplicitGame(game.copy(), {})
    for _ in range(8):
        action = game.legal_actions()[-1]
        game.step(action)
        history = history.after(action)
        assert not history.outcomes and table(history.game) == table(game)
    assert sum(game.hand_sizes) > 4


def test_under_any_rules_the_cards_that_chance_names_are_those_that_are_taken():
    rng, checked = random.Random(0), 0
    for _ in range(25):
        rules = random_rules(rng, max_steps=40, scoring="none")
        history, named = ExplicitGame.before_the_cut(rules), []
        while history.outcomes or not history.game.is_over:
            if history.outcomes:
                assert sum(history.outcomes.values()) == pytest.approx(1)
                named += rng.choices(list(history.outcomes), list(history.outcomes.values()))
                history = history.after(named[-1])
                continue
            states = history.game._states[0]
            out_of_the_pile = states["hands"].sum(axis=0) + states["discarded"]
            pile = Counter(states["draw_pile"][: states["draw_size"]].tolist())
            assert pile == +Counter(dict(enumerate(states["deck"] - out_of_the_pile)))
            for card in set(named) & set(range(len(out_of_the_pile))):
                assert out_of_the_pile[card] >= named.count(card)
                checked += 1
            history, named = history.after(random_move(rng, history.game.legal_actions())), []
    assert checked > 300
