import numpy as np
import pytest

from uno_env import Game, UnoError, action_id, agents

RED_1, RED_2 = action_id("red 1"), action_id("red 2")


@pytest.fixture
def view():
    return Game.from_position("official", [["red 1", "red 2"], ["green 1"]], "red 5").view(0)


def scoring(scores, others=-np.inf, **options):
    row = np.full((1, 82), others)
    row[0, list(scores)] = list(scores.values())
    return agents.BatchAgent(lambda observations, masks: row, **options)


def test_the_best_legal_score_wins(view):
    assert scoring({RED_1: 1, RED_2: 2, action_id("blue 3"): 9}).act(view) == RED_2
    assert scoring({}).act(view) in view.legal_actions


def test_sampling_follows_the_softmax(view):
    agent = scoring({RED_1: 0, RED_2: np.log(3), action_id("blue 3"): 9}, sample=True)
    actions = [agent.act(view) for _ in range(1000)]
    assert set(actions) == {RED_1, RED_2}
    assert actions.count(RED_2) == pytest.approx(750, abs=45)


@pytest.mark.parametrize("encoding", ["planes", lambda view: [len(view.hand)]])
def test_the_function_gets_the_encoding_that_it_names(view, encoding):
    def function(observations, masks):
        assert np.array_equal(observations[0], view.observation(encoding))
        assert np.flatnonzero(masks[0]).tolist() == view.legal_actions
        return [RED_1]

    assert agents.BatchAgent(function, encoding).act(view) == RED_1


def test_mistakes_get_a_clear_message(view):
    with pytest.raises(UnoError, match="NaN"):
        scoring({RED_1: np.nan}).act(view)
    with pytest.raises(UnoError, match="shape"):
        agents.BatchAgent(lambda observations, masks: masks[:, :5]).act(view)
    with pytest.raises(UnoError, match="Unknown encoding"):
        agents.BatchAgent(print, "plains")
    with pytest.raises(UnoError, match="function"):
        agents.BatchAgent("net")
