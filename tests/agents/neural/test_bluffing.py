import numpy as np
import pytest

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
    (found,) = mixing_bluffs(logits, view.observation()[None], masks)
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


def test_champions_after_the_first_draw_their_bluffs_unasked():
    names = ["champion", "champion_v2", "champion:sample=false", "champion_v1"]
    mixing = [
        agents.load(name)._mixes_only_bluffs for name in (*names, "champion_v1:sample=bluffs")
    ]
    assert mixing == [True, True, False, False, True]
    with pytest.raises(UnoError, match="true, false or bluffs"):
        agents.load("champion:sample=often")
