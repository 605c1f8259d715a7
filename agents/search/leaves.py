"""Valuing actions by a network: it plays a few turns on, and values where that leads."""

import numpy as np

from uno_env.agents.base import legal_scores
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.search.playouts import LIKELY, Numbers, Playouts
from uno_env.encodings.observe import built_in_encoder
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.rules import Rules

# The network is asked at this many choices in a row, and the values of the later half are averaged.
# Earlier values add little to its own policy, and playing on to the end adds mostly noise.
DEPTH = 8
_FIRST_LEAF = DEPTH // 2


def leaf_values(
    guide: NetworkAgent, rules: Rules, start: States, actions: Indices, deals: int, seed: int
) -> Numbers:
    """The acting seat's mean reward after each action, as the network expects it at the leaves."""
    seat, encoder = start["player"].item(), built_in_encoder(guide.encoding)
    # At a larger table the heuristic plays the others, or they would take nearly all the time.
    seating = [CALLER if rules.players == 2 or each == seat else 0 for each in range(rules.players)]
    playouts = Playouts(rules, [ScriptedAgent("heuristic")], seating, deals * len(actions))
    games = playouts.branch(start, actions, LIKELY, seed, range(deals))
    live, total = games, np.zeros(len(games))
    for choice in range(DEPTH):
        values = playouts.states["rewards"][:, seat].copy()  # of the games that have ended
        if len(live := live[playouts.waiting[live] == CALLER]):
            observations, masks = playouts.observe_players(live, encoder)
            logits, expected = guide._network.evaluate(observations, masks.view(bool))
            values[live] = np.where(playouts.players[live] == seat, expected, -expected)
            playouts.step(live, legal_scores(logits, masks.view(bool)).argmax(1))
        if choice >= _FIRST_LEAF:
            total += values
    return total.reshape(deals, len(actions)).mean(axis=0) / (DEPTH - _FIRST_LEAF)
