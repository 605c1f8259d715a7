"""What each rule of the heuristic is worth: the win rate that one player loses without it.

Run `python benchmarks/heuristic_rules.py`. The weights were tuned together, so a large loss may
also mean that the other rules depend on that one.
"""

import functools
from typing import Any, NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

from uno_env import Rules
from uno_env.agents.scripted.heuristic_v1.card_worth import WEIGHTS
from uno_env.agents.scripted.heuristic_v1.policy import weighted_action
from uno_env.engine.chance import game_seed
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.legal import forced_action
from uno_env.engine.state import States, blank_state
from uno_env.engine.step import is_over, restart, step


class Setting(NamedTuple):
    """Where a rule is tried. The opponents are the heuristic, without the rule `theirs`."""

    preset: str = "simple"
    options: tuple[tuple[str, Any], ...] = ()
    theirs: str | None = None


SETTINGS = {
    "stack": Setting("party"),
    "keep_shield": Setting("portuguese"),
    "run_order": Setting(options=(("multi_play", True),)),
    "trade_up": Setting("party"),
    "trade_wilds": Setting("party"),
    "bluff": Setting("official"),
    "challenge": Setting("official", theirs="bluff"),
    "last_chance": Setting("official", theirs="bluff"),
    "dump_points": Setting(options=(("scoring", "collect"), ("target_score", 100))),
    "partners_color": Setting(options=(("teams", True),)),
}


@kernel
def _play(
    states: States, ours: Any, theirs: Any, seed: int, log: Any, stream: Any, won: Any
) -> None:
    state = states[0]
    for game in range(len(won)):
        restart(state, game_seed(seed, game, 0), log)
        stream[0] = game
        while not is_over(state):
            action = forced_action(state)
            if action < 0:
                action = weighted_action(state, ours if state.player == 0 else theirs, stream)
            step(state, action, log)
        won[game] = state.places[0] == 1


def _without(rule: str | None) -> NDArray[Any]:
    weights = WEIGHTS.copy()
    if rule:
        weights[rule] = 0
    return weights


@functools.lru_cache(maxsize=4)
def wins(
    rule: str | None, setting: Setting, players: int, games: int, seed: int
) -> NDArray[np.int8]:
    """Whether seat 0, which does without `rule`, wins each game. The cut picks who deals."""
    states = blank_state(
        Rules.preset(setting.preset, players=players, **dict(setting.options)), None
    )
    won, no_log, stream = np.zeros(games, np.int8), np.zeros(0, np.int32), np.zeros(1, np.uint64)
    _play(states, _without(rule), _without(setting.theirs), seed, no_log, stream, won)
    return won


@click.command(help=__doc__)
@click.argument("rules", nargs=-1, type=click.Choice(WEIGHTS.dtype.names))
@click.option("--games", default=200_000, type=click.IntRange(2))
@click.option("--seed", default=20_261_225)
def main(rules: tuple[str, ...], games: int, seed: int) -> None:
    click.echo("| rule | 2 players | 4 players |\n|---|---|---|")
    for rule in rules or WEIGHTS.dtype.names:
        cells = []
        for players, weight in zip((2, 4), WEIGHTS[rule], strict=True):
            if not weight:
                cells.append("unused")
                continue
            table = (SETTINGS.get(rule, Setting()), players, games, seed)
            lost = 100.0 * (wins(None, *table) - wins(rule, *table))
            cells.append(f"{lost.mean():.2f} ± {1.96 * lost.std() / games**0.5:.2f}")
        click.echo(f"| `{rule}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
