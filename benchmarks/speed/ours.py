"""Our workloads. Cards have the lowest action ids, so the first legal action plays if it can."""

import itertools
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np

import uno_env
from benchmarks.speed.timing import Workload
from uno_env import BatchEnv, Game, Rules, agents
from uno_env.agents.envs.play_statistics import MOVES
from uno_env.agents.envs.seated_games import SeatedGames

BATCH_SIZE = 1024
_STEPS_TO_MIX = 100  # until then, a batch's games are all young and none needs dealing
_POSITIONS = 200


def pettingzoo_steps(rules: Rules) -> Workload:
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


def batch_steps(rules: Rules, threads: int = 1) -> Workload:
    batch = BatchEnv(rules, BATCH_SIZE, threads=threads)
    step = batch.reset()
    for count in itertools.count():
        step = batch.step(step.action_mask.view(bool).argmax(axis=1))
        if count >= _STEPS_TO_MIX:
            yield BATCH_SIZE


def batch_outputs() -> Workload:
    """Only make fresh arrays like those of a batch's step, and write zeros over them."""
    *arrays, _ = BatchEnv(num_games=BATCH_SIZE).reset()
    while True:
        arrays = [np.empty_like(array) for array in arrays]
        for array in arrays:
            array.view(np.uint8).fill(0)
        yield BATCH_SIZE


def vector_steps() -> Workload:
    """The learner's steps in Gymnasium's vector, where the heuristic's come on top."""
    envs = gymnasium.make_vec("uno_env:Uno-v0", BATCH_SIZE, autoreset_mode="SameStep")
    _, info = envs.reset(seed=0)
    for count in itertools.count():
        *_, info = envs.step(info["action_mask"].view(bool).argmax(axis=1))
        if count >= _STEPS_TO_MIX:
            yield BATCH_SIZE


def evaluated_games(name: str, rules: Rules, games: int, workers: int = 1) -> Workload:
    """Whole games against `random`, with all the bookkeeping of `agents.evaluate`."""
    agent = agents.load(name)
    for seed in itertools.count():
        yield agents.evaluate(agent, "random", rules, games=games, seed=seed, workers=workers).games


def playout_steps(rules: Rules, games: int, workers: int = 1) -> Workload:
    length = _mean_length(rules, games)
    return (length * played for played in evaluated_games("random", rules, games, workers))


def _mean_length(rules: Rules, games: int) -> float:
    """The steps of a game between `random` agents. Counting would slow the timed games."""
    tables = SeatedGames([rules], games, [agents.load("random")], count_habits=True)
    every = np.arange(games)
    tables.deal(every, seeds=every, seating=np.zeros((games, rules.players), np.int64))
    return tables.habits[..., MOVES].sum() / games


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
