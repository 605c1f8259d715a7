"""Play many random games on both the engine and the tests' twin, comparing them at every move.

Run `python benchmarks/twin.py --games 1000000`. Bounds checking is on, and it stops at the first
difference.
"""

import functools
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

import click

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # numba reads it on import
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from lockstep import play_in_lockstep
from random_play import REWARDS, random_rules

from uno_env import Rules

GAMES_PER_RULE_SET = 20
# The twin is slow, so most games are short. The long ones are those that use up the piles.
SHARES = {"short": 0.93, "any table": 0.06, "long": 0.01}


def rules_for(kind: str, short_steps: int, any_deck: bool, rng: random.Random) -> Rules:
    any_rules = functools.partial(random_rules, rng, any_deck=any_deck)
    if kind == "long":
        return any_rules(max_steps=rng.choice([300, 1000]))
    if kind == "any table":
        return any_rules(hand_size=rng.randint(1, 3), max_steps=30, target_score=20)
    players, hand_size = rng.choice([(2, 1), (2, 1), (2, 1), (2, 2), (3, 1), (4, 1)])
    return any_rules(players, hand_size, max_steps=short_steps, target_score=1)


@click.command(help=__doc__)
@click.option("--games", default=10_000, type=click.IntRange(1))
@click.option("--seed", default=0)
@click.option("--short-steps", default=20, help="`max_steps` in the short games.")
@click.option("--any-deck", default=0.8, help="The share of rule sets from editions and new cards.")
def main(games: int, seed: int, short_steps: int, any_deck: float) -> None:
    rng = random.Random(seed)
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in SHARES}
    corners: Counter[str] = Counter()
    decks: Counter[str] = Counter()
    for game in range(games):
        if game % GAMES_PER_RULE_SET == 0:
            [kind] = rng.choices(list(SHARES), list(SHARES.values()))
            rules = rules_for(kind, short_steps, rng.random() < any_deck, rng)
        reluctance = rng.choice([0.05, 0.3]) if kind == "long" else 0.05
        try:
            moves, seen = play_in_lockstep(rules, rng.choice(REWARDS), rng, reluctance, 0.02)
        except AssertionError as error:
            error.add_note(f"Game {game} of seed {seed}, under {rules!r}")
            raise
        totals[kind].update(games=1, moves=moves, truncated=seen["truncation"])
        corners.update(seen)
        decks.update([rules._catalog.edition] + ["with invented cards"] * bool(rules.new_cards))
        if (game + 1) % 10_000 == 0:
            moves = sum(total["moves"] for total in totals.values())
            click.echo(
                f"{game + 1:,} games, {moves:,} moves, {time.process_time():.0f} s", err=True
            )

    click.echo(f"No difference in {games:,} games, in {time.process_time():.0f} s of CPU time.")
    for kind, total in totals.items():
        click.echo(f"{kind}: " + ", ".join(f"{count:,} {name}" for name, count in total.items()))
    for corner, count in [*decks.most_common(), *corners.most_common()]:
        click.echo(f"{count:>12,}  {corner}")


if __name__ == "__main__":
    main()
