"""Measure `search` against a network, and the processor time of its choices.

Luck is taken out as in `reduce_luck`, but with the search's guide as the reference, since the two
differ in only a few moves of a game. The result so far is printed every 200 games.
"""

import time

import click
import numpy as np

from uno_env import Game, Record, Rules, agents
from uno_env.agents.search.luck import LuckRemover, blend
from uno_env.engine.chance import game_seed, seat_seed

_PLAYOUTS = 64


@click.command(help=__doc__)
@click.option("--agent", default="search", show_default=True)
@click.option("--against", default="champion_v1", show_default=True)
@click.option("--rules", "preset", default="simple", show_default=True)
@click.option("--games", default=4000, show_default=True)
@click.option("--seed", default=14_142_135, show_default=True)
def main(agent: str, against: str, preset: str, games: int, seed: int) -> None:
    rules, players = Rules.preset(preset), [agents.load(agent), agents.load(against)]
    remover = LuckRemover(rules, [None, players[1]], "champion:sample=false", _PLAYOUTS)
    wins, scores, seconds = [], [], []
    for number in range(games):
        deal, seat = divmod(number, 2)
        game, seating = Game(rules, game_seed(seed, deal, 0)), [seat, 1 - seat]
        for index, player in enumerate(players):
            player.reset(seat_seed(game_seed(seed, number, 1), index))
        while not game.is_over:
            view, start = game.view(game.current_player), time.process_time()
            game.step(players[seating[view.seat]].act(view))
            # The first game may have to compile.
            if number and view.seat == seat and len(view.legal_actions) > 1:
                seconds.append(time.process_time() - start)
        wins.append(not game.is_truncated and game.places[seat] == 1)
        own_seed = game_seed(seed, number, 2)
        scores.append(remover.score(Record.from_game(game), seat, seating, own_seed))
        if len(wins) % 200 == 0 or len(wins) == games:
            rate, (low, high) = blend(np.arange(len(wins)) // 2, wins, scores)
            mean, usual, rare = 1000 * np.array(
                [np.mean(seconds), *np.quantile(seconds, [0.9, 0.99])]
            )
            click.echo(
                f"{len(wins):,} games: {rate:.1%} ({low:.1%} to {high:.1%}), plainly "
                f"{np.mean(wins):.1%}. A choice takes {mean:.1f} ms; one in ten over {usual:.1f}, "
                f"and one in a hundred over {rare:.1f}."
            )


if __name__ == "__main__":
    main()
