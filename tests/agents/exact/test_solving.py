import json
import pickle
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from mini_game import MINI

from uno_env import Card, Game, Rules, UnoError, agents
from uno_env.agents.neural.weights_file import read_weights, write_tensors

STORED = Path(__file__).parents[2] / "fixtures" / "exact"


@pytest.fixture(scope="module")
def equilibrium():
    return agents.solve("tiny", target=1e-7)


@pytest.fixture(scope="module")
def states(equilibrium):
    return agents.exact_values(equilibrium, "tiny")


def test_the_table_is_as_hard_to_exploit_as_the_solver_says(equilibrium):
    found = equilibrium.metadata
    assert found["stopped_by"] == "target" and found["exploitability"] <= 1e-7
    assert agents.exploitability(equilibrium, "tiny") == pytest.approx(found["exploitability"])
    assert found["dealer_value"] == pytest.approx(-631 / 3780, abs=1e-6)


def test_tiny_needs_mixed_bluffs_and_challenges(equilibrium, monkeypatch):
    monkeypatch.setattr("uno_env.agents.exact.tabulating._ASKINGS", 1)

    def exploitability_if_unmixed(word):
        def probabilities(view):
            odds = equilibrium.probabilities(view)
            return {max(odds, key=odds.get): 1} if any(word in name for name in odds) else odds

        rounded = SimpleNamespace(act=equilibrium.act, probabilities=probabilities)
        return agents.exploitability(rounded, "tiny")

    # benchmarks/small_games.py proves these bounds for every player that doesn't mix there.
    assert exploitability_if_unmixed("challenge") > 0.0038
    assert exploitability_if_unmixed("+4") > 0.006


def test_an_equilibrium_plays_only_its_best_actions(states):
    regrets = [
        state.reach * probability * (max(state.values.values()) - state.values[action])
        for state in states
        for action, probability in state.probabilities.items()
    ]
    assert sum(regrets) < 1e-6 and sum(state.reach for state in states) > 1


def test_it_draws_its_moves_by_its_probabilities(equilibrium, states):
    state = max(states, key=lambda each: -abs(max(each.probabilities.values()) - 0.75))
    equilibrium.reset(1)
    taken = [equilibrium.act(state.view) for _ in range(2000)]
    shares = [taken.count(action) / len(taken) for action in state.view.legal_actions]
    assert shares == pytest.approx(list(state.probabilities.values()), abs=0.05)


def test_it_plays_in_the_arena_and_in_gymnasium_after_saving_or_pickling(equilibrium, tmp_path):
    equilibrium.save(path := tmp_path / "tiny.safetensors")
    twins = [equilibrium, agents.load(path), pickle.loads(pickle.dumps(equilibrium))]
    results = [agents.evaluate(each, "uniform", "tiny", games=40, workers=1) for each in twins]
    assert len({(result.mean_points, result.mean_moves) for result in results}) == 1
    env = agents.SeatEnv("tiny", opponents=str(path))
    for seed in range(20):
        env.reset(seed=seed)
        while not env.step(env.action_masks().argmax())[2]:
            pass


@pytest.mark.parametrize(("limit", "iterations"), [({"iterations": 13}, 13), ({"minutes": 0}, 10)])
def test_it_stops_at_a_limit(limit, iterations):
    found = agents.solve(MINI, target=0, **limit).metadata
    assert [found["stopped_by"]] == list(limit) and found["iterations"] == iterations


def test_a_game_without_a_choice_is_solved_at_once(tmp_path):
    rules = Rules.preset("tiny", deck="r1 r1 r2", hand_size=1)
    agents.solve(rules).save(tmp_path / "table")
    assert agents.exploitability(tmp_path / "table", rules) == 0


def test_a_table_holds_actions_whose_ids_need_more_than_seven_bits(tmp_path):
    new_cards = [Card(f"gale {k}", wild=True) for k in range(14)]
    deck = "no_mercy: red 1, green 1"
    rules = Rules.preset("tiny", deck=deck, new_cards=new_cards, hand_size=1, max_steps=1)
    rules = replace(rules, voluntary_draw=True, last_card="any")
    agents.solve(rules).save(path := tmp_path / "table")
    assert agents.exploitability(path, rules) < 1e-5 < agents.exploitability("uniform", rules)
    table = agents.load(path)
    views = (game.view(game.current_player) for game in (Game(rules, seed) for seed in range(50)))
    view = max((each for each in views if each.decision == "turn"), key=lambda v: v.legal_actions)
    assert view.legal_actions[0] > 127 and table.probabilities(view)["draw"] < 1e-4


def test_it_refuses_other_rules_and_laid_out_positions(equilibrium):
    with pytest.raises(UnoError, match=r"for the rules \(tiny.*not \(official"):
        agents.evaluate(equilibrium, "random", games=2, workers=1)
    game = Game.from_position("tiny", [["red 1", "wild"], ["green 2"]], "red 2")
    with pytest.raises(UnoError, match="no row"):
        equilibrium.act(game.view(0))


def test_the_first_stored_table_still_plays_the_same():
    expected = json.loads((STORED / "solution.json").read_text())
    agent = agents.load(STORED / "equilibrium.safetensors")
    assert agent.rules == Rules.from_dict(expected["rules"]) == Rules.preset("tiny")
    assert agents.exploitability(agent, "tiny") == pytest.approx(expected["exploitability"])


@pytest.mark.parametrize(
    ("arrays", "keys", "message"),
    [
        ({}, {"table_version": 2}, "Upgrade"),
        ({}, {"rules": None}, "rule"),
        ({}, {"training": 3}, "damaged"),
        ({"keys": lambda keys: keys[::-1].copy()}, {}, "damaged"),
        ({"starts": lambda starts: starts[:0]}, {}, "damaged"),
        ({"probabilities": lambda odds: odds * np.nan}, {}, "damaged"),
        ({"probabilities": lambda odds: odds / 2}, {}, "damaged"),
    ],
)
def test_a_damaged_table_is_refused_by_name(arrays, keys, message, tmp_path):
    tensors, header = read_weights(STORED / "equilibrium.safetensors")
    tensors |= {name: change(tensors[name]) for name, change in arrays.items()}
    write_tensors(path := tmp_path / "bad.safetensors", tensors, header | keys)
    with pytest.raises(UnoError, match=f"bad.safetensors.*{message}"):
        agents.load(path)
