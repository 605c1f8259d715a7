"""How often the arena's 95% intervals hold the truth, for agents that are equally strong."""

from itertools import product

import click
import numpy as np

from uno_env import agents
from uno_env.agents.scripted.agent import ScriptedAgent

SIZES = {
    "40 games": {"games": 40},
    "400 games": {"games": 400},
    "2,000 games": {"games": 2000},
    "`--precision 4%`": {"precision": 0.04},
}


class Mine(ScriptedAgent):
    """As a user's class it may remember, so each of its games gets fresh cards."""


def share_holding(intervals: list[tuple[float, float]], truth: float) -> str:
    return f"{np.mean([low <= truth <= high for low, high in intervals]):.1%}"


@click.command(help=__doc__)
@click.option("--seeds", default=1000, show_default=True)
def main(seeds: int) -> None:
    print(f"| | {' | '.join(SIZES)} | a rating, 400 games |\n{'|---' * (len(SIZES) + 2)}|")
    for (cards, agent), players in product(
        {"the same": "random", "fresh": Mine("random")}.items(), (2, 4)
    ):
        cells = []
        for size in SIZES.values():
            results = (
                agents.evaluate(agent, players=players, seed=seed, workers=1, **size)
                for seed in range(seeds)
            )
            cells.append(share_holding([each.interval for each in results], 1 / players))
        leagues = (
            agents.tournament(["random", agent], players=players, games=400, seed=seed, workers=1)
            for seed in range(seeds)
        )
        rated = [one for league in leagues for one in league.standings if one.name != "random"]
        cells.append(share_holding([one.rating_interval for one in rated], 0))
        print(f"| {players} players, {cards} cards | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
