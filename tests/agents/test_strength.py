"""The strong agents are strong. Each bound is at least four standard errors below the true rate."""

import pytest

from uno_env import agents


@pytest.mark.parametrize(
    ("agent", "opponent", "rules", "games", "bound"),
    [
        ("champion", "random", "simple", 1000, 0.73),
        ("champion", "heuristic_v1", "official", 4000, 0.525),
        ("champion", "champion_v1", "party", 1000, 0.55),
        ("generalist", "heuristic_v2", "flip", 400, 0.6),
        ("generalist", "heuristic_v2", "no_mercy", 400, 0.56),
        ("search:simulations=100", "random", "simple", 100, 0.6),
        ("search:simulations=300:guide=none", "heuristic_v1", "party", 120, 0.55),
    ],
)
def test_it_wins_by_a_wide_margin(agent, opponent, rules, games, bound):
    assert agents.evaluate(agent, opponent, rules, games=games, workers=1).win_rate > bound
