import hashlib

import numpy as np
import pytest

from uno_env import BatchEnv, Game, Rules, UnoError, action_id, agents
from uno_env.agents.naming import SHIPPED_WEIGHTS

HANDS = [["red 5", "red skip", "blue 7", "wild", "+4"], ["green 1", "green 2"]]


@pytest.fixture(scope="module")
def champion():
    return agents.load("champion_v1")


@pytest.fixture(scope="module")
def step():
    batch = BatchEnv([Rules.preset("party", players=4), "official"], 60, seed=0)
    step = batch.reset()
    for _ in range(9):
        step = batch.step(step.action_mask.argmax(1))
    return step


def test_champion_v1_is_the_champion_of_release_1_0(champion):
    digest = hashlib.sha256(SHIPPED_WEIGHTS["champion_v1"].read_bytes()).hexdigest()
    assert digest == "ec5ec85a04f34752e0bbc7114c12215379ee837eb44bae19790665fc4b159040"
    view = Game.from_position("official", HANDS, "red 7").view(0)
    likely = {name: share for name, share in champion.probabilities(view).items() if share > 1e-6}
    expected = {"red 5": 0.0024895, "red skip": 0.9866422, "blue 7": 0.0108683}
    assert likely == pytest.approx(expected, abs=1e-5)
    assert champion.win_estimate(view) == pytest.approx(0.8700908, abs=1e-5)
    assert champion.name == "champion_v1"


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("champion_v2", "723f51f3696b7ef1624fd54cc886e0f39866f9c9de620b64d4283cbee1866e7b"),
        ("champion_v3", "3cd2d56be4c60cb2157cca1dcc70ee506dbbee162ba6716fe6df2899c56b8a61"),
        ("champion_v4", "81d4b4d5959881f13f91508859b9575d5eed644ddd2659f33191011759ef1524"),
        ("generalist_v1", "6920c03e95463a4fdff2eb9feb6f54375cf9a28d2e5dd63a5b748d25491e5d4c"),
    ],
)
def test_a_numbered_player_keeps_its_weights(name, digest):
    assert hashlib.sha256(SHIPPED_WEIGHTS[name].read_bytes()).hexdigest() == digest


@pytest.mark.parametrize(
    ("preset", "players", "wins", "points"),
    [("simple", 2, 19, 1207), ("official", 4, 8, 818), ("party", 3, 12, 1233)],
)
def test_champion_v1_plays_the_games_that_it_played(preset, players, wins, points):
    rules = Rules.preset(preset, players=players, target_score=100)
    result = agents.evaluate("champion_v1", "random", rules, games=24, seed=8, workers=1)
    assert (round(24 * result.win_rate), round(24 * result.mean_points)) == (wins, points)


def test_predict_agrees_with_act_and_with_the_methods_for_a_view(champion):
    game = Game("party", seed=3)
    for _ in range(30):
        view = game.view(game.current_player)
        mask = np.isin(np.arange(82), view.legal_actions)
        probabilities, values = champion.predict([view.observation()], [mask])
        by_id = {action_id(name): share for name, share in champion.probabilities(view).items()}
        assert by_id == {action: probabilities[0, action] for action in view.legal_actions}
        assert champion.win_estimate(view) == pytest.approx(np.clip((values[0] + 1) / 2, 0, 1))
        assert champion.act(view) == probabilities.argmax()
        game.step(champion.act(view))


def test_predict_takes_any_leading_axes(champion, step):
    probabilities, values = champion.predict(step.observation, step.action_mask)
    assert (probabilities.shape, values.shape) == ((60, 82), (60,))
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert not probabilities[step.action_mask == 0].any()

    grid = champion.predict(
        step.observation.reshape(6, 10, -1), step.action_mask.reshape(6, 10, -1)
    )
    np.testing.assert_allclose(grid[0], probabilities.reshape(6, 10, 82), atol=1e-5)
    one = champion.predict(step.observation[7].astype(float), step.action_mask[7].tolist())
    np.testing.assert_allclose(one[1], values[7], atol=1e-5)
    assert champion.predict(step.observation[:0], step.action_mask[:0])[0].shape == (0, 82)


def test_a_row_without_a_legal_action_has_only_a_value(champion, step):
    probabilities, values = champion.predict(step.observation, 0 * step.action_mask)
    assert not probabilities.any()
    np.testing.assert_array_equal(values, champion.predict(step.observation, step.action_mask)[1])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda seen, masks: (seen[:, :-1], masks), r"shape \(60, 688\), not \(60, 687\)"),
        (lambda seen, masks: (seen[:5], masks), r"not \(5, 688\)"),
        (lambda seen, masks: (masks, seen), "each of the 82 actions"),
        (lambda seen, masks: (seen, masks * 2), "0 or 1"),
        (lambda seen, masks: (seen + np.nan, masks), "NaN"),
        (lambda seen, masks: ({"observation": seen}, masks), "observations must be"),
        (lambda seen, masks: (seen, None), "masks must be"),
    ],
)
def test_predict_names_bad_input(champion, step, spoil, message):
    with pytest.raises(UnoError, match=message):
        champion.predict(*spoil(step.observation, step.action_mask))
