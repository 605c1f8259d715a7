"""Steps a second on each path that users take, beside the peers'."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.speed import ours
from benchmarks.speed.report import Row, figure
from benchmarks.speed.timing import Plan, Workload, interleave
from uno_env import Rules, agents
from uno_env.agents.envs.play_statistics import MOVES
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.rules import EDITIONS

RLCARD, OPEN_SPIEL = "RLCard's UNO", "OpenSpiel from Python"
OPEN_SPIEL_PLAYOUTS = "OpenSpiel's C++ playouts"
PETTINGZOO, BATCH, PLAYOUTS = "PettingZoo loop", "`BatchEnv`", "compiled agents"
REUSING = "`BatchEnv`, `copy=False`"
OUTPUTS = "only writing `BatchEnv`'s arrays"
COPY, SAMPLE = "`Game.copy()`", "`View.sample()`"
NETWORK = "games of `champion_v1`"


def steps(plan: Plan) -> Iterator[Row]:
    """One thread, two players and the `official` rules."""
    rules = Rules()
    workloads = {
        PETTINGZOO: ours.pettingzoo_steps(rules),
        COPY: ours.copies(),
        SAMPLE: ours.samples(),
        PLAYOUTS: playout_steps(rules, plan.games),
        "Gymnasium vector against `heuristic`": ours.vector_steps(),
        OUTPUTS: ours.batch_outputs(),
        BATCH: ours.batch_steps(rules),
        REUSING: ours.batch_steps(rules, copy=False),
    }
    if plan.peers:
        from benchmarks.speed import peers

        workloads |= {
            OPEN_SPIEL: peers.open_spiel_steps(),
            RLCARD: peers.rlcard_steps(),
            OPEN_SPIEL_PLAYOUTS: peers.open_spiel_playout_steps(),
        }
    rates = interleave(workloads, plan)
    yield from (figure(name, rate, "/s") for name, rate in rates.items())
    for path, peer, target in (
        (PETTINGZOO, RLCARD, 2.5),
        (BATCH, RLCARD, 60),
        (REUSING, RLCARD, 90),
        (BATCH, OPEN_SPIEL, 10),
        (PLAYOUTS, RLCARD, 300),
        (PLAYOUTS, OPEN_SPIEL_PLAYOUTS, 4),
    ):
        if plan.peers:
            yield figure(f"{path} ÷ {peer}", rates[path] / rates[peer], "×", at_least=target)
    for call, target in ((COPY, 1), (SAMPLE, 3)):
        cost = rates[PETTINGZOO] / rates[call]
        yield figure(f"time of {call} ÷ a PettingZoo step", cost, "×", at_most=target)
    cost = rates[OUTPUTS] / rates[REUSING]
    yield figure(f"time of {REUSING} ÷ only writing its arrays", cost, "×")


def rule_sets(plan: Plan) -> Iterator[Row]:
    """Each path's steps a second at other tables, as a multiple of its own at the plain one."""
    plain = Rules()
    others = {"ten players": Rules(players=10), "`party`": Rules.preset("party")}
    for path, make in {
        PETTINGZOO: ours.pettingzoo_steps,
        BATCH: ours.batch_steps,
        PLAYOUTS: lambda rules: playout_steps(rules, plan.games),
    }.items():
        rates = interleave(
            {name: make(rules) for name, rules in {"": plain, **others}.items()}, plan
        )
        for name in others:
            yield figure(f"{path}, {name}", rates[name] / rates[""], "×", at_least=0.5)


def editions(plan: Plan) -> Iterator[Row]:
    """Each edition's steps a second, as a multiple of the classic deck's.

    A batch has its default encoding: `cards` for an edition, and `standard` for the classic deck.
    """
    for path, make, target in (
        (PLAYOUTS, lambda rules: playout_steps(rules, plan.games), 0.5),
        (BATCH, ours.batch_steps, 0.333),
    ):
        rates = interleave(
            {name: make(Rules.preset(name)) for name in ("official", *EDITIONS)}, plan
        )
        for name in EDITIONS:
            yield figure(f"{path}, `{name}`", rates[name] / rates["official"], "×", at_least=target)


def threads(plan: Plan) -> Iterator[Row]:
    """Each batch path on two threads, and as a multiple of itself on one."""
    rules = Rules()
    for path, make, target in (
        (f"{BATCH}, 1,024 games", partial(ours.batch_steps, rules, copy=False), None),
        (f"{BATCH}, 8,192 games", partial(ours.batch_steps, rules, size=8192, copy=False), 1.6),
        (PLAYOUTS, partial(playout_steps, rules, plan.games), 1.6),
        (NETWORK, partial(ours.evaluated_games, "champion_v1", rules, plan.games // 6), None),
    ):
        rates = interleave({"one": make(1), "two": make(2)}, plan)
        yield figure(f"{path}, two threads", rates["two"], "/s")
        yield figure(
            f"{path}, two threads ÷ one", rates["two"] / rates["one"], "×", at_least=target
        )


def playout_steps(rules: Rules, games: int, workers: int = 1) -> Workload:
    length = _mean_length(rules, games)
    return (length * played for played in ours.evaluated_games("random", rules, games, workers))


def _mean_length(rules: Rules, games: int) -> float:
    """The steps of a game between `random` agents. Counting would slow the timed games."""
    tables = SeatedGames([rules], games, [agents.load("random")], keep_statistics=True)
    every = np.arange(games, dtype=np.int64)
    tables.deal(every, seeds=every, seating=np.zeros((games, rules.players), np.int64))
    return tables.play_statistics[..., MOVES].sum() / games
