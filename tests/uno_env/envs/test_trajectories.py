import numpy as np
import pytest

from uno_env import UnoError, seat_trajectories


def walk_forwards(players, rewards, dones, step, game):
    """The obvious way: follow one seat until it acts again or the game ends."""
    seat, total = players[step, game], 0.0
    for later in range(step, len(players)):
        if later > step and players[later, game] == seat:
            return later, total, False, True
        total += rewards[later, game, seat]
        if dones[later, game]:
            return -1, total, True, True
    return -1, total, False, False


def test_a_seat_that_acts_twice_is_skipped_or_goes_out_early():
    players = [[0], [0], [1], [2], [1], [0]]
    rewards = np.zeros((6, 1, 3))
    rewards[4, 0] = [1, 0, -1]
    linked = seat_trajectories(players, rewards, np.arange(6)[:, None] == 4)
    assert linked.next_step[:, 0].tolist() == [1, -1, 4, -1, -1, -1]
    assert linked.reward[:, 0].tolist() == [0, 1, 0, -1, 0, 0]
    assert linked.done[:, 0].tolist() == [False, True, False, True, True, False]
    assert linked.complete[:, 0].tolist() == [True] * 5 + [False]


@pytest.mark.parametrize("seats", [2, 4, 10])
def test_it_agrees_with_walking_forwards(seats):
    rng = np.random.default_rng(seats)
    players, dones = rng.integers(seats, size=(40, 6)), rng.random((40, 6)) < 0.1
    rewards = rng.integers(-3, 4, (40, 6, seats))
    linked = seat_trajectories(players, rewards, dones)
    for place in np.ndindex(40, 6):
        expected = walk_forwards(players, rewards, dones, *place)
        assert tuple(column[place] for column in linked) == expected


@pytest.mark.parametrize(
    ("players", "rewards", "dones", "message"),
    [
        ([[0]], [[0.0]], [[False]], "steps × games × seats"),
        ([[0]], [[[0.0, 0.0]]], [False], "steps × games"),
        ([[0], [0, 1]], [[[0.0, 0.0]]], [[False]], "steps × games"),
        ([[0]], [[["a", "b"]]], [[False]], "numbers"),
        ([[2]], [[[0.0, 0.0]]], [[False]], "from 0 to 1"),
        ([[-1]], [[[0.0, 0.0]]], [[False]], "from 0 to 1"),
        ([[0.0]], [[[0.0, 0.0]]], [[False]], "whole numbers"),
    ],
)
def test_a_rollout_that_does_not_fit_together_is_refused(players, rewards, dones, message):
    with pytest.raises(UnoError, match=message):
        seat_trajectories(players, rewards, dones)
