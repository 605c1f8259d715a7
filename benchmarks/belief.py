"""Fit the weights of agents/search/belief.py to true hands, and score them on other games.

Run `python benchmarks/belief.py`. It takes about a minute. A score is the information about a
hidden card, in bits, that the belief has beyond dealing every unseen card with equal chance.
"""

import math
from typing import Any

import click
import numpy as np
from scipy.optimize import minimize

from uno_env import Game, Rules, agents
from uno_env.agents.search.belief import WEIGHTS, log_odds
from uno_env.cards import NUM_CARDS
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.seating import next_seat
from uno_env.engine.state import States

# Neither preset shows or trades hands often, so nearly all of the next player's hand is hidden.
TABLES = [Rules.preset("simple"), Rules.preset("official"), Rules.preset("simple", players=4)]
PLAYERS = ["champion_v1", "champion_v1", "heuristic_v1"]


def positions(games: int, first_seed: int) -> States:
    """The true state at every third choice."""
    players, found = [agents.load(name) for name in PLAYERS], []
    for seed in range(first_seed, first_seed + games):
        game, player = Game(TABLES[seed % 3], seed), players[seed // 3 % 3]
        while not game.is_over:
            if len(game.legal_actions()) > 1:
                found.append(game._states.tobytes())
            game.step(player.act(game.view(game.current_player)))
    return np.frombuffer(bytearray(b"".join(found[::3])), game._states.dtype)


@kernel
def _bits(states: States, weights: Any, unseen: Any, odds: Any, chances: Any) -> float:
    """The mean log probability of the cards in the next player's hand."""
    total = cards = 0.0
    for state in states:
        holder = next_seat(state, state.player)
        for card in range(NUM_CARDS):
            unseen[card] = chances[card] = 0
        for index in range(state.draw_size):
            unseen[state.draw_pile[index]] += 1
        for seat in range(state.rules.players):
            for card in range(NUM_CARDS):
                unseen[card] += state.hands[seat, card] * (seat != state.player)
        size = state.hand_sizes[holder]
        for age in range(size):
            all_odds = 0.0
            for card in range(NUM_CARDS):
                odds[card] = unseen[card] * math.exp(log_odds(state, holder, card, age, weights[0]))
                all_odds += odds[card]
            for card in range(NUM_CARDS):
                chances[card] += odds[card] / all_odds / size
        # Each hand counts once, since a short hand matters no less than a long one.
        for card in range(NUM_CARDS):
            if state.hands[holder, card]:
                total += state.hands[holder, card] * math.log2(chances[card]) / size
        cards += 1
    return total / cards


def score(weights: Any, states: States) -> float:
    record = np.ascontiguousarray(weights, np.float64).view(WEIGHTS.dtype)
    return _bits(states, record, *np.zeros((3, NUM_CARDS)))


@click.command(help=__doc__)
@click.option("--games", default=900, type=click.IntRange(9))
def main(games: int) -> None:
    training, held_out = positions(games, 7_000_000), positions(games, 8_000_000)
    shipped = WEIGHTS.view(np.float64)
    fitted = minimize(lambda weights: -100 * score(weights, training), shipped, tol=1e-2).x
    for name, weight in zip(WEIGHTS.dtype.names, fitted, strict=True):
        click.echo(f'"{name}": {weight:.2f},')
    for label, weights in (("shipped", shipped), ("fitted", fitted)):
        click.echo(f"{label}: {score(weights, held_out) - score(0 * weights, held_out):.3f} bits")


if __name__ == "__main__":
    main()
