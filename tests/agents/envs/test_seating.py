import numpy as np
import pytest
from bots import Regular, remembering_network

from uno_env import Rules, UnoError
from uno_env.agents import SeatEnv, SeatVectorEnv

SHORT = Rules(hand_size=2, max_steps=100)
PAIRS = Rules(players=4, teams=True, hand_size=2)


def episode(env, seed):
    """The seat, the reward and the last info of each game."""
    (_, info), games, done = env.reset(seed=seed), [], False
    while not done:
        _, reward, terminated, truncated, info = env.step(info["action_mask"].argmax())
        done = terminated or truncated
        if "place" in info:
            games.append((env.seat, reward, info))
    return games


def test_an_episode_is_a_series_that_shows_each_end():
    env, once = SeatEnv(SHORT, series=3), SeatEnv(SHORT)
    for seed in range(20):
        seats, rewards, infos = zip(*episode(env, seed), strict=True)
        assert len(set(seats)) == 1
        assert [info["game_in_series"] for info in infos] == [1, 2, 3]
        assert rewards == tuple({0: 0, 1: 1, 2: -1}[info["place"]] for info in infos)
        for info in infos:
            assert [SHORT.actions[each] for each in info["action_mask"].nonzero()[0]] == ["pass"]
        assert episode(once, seed)[0][1] == rewards[0]


def test_opponents_remember_until_the_table_changes():
    env = SeatEnv(SHORT, opponents=Regular(), series=3)
    for seed in range(4):
        episode(env, seed)
    copies = env._learner.seated._copies.values()
    assert sum(each.counters["ends"] for each in copies) == 4 * 2
    env = SeatEnv(SHORT, opponents=remembering_network(), series=3)
    for seed in range(2):
        episode(env, seed)
        assert env._learner.seated._memories[0][0, 1 - env.seat, 0] == 2


def test_next_game_needs_a_reset():
    class Forgetful:
        next_game = Regular.next_game

        def act(self, view):
            return view.legal_actions[0]

    with pytest.raises(UnoError, match="needs a reset"):
        episode(SeatEnv(SHORT, opponents=Forgetful(), series=2), 0)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_reports_every_game_of_its_series(mode):
    env = SeatVectorEnv(8, SHORT, series=3, autoreset_mode=mode)
    _, info = env.reset(seed=0)
    numbers = [[] for _ in range(8)]
    for _ in range(150):
        _, _, terminated, truncated, info = env.step(info["action_mask"].argmax(axis=1))
        last = info.get("final_info", info)
        for game in range(8):
            is_done = terminated[game] or truncated[game]
            if "_place" in (source := last if is_done else info) and source["_place"][game]:
                numbers[game].append(source["game_in_series"][game])
                assert is_done == (numbers[game][-1] == 3)
    assert all(len(each) > 3 and each == ([1, 2, 3] * 50)[: len(each)] for each in numbers)


def test_a_time_limit_ends_the_whole_series():
    env = SeatVectorEnv(8, series=3, max_episode_steps=2)
    env.reset(seed=0)
    for _ in range(3):
        env.step(env.action_masks().argmax(axis=1))
    assert (env._learner.seated.game_in_series == 1).all()
    assert not env._learner.lengths.any()


def test_partners_sit_opposite_and_nowhere_else():
    given = {"opponents": "random,greedy", "partners": "heuristic,uniform"}
    env = SeatVectorEnv(400, [PAIRS, Rules(players=4)], **given)
    env.reset(seed=0)
    learner = env._learner
    after = np.take_along_axis(learner.seated.seating, (learner.seats[:, None] + [1, 2, 3]) % 4, 1)
    assert (np.sort(after[::2, ::2]) == [0, 1]).all()
    assert np.bincount(after[::2, 1]) == pytest.approx([0, 0, 100, 100], abs=40)
    assert after[1::2].max() == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"partners": "greedy"}, "teams"),
        ({"rules": PAIRS, "partners": "self"}, "one seat"),
        ({"series": 0}, "series"),
        ({"series": 2, "positions": [{"hands": [["red 1"]] * 2, "top": "red 5"}]}, "fresh deals"),
    ],
)
def test_what_makes_no_table_is_refused(given, message):
    with pytest.raises(UnoError, match=message):
        SeatEnv(**given)
