import numpy as np
from tiny_run import tiny_config, trained

from uno_env import agents
from uno_env.encodings import STANDARD
from uno_env.train.learner import Learner


def test_a_shaping_that_negates_the_reward_trains_a_player_that_loses():
    sizes = {"games": 128, "rollout_size": 2048, "batch_size": 256, "learning_rate": 0.02}
    learner = trained(
        shaping=lambda steps: -steps.reward, opponents="random", steps=50_000, **sizes
    )
    result = agents.evaluate(learner.player(), "random", games=1000, workers=1)
    assert result.win_rate < 0.2 and result.truncated < 10
    assert learner.improve()["win_rate"] < 0.2  # It is still the game's.


def test_each_row_is_one_seats_decision_and_what_followed_it():
    seen = []

    def bonus(steps):
        seen.append({name: getattr(steps, name).copy() for name in FIELDS})
        steps.observation[:] = steps.action[:] = 0  # The rollout isn't changed by this.
        return steps.done * 5

    FIELDS = ("observation", "action", "reward", "next_observation", "done")
    learner = Learner(tiny_config(shaping=bonus, opponents="self", mirror_share=1, hand_size=3))
    learner.improve()
    learner.improve()
    steps, rollout = seen[-1], learner.collector.rollout
    rows = rollout.complete_rows()
    np.testing.assert_array_equal(steps["observation"], rollout.inputs[rows, : STANDARD.size])
    np.testing.assert_array_equal(steps["action"], rollout.actions[rows])
    np.testing.assert_array_equal(rollout.rewards[rows], 5 * steps["done"])

    has_no_cards = steps["next_observation"][:, STANDARD.slices["hand_sizes"].start] == 0
    assert has_no_cards.any()
    np.testing.assert_array_equal(steps["reward"], np.where(has_no_cards, 1, -1) * steps["done"])
