"""Compare a network's `win_estimate` with how often the seat then wins, in each tenth of its range.

The intervals allow for the choices of one game having one result.
"""

import tempfile

import click
import numpy as np

from uno_env import Rules, agents

SEED = 17_320_508  # used for nothing else
TENTHS = 10


@click.command(help=__doc__)
@click.option("--agent", default="champion", show_default=True)
@click.option("--against", help="Takes every other seat.  [default: the agent itself]")
@click.option("--rules", "preset", default="simple", show_default=True)
@click.option("--players", default=2, show_default=True)
@click.option("--decisions", default=500_000, show_default=True)
def main(agent: str, against: str | None, preset: str, players: int, decisions: int) -> None:
    network, rules, parts = agents.load(agent), Rules.preset(preset, players=players), []
    options = {"encoding": network.encoding, "reward": "win", "skip_forced": True}
    with tempfile.TemporaryDirectory() as folder:
        seated = [network, *[against or network] * (players - 1)]
        agents.generate(seated, rules, decisions=decisions, seed=SEED, out=folder, **options)
        for shard in agents.load_shards(folder):
            own = (shard.agents == 0) | (against is None)
            values = network.predict(shard.observations[own], shard.masks[own])[1]
            # As `win_estimate` does for one view: a win pays 1, and the losers share -1.
            estimates = np.clip((values * (players - 1) + 1) / players, 0, 1)
            parts.append((estimates, shard.returns[own] > 0, shard.games[own]))
    estimates, wins, games = map(np.concatenate, zip(*parts, strict=True))
    tenths = np.minimum(estimates * TENTHS, TENTHS - 1).astype(int)
    click.echo(f"{agent} under {rules}: {len(wins):,} choices in {games[-1] + 1:,} games")
    click.echo("| estimate | choices | mean estimate | wins | difference |\n|---|--:|--:|--:|--:|")
    for tenth in np.unique(tenths):
        rows = tenths == tenth
        errors = wins[rows] - estimates[rows]
        reach = 1.96 * np.linalg.norm(np.bincount(games[rows], errors - errors.mean())) / rows.sum()
        click.echo(
            f"| {10 * tenth}% to {10 * tenth + 10}% | {rows.sum():,} "
            f"| {estimates[rows].mean():.1%} | {wins[rows].mean():.1%} "
            f"| {100 * errors.mean():+.1f} ± {100 * reach:.1f} |"
        )


if __name__ == "__main__":
    main()
