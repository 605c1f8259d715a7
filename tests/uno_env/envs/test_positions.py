"""Games that start from positions, in every environment."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from drivers import Aec, Batch, Seat, Vector, play_beside_a_game, play_out

from uno_env import BatchEnv, Game, Rules, UnoError
from uno_env.encodings.position import encode_positions
from uno_env.envs.batch import episode_seed
from uno_env.envs.positions import MAX_POSITIONS, random_position, read_positions

SAMPLE = Path(__file__).parents[2] / "fixtures" / "positions" / "version_1.json"
HANDS = [["red 1", "blue 7", "+4"], ["green 2", "green 2", "yellow 0"], ["wild", "blue skip"]]
POSITIONS = [
    {"hands": HANDS, "top": "red 5", "current_player": 1},
    {"hands": HANDS, "top": "blue 5", "draw_pile": ["red 9", "red 8"], "discards": ["red 3"]},
    {"hands": HANDS, "top": "wild", "color": "green", "rest": "discards", "discards": ["red 3"]},
    {"hands": HANDS, "top": "yellow 5", "current_player": 2, "direction": -1, "seed": 4},
]

every_driver = pytest.mark.parametrize("make", [Aec, Batch, Seat, Vector])
with_options = pytest.mark.parametrize("make", [Aec, Seat, Vector])


def game_of(rules, position, seed):
    return Game.from_position(rules, **{"seed": seed, **position})


@every_driver
@pytest.mark.parametrize("position", POSITIONS)
@pytest.mark.parametrize(
    "rules", ["party", Rules(players=3, scoring="collect", target_score=60, reshuffle="flip")]
)
def test_a_listed_position_plays_as_the_game_from_it_with_the_same_seed(make, position, rules):
    driver = make(rules, positions=[position])
    driver.reset(9)
    assert driver.look()[0] == position.get("current_player", 0)
    assert play_beside_a_game(driver, game_of(rules, position, 9)) > 0


@with_options
@pytest.mark.parametrize("position", POSITIONS)
def test_a_position_in_the_options_holds_for_one_game(make, position):
    driver, plain = make(players=3), make(players=3)
    driver.reset(9, options={"position": position, "other": 1})
    assert play_beside_a_game(driver, game_of("official", position, 9)) > 0
    driver.reset(5)
    plain.reset(5)
    assert play_out(driver) == play_out(plain)


def test_a_batch_takes_the_positions_in_turn_and_then_at_random():
    batch, chosen = BatchEnv(["official", "spanish"], 40, seed=3, positions=POSITIONS), set()
    for episode in range(2):
        batch.reset()
        for row, rules in enumerate(batch.rules):
            seed = episode_seed(3, row, episode)
            index = random_position(seed, 4) if episode else row % 4
            expected = encode_positions(game_of(rules, POSITIONS[index], seed)._states)
            assert np.array_equal(batch.state()[row], expected[0])
            chosen.add((row % 4, index))
    assert len(chosen) > 10


@every_driver
def test_all_choose_the_same_later_positions(make):
    driver, tops = make(positions=POSITIONS), []
    driver.reset(2)
    for _ in range(12):
        driver.env.reset()
        tops.append(driver.game().top_card)
    seeds = [episode_seed(2, 0, episode) for episode in range(1, 13)]
    assert tops == [POSITIONS[random_position(seed, 4)]["top"] for seed in seeds]


BAD_POSITIONS = [
    (["red 1"], "must be a dict like"),
    ({"hands": HANDS}, "needs hands and top"),
    ({"hands": None, "top": None}, "needs hands and top"),
    ({"hand": HANDS, "top": "red 5"}, "Did you mean 'hands'"),
    ({"hands": HANDS[:2], "top": "red 5"}, "3 players need as many hands"),
    ({"hands": HANDS, "top": "green 2"}, "3 of 'green 2'"),
    ({"hands": HANDS, "top": "red 5", "draw_pile": iter([])}, "draw_pile must be a list"),
    ({"hands": [iter(hand) for hand in HANDS], "top": "red 5"}, "hand must be a list"),
]


@every_driver
@pytest.mark.parametrize(("position", "message"), BAD_POSITIONS)
def test_a_bad_position_in_a_list_is_named_at_once(make, position, message):
    with pytest.raises(UnoError, match=f"Position 1: .*{message}"):
        make(positions=[POSITIONS[0], position])


@with_options
def test_a_bad_position_in_the_options_changes_nothing(make):
    driver = make(players=3)
    driver.reset(0)
    untouched = copy.deepcopy(driver)
    for position, message in BAD_POSITIONS:
        with pytest.raises(UnoError, match=message):
            driver.reset(1, options={"position": position})
    assert play_out(driver) == play_out(untouched)
    driver.env.reset()
    untouched.env.reset()
    assert driver.game().hand(0) == untouched.game().hand(0)


def test_positions_that_leave_no_choice_are_refused():
    won = {"hands": [["red 1"], ["red 2"]], "top": "red 5"}
    with pytest.raises(UnoError, match="positions that leave a choice"):
        BatchEnv(Rules(voluntary_draw=False), 1, skip_forced=True, positions=[won]).reset()


def test_a_file_holds_a_list_with_or_without_a_header(tmp_path):
    stored = read_positions(SAMPLE)
    assert [position["top"] for position in stored] == ["red 5", "+4"]
    (plain := tmp_path / "plain.json").write_text(json.dumps(stored), encoding="utf-16")
    assert read_positions(plain) == stored
    batch = BatchEnv(num_games=2, positions=str(plain))
    assert batch.reset().player.tolist() == [0, 1]


def test_numbers_may_be_text_or_have_a_point_as_in_a_record():
    typed = {**POSITIONS[3], "current_player": "2", "direction": -1.0, "seed": "4"}
    (position,) = read_positions([typed])
    assert position == POSITIONS[3] and game_of("official", position, 0).direction == -1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([], "must be a list like"),
        ("other.json", "must be a list like"),
        (POSITIONS[0], "must be a list like"),
        ({"version": 2, "positions": POSITIONS}, "Upgrade uno-env"),
        ([0] * (MAX_POSITIONS + 1), "the limit is 100,000"),
    ],
    ids=["empty", "text", "one", "newer", "many"],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (file := tmp_path / "bad.json").write_text(json.dumps(content))
    with pytest.raises(UnoError, match=rf"bad\.json: .*{message}"):
        read_positions(file)


@every_driver
def test_a_file_may_hold_a_position_on_the_dark_side_of_flip(make, tmp_path):
    position = {"hands": [["pink 3", "teal flip"], ["blue 1/purple skip all"]], "top": "pink 5"}
    (tmp_path / "dark.json").write_text(json.dumps([position | {"side": "dark"}]))
    driver = make("flip", positions=tmp_path / "dark.json")
    driver.reset(9)
    assert play_beside_a_game(driver, game_of("flip", position | {"side": "dark"}, 9)) > 0


@pytest.mark.parametrize("make", [Batch, Vector])
@pytest.mark.parametrize("position", POSITIONS)
def test_a_position_fits_the_classic_deck_in_a_batch_with_a_larger_one(make, position):
    rules = Rules(players=3, voluntary_draw=False)
    driver = make([rules, Rules(players=3, deck="2x classic")], positions=[position])
    driver.reset(9)
    assert play_beside_a_game(driver, game_of(rules, position, 9), "cards") > 0
