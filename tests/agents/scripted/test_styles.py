"""test_heuristic_v2.py shows that no style peeks, and test_promises.py pins how each one plays."""

import pytest

from uno_env import Game, Rules, UnoError, agents
from uno_env.agents.naming import listed
from uno_env.agents.scripted.styles import HABITS, STYLE_NAMES, STYLES, TEST_STYLES, TRAINING_STYLES

FILLER = ["yellow 1", "yellow 2", "yellow 3", "yellow 4", "yellow 6", "yellow 8"]
BLUES = ["blue 1", "blue 2", "blue 3", "blue 4"]


def shown(game, *moves):
    """For each style, its habits, and the share of each action that it may take."""
    for move in moves:
        game.step(move)
    for name, habits in zip(STYLE_NAMES, STYLES, strict=True):
        stated = agents.load(name).probabilities(game.view(game.current_player))
        yield dict(zip(HABITS, habits, strict=True)), {a: p for a, p in stated.items() if p}


def position(hand, rules="official", top="red 5"):
    return Game.from_position(rules, [hand, FILLER], top)


def test_the_test_styles_are_new_combinations_of_the_training_styles_habits():
    assert len(set(STYLES)) == len(STYLES) == len({*TRAINING_STYLES, *TEST_STYLES})
    for column, kind in enumerate(HABITS.values()):
        assert {STYLES[style][column] for style in TRAINING_STYLES} == set(kind)


def test_a_style_bluffs_and_challenges_as_its_habits_say():
    for habits, shares in shown(position(["+4", "red 1", *BLUES])):
        assert next(iter(shares)).startswith("+4") == (habits["bluffs"] == "always")
    for habits, shares in shown(position(["+4", "red 1", *BLUES]), "+4 blue"):
        expected = {"never": 0, "sometimes": 0.46, "always": 1}[habits["challenges"]]
        assert shares.get("challenge", 0) == pytest.approx(expected, abs=0.01)


def test_a_style_spends_keeps_or_hoards_a_wild_card():
    for blues, playing in [(4, ["spends"]), (2, ["spends", "keeps"])]:
        for habits, shares in shown(position(["wild", *BLUES[:blues]])):
            if habits["names"] == "own":
                assert ("draw" not in shares) == (habits["wilds"] in playing)


def test_a_style_names_its_own_colour_a_decoy_or_its_favourite():
    game = position(["wild", "blue 1", "blue 2"], Rules(voluntary_draw=False))
    for habits, (action,) in shown(game):
        named = action.removeprefix("wild ")
        if habits["names"] == "decoy":
            assert named != "blue"
        else:
            assert named == habits["names"].replace("own", "blue")


def test_a_style_may_forget_to_call():
    for habits, shares in shown(position(["red 1", "red 2"], Rules(uno_call="catch")), "red 1"):
        assert shares["uno"] == (0.7 if habits["calls"] == "forgets" else 1)


def test_a_style_that_helps_leaves_its_partners_colour_in_force():
    hands = [["wild", "green 9"], FILLER, ["green 1", "blue 2", *BLUES[2:]], ["red 1", "red 2"]]
    hands[1] = ["green 2", *FILLER]
    game = Game.from_position(Rules(players=4, teams=True), hands, "red 5")
    for habits, shares in shown(game, "wild green", "green 2"):
        assert shares == {"green 1" if habits["partner"] == "helps" else "blue 2": 1}


def test_in_a_list_the_name_stands_for_the_training_styles_or_a_range():
    assert listed("greedy, Styled") == ["greedy", *STYLE_NAMES[:16]]
    assert listed(["styled:style=16-23", "styled:style=2"]) == [*STYLE_NAMES[16:], STYLE_NAMES[2]]
    result = agents.evaluate("greedy", "styled:style=3-4", "flip", 3, games=3, workers=1)
    assert result.against == result.identities[1:] == ["styled:style=3", "styled:style=4"]


def test_the_trainer_takes_the_pool():
    config = pytest.importorskip("uno_env.train.config").TrainConfig(opponents="styled,self")
    assert config.opponents == (*STYLE_NAMES[:16], "self")


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (agents.load, "styled", "needs a value for style"),
        (agents.load, "styled:style=24", "from 0 to 23"),
        (agents.load, "styled:style=bold", "from 0 to 23"),
        (listed, "styled:style=20-24", "from 20 to 23"),
        (listed, "styled:style=5-2", "from 5 to 23"),
    ],
)
def test_a_style_that_there_isnt_is_refused(read, text, message):
    with pytest.raises(UnoError, match=message):
        read(text)
