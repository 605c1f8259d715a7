"""An agent learns nothing of a deal from its other games, or from its seed."""

import numpy as np
import pytest
from bots import First, spread_of_errors

from uno_env import Rules, agents
from uno_env.agents.arena import referee
from uno_env.agents.arena.schedule import NONE, Schedule
from uno_env.agents.base import can_remember
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.engine.chance import seat_seed

POSITION = {"hands": [["red 1", "blue 2"], ["green 3", "green 4"]], "top": "yellow 5"}


def seeds_of_games(monkeypatch, play):
    """The seed of each game that is dealt one at a time."""
    seeds, play_one = [], referee.Referee._play_one

    def noting(self, tables, scheduled, row, *rest):
        seeds.append(tables.seeds[row])
        play_one(self, tables, scheduled, row, *rest)

    monkeypatch.setattr(referee.Referee, "_play_one", noting)
    play()
    return seeds


@pytest.mark.parametrize(
    "play",
    [
        lambda: agents.evaluate(First(), games=12),
        lambda: agents.evaluate("greedy", First(), players=3, games=12),
        lambda: agents.evaluate(
            "greedy", rules=Rules(players=4, teams=True), partner=First(), games=12
        ),
        lambda: agents.evaluate(First(), positions=[POSITION] * 3, games=12),
        lambda: agents.compare(First(), First(), games=6),
        lambda: agents.compare("greedy", "random", First(), games=6),
        lambda: agents.tournament([First(), "greedy"], players=3, games=12),
    ],
)
def test_no_cards_are_dealt_twice_where_an_agent_may_remember(play, monkeypatch):
    seeds = seeds_of_games(monkeypatch, play)
    assert len(set(seeds)) == len(seeds) == 12


def test_a_rival_that_cant_remember_gets_the_agents_deals(monkeypatch):
    seeds = seeds_of_games(monkeypatch, lambda: agents.compare(First(), "greedy", games=6))
    assert seeds[0::2] == seeds[1::2] and len(set(seeds)) == 6


def test_only_our_own_players_cant_remember():
    class Child(type(agents.load("greedy"))):
        pass

    assert not any(map(can_remember, map(agents.load, ["greedy", "champion", "search"])))
    function = agents.BatchAgent(lambda rows, masks: masks)
    assert all(map(can_remember, [First(), Child("greedy"), function, agents.TextAgent(str)]))


def test_intervals_hold_on_fresh_deals(monkeypatch):
    monkeypatch.setattr(Schedule, "safely_shared_deals", lambda *_: NONE)
    plain, options = agents.load("random"), {"rules": Rules(hand_size=1), "games": 100}
    results = [agents.compare(plain, plain, plain, seed=seed, **options) for seed in range(200)]
    assert 0.75 < spread_of_errors([(each.difference, each.interval) for each in results], 0) < 1.2


def test_a_users_agent_is_never_handed_the_seed_that_can_be_inverted():
    handed = []

    class Noting(First):
        def reset(self, seed):
            handed.append(seed)

    agents.evaluate(Noting(), Noting(), games=1, seed=7)
    SeatedGames([Rules()], 1, [Noting()]).deal(np.array([0]), np.array([7]), np.array([[0, 0]]))
    assert handed[:2] == handed[2:] and len({*handed, seat_seed(7, 0), seat_seed(7, 1)}) == 4


def test_rivals_get_the_same_deals_unless_one_could_tell_the_other(tmp_path, monkeypatch):
    class Forgetful(First):
        remembers = False

    def deals(*arguments):
        return len(set(seeds_of_games(monkeypatch, lambda: agents.compare(*arguments, games=4))))

    for name in ("old.py", "new.py"):
        (tmp_path / name).write_text("def act(view):\n    return view.legal_actions[0]\n")
    old, new = f"{tmp_path}/old.py:act", f"{tmp_path}/new.py:act"
    assert deals(new, old) == deals(Forgetful(), Forgetful()) == 4
    assert deals(new, new) == deals(Forgetful(), First()) == deals(new, old, Forgetful()) == 8
