from collections import Counter

import numpy as np
import pytest

from uno_env import Game, Rules, agents
from uno_env.agents.search.posterior import likely_states


def positions(rules, opponent, games, moves):
    """Games after so many moves, where seat 0 is to act. It always takes its first action."""
    for seed in range(games):
        game, player = Game(rules, seed), agents.load(opponent, seed)
        for _ in range(moves):
            if not game.is_over:
                view = game.view(game.current_player)
                game.step(player.act(view) if view.seat else view.legal_actions[0])
        if not game.is_over and game.current_player == 0:
            yield game, [0, *[player._script_under(rules)] * (rules.players - 1)]


@pytest.mark.parametrize("preset", ["official", "spanish", "party"])
def test_states_differ_only_in_what_the_seat_cannot_see(preset):
    rules, sizes = Rules.preset(preset, players=3), Counter()
    for game, scripts in positions(rules, "heuristic", games=30, moves=9):
        states, view = likely_states(game, scripts, seed=0), game.view(0)
        sizes[len({hands.tobytes() for hands in states["hands"]}) > 8] += 1
        other = Game._resume(rules, states[-1:].copy(), view._entries())
        assert np.array_equal(other.view(0).observation(), view.observation())
    assert sizes[True] > 1


def test_states_are_as_likely_as_the_true_one():
    """`greedy` plays its dearest card, so it has far fewer wild cards than chance gives."""
    true, sampled = [], []
    for game, scripts in positions(Rules.preset("simple"), "greedy", games=300, moves=8):
        wilds = likely_states(game, scripts, seed=len(true))["hands"][:, 1, 52:].sum(axis=1)
        sampled.append(wilds.mean())
        true.append(sum(card in ("wild", "+4") for card in game.hand(1)))
    errors = np.subtract(sampled, true)
    assert abs(errors.mean()) < 4 * errors.std() / len(errors) ** 0.5
    assert 0 < np.mean(sampled) < 0.2
