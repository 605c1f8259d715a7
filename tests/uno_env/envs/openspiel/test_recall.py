"""The information-state tensor."""

import random
from dataclasses import replace

import pyspiel
import pytest
from mini_game import MINI, OTHER_DECKS
from open_spiel.python import observation, rl_environment
from random_play import random_card, random_move, random_rules

from uno_env import Card, Game, Rules, UnoError
from uno_env.envs.openspiel.game import state_like
from uno_env.game.explicit_game import first_dealer
from uno_env.openspiel import load_game

RECALL = pyspiel.IIGObservationType(perfect_recall=True)


def count_information_states(game, states):
    """Their number, which must be the same whether texts or tensors tell them apart."""
    observer, pairs = observation.make_observation(game, RECALL), set()
    for state in states:
        for seat in (0, 1):
            observer.set_from(state, seat)
            pairs.add((observer.string_from(state, seat), hash(observer.tensor.tobytes())))
    texts, tensors = map(set, zip(*pairs, strict=True))
    assert len(texts) == len(tensors) == len(pairs)
    return len(pairs)


def every_state(state):
    yield state
    for step in state.legal_actions():
        yield from every_state(state.child(step))


def random_states(game, rng, games):
    for _ in range(games):
        state, reluctance = game.new_initial_state(), rng.choice([0.2, 0.9])
        while not state.is_terminal():
            legal = state.legal_actions()
            is_chance = state.is_chance_node()
            state.apply_action(
                rng.choice(legal)
                if is_chance
                else random_move(rng, state.view().legal_actions, reluctance)
            )
            yield state


def test_tensors_are_equal_exactly_where_the_texts_are_in_a_whole_tree():
    game = load_game(MINI)
    seat_0_deals = game.new_initial_state().child(first_dealer(game.rules))
    assert count_information_states(game, every_state(seat_0_deals)) > 500


@pytest.mark.parametrize("deck", ["2x red 7, red 0, green 7, green skip, red +2, +4", "r1-2 g1-2"])
def test_so_they_are_under_any_options(deck):
    rng, fixed = random.Random(0), {"scoring": "none", "reshuffle": "never", "deck": deck}
    for _ in range(6):
        game = load_game(random_rules(rng, 2, 1 + ("+4" in deck), **fixed))
        assert count_information_states(game, random_states(game, rng, 8)) > 10


@pytest.mark.parametrize("name", OTHER_DECKS)
def test_so_they_are_with_other_cards(name):
    game = load_game(OTHER_DECKS[name])
    assert count_information_states(game, random_states(game, random.Random(0), 30)) > 30


def test_so_they_are_with_any_invented_cards():
    rng = random.Random(0)
    for _ in range(8):
        rules = random_rules(rng, 2, 2, scoring="none", reshuffle="never", deck="r1-3 g1-3")
        cards = [replace(random_card(rng, name), copies=1) for name in ("storm", "gale")]
        game = load_game(replace(rules, new_cards=cards))
        assert count_information_states(game, random_states(game, rng, 8)) > 10


def test_the_order_of_a_draw_to_a_colour_is_kept():
    card = Card("hunt", draw="to_color")
    rules = Rules.preset("tiny", deck="r1 r2 g5-8", hand_size=1, new_cards=[card])
    game, tensors = load_game(rules), []
    for drawn in (["green 5", "green 6"], ["green 6", "green 5"]):
        state = game.new_initial_state().child(first_dealer(rules))
        for step in ["green 7", "green 8", "red hunt", *drawn, "red 1"]:
            state.apply_action(state.string_to_action(step))
        assert state.view(1).draws == [*drawn, "red 1"]
        tensors.append([state.information_state_tensor(seat) for seat in (0, 1)])
    assert tensors[0][0] == tensors[1][0] and tensors[0][1] != tensors[1][1]


def test_the_order_of_the_cards_of_one_draw_is_kept():
    rules = Rules.preset("tiny", deck="r1-2 b3-4 g5-6", hand_size=1, draw_until_playable=True)
    game, tensors = load_game(rules), []
    for drawn in (["green 5", "green 6"], ["green 6", "green 5"]):
        state = game.new_initial_state().child(first_dealer(game.rules))
        for step in ["blue 3", "blue 4", "red 1", "draw", *drawn]:
            state.apply_action(state.string_to_action(step))
        assert state.view(1).draws == [*drawn, "red 2"]
        tensors.append([state.information_state_tensor(seat) for seat in (0, 1)])
    assert tensors[0][0] == tensors[1][0] and tensors[0][1] != tensors[1][1]


def test_learners_get_it_and_a_policy_is_shown_the_same():
    game, rng = load_game("small"), random.Random(0)
    step = rl_environment.Environment(game).reset()
    assert len(step.observations["info_state"][0]) == game.information_state_tensor_size() > 0
    for state in random_states(game, rng, 3):
        if state.current_player() >= 0:
            shown = state_like(game, state.view(), 0)
            assert shown.information_state_tensor() == state.information_state_tensor()


def test_a_laid_out_position_has_none():
    view = Game.from_position("tiny", [["red 1"], ["green 2"]], "red 2").view(0)
    with pytest.raises(UnoError, match="begin with a deal"):
        state_like(load_game("tiny"), view, 0).information_state_tensor()


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(reshuffle="never"), Rules.preset("tiny", reshuffle="shuffle")]
)
def test_a_long_game_refuses_and_its_learners_get_the_observation(rules):
    game = load_game(rules)
    with pytest.raises(UnoError, match="no information-state tensor"):
        game.new_initial_state().information_state_tensor(0)
    with pytest.raises(UnoError, match="no information-state tensor"):
        game.information_state_tensor_size()
    step = rl_environment.Environment(game).reset()
    assert len(step.observations["info_state"][0]) == game.observation_tensor_size()
