"""Environments and agents in the hands of libraries that copy them or send them to processes."""

import copy
import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest

from uno_env import BatchEnv, Game, agents

START_METHODS = [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
DUPLICATES = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


def last_observation(batch):
    step = batch.reset(5)
    for _ in range(10):
        step = batch.step(step.action_mask.argmax(axis=1))
    return step.observation


@pytest.mark.skipif("fork" not in START_METHODS, reason="It needs fork.")
def test_a_batch_whose_threads_have_started_works_after_a_fork():
    batch = BatchEnv(num_games=512, threads=2)
    expected = last_observation(batch)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(
            pool.apply_async(last_observation, [batch]).get(300), expected
        )


@pytest.mark.parametrize("method", START_METHODS)
def test_gymnasiums_worker_processes_play_as_its_loop_does(method):
    def observations(mode, **options):
        envs = gymnasium.make_vec("uno_env:Uno-v0", 1, mode, options)
        seen, info = [], envs.reset(seed=3)[1]
        for _ in range(40):
            observation, *_, info = envs.step(info["action_mask"].argmax(axis=1))
            seen.append(observation)
        envs.close()
        return seen

    expected = observations("sync")
    np.testing.assert_array_equal(observations("async", context=method), expected)


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_a_copy_of_a_wrapped_environment_keeps_the_position(duplicate):
    env = gymnasium.make("uno_env:Uno-v0", opponents="random")
    info = env.step(env.reset(seed=3)[1]["action_mask"].argmax())[-1]
    twin, action = duplicate(env), info["action_mask"].argmax()
    np.testing.assert_array_equal(twin.step(action)[0], env.step(action)[0])


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_a_copy_of_an_agent_keeps_its_place_in_its_chance(duplicate):
    hands = [["red 1", "red 2", "red 3", "wild"], ["blue 1"]]
    agent, view = (
        agents.load("uniform", seed=4),
        Game.from_position("simple", hands, "red 7").view(0),
    )
    agent.act(view)
    twin = duplicate(agent)
    assert [twin.act(view) for _ in range(20)] == [agent.act(view) for _ in range(20)]
