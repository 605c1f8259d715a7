"""Train with the defaults under every preset, and check that each run learns and ends its games.

Each finished row is kept in FOLDER, and a stopped run is resumed, so the same command
goes on after a break. Several commands may share a folder, each on its own core.
"""

import json
from pathlib import Path

import click

from uno_env import Rules, UnoError, agents
from uno_env._support.files import write_atomically
from uno_env.agents.arena.results import percent
from uno_env.rules import PRESETS
from uno_env.train import TrainConfig, resume, train
from uno_env.train.run.folder import CONFIG, read_metrics

RATING_SEED = 1_000_000
MOST_TRUNCATED = 0.01
PARTY_TARGET = 0.6  # with two players, against heuristic_v1
TABLES = {"2": {"players": 2}, "4": {"players": 4}, "pairs": {"players": 4, "teams": True}}


def cases() -> list[tuple[str, str, int]]:
    """The preset, table and seed of each run. `party` stalls most readily, so it comes first."""
    party = [("party", table, seed) for seed in range(3) for table in TABLES]
    return party + [
        (name, table, 0)
        for table in TABLES
        for name in PRESETS
        if name != "party" and (table != "pairs" or Rules.preset(name).ending == "first_out")
    ]


def measure(folder: Path, config: TrainConfig, games: int) -> dict[str, object]:
    if (folder / CONFIG).exists():
        run = resume(folder, progress=False)
    else:
        run = train(config, progress=False)
    rules = run.config.rules[0]
    against_random, against_heuristic = (
        agents.evaluate(folder, opponent, rules, games=games, seed=RATING_SEED, workers=1)
        for opponent in ("random", "heuristic_v1")
    )
    truncated = against_random.truncated / against_random.games
    holds = against_random.interval[0] > against_random.fair_share and truncated < MOST_TRUNCATED
    if rules.seven_zero and rules.players == 2:
        holds = holds and against_heuristic.win_rate >= PARTY_TARGET
    metrics = read_metrics(folder)
    return {
        "steps": f"{run.steps:,}",
        "games": f"{against_random.games:,}",
        "against random": percent(against_random.win_rate, against_random.interval),
        "truncated": f"{truncated:.2%}",
        "against heuristic_v1": percent(against_heuristic.win_rate, against_heuristic.interval),
        "cut in training": f"{sum(metrics['truncated']) / sum(metrics['games']):.2%}",
        "holds": "yes" if holds else "NO",
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--steps", default=4_000_000, show_default=True)
@click.option("--games", default=4000, show_default=True, help="Against each opponent.")
@click.option("--report", is_flag=True, help="Only print the rows that are finished.")
def main(folder: Path, steps: int, games: int, report: bool) -> None:
    rows = []
    for preset, table, seed in cases():
        name = f"{preset}-{table}-{seed}"
        kept = folder / f"{name}.json"
        if not (report or kept.exists()):
            settings = {"rules": preset, **TABLES[table], "seed": seed, "steps": steps}
            config = TrainConfig.from_dict({**settings, "eval_games": 0, "out": folder / name})
            try:
                measured = measure(folder / name, config, games)
            except UnoError as error:  # Another command may be training this one.
                click.echo(f"{name}: {error}", err=True)
                continue
            row = {"rules": preset, "players": table, "seed": seed, **measured}
            write_atomically(kept, json.dumps(row))
            click.echo(json.dumps(row), err=True)
        if kept.exists():
            rows.append(json.loads(kept.read_text()))
    if rows:
        for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
            click.echo(f"| {' | '.join(map(str, cells))} |")
    if len(rows) < len(cases()) or any(row["holds"] != "yes" for row in rows):
        held = sum(row["holds"] == "yes" for row in rows)
        raise click.ClickException(f"Of {len(cases())} runs, {len(rows)} are done and {held} hold.")


if __name__ == "__main__":
    main()
