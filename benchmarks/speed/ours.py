"""Our workloads. Cards have the lowest action ids, so the first legal action plays if it can.

Older commits run them too, so this module imports only public names.
"""

import itertools
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np

import uno_env
from benchmarks.speed.startup import first_steps as first_steps
from benchmarks.speed.timing import Workload
from uno_env import BatchEnv, Game, Rules, View, agents

BATCH_SIZE = 1024
_STEPS_TO_MIX = 100  # until then, a batch's games are all young and none needs dealing
_POSITIONS = 200


def pettingzoo_steps(rules: Rules | str) -> Workload:
    env = uno_env.env(rules)
    env.reset(seed=0)
    while True:
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(observation["action_mask"].argmax())
                steps += 1
        env.reset()
        yield steps


def game_steps() -> Workload:
    for seed in itertools.count():
        game, steps = Game(seed=seed), 0
        while not game.is_over:
            game.step(game.legal_actions()[0])
            steps += 1
        yield steps


def batch_steps(
    rules: Rules | str, threads: int = 1, size: int = BATCH_SIZE, **options: bool
) -> Workload:
    batch = BatchEnv(rules, size, seed=0, threads=threads, **options)
    step = batch.reset()
    for count in itertools.count():
        step = batch.step(step.action_mask.view(bool).argmax(axis=1))
        if count >= _STEPS_TO_MIX:
            yield size


def batch_outputs() -> Workload:
    """Only write zeros over the arrays of a batch's step."""
    *arrays, _ = BatchEnv(num_games=BATCH_SIZE).reset()
    while True:
        for array in arrays:
            array.view(np.uint8).fill(0)
        yield BATCH_SIZE


def gymnasium_steps() -> Workload:
    env = gymnasium.make("uno_env:Uno-v0")
    for seed in itertools.count():
        (_, info), steps, is_over = env.reset(seed=seed), 0, False
        while not is_over:
            _, _, terminated, truncated, info = env.step(info["action_mask"].argmax())
            steps, is_over = steps + 1, terminated or truncated
        yield steps


def vector_steps() -> Workload:
    """The learner's steps in Gymnasium's vector, where the heuristic's come on top."""
    envs = gymnasium.make_vec("uno_env:Uno-v0", BATCH_SIZE, autoreset_mode="SameStep")
    _, info = envs.reset(seed=0)
    for count in itertools.count():
        *_, info = envs.step(info["action_mask"].view(bool).argmax(axis=1))
        if count >= _STEPS_TO_MIX:
            yield BATCH_SIZE


def evaluated_games(agent: object, rules: Rules | str, games: int, workers: int = 1) -> Workload:
    """Whole games against `random`, with all the bookkeeping of `agents.evaluate`."""
    agent = agents.load(agent)
    for seed in itertools.count():
        yield agents.evaluate(agent, "random", rules, games=games, seed=seed, workers=workers).games


class _FirstLegal:
    def act(self, view: View) -> int:
        return view.legal_actions[0]


def games_in_python(games: int) -> Workload:
    return evaluated_games(_FirstLegal(), "official", games)


def copies() -> Workload:
    return _calls([game.copy for game in _positions()])


def samples() -> Workload:
    views = [game.view(game.current_player) for game in _positions()]
    return _calls([partial(view.sample, seed) for seed, view in enumerate(views)])


def _calls(functions: list[Callable[[], object]]) -> Workload:
    while True:
        for function in functions:
            function()
        yield len(functions)


def _positions() -> list[Game]:
    """Every position of a few games."""
    positions, seeds = [], itertools.count()
    while len(positions) < _POSITIONS:
        game = Game(seed=next(seeds))
        while not game.is_over:
            positions.append(game.copy())
            game.step(game.legal_actions()[0])
    return positions
