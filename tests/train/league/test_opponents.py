import numpy as np
import pytest

from uno_env import agents
from uno_env.agents.envs.seated_games import CALLER
from uno_env.train.league.opponents import League


def test_an_opponent_that_is_hard_to_beat_gets_more_games():
    random = np.random.default_rng(0)
    league = League(["random", "heuristic"], random)
    opponents = np.repeat([0, 1], 1000)
    league.record(opponents, np.where(opponents == 0, 0.8, 0.4), np.full(2000, 0.5))
    chosen = league.choose_opponents(200_000, random)
    assert chosen.mean() == pytest.approx(0.6**2 / (0.6**2 + 0.2**2), abs=0.01)


def test_partners_sit_together_and_the_learner_visits_every_seat():
    random = np.random.default_rng(0)
    league = League(["heuristic", "self"], random, mirror_share=0.7)
    league.add_snapshot(agents.load("greedy"))
    opponents, seating = league.seat(np.full(60_000, 3), np.full(60_000, 6), random)  # three pairs
    learner = seating[:, :6] == CALLER
    assert (learner[:, :3] == learner[:, 3:]).all()
    assert learner[opponents == CALLER].all()
    assert (learner[opponents != CALLER].sum(1) == 2).all()
    np.testing.assert_allclose(learner[opponents == 0].mean(0), 1 / 3, atol=0.03)
    assert set(opponents) == {CALLER, 0, 1, 2}


def test_a_full_pool_drops_the_past_self_that_is_easiest_to_beat():
    league = League(["self"], np.random.default_rng(0), max_snapshots=2)
    hard, easy, new = (agents.load("greedy") for _ in range(3))
    league.add_snapshot(hard)
    league.add_snapshot(easy)
    league.snapshots[1].wins = 50
    league.add_snapshot(new)
    assert [member.agent for member in league.snapshots] == [hard, new]
