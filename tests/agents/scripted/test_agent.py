import random
from collections import Counter

import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, action_name, agents
from uno_env.agents.scripted.agent import FROZEN_SCRIPTS


def some_views():
    """A few views of every kind of decision, under random rules."""
    rng, seen = random.Random(0), Counter()
    for seed in range(150):
        game = Game(random_rules(rng, max_steps=60, target_score=1), seed)
        for _ in play_randomly(game, rng):
            view = game.view(game.current_player)
            kind = view.decision, min(len(view.legal_actions), 6), view.top_card == "+4"
            seen[kind] += 1
            if seen[kind] <= 2:
                yield view


@pytest.mark.parametrize("name", FROZEN_SCRIPTS)
def test_a_scripts_probabilities_are_how_often_it_takes_each_action(name):
    agent, draws = agents.load(name), 400
    for view in some_views():
        stated = agent.probabilities(view)
        counts = Counter(action_name(agent.act(view)) for _ in range(draws))
        assert sum(stated.values()) == pytest.approx(1)
        for action, p in stated.items():
            spread = 6 * (draws * p * abs(1 - p)) ** 0.5 + 1e-3
            assert counts[action] == pytest.approx(draws * p, abs=spread)
