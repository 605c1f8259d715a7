"""Random play under random rules with bounds checking on, counting the cards after every step.

Run `python benchmarks/soak.py --steps 100000000`. It stops at the first fault.
"""

import os
import random
import resource
import sys
import time
from itertools import cycle
from pathlib import Path
from typing import Any

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # numba reads it on import
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

import click
import numpy as np
from random_play import REWARDS, play_randomly, random_rules

from uno_env import BatchEnv, Game
from uno_env.cards import DRAW, NUM_CARDS
from uno_env.encodings import LAYOUTS
from uno_env.engine.compiler.jit import kernel

GAMES = 256
STEPS_PER_BATCH = 500


@kernel
def first_miscount(states: Any, counts: Any) -> int:
    """The first game whose hands and piles aren't exactly its deck, or -1."""
    for game in range(len(states)):
        state = states[game]
        for card in range(NUM_CARDS):
            counts[card] = state.deck[card]
        for seat in range(state.rules.players):
            unaccounted = state.hand_sizes[seat]
            for card in range(NUM_CARDS):
                counts[card] -= state.hands[seat, card]
                unaccounted -= state.hands[seat, card]
            if unaccounted:
                return game
        for index in range(state.draw_size):
            counts[state.draw_pile[index]] -= 1
        for index in range(state.discard_size):
            counts[state.discards[index]] -= 1
        for count in counts:
            if count:
                return game
    return -1


def require_bounds_checks() -> None:
    """Make sure that the engine was compiled with them, by giving it a game with a bad seat."""
    batch = BatchEnv(num_games=1)
    batch.reset()
    batch._pool.states["dealer"] = 10
    try:
        batch.state()
    except IndexError:
        return
    raise click.ClickException("Bounds checking is off.")


def play_out_alone(game: Game, rng: random.Random) -> None:
    """Reach the compiled code that a batch doesn't: views, samples, positions and fines."""
    view = game.view(game.current_player)
    hands = [game.hand(seat) for seat in range(game.rules.players)]
    if all(hands) and game.color:
        Game.from_position(game.rules, hands, game.top_card, game.color, discards=game.discards)
    sample = view.sample(rng.getrandbits(63))
    for _ in zip(range(20), play_randomly(sample, rng), strict=False):
        sample.copy().step(rng.randrange(82), illegal_action=rng.choice(["penalty", "forfeit"]))
    for encoding in LAYOUTS:
        sample.view(rng.randrange(game.rules.players)).observation(encoding)


def soak_batch(rng: random.Random, encoding: str, steps: int) -> int:
    """Step a batch in which each game has rules of its own. Return how many games ended."""
    rule_sets = [random_rules(rng, max_steps=rng.choice([50, 400, 10_000])) for _ in range(GAMES)]
    options = {"encoding": encoding, "reward": rng.choice(REWARDS)}
    batch = BatchEnv(rule_sets, GAMES, rng.getrandbits(63), **options)
    chance = np.random.default_rng(rng.getrandbits(63))
    # From players who draw only when they must to players who hoard until the piles are empty.
    taste_for_drawing = chance.choice([0.01, 0.3, 1, 3], GAMES)
    counts = np.zeros(NUM_CARDS, np.int64)
    step, ended = batch.reset(), 0
    for _ in range(steps):
        appeal = step.action_mask * (1 - chance.random(step.action_mask.shape, np.float32))
        appeal[:, DRAW] *= taste_for_drawing
        step = batch.step(appeal.argmax(axis=1))
        if (game := first_miscount(batch._pool.states, counts)) >= 0:
            raise click.ClickException(f"A card was lost or made under {rule_sets[game]!r}.")
        ended += np.count_nonzero(step.terminated | step.truncated)
    batch.state()
    for game in range(8):
        play_out_alone(batch.game(game), rng)
    return ended


@click.command(help=__doc__)
@click.option("--steps", default=1_000_000, type=click.IntRange(1))
@click.option("--seed", default=0)
def main(steps: int, seed: int) -> None:
    require_bounds_checks()
    rng, encodings = random.Random(seed), cycle(LAYOUTS)
    per_batch = min(STEPS_PER_BATCH, -(-steps // (GAMES * len(LAYOUTS))))
    done = games = rule_sets = tenths = 0
    while done < steps:
        games += soak_batch(rng, next(encodings), per_batch)
        done, rule_sets = done + per_batch * GAMES, rule_sets + GAMES
        if done * 10 // steps > tenths:
            tenths = done * 10 // steps
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
            click.echo(f"{done:>13,} steps, peak memory {megabytes:.1f} MB")
    click.echo(
        f"No fault and no lost card in {done:,} steps of {games:,} finished games under "
        f"{rule_sets:,} rule sets, in {time.process_time():.0f} s of CPU time."
    )


if __name__ == "__main__":
    main()
