"""Search, values, luck and reviews, under the editions and with cards of any kind."""

import random

import numpy as np
import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, Record, Rules, agents
from uno_env.agents.envs.seated_games import ASK_ALWAYS, CALLER, RESUME
from uno_env.agents.play.review import review_game
from uno_env.agents.search import luck
from uno_env.agents.search.playouts import LIKELY, TRUE_HANDS, Playouts
from uno_env.rules import EDITIONS


def branched(game, dealing, deals=4):
    playouts = Playouts(game.rules, [], [CALLER] * game.rules.players, deals)
    playouts._scripts[CALLER] = ASK_ALWAYS  # Even a forced move waits.
    playouts.branch(game._states, np.array([RESUME]), dealing, 0, range(deals))
    return playouts.states


def test_every_deal_has_the_decks_cards_and_agrees_with_what_was_seen():
    rng = random.Random(0)
    for seed in range(40):
        game = Game(random_rules(rng, max_steps=60, any_deck=True, scoring="none"), seed)
        for _ in play_randomly(game, rng):
            if rng.random() < 0.8:
                continue
            for state in branched(game, LIKELY):
                pile = state["draw_pile"][: state["draw_size"]]
                held = state["hands"].sum(axis=0) + np.bincount(pile, minlength=len(state["deck"]))
                assert np.array_equal(held + state["discarded"], state["deck"])
                assert np.array_equal(state["hands"].sum(1), state["hand_sizes"] + state["aside"])
                assert np.array_equal(state["backs"], game._states["backs"][0])


def test_taking_luck_out_keeps_the_ends_of_a_two_sided_pile_that_were_seen():
    game = Game.from_position("flip", [["red flip", "red 1"], ["blue 2"]], "red 5")
    game.step("red flip")
    true = game._states["draw_pile"][0, : game._states["draw_size"][0]]
    piles = branched(game, TRUE_HANDS)["draw_pile"][:, : len(true)]
    assert (piles[:, [0, -1]] == true[[0, -1]]).all() and (piles != true).any(axis=1).all()


@pytest.mark.parametrize("scoring", ["none", "lowest"])
def test_search_and_values_find_the_card_that_wins_at_once(scoring):
    rules = Rules.preset("no_mercy", scoring=scoring, target_score=5)
    hands = [["red discard all", "red 1", "red 2"], ["wild +6"]]
    view = Game.from_position(rules, hands, "red 5").view(0)
    values = agents.move_values(view, playouts=50)
    assert list(values) == ["red 1", "red 2", "red discard all"]
    # A match goes on if the other's last card is worth less than five points.
    assert values["red discard all"].value >= (1 if scoring == "none" else 0.7)
    assert values["red discard all"].value > values["red 1"].value
    assert rules.actions[agents.load("search").act(view)] == "red discard all"


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_game_of_search_is_recorded_reviewed_and_scored(edition, tmp_path, monkeypatch):
    monkeypatch.setattr(luck, "_PLAYOUTS", 8)
    rules = Rules.preset(edition, players=3, hand_size=3)
    result = agents.evaluate(
        "search:simulations=20", "heuristic", rules, games=3, out=tmp_path, records=3, workers=1
    )
    assert result.agent == "search:simulations=20:guide=generalist_v1"
    record = Record.load(tmp_path / "records" / "game-00000.json")
    review = review_game(record, 0, playouts=8)
    choices = [m.name for g, m in record.steps() if m.seat == 0 and len(g.legal_actions()) > 1]
    assert review.policy == "heuristic_v2" and [move.played for move in review.moves] == choices
    low, high = agents.reduce_luck([record], 0).interval
    assert low <= 0 < 1 <= high
