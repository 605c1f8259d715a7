"""Random play under random rules with bounds checking on, counting the cards after every step.

Batches take turns: the classic cards in each classic encoding, and then any deck in `cards`.

Run `python benchmarks/soak.py --steps 100000000`. It stops at the first fault.
"""

import os
import random
import resource
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # numba reads it on import
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

import click
import numpy as np
from random_play import REWARDS, play_randomly, random_rules

from uno_env import BatchEnv, Card, Game, Rules, UnoError
from uno_env.cards import MAX_DECK
from uno_env.encodings import LAYOUTS
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.faces import WIDE_ROOM
from uno_env.game.position import read_position

GAMES = 256
STEPS_PER_BATCH = 500
CLASSIC_ENCODINGS = [name for name in LAYOUTS if name != "cards"]


@kernel
def first_miscount(states: Any, counts: Any) -> int:
    """The first game whose hands and piles aren't exactly its deck, or -1."""
    for game in range(len(states)):
        state = states[game]
        for card in range(len(state.deck)):
            counts[card] = state.deck[card]
        for seat in range(state.rules.players):
            unaccounted = state.hand_sizes[seat] + state.aside[seat]
            for card in range(len(state.deck)):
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
    if all(game.hand_sizes) and game.decision == "turn":
        Game.from_position(game.rules, **read_position(game._states, game.rules))
    sample = view.sample(rng.getrandbits(63))
    for _ in zip(range(20), play_randomly(sample, rng), strict=False):
        action = rng.choice(game.rules.actions)
        sample.copy().step(action, illegal_action=rng.choice(["penalty", "forfeit"]))
    for encoding in LAYOUTS if game.rules._fits_classic else ["cards"]:
        sample.view(rng.randrange(game.rules.players)).observation(encoding)


def filled_up(rules: Rules) -> Rules:
    """The rules with as many cards as a deck may have, if a new card can be added."""
    with suppress(UnoError):
        filler = Card("filler", wild=True, copies=MAX_DECK - len(rules.cards))
        return replace(rules, new_cards=[*rules.new_cards, filler])
    return rules


def rules_for(encoding: str, rng: random.Random) -> Rules:
    any_deck = encoding == "cards"
    rules = random_rules(rng, max_steps=rng.choice([50, 400, 10_000]), any_deck=any_deck)
    return filled_up(rules) if any_deck and rng.random() < 0.5 else rules


def soak_batch(rng: random.Random, encoding: str, rule_sets: list[Rules], steps: int) -> int:
    """Step a batch in which each game has rules of its own. Return how many games ended."""
    options = {"encoding": encoding, "reward": rng.choice(REWARDS)}
    batch = BatchEnv(rule_sets, GAMES, rng.getrandbits(63), **options)
    chance = np.random.default_rng(rng.getrandbits(63))
    # From players who draw only when they must to players who hoard until the piles are empty.
    taste_for_drawing = chance.choice([0.01, 0.3, 1, 3], GAMES)
    draws = [rules.actions.index("draw") for rules in rule_sets]
    counts = np.zeros(WIDE_ROOM.cards, np.int64)
    step, ended = batch.reset(), 0
    for _ in range(steps):
        appeal = step.action_mask * (1 - chance.random(step.action_mask.shape, np.float32))
        appeal[range(GAMES), draws] *= taste_for_drawing
        step = batch.step(appeal.argmax(axis=1))
        if (game := first_miscount(batch._pool.states, counts)) >= 0:
            raise click.ClickException(f"A card was lost or made under {rule_sets[game]!r}.")
        ended += np.count_nonzero(step.terminated | step.truncated)
    batch.state()
    for game in range(32):
        play_out_alone(batch.game(game), rng)
    return ended


@click.command(help=__doc__)
@click.option("--steps", default=1_000_000, type=click.IntRange(1))
@click.option("--seed", default=0)
def main(steps: int, seed: int) -> None:
    require_bounds_checks()
    rng = random.Random(seed)
    turns = [name for classic in CLASSIC_ENCODINGS for name in (classic, "cards")]
    per_batch = min(STEPS_PER_BATCH, -(-steps // (GAMES * len(turns))))
    done = games = tenths = 0
    sizes: list[int] = []
    for encoding in islice(cycle(turns), -(-steps // (GAMES * per_batch))):
        rule_sets = [rules_for(encoding, rng) for _ in range(GAMES)]
        games += soak_batch(rng, encoding, rule_sets, per_batch)
        done += per_batch * GAMES
        sizes += (len(rules.cards) for rules in rule_sets)
        if done * 10 // steps > tenths:
            tenths = done * 10 // steps
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
            click.echo(f"{done:>13,} steps, peak memory {megabytes:.1f} MB")
    click.echo(
        f"No fault and no lost card in {done:,} steps of {games:,} finished games under "
        f"{len(sizes):,} rule sets, {sizes.count(MAX_DECK):,} of them with {MAX_DECK} cards, in "
        f"{time.process_time():.0f} s of CPU time."
    )


if __name__ == "__main__":
    main()
