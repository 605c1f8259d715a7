"""The baselines at a large table, in a game that can be solved, and beside their peers'.

Run `python benchmarks/baselines.py party tiny openspiel rlcard`, with the `bench` extra, on an idle
machine. `uno sweep baselines` measures them in the plain game.
"""

import csv
import logging
import multiprocessing
import os
import signal
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np

from uno_env import agents
from uno_env.agents.arena.execution.executors import count_cores
from uno_env.agents.arena.results import percent
from uno_env.train import Run, TrainConfig, train
from uno_env.train.config import ALGORITHMS

SEEDS = (0, 1, 2)
RATING_SEED = 2_600_001
PURE_SELF_PLAY = {"rules": "tiny", "opponents": "self", "mirror_share": 1}
MINUTES_LADDER = (0.05, 0.1, 0.2, 0.5, 1, 2)


def trained(**settings: object) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        config = TrainConfig.from_dict({"eval_games": 0, "out": folder, **settings})
        return train(config, progress=False)


def on_each_core(function, *columns):
    with ProcessPoolExecutor(count_cores(), multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(function, *columns)


def at_the_party(algorithm: str, seed: int) -> str:
    run = trained(algorithm=algorithm, seed=seed, rules="party", players=4, steps=1_000_000)
    rules = run.config.rules[0]
    result = agents.evaluate(run.player, "random", rules, games=2000, seed=RATING_SEED, workers=1)
    wins = percent(result.win_rate, result.interval)
    return f"{algorithm}, seed {seed}: {wins} of {result.games:,}, {result.truncated} truncated"


def party() -> None:
    pairs = [(algorithm, seed) for seed in SEEDS for algorithm in ALGORITHMS]
    for line in on_each_core(at_the_party, *zip(*pairs, strict=True)):
        click.echo(line)


def in_self_play(algorithm: str, seed: int, minutes: float = 2) -> float:
    run = trained(algorithm=algorithm, seed=seed, minutes=minutes, **PURE_SELF_PLAY)
    return agents.exploitability(run.player, "tiny")


def tiny() -> None:
    pairs = [(algorithm, seed) for seed in SEEDS for algorithm in ("mmd", "nfsp")]
    found = on_each_core(in_self_play, *zip(*pairs, strict=True))
    for (algorithm, seed), exploitability in zip(pairs, found, strict=True):
        click.echo(f"{algorithm}, seed {seed}: exploitability {exploitability:.4f} in two minutes")


def openspiel_nfsp(seed: int, minutes: float = 10) -> float:
    """The exploitability of OpenSpiel's NFSP, with the settings of our example of it."""
    import torch
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import nfsp

    from uno_env.openspiel import PolicyAgent, load_game

    torch.set_num_threads(1)
    game = load_game("tiny")
    env = rl_environment.Environment(
        game, chance_event_sampler=rl_environment.ChanceEventSampler(seed)
    )
    sizes = env.observation_spec()["info_state"][0], game.num_distinct_actions()
    settings = {"hidden_layers_sizes": [64], "anticipatory_param": 0.3, "optimizer_str": "adam"}
    settings |= {"reservoir_buffer_capacity": 50_000, "replay_buffer_capacity": 50_000}
    settings |= {"rl_learning_rate": 1e-3, "sl_learning_rate": 1e-3}
    settings |= {"epsilon_start": 0.2, "epsilon_end": 0.05}
    learners = [nfsp.NFSP(seat, *sizes, seed=2 * seed + seat, **settings) for seat in (0, 1)]
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.observations["current_player"]].step(step).action])
        for learner in learners:
            learner.step(step)

    class AveragePolicy:
        def action_probabilities(self, state):
            seat, legal = state.current_player(), state.legal_actions()
            observations = {
                "info_state": {seat: state.information_state_tensor(seat)},
                "legal_actions": {seat: legal},
                "current_player": seat,
            }
            step = rl_environment.TimeStep(observations, None, None, rl_environment.StepType.MID)
            with learners[seat].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                probabilities = learners[seat].step(step, is_evaluation=True).probs
            return {action: probabilities[action] for action in legal}

    return agents.exploitability(PolicyAgent(AveragePolicy()), "tiny")


def race_with_openspiel(seed: int) -> str:
    """The learning rate falls over a run, so our time is the shortest run's that gets there."""
    theirs = openspiel_nfsp(seed)
    line = f"seed {seed}: OpenSpiel's NFSP has {theirs:.4f} after 600 s, and ours"
    for minutes in MINUTES_LADDER:
        if (ours := in_self_play("nfsp", seed, minutes)) <= theirs:
            break
    return f"{line} {ours:.4f} after {60 * minutes:g} s"


def openspiel() -> None:
    for line in on_each_core(race_with_openspiel, SEEDS):
        click.echo(line)


def rlcard_dmc(folder: str, seed: int) -> None:
    import rlcard
    from rlcard.agents.dmc_agent import DMCTrainer

    os.setsid()  # Its actors never end by themselves.
    os.chdir(folder)
    os.environ["OMP_NUM_THREADS"] = "1"  # Otherwise its actors' threads fight for the cores.
    logging.disable(logging.INFO)
    env = rlcard.make("uno", {"seed": seed})
    DMCTrainer(env, savedir=folder, num_actors=count_cores()).start()


def rlcard_rate(seed: int, seconds: float = 45) -> float:
    """Its decisions a second after its first update. They include those with one legal action."""
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("spawn").Process(
            target=rlcard_dmc, args=(folder, seed)
        )
        process.start()
        process.join(seconds)
        os.killpg(process.pid, signal.SIGKILL)
        rows = list(csv.DictReader(Path(folder, "dmc", "logs.csv").read_text().splitlines()))
    times, frames = np.array([[row["_time"], row["frames"]] for row in rows], float).T
    return (frames[-1] - frames[0]) / (times[-1] - times[0])


def rlcard() -> None:
    trained(algorithm="dmc", steps=1)  # so that no timed run compiles
    for seed in SEEDS:
        run = trained(algorithm="dmc", seed=seed, rules="simple", minutes=0.25, workers=0)
        ours, theirs = run.steps / run.seconds, rlcard_rate(seed)
        click.echo(f"seed {seed}: {ours:,.0f} ÷ {theirs:,.0f} a second = {ours / theirs:.1f}")


PARTS = {part.__name__: part for part in (party, tiny, openspiel, rlcard)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, required=True, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
