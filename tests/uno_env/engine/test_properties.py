"""What holds in every game, whatever its rules and however it is played."""

import copy
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from positions import all_cards, full_deck, hands, legal, snapshot
from properties import examples, rule_sets_of_any_deck
from random_play import REWARDS, play_randomly, random_move

import uno_env
from uno_env import Game, IllegalActionError
from uno_env.game.position import read_position

SEEDS = st.integers(0, 2**63 - 1)
GAMES = st.builds(Game, rule_sets_of_any_deck(), SEEDS, reward=st.sampled_from(REWARDS))
PLAYERS = SEEDS.map(random.Random)


@examples(60)
@given(GAMES, PLAYERS)
def test_no_card_is_lost_or_made(game, rng):
    deck = full_deck(game.rules)
    for _ in play_randomly(game, rng):
        assert all_cards(game) == deck
    assert all_cards(game) == deck


@examples(20)
@given(GAMES, PLAYERS)
def test_step_accepts_the_legal_actions_and_no_others(game, rng):
    for _ in zip(range(25), play_randomly(game, rng), strict=False):
        accepted, trial = [], game.copy()
        for action in range(len(game.rules.actions)):
            try:
                trial.step(action)
            except IllegalActionError:
                continue
            accepted.append(action)
            trial = game.copy()
        assert accepted == game.legal_actions() == game.view(game.current_player).legal_actions
        assert snapshot(trial) == snapshot(game)


@examples(15)
@given(rule_sets_of_any_deck(), SEEDS, PLAYERS)
def test_the_mask_marks_the_legal_actions_and_no_others(rules, seed, rng):
    table = uno_env.env(rules)
    table.reset(seed=seed)
    while not table.game.is_over:
        legal = table.game.legal_actions()
        for agent in table.agents:
            marked = table.observe(agent)["action_mask"].nonzero()[0].tolist()
            assert marked == (legal if agent == table.agent_selection else [])
        table.step(random_move(rng, legal))


@examples(150)
@given(GAMES, PLAYERS)
def test_a_game_offers_a_move_until_it_ends_with_rewards_that_sum_to_zero(game, rng):
    decisions, dealer = 0, game.dealer
    for _ in play_randomly(game, rng, reluctance=0.05):
        decisions = decisions + 1 if game.dealer == dealer else 1
        dealer = game.dealer
        assert decisions <= game.rules.max_steps
        assert game.legal_actions()
        assert abs(sum(game.rewards)) < 1e-9

    assert game.legal_actions() == []
    assert abs(sum(game.rewards)) < 1e-9
    assert game.is_truncated == (game.places is None)
    if game.is_truncated:
        assert decisions == game.rules.max_steps
    if game.rules.teams:
        half = game.rules.players // 2
        assert game.rewards[:half] == game.rewards[half:]


@pytest.mark.parametrize(
    "duplicate", [Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
@examples(20)
@given(game=GAMES, rng=PLAYERS, moves=st.integers(0, 30))
def test_a_copy_plays_on_as_the_original_does(duplicate, game, rng, moves):
    for _ in zip(range(moves), play_randomly(game, rng), strict=False):
        pass
    other, before = duplicate(game), snapshot(game)
    actions = list(play_randomly(game, rng))
    assert snapshot(other) == before
    for action in actions:
        other.step(action)
    assert snapshot(other) == snapshot(game)


@examples(30)
@given(GAMES, PLAYERS, st.integers(0, 60))
def test_a_pickled_sample_is_the_same_game(game, rng, moves):
    for _ in zip(range(moves), play_randomly(game, rng), strict=False):
        pass
    if game.is_over:
        return
    sample = game.view(game.current_player).sample(0)
    other = pickle.loads(pickle.dumps(sample))
    for action in play_randomly(sample, rng):
        view = sample.view(sample.current_player)
        assert snapshot(other.view(view.seat)) == snapshot(view)
        other.step(action)
    assert snapshot(other) == snapshot(sample)


@examples(30)
@given(GAMES, PLAYERS, st.integers(0, 60))
def test_a_turn_can_be_laid_out_again_as_a_position(game, rng, moves):
    for _ in zip(range(moves), play_randomly(game, rng), strict=False):
        if game.decision == "turn" and all(game.hand_sizes):
            position = read_position(game._states, game.rules)
            again = Game.from_position(game.rules, **position)
            assert read_position(again._states, game.rules) == position
            assert (hands(again), again.backs, legal(again)) == (
                hands(game),
                game.backs,
                legal(game),
            )
