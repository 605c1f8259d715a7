"""A game of a few thousand histories that still has bluffs, and a plain walk over a game's tree."""

from uno_env import Rules
from uno_env.game.explicit_game import ExplicitGame

MINI = Rules.preset("tiny", deck="r1 r1 g2 g2 wild +4")


def every_history(rules):
    unvisited = [ExplicitGame.before_the_cut(rules)]
    while unvisited:
        yield (history := unvisited.pop())
        unvisited += map(history.after, history.outcomes or history.game.legal_actions())
