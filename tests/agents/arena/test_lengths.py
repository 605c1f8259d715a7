"""The mean length of the games, in a result."""

import json
from collections import Counter

import pytest

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena.log import LOG_NAME

MATCH = Rules(hand_size=3, scoring="collect", target_score=100)


class Counting:
    """Is asked for every move of its seat, forced ones too."""

    def __init__(self):
        self.counters = Counter()

    def act(self, view):
        self.counters["moves"] += 1
        return view.legal_actions[0]


@pytest.mark.parametrize("rules", [MATCH, Rules.preset("party", players=3), Rules(max_steps=20)])
def test_every_move_of_a_game_counts(rules):
    result = agents.evaluate(Counting(), Counting(), rules, games=6)
    asked = result.counters["moves"] + result.other_counters["Counting"]["moves"]
    assert result.mean_moves == asked / 6


def test_batches_single_games_and_a_log_agree(tmp_path):
    batched = agents.compare("greedy", "uniform", rules=MATCH, games=8)
    agents.compare("greedy", "uniform", rules=MATCH, games=4, out=tmp_path, records=8)
    assert agents.compare("greedy", "uniform", rules=MATCH, games=8, out=tmp_path) == batched
    alone = agents.evaluate("uniform", rules=MATCH, games=8)
    assert batched.first.mean_moves < batched.second.mean_moves == alone.mean_moves


def test_a_tournament_has_it_too():
    result = agents.tournament([Counting(), Counting()], games=4, anchor="Counting")
    asked = sum(each.counters["moves"] for each in result.standings)
    assert result.mean_moves == asked / result.games


@pytest.mark.parametrize("play", [agents.evaluate, agents.tournament])
def test_it_is_unknown_if_a_log_lacks_any_of_the_lengths(play, tmp_path):
    def rewrite(**changes):
        (tmp_path / LOG_NAME).write_text(f"{setup}\n{json.dumps(line | changes)}\n")

    play("greedy", games=4, out=tmp_path)
    setup, line = (tmp_path / LOG_NAME).read_text().splitlines()
    line = json.loads(line)
    rewrite(moves=line.pop("moves")[1:])
    with pytest.raises(UnoError, match="Line 2 is damaged"):
        play("greedy", games=4, out=tmp_path)
    rewrite()
    assert play("greedy", games=8, out=tmp_path).mean_moves is None
