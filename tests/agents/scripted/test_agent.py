import functools
import random
from collections import Counter
from itertools import chain

import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, agents
from uno_env.agents.scripted.agent import FROZEN_SCRIPTS


@functools.cache
def some_views(any_deck):
    """A few views of every kind of decision, under random rules."""
    rng, seen, views = random.Random(0), Counter(), []
    for seed in range(150):
        game = Game(random_rules(rng, max_steps=60, any_deck=any_deck, target_score=1), seed)
        for _ in play_randomly(game, rng):
            view = game.view(game.current_player)
            kind = view.decision, min(len(view.legal_actions), 6), view.top_card == "+4", view.side
            seen[kind] += 1
            if seen[kind] <= 2:
                views.append(view)
    return views


@pytest.mark.parametrize("name", [*FROZEN_SCRIPTS, "styled:style=13"])
def test_a_scripts_probabilities_are_how_often_it_takes_each_action(name):
    agent, draws = agents.load(name), 400
    for view in chain(some_views(False), () if name == "heuristic_v1" else some_views(True)):
        stated = agent.probabilities(view)
        counts = Counter(view.rules.actions[agent.act(view)] for _ in range(draws))
        assert sum(stated.values()) == pytest.approx(1)
        for action, p in stated.items():
            spread = 6 * (draws * p * abs(1 - p)) ** 0.5 + 1e-3
            assert counts[action] == pytest.approx(draws * p, abs=spread)
