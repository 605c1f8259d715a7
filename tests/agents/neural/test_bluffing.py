import random

import numpy as np
import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, Rules, UnoError, action_id, agents
from uno_env.agents.neural.bluffing import mixing_bluffs
from uno_env.cards import ACTION_NAMES

HANDS = [["red 5", "red 6", "+4"], ["green 1", "green 2"]]
AT_A_TURN = {"red 5": 0.4, "red 6": 0.3, "+4 red": 0.1, "+4 blue": 0.2}


def policy(shares, **options):
    view = Game.from_position(Rules(**options), HANDS, "red 7").view(0)
    logits, masks = np.full((1, 82), 9, np.float32), np.zeros((1, 82), bool)
    for name, share in shares.items():
        logits[0, action_id(name)], masks[0, action_id(name)] = np.log(share), True
    (found,) = mixing_bluffs(logits, view.observation()[None], masks, "standard")
    return {ACTION_NAMES[action]: found[action] for action in np.flatnonzero(found)}


def test_the_likeliest_action_of_each_kind_stands_for_its_kind():
    assert policy(AT_A_TURN) == pytest.approx({"red 5": 0.7, "+4 blue": 0.3})
    facing_one = {"draw": 0.5, "challenge": 0.2, "+4 red": 0.3}
    assert policy(facing_one) == pytest.approx(facing_one)


def test_other_choices_are_not_drawn():
    assert policy({"red 5": 0.4, "red 6": 0.6}) == {"red 6": 1}


@pytest.mark.parametrize("draw_four", ["free", "enforced"])
def test_nothing_is_drawn_under_rules_without_bluffs(draw_four):
    assert policy(AT_A_TURN, draw_four=draw_four) == {"red 5": 1}


def policy_by_cards(view, encoding="cards"):
    """Under logits that rise with the action's id."""
    masks = np.isin(np.arange(len(view.rules.actions)), view.legal_actions)[None]
    logits = np.linspace(0, 1, masks.size, dtype=np.float32)[None]
    return mixing_bluffs(logits, view.observation(encoding)[None], masks, encoding)[0]


def test_the_cards_encoding_shows_the_same_kinds():
    rng, mixed = random.Random(0), 0
    for seed in range(30):
        game = Game(random_rules(rng, max_steps=100, draw_four="challenge"), seed)
        for _ in play_randomly(game, rng):
            if not game.is_over:
                view = game.view(game.current_player)
                found = policy_by_cards(view)
                assert found == pytest.approx(policy_by_cards(view, "standard"))
                mixed += found.max() < 0.999
    assert mixed > 20


def test_any_wild_penalty_card_is_a_kind_of_its_own():
    hands = [["red 5", "red 6", "wild +2"], ["green 1", "green 2"]]
    game = Game.from_position("flip", hands, "red 7")
    drawn = [game.rules.actions[each] for each in np.flatnonzero(policy_by_cards(game.view(0)))]
    assert len(drawn) == 2 and sum(name.startswith("wild +2") for name in drawn) == 1
    game.step("wild +2 red")
    assert np.count_nonzero(policy_by_cards(game.view(1))) == 2


def test_champions_after_the_first_draw_their_bluffs_unasked():
    names = ["champion", "champion_v2", "champion:sample=false", "champion_v1"]
    mixing = [
        agents.load(name)._mixes_only_bluffs for name in (*names, "champion_v1:sample=bluffs")
    ]
    assert mixing == [True, True, False, False, True]
    with pytest.raises(UnoError, match="true, false or bluffs"):
        agents.load("champion:sample=often")
