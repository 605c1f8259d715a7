import numpy as np
import pytest

from uno_env import Rules
from uno_env.train.league.replay import Replay, Reservoir
from uno_env.train.league.rollout import Rollout

GAME = np.array([0])


def new_rollout(games=1):
    return Rollout(target=4, rules=[Rules()] * games, seats=2, columns=1, memory_size=0)


def decide(rollout, seat, name, reward=0.0):
    """One decision in the only game. `reward` was paid since the seat's last one."""
    rollout.inputs[rollout.add(GAME, np.array([seat]), np.array([reward]))] = name


def one_game_in_two_rollouts(replay):
    rollout = new_rollout()
    decide(rollout, 0, 1)
    decide(rollout, 1, 11)
    decide(rollout, 0, 2, reward=1)
    replay.add(rollout)
    assert not len(replay.of_ended_games(1.0))
    rollout.drop_complete_rows()
    decide(rollout, 0, 3, reward=2)
    rollout.end(np.array([0, 0]), np.array([0, 1]), np.array([4, -8]))
    decide(rollout, 1, 12)  # in the next game
    replay.add(rollout)
    return rollout


def by_name(batch, column):
    return dict(zip(batch.inputs[:, 0].tolist(), column.tolist(), strict=True))


def test_a_return_follows_its_seat_through_several_rollouts():
    one_game_in_two_rollouts(replay := Replay(100))
    batch = replay.batch(replay.of_ended_games(gamma=0.5))
    assert by_name(batch, batch.returns) == {1: 1 + 1 + 1, 2: 2 + 2, 3: 4, 11: -8}


def test_a_transition_stops_at_the_games_end_and_at_a_decision_that_was_open():
    one_game_in_two_rollouts(replay := Replay(100))
    rows = np.unique(replay.sample(500, np.random.default_rng(0)))
    ((batch, later, discounts),) = replay.transitions([rows], 2, 0.5)
    assert by_name(batch, batch.returns) == {1: 1, 2: 2 + 2, 3: 4, 11: -8}
    assert by_name(batch, discounts) == {1: 0.5, 2: 0, 3: 0, 11: 0}
    assert by_name(batch, later.inputs[:, 0])[1] == 2


def test_a_game_that_outlasts_the_replay_gives_only_its_own_latest_decisions():
    replay, rollout = Replay(1), new_rollout()
    for name in range(60):
        decide(rollout, 0, name, reward=1)
        if name == 59:
            rollout.end(GAME, np.array([0]), np.ones(1))
        if name % 3 == 2:
            replay.add(rollout)
            rollout.drop_complete_rows()
    batch = replay.batch(replay.of_ended_games(1.0))
    returns = by_name(batch, batch.returns)
    assert 6 <= len(returns) <= replay.capacity
    assert returns == {name: 60 - name for name in range(60 - len(returns), 60)}


def test_a_reservoir_keeps_early_and_late_decisions_alike():
    reservoir, rollout, random = Reservoir(2000), new_rollout(400), np.random.default_rng(0)
    for name in range(20):
        rollout.inputs[:] = name
        reservoir.add(rollout, np.arange(1000), random)
    shares = np.bincount(reservoir.inputs[:, 0].long()) / len(reservoir)
    assert shares == pytest.approx(np.full(20, 0.05), abs=0.025)


def test_a_reservoir_with_recency_favours_the_late_decisions():
    reservoir, rollout, random = Reservoir(2000, 1), new_rollout(400), np.random.default_rng(0)
    for number in range(40):
        rollout.inputs[:] = number // 10
        reservoir.add(rollout, np.arange(1000), random)
    shares = np.bincount(reservoir.inputs[:, 0].long()) / len(reservoir)
    assert shares == pytest.approx(np.array([1, 3, 5, 7]) / 16, abs=0.05)


def test_a_reservoir_is_refilled_only_with_what_it_lost():
    reservoir, rollout = Reservoir(100), new_rollout(400)
    reservoir.refill(rollout, np.arange(50))
    assert len(reservoir) == 0
    reservoir.offered = 70
    for _ in range(2):
        reservoir.refill(rollout, np.arange(50))
    assert (len(reservoir), reservoir.offered) == (70, 70)


def test_a_place_that_two_decisions_drew_holds_one_of_them_whole():
    reservoir, rollout, random = Reservoir(8), new_rollout(400), np.random.default_rng(0)
    rollout.inputs.numpy()[:1000, 0] = rollout.actions[:1000] = np.arange(1000)
    reservoir.add(rollout, np.arange(1000), random)
    assert reservoir.inputs[:, 0].tolist() == reservoir.actions.tolist()
