import warnings
from collections import Counter

import gymnasium
import moviepy
import numpy as np
import pytest
from any_deck import DECKS
from drivers import choose
from gymnasium.utils.env_checker import check_env

from uno_env import IllegalActionError, Rules, UnoError, action_id
from uno_env.agents import BatchAgent, SeatEnv
from uno_env.rules import PRESETS

ignore_forfeits = pytest.mark.filterwarnings("ignore:An illegal action forfeited")


def play(env, seed=0):
    """Play one game. Returns the last step."""
    _, info = env.reset(seed=seed)
    while not any((last := env.step(choose(info["action_mask"])))[2:4]):
        info = last[4]
    return last


@ignore_forfeits
@pytest.mark.parametrize("rules", [*PRESETS, *DECKS.values()], ids=[*PRESETS, *DECKS])
def test_gymnasiums_checker_passes(rules):
    check_env(gymnasium.make("uno_env:Uno-v0", rules=rules).unwrapped, skip_render_check=True)


@ignore_forfeits
def test_gymnasiums_checker_passes_for_every_render_mode():
    check_env(gymnasium.make("uno_env:Uno-v0", players=4, render_mode="ansi").unwrapped)


@pytest.mark.parametrize("max_steps", [10, 10_000])
def test_the_last_step_allows_pass_alone_and_tells_the_place(max_steps):
    env = SeatEnv(Rules(players=3, max_steps=max_steps))
    observation, reward, terminated, truncated, info = play(env)
    assert (terminated, truncated) == (max_steps > 10, max_steps == 10)
    assert np.array_equal(observation, env.game.view(env.seat).observation())
    assert np.flatnonzero(info["action_mask"]).tolist() == [action_id("pass")]
    assert np.array_equal(env.action_masks(), info["action_mask"])
    assert info["place"] == (env.game.places or [0] * 3)[env.seat]
    assert info["is_success"] == (reward > 0)
    with pytest.raises(IllegalActionError, match=r"The game is over. Call reset\(\)"):
        env.step("pass")


def test_actions_go_by_the_decks_own_names():
    env = SeatEnv("flip", illegal_action="raise")
    position = {"hands": [["pink 3"], ["teal 1"]], "top": "pink 5", "side": "dark"}
    env.reset(seed=0, options={"position": position})
    assert env.step("pink 3")[1:3] == (1, True)


def test_an_illegal_action_forfeits_and_warns_once():
    env = SeatEnv()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(2):
            env.reset(seed=seed)
            _, reward, terminated, _, info = env.step("swap 9")
            assert (reward, terminated, info["illegal_action"]) == (-1, True, True)
    assert len(caught) == 1
    assert "action_masks()" in str(caught[0].message)


class Named:
    def __init__(self, name, seats):
        self.name, self.seats = name, seats

    def act(self, view):
        self.seats[view.seat] = self.name
        return view.legal_actions[0]


def test_a_list_of_opponents_fills_the_table_or_takes_turns_at_it():
    def names_met(players, seed):
        seats = {}
        rules = Rules(players=players, max_steps=20)
        env = SeatEnv(rules, opponents=[Named(name, seats) for name in "abc"])
        play(env, seed)
        assert env.seat not in seats
        return "".join(sorted(seats.values()))

    assert {names_met(4, seed) for seed in range(4)} == {"abc"}
    assert min(Counter(names_met(2, seed) for seed in range(45))[name] for name in "abc") >= 8


def test_a_batch_agent_is_not_copied_so_that_it_can_go_on_learning():
    class Network:
        calls = 0

        def __call__(self, observations, masks):
            self.calls += 1
            return masks.argmax(axis=1)

    play(SeatEnv(opponents=BatchAgent(network := Network())))
    assert network.calls > 0


def test_rules_that_never_reach_the_learner_are_refused(monkeypatch):
    monkeypatch.setattr("uno_env.agents.envs.learner_games.MAX_DEALS_WITHOUT_A_CHOICE", 1)
    env = SeatEnv(Rules(players=10, max_steps=1))
    with pytest.raises(UnoError, match="Raise max_steps or hand_size"):
        for seed in range(10):
            env.reset(seed=seed)


def test_it_shows_the_learners_view_alone(capsys):
    env = SeatEnv(render_mode="ansi")
    env.reset(seed=0)
    assert env.render() == str(env.game.view(env.seat))
    SeatEnv(render_mode="human").reset(seed=0)
    assert capsys.readouterr().out.strip() == env.render().strip()


def test_record_video(tmp_path):
    env = gymnasium.make("uno_env:Uno-v0", rules=Rules(max_steps=4), render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos")) as recorder:
        play(recorder)
    with moviepy.VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) > 1
    assert np.abs(frames[-1].astype(int) - env.render()).mean() < 5


def test_it_runs_in_gymnasiums_worker_processes():
    def first_observations(mode):
        envs = gymnasium.make_vec("uno_env:Uno-v0", 2, vectorization_mode=mode)
        _, info = envs.reset(seed=0)
        observations = envs.step(info["action_mask"].argmax(axis=1))[0]
        envs.close()
        return observations

    assert np.array_equal(first_observations("async"), first_observations("sync"))


@pytest.mark.filterwarnings("error")
def test_a_forfeit_from_inside_the_package_loses_the_game_without_a_warning():
    env = gymnasium.make("uno_env:Uno-v0", illegal_action="raise").unwrapped
    env.reset(seed=0)
    _, reward, terminated, _, info = env._forfeit()
    assert (reward, terminated, info["place"], info["illegal_action"]) == (-1, True, 2, True)
