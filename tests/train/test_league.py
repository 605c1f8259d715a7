import numpy as np
import pytest
from tiny_run import tiny_config

from uno_env.agents.envs.seated_games import CALLER
from uno_env.train.league import League
from uno_env.train.ppo.learner import LeaguePPO


def test_an_opponent_that_is_hard_to_beat_gets_more_games():
    league = League(tiny_config(opponents="random,heuristic"), np.random.default_rng(0))
    opponents = np.repeat([0, 1], 1000)
    league.record(opponents, np.where(opponents == 0, 0.8, 0.4), np.full(2000, 0.5))
    chosen, _ = league.seat(np.full(20_000, 2))
    assert chosen.mean() == pytest.approx(0.6**2 / (0.6**2 + 0.2**2), abs=0.01)


def test_partners_sit_together_and_the_learner_visits_every_seat():
    league = LeaguePPO(tiny_config()).league
    opponents, seating = league.seat(np.full(6000, 3))  # three pairs
    learner = seating[:, :6] == CALLER
    assert (learner[:, :3] == learner[:, 3:]).all()
    assert learner[opponents == CALLER].all()
    assert (learner[opponents != CALLER].sum(1) == 2).all()
    np.testing.assert_allclose(learner[opponents == 0].mean(0), 1 / 3, atol=0.03)
    assert set(opponents) == {CALLER, 0, 1, 2}


def test_a_full_pool_drops_the_past_self_that_is_easiest_to_beat():
    learner = LeaguePPO(tiny_config(snapshots=2))
    league, tensors = learner.league, learner.policy._tensors()
    league.add_snapshot(tensors)
    hard, easy = league.snapshots
    easy.wins = 50
    league.add_snapshot(tensors)
    assert [member is hard for member in league.snapshots] == [True, False]
    assert league.snapshots[1] is not easy
