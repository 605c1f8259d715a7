import numpy as np

from uno_env import Rules
from uno_env.train.league.rollout import NO_ROW, Rollout

GAME = np.array([0])


def decide(rollout, seat, value, reward=0.0):
    """One decision in the only game. Its input and its memory are its value."""
    rows = rollout.add(GAME, np.array([seat]), np.array([reward]))
    rollout.values[rows] = rollout.inputs[rows] = rollout.memory[rows] = value


def batches(rollout, length):
    return [rollout.batch(rollout.sequences(length))]


def test_advantages_follow_each_seat_past_the_others_moves():
    rollout = Rollout(target=8, rules=[Rules()], seats=3, columns=1, memory_size=0)
    decide(rollout, 0, 0.1)
    decide(rollout, 1, 0.2)
    decide(rollout, 0, 0.4, reward=0.25)
    rollout.end(np.array([0, 0]), np.array([0, 1]), np.array([1, -0.5]))
    decide(rollout, 1, 0.7)  # in the next game
    rollout.estimate_advantages(gamma=0.9, gae_lambda=0.5)

    last = 1 - 0.4
    expected = np.array([0.25 + 0.9 * (0.4 + 0.5 * last) - 0.1, -0.5 - 0.2, last])
    (batch,) = batches(rollout, 1)
    order = batch.inputs[:, 0].argsort()
    np.testing.assert_allclose(batch.advantages[order], expected, rtol=1e-6)
    np.testing.assert_allclose(
        batch.returns[order], expected + np.array([0.1, 0.2, 0.4]), rtol=1e-6
    )


def test_each_game_may_have_a_lambda_of_its_own():
    rollout, games = (
        Rollout(target=8, rules=[Rules()] * 2, seats=2, columns=1, memory_size=0),
        np.arange(2),
    )
    rollout.add(games[::-1], 0 * games, np.zeros(2))
    rollout.add(games, 0 * games, np.zeros(2))
    rollout.end(games, 0 * games, np.ones(2))
    rollout.estimate_advantages(gamma=1, gae_lambda=np.array([0.5, 0.25]))
    assert rollout.advantages[:4].tolist() == [0.25, 0.5, 1, 1]


def test_a_decision_whose_outcome_is_open_is_learned_from_in_the_next_rollout():
    rollout = Rollout(target=8, rules=[Rules()], seats=2, columns=1, memory_size=0)
    for seat, value in [(1, 1), (0, 2), (1, 3)]:
        decide(rollout, seat, value)
    assert [batch.inputs.tolist() for batch in batches(rollout, 1)] == [[[1]]]
    rollout.drop_complete_rows()
    rollout.end(np.array([0, 0]), np.array([0, 1]), np.array([20, 30]))
    rollout.estimate_advantages(gamma=1, gae_lambda=1)
    (batch,) = batches(rollout, 1)
    assert dict(zip(batch.inputs[:, 0].tolist(), batch.returns.tolist(), strict=True)) == {
        2: 20,
        3: 30,
    }


def test_a_sequence_stays_within_one_seat_of_one_game():
    rollout = Rollout(target=16, rules=[Rules()], seats=2, columns=1, memory_size=1)
    for row, seat in enumerate([0, 1, 0, 0, 1, 0]):
        decide(rollout, seat, row)
    rollout.end(np.array([0, 0]), np.array([0, 1]), np.zeros(2))
    decide(rollout, 0, 6)
    decide(rollout, 0, 7)
    pieces = [[row for row in piece if row != NO_ROW] for piece in rollout.sequences(3).tolist()]
    assert sorted(pieces) == [[0, 2, 3], [1, 4], [5], [6]]

    (batch,) = batches(rollout, 3)
    first, second, third = (each.tolist() for each in batch.inputs[:, 0].split(batch.counts))
    assert (first[:2], sorted(first[2:]), second, third) == ([0, 1], [5, 6], [2, 4], [3])
    assert batch.memory[:, 0].tolist() == first


def test_balancing_gives_each_rule_set_one_spread_and_leaves_the_returns():
    games = np.arange(400)
    rewards = np.tile([1, 0.1, -1, -0.1], 100)
    rollout = Rollout(
        target=400, rules=[Rules(), Rules(players=3)] * 200, seats=2, columns=1, memory_size=0
    )
    rollout.add(games, 0 * games, 0 * rewards)
    rollout.end(games, 0 * games, rewards)
    rollout.estimate_advantages(gamma=1, gae_lambda=1)
    rollout.balance_advantages()
    (batch,) = batches(rollout, 1)
    np.testing.assert_allclose(sorted(batch.returns), sorted(rewards), rtol=1e-6)
    np.testing.assert_allclose(batch.advantages, 0.505**0.5 * batch.returns.sign(), rtol=0.15)
