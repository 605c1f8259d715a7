"""Measure what it is worth to know another player's style, as an opponent and as a partner.

Run `python benchmarks/styles.py`. It takes about a minute of one core. It searches `heuristic_v2`'s
weights twice: for one player who does best over all the test styles, and for one to each style.
Both are then measured on fresh deals.
"""

from collections.abc import Callable
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from uno_env import Rules
from uno_env.agents.arena.statistics import Z_95
from uno_env.agents.arena.suite_tables import HIGH_STAKES, PAIRS
from uno_env.agents.scripted.baselines import eager_action
from uno_env.agents.scripted.heuristic_v2.policy import heuristic_v2_action
from uno_env.agents.scripted.heuristic_v2.weights import WEIGHTS, WeightTable
from uno_env.agents.scripted.styles import HABITS, STYLE_WEIGHTS, TEST_STYLES, weights_with
from uno_env.cards import NONE
from uno_env.engine.chance import Stream, seat_seed, seed_stream
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.legal import forced_action
from uno_env.engine.log import Log
from uno_env.engine.state import States, blank_state
from uno_env.engine.step import is_over, restart, step

TUNING_SEED, FRESH_SEED = 10**9, 2 * 10**9
# What the search may change. Of each list it takes one or none.
CHANGES: list[list[dict[str, Any]]] = [
    [HABITS["challenges"]["never"], HABITS["challenges"]["always"]],
    [{"bluff": -2000}, {"bluff": -2000, "strike_early": 60}, {"bluff": 0}],
    [{"avoid_named": 0}, {"avoid_named": (30, 10)}],
    [{"partners_color": -15}, {"partners_color": 0}],
]
Wins = Callable[[WeightTable, int], NDArray[np.float64]]


@kernel
def _play(
    states: States, tables: Any, seed: int, stream: Stream, log: Log, wins: NDArray[np.float64]
) -> None:
    """The two tables' players sit opposite, and `greedy` takes any other seats."""
    state = states[0]
    players = state.rules.players
    for game in range(len(wins)):
        restart(state, seed + game, log)
        seed_stream(stream, seat_seed(seed + game, 0))
        first = game % players
        while not is_over(state):
            action, place = forced_action(state), (state.player + players - first) % players
            if action == NONE and 2 * place % players:
                action = eager_action(state, True, stream)
            elif action == NONE:
                action = heuristic_v2_action(state, tables[2 * place // players], stream)
            step(state, action, log)
        wins[game] = state.places[first] == 1


def _games(rules: Rules, seed: int, count: int) -> Wins:
    def wins(weights: WeightTable, style: int) -> NDArray[np.float64]:
        out, tables = np.empty(count), np.stack([weights, STYLE_WEIGHTS[style]])
        room = (np.zeros(1, np.uint64), np.zeros(0, np.int32))
        _play(blank_state(rules, None), tables, seed + style * count, *room, out)
        return out

    return wins


def _search(wins: Wins, teams: bool) -> tuple[WeightTable, list[WeightTable]]:
    """The best player for all styles, and for each. Every change is tried by itself."""
    usual = [wins(WEIGHTS, style).mean() for style in TEST_STYLES]
    chosen = []
    for changes in CHANGES[3:] if teams else CHANGES[:3]:
        tried = [
            [wins(weights_with([each]), style).mean() for style in TEST_STYLES] for each in changes
        ]
        rates = np.array([usual, *tried])
        best = [rates.mean(axis=1).argmax(), *rates.argmax(axis=0)]
        chosen.append([[{}, *changes][index] for index in best])
    blind, *knowing = map(weights_with, zip(*chosen, strict=True))
    return blind, knowing


@click.command(help=__doc__)
@click.option("--games", default=25_000, show_default=True, help="For each style, at the end.")
def main(games: int) -> None:
    for rules in (HIGH_STAKES, Rules(), PAIRS):
        blind, knowing = _search(_games(rules, TUNING_SEED, games // 2), rules.teams)
        wins = _games(rules, FRESH_SEED, games)
        by_blind = np.array([wins(blind, style) for style in TEST_STYLES])
        by_knowing = np.array(list(map(wins, knowing, TEST_STYLES)))
        gains = by_knowing - by_blind
        click.echo(f"{rules}, {games:,} games a style\nstyle  blind  knowing")
        for style, *rates in zip(TEST_STYLES, by_blind.mean(1), by_knowing.mean(1), strict=True):
            click.echo(f"{style:5}  {rates[0]:.1%}    {rates[1]:.1%}")
        reach = Z_95 * gains.std() / gains.size**0.5
        click.echo(
            f"  all  {by_blind.mean():.1%}    {by_knowing.mean():.1%}, "
            f"{100 * gains.mean():+.2f} ± {100 * reach:.2f} points\n"
        )


if __name__ == "__main__":
    main()
