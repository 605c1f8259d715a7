"""Rebuild views from their dictionaries under random rules, and time what a view costs.

Run `python benchmarks/views.py --games 5000`. It stops at the first view that differs.
"""

import random
import sys
import time
from collections import Counter
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from random_play import play_randomly, random_rules
from rebuilding import play_and_rebuild

from uno_env import Game, Rules, View


def seconds_for_a_round(decisions: int) -> float:
    """Processor time for a round in which all only draw, with a view for each decision."""
    game, start = Game(Rules(max_steps=decisions), seed=0), time.process_time()
    while not game.is_over:
        game.step("pass" if game.view(game.current_player).decision == "drawn" else "draw")
    return time.process_time() - start


def seconds_to_read_an_event() -> float:
    games = [Game(seed=seed) for seed in range(100)]
    for seed, game in enumerate(games):
        list(play_randomly(game, random.Random(seed), 0.05))
    stored = [game.view(0).to_dict() for game in games]
    start = time.process_time()
    for each in stored:
        View.from_dict(each)
    return (time.process_time() - start) / sum(len(each["events"]) for each in stored)


@click.command(help=__doc__)
@click.option("--games", default=1000, type=click.IntRange(1))
@click.option("--seed", default=0)
def main(games: int, seed: int) -> None:
    found: Counter[str] = Counter()
    for game in range(games):
        rng = random.Random(f"{seed} {game}")
        players, steps = rng.choice([2, 2, 3, 4, None]), rng.choice([20, 300])
        rules = random_rules(rng, players, max_steps=steps, any_deck=game % 3 > 0)
        try:
            found += play_and_rebuild(rules, rng, 80, rng.choice([0, 0.03, 0.2]))
        except Exception as error:
            error.add_note(f"Game {game} of seed {seed}, under {rules!r}")
            raise
    click.echo(f"No difference in {found.pop('views'):,} rebuilt views of {games:,} games.")
    click.echo(", ".join(f"{count:,} {kind}" for kind, count in found.most_common()))
    click.echo(f"View.from_dict takes {seconds_to_read_an_event() * 1e6:.0f} µs for each event.")
    ratio = seconds_for_a_round(120_000) / seconds_for_a_round(12_000)
    click.echo(f"A round of 120,000 decisions costs {ratio:.1f} times one of 12,000.")


if __name__ == "__main__":
    main()
