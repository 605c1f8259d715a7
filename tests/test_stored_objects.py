"""Pickles of older releases still open, and so do a transcript and a model of release 1.0."""

import pickle

import numpy as np
import pytest
from drivers import DRIVERS
from promises import FIXTURES, read

import uno_env
from uno_env import Game, Record, Rules, UnoError, action_name, agents
from uno_env.cards import NUM_ACTIONS

EXPECTED = read(FIXTURES / "pickles" / "expected.json")
MODEL = FIXTURES / "stable_baselines3"


def unpickle(name):
    return pickle.loads((FIXTURES / "pickles" / f"{name}.pickle").read_bytes())


def test_pickled_rules_equal_new_ones():
    rules, fresh = unpickle("rules"), Rules.preset("party", players=4, hand_size=5)
    assert EXPECTED["rules"].items() <= rules.to_dict().items()
    assert rules == fresh and hash(rules) == hash(fresh)


@pytest.mark.parametrize("name", ["game", "match"])
def test_a_pickled_game_plays_on_as_it_would_have(name):
    game, expected = unpickle(name), EXPECTED[name]
    assert [game.hand(seat) for seat in range(game.rules.players)] == expected["hands"]
    assert (game.top_card, len(game.events)) == (expected["top_card"], expected["events"])
    observation = game.view(game.current_player).observation()
    assert observation.sum() == pytest.approx(expected["observation_sum"], abs=0.01)
    for _ in range(expected["steps_left"]):
        game.step(game.legal_actions()[0])
    assert game.is_over
    assert (game.scores, game.rewards) == (expected["scores"], expected["rewards"])
    assert Record.from_game(game).replay().scores == game.scores


@pytest.mark.parametrize(
    ("name", "places", "events"),
    [("finished", [1, 2], 151), ("sampled", [2, 1], 118), ("truncated", None, 5)],
)
def test_a_game_that_was_pickled_after_its_end_is_still_over(name, places, events):
    game = unpickle("ended_games")[name]
    assert game.is_over and game.copy().is_over
    assert (game.places, len(game.events), len(game.last_events)) == (places, events, 2)
    with pytest.raises(UnoError, match="The game is over"):
        game.forfeit(0)


@pytest.mark.parametrize("release", ["1_0", "1_4"])
def test_a_pickled_record_equals_its_file(release):
    record = pickle.loads((FIXTURES / "pickled_records" / f"release_{release}.pickle").read_bytes())
    assert record == Record.load(FIXTURES / "records" / "from_a_position.json")
    assert record.replay().is_over


def test_a_transcript_is_read_in_todays_layout():
    [exchange] = agents.read_transcript(path := FIXTURES / "transcript.jsonl")
    stored = read(path)
    assert [each["content"] for each in exchange["messages"]] == [stored["prompt"], stored["reply"]]


def test_a_pickled_view_shows_what_it_showed():
    view, expected = unpickle("view"), EXPECTED["view"]
    assert (view.seat, view.hand) == (expected["seat"], expected["hand"])
    assert view.legal_actions == expected["legal_actions"]
    assert view.observation().sum() == pytest.approx(expected["observation_sum"], abs=0.01)
    assert view.sample(0).hand(view.seat) == view.hand


@pytest.mark.parametrize("name", ["aec_env", "batch_env", "seat_env"])
def test_an_environment_of_the_first_release_is_refused(name):
    with pytest.raises(UnoError, match=r"pickled by uno-env 1\.0, .* Make a new environment"):
        unpickle(name)


@pytest.mark.parametrize("name", ["batch_env", "seat_env"])
def test_an_environment_of_release_1_4_is_refused(name):
    with pytest.raises(UnoError, match=r"pickled by uno-env 1\.4\.0, .* Make a new environment"):
        pickle.loads((FIXTURES / "environments_1_4" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("make", DRIVERS)
def test_an_environment_of_any_other_version_is_refused_but_its_game_opens(make, monkeypatch):
    driver = make()
    driver.reset(0)
    with monkeypatch.context() as patch:
        patch.setattr(uno_env, "__version__", "9.9.9")
        env, game = pickle.dumps(driver.env), pickle.dumps(driver.game())
    env = env.replace(b"uno_env.envs.", b"uno_env.gone.").replace(
        b"learner_games", b"learner_moved"
    )
    with pytest.raises(UnoError, match=rf"by uno-env 9\.9\.9, .* not in {uno_env.__version__}"):
        pickle.loads(env)
    assert pickle.loads(game).hand(0) == driver.game().hand(0)


def test_a_saved_model_with_our_policy_keeps_its_odds():
    import torch
    from sb3_contrib import MaskablePPO

    expected = read(MODEL / "expected.json")
    view = Game.from_position("official", expected["hands"], expected["top"]).view(0)
    mask = np.isin(np.arange(NUM_ACTIONS), view.legal_actions)
    policy = MaskablePPO.load(MODEL / "model.zip", device="cpu").policy
    with torch.no_grad():
        distribution = policy.get_distribution(torch.tensor(view.observation())[None], mask)
    odds = {
        action_name(a): distribution.distribution.probs[0, a].item() for a in view.legal_actions
    }
    assert odds == pytest.approx(expected["probabilities"], abs=1e-5)
    assert action_name(agents.load(MODEL / "model.zip").act(view)) == max(odds, key=odds.get)
