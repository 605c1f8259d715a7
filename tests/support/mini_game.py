"""A game of a few thousand histories that still has bluffs, and a plain walk over a game's tree."""

from uno_env import Card, Rules
from uno_env.game.explicit_game import ExplicitGame

MINI = Rules.preset("tiny", deck="r1 r1 g2 g2 wild +4")
# These are about as small.
OTHER_DECKS = {
    "no_mercy": Rules.preset(
        "no_mercy",
        deck="no_mercy: 3x red 7, red discard all, 2x green 1, wild roulette",
        hand_size=2,
        mercy=4,
        opening="any",
        reshuffle="never",
    ),
    "all_wild": Rules.preset(
        "all_wild",
        deck="all_wild: 5x wild, wild target +2, wild swap, wild +2",
        hand_size=2,
        reshuffle="never",
        voluntary_draw=False,
    ),
    "invented": Rules.preset(
        "tiny",
        deck="r1 g1 g2 g2 g2",
        new_cards=[Card("storm", wild=True, draw="to_color", hands="pass")],
        draw_four="free",
        last_card="any",
    ),
}


def every_history(rules):
    unvisited = [ExplicitGame.before_the_cut(rules)]
    while unvisited:
        yield (history := unvisited.pop())
        unvisited += map(history.after, history.outcomes or history.game.legal_actions())
