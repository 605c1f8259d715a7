import gymnasium
import numpy as np
import pytest
from drivers import choose
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from uno_env import IllegalActionError, Rules, UnoError
from uno_env.agents import SeatEnv, SeatVectorEnv

RULES = Rules(hand_size=3, max_steps=25)


def test_make_vec_gives_the_native_form():
    envs = gymnasium.make_vec("uno_env:Uno-v0", 3, encoding="planes", rules=["simple", "party"])
    observations, info = envs.reset(seed=0)
    assert isinstance(envs, SeatVectorEnv)
    assert envs.observation_space.contains(observations)
    assert envs.action_space.contains(info["action_mask"].argmax(axis=1))
    assert np.array_equal(envs.action_masks(), info["action_mask"])
    assert [envs.game(index).rules.jump_in for index in range(3)] == [False, True, False]


@pytest.mark.parametrize("max_episode_steps", [None, 6])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_it_reports_all_that_gymnasiums_own_vector_of_one_would(mode, max_episode_steps):
    options = {"id": "uno_env:Uno-v0", "rules": RULES, "max_episode_steps": max_episode_steps}
    theirs = SyncVectorEnv([lambda: gymnasium.make(**options)], autoreset_mode=mode)
    ours = gymnasium.make_vec(num_envs=1, autoreset_mode=mode, **options)
    assert ours.metadata["autoreset_mode"] == mode
    np.testing.assert_equal(first := ours.reset(seed=1), theirs.reset(seed=1))
    info, endings = first[1], set()
    for _ in range(150):
        actions = np.array([choose(info["action_mask"][0])])
        *outcome, info = ours.step(actions)
        *expected, expected_info = theirs.step(actions)
        np.testing.assert_equal(outcome, expected)
        if "final_info" in expected_info:
            final = expected_info.pop("final_info")
            np.testing.assert_equal(info["final_obs"][0], expected_info.pop("final_obs")[0])
            np.testing.assert_equal({key: info["final_info"][key] for key in final}, final)
        np.testing.assert_equal({key: info[key] for key in expected_info}, expected_info)
        endings.add((outcome[2].item(), outcome[3].item()))
    assert endings >= {(False, False), (True, False), (False, True)}


def test_a_game_that_starts_again_at_once_hides_no_info_of_the_others():
    envs = SeatVectorEnv(16, RULES, illegal_action="penalty", autoreset_mode="SameStep")
    envs.reset(seed=0)
    dones = np.zeros(16, bool)
    while dones.all() or not dones.any():
        _, _, terminated, truncated, info = envs.step(np.full(16, 81))
        dones = terminated | truncated
    for part, games in (info, ~dones), (info["final_info"], dones):
        assert part["illegal_action"].tolist() == part["_illegal_action"].tolist() == games.tolist()


def test_an_ended_game_ignores_its_action_even_where_illegal_ones_raise():
    envs = SeatVectorEnv(4, RULES, illegal_action="raise")
    _, info = envs.reset(seed=0)
    ended = np.zeros(4, bool)
    while not ended.any():
        _, _, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        ended = terminated | truncated
    actions = np.where(ended, 81, info["action_mask"].argmax(axis=1))
    with pytest.raises(IllegalActionError, match=f"Game {ended.argmin()}: 'swap 9'"):
        envs.step(np.full(4, 81))
    _, rewards, terminated, truncated, _ = envs.step(actions)
    assert not (rewards[ended].any() or terminated[ended].any() or truncated[ended].any())


def test_gymnasiums_wrappers_read_its_infos():
    envs = DictInfoToList(RecordEpisodeStatistics(SeatVectorEnv(8, Rules(hand_size=2))))
    _, infos = envs.reset(seed=0)
    finished = []
    for _ in range(40):
        infos = envs.step([choose(info["action_mask"]) for info in infos])[4]
        finished += [info for info in infos if "episode" in info]
    assert {(info["episode"]["r"], info["place"]) for info in finished} == {(1, 1), (-1, 2)}


def test_it_renders_each_game():
    envs = SeatVectorEnv(2, render_mode="ansi")
    envs.reset(seed=0)
    games = [envs.game(0), envs.game(1)]
    assert envs.render() == tuple(str(game.view(game.current_player)) for game in games)


def test_resetting_by_hand_is_refused():
    with pytest.raises(UnoError, match="Unknown autoreset_mode 'Disabled'"):
        SeatVectorEnv(2, autoreset_mode=AutoresetMode.DISABLED)
    with pytest.raises(UnoError, match="reset_mask"):
        SeatVectorEnv(2).reset(options={"reset_mask": np.ones(2, bool)})


@pytest.mark.parametrize("limit", [0, -2, 2.5, "10", True])
def test_a_bad_limit_on_steps_is_refused(limit):
    with pytest.raises(UnoError, match="max_episode_steps must be a whole number from 1"):
        SeatVectorEnv(2, max_episode_steps=limit)


@pytest.mark.parametrize("make", [SeatEnv, lambda: SeatVectorEnv(3)])
def test_np_random_seed_replays_the_games_of_an_unseeded_environment(make):
    env = make()
    first = env.reset()
    env.reset()
    np.testing.assert_equal(env.reset(seed=env.np_random_seed), first)
    env.reset(seed=5)
    assert env.np_random_seed == 5


@pytest.mark.parametrize("make", [SeatEnv, lambda: SeatVectorEnv(3)])
def test_a_generator_assigned_to_np_random_decides_the_games_until_a_seed_is_given(make):
    def deals(generator_seed):
        env = make()
        env.np_random = np.random.default_rng(generator_seed)
        return [env.reset(seed=seed)[0].tobytes() for seed in (None, None, 7, None)]

    assert deals(0) == deals(0) and len(set(deals(0))) == 4
    assert [a == b for a, b in zip(deals(0), deals(1), strict=True)] == [False, False, True, True]


@pytest.mark.filterwarnings("ignore:An illegal action forfeited")
def test_with_several_decks_any_action_of_the_space_is_taken_and_each_ends_on_its_own_pass():
    envs = SeatVectorEnv(3, ["official", "no_mercy", "all_wild"])
    envs.reset(seed=0)
    _, rewards, terminated, _, info = envs.step(np.full(3, envs.single_action_space.n - 1))
    assert terminated.all() and (rewards == -1).all()
    for index, mask in enumerate(info["action_mask"]):
        assert [envs.game(index).rules.actions[action] for action in mask.nonzero()[0]] == ["pass"]
