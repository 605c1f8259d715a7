import numpy as np
import torch
from tiny_run import tiny_config

from uno_env.train.ppo.rollout import Rollout


def test_advantages_follow_each_seat_past_the_others_moves():
    config = tiny_config(gamma=0.9, gae_lambda=0.5)
    rollout = Rollout(config, np.random.default_rng(0), torch.arange(8.0)[:, None])
    rollout.estimates[:4] = [0.1, 0.2, 0.4, 0.7]
    # Seat 0, seat 1, an opponent in seat 2, seat 0 going out, and a new game's first move.
    moves = [(0, True), (1, True), (2, False), (0, True), (1, True)]
    for step, (seat, is_learner) in enumerate(moves):
        rewards = np.array([[1, -0.5, -0.5]]) * (step == 3)
        rollout.end_step(
            np.arange(int(is_learner)), np.array([seat]), rewards, np.array([step == 3])
        )
    rollout.finish()

    last = 1 - 0.4
    np.testing.assert_allclose(
        rollout.advantages, [0.9 * (0.4 + 0.5 * last) - 0.1, -0.5 - 0.2, last], rtol=1e-6
    )
    (batch,) = rollout.get(100)
    rows = batch.observations[:, 0].long()
    assert sorted(rows.tolist()) == [0, 1, 2]
    np.testing.assert_allclose(batch.returns, rollout.returns[rows])
