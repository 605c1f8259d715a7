"""Measure how many games `--reduce-luck` saves, and how often its intervals hold the truth.

Each seed is one small evaluation against heuristic_v1. The games saved are the ratio between the
variances of the two rates over the seeds. The truth is a plain evaluation of many other games.
"""

import click
import numpy as np

from uno_env import Rules, agents

FIRST_SEED = 27_182_818  # used for nothing else


@click.command(help=__doc__)
@click.argument("names", metavar="[AGENT]...", nargs=-1)
@click.option("--rules", default="simple", show_default=True)
@click.option("--match-to", type=int, metavar="SCORE", help="Play matches, and not rounds.")
@click.option("--seeds", default=400, show_default=True)
@click.option("--games", default=20, show_default=True, help="For each seed.")
@click.option("--true-games", default=200_000, show_default=True)
def main(
    names: tuple[str, ...],
    rules: str,
    match_to: int | None,
    seeds: int,
    games: int,
    true_games: int,
) -> None:
    match = {"scoring": "collect", "target_score": match_to} if match_to else {}
    for name in names or ("champion_v1", "greedy"):
        table = (agents.load(name), "heuristic_v1", Rules.preset(rules, **match))
        truth = agents.evaluate(*table, games=true_games, seed=FIRST_SEED - 1, workers=1)
        results = [
            agents.evaluate(*table, games=games, seed=seed, workers=1, reduce_luck=True)
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        ]
        rates = np.array([result.luck_reduced.value for result in results])
        lows, highs = np.array([result.luck_reduced.interval for result in results]).T
        held = np.mean((lows <= truth.win_rate) & (truth.win_rate <= highs))
        # The large evaluation tells the plain rate's variance far better than the small ones do.
        plain_variance = (np.ptp(truth.interval) / 2 / 1.96) ** 2 * true_games / games
        saved, doubt = plain_variance / rates.var(ddof=1), np.exp(1.96 * np.sqrt(2 / seeds))
        click.echo(
            f"{truth}\n  {seeds} seeds of {games} games: mean {rates.mean():.2%} "
            f"± {1.96 * rates.std() / np.sqrt(seeds):.2%}, {saved:.1f} times fewer games "
            f"({saved / doubt:.1f} to {saved * doubt:.1f}), {held:.1%} of intervals hold the truth"
        )


if __name__ == "__main__":
    main()
