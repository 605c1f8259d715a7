import random

import numpy as np
import pytest
from mini_game import MINI, OTHER_DECKS

from uno_env import UnoError, action_name, agents
from uno_env.agents.exact import tabulating
from uno_env.agents.exact.policies import counterfactual_values
from uno_env.agents.exact.tabulating import policies_of
from uno_env.agents.exact.tree import game_tree


class Through:
    """Hides what kind an agent is, so that it is asked view by view."""

    def __init__(self, agent):
        self.act = agent.act


class ThroughProbabilities(Through):
    def __init__(self, agent):
        self.act, self.probabilities = agent.act, agent.probabilities


class Alternating:
    """Takes its first legal action on one turn, and its last on the next."""

    def reset(self, seed):
        self.turns = 0

    def act(self, view):
        self.turns += len(view.legal_actions) > 1
        return view.legal_actions[-(self.turns % 2)]


class Counting(agents.BatchAgent):
    """A recurrent network that prefers low ids at one decision, and high ids at the next."""

    _memory_size = 1

    def __init__(self, sees_forced_moves):
        super().__init__(print)
        self._sees_forced_moves = sees_forced_moves

    def reset(self, seed=None):
        self._memory = np.zeros((1, 1), np.float32)

    def _answer(self, observations, masks, memory):
        memory += 1
        return (-1) ** memory * np.arange(masks.shape[1])


class Answering:
    def __init__(self, probabilities):
        self.probabilities = probabilities

    def act(self, view):
        return view.legal_actions[0]


@pytest.fixture
def asked_once(monkeypatch):
    """For agents without chance, whom there is no need to catch out."""
    monkeypatch.setattr(tabulating, "_ASKINGS", 1)


@pytest.mark.parametrize("agent", ["champion", Alternating])
def test_the_best_response_earns_the_exploitability_in_the_arena(agent, asked_once):
    response = agents.best_response(agent, MINI)
    exact = agents.exploitability(agent, MINI)
    assert response.metadata["reward"] == pytest.approx(exact) and exact > 0.1
    result = agents.evaluate(response, agent, MINI, games=800, workers=1)
    assert 2 * result.win_rate - 1 == pytest.approx(exact, abs=0.14)


@pytest.mark.parametrize("rules", OTHER_DECKS.values(), ids=OTHER_DECKS)
def test_so_it_does_with_other_cards(rules):
    response = agents.best_response("uniform", rules)
    result = agents.evaluate(response, "uniform", rules, games=600, workers=1)
    assert 2 * result.win_rate - 1 == pytest.approx(response.metadata["reward"], abs=0.16)
    for state in agents.exact_values("uniform", rules):
        assert list(state.values) == list(map(action_name, state.view.legal_actions))


def test_a_function_of_batches_is_measured_on_another_deck():
    rules = OTHER_DECKS["all_wild"]
    equal = agents.BatchAgent(lambda _, masks: np.zeros(masks.shape), "cards", sample=True)
    exact = agents.exploitability("uniform", rules)
    assert agents.exploitability(equal, rules) == pytest.approx(exact) and exact > 0.01
    with pytest.raises(UnoError, match=r"classic deck.*heuristic"):
        agents.exploitability("champion", rules)
    wrong = agents.BatchAgent(lambda _, masks: np.full(len(masks), 3), "cards")
    with pytest.raises(agents.AgentError, match=r"'wild skip two' \(3\) isn't legal"):
        agents.exploitability(wrong, rules)


def test_a_network_is_measured_as_it_plays_in_batches_or_view_by_view(asked_once):
    likeliest, sampling = (agents.load(f"champion:sample={each}") for each in (False, True))
    found = [agents.exploitability(agent, MINI) for agent in (likeliest, sampling)]
    asked = [Through(likeliest), ThroughProbabilities(sampling)]
    assert found == pytest.approx([agents.exploitability(agent, MINI) for agent in asked], abs=1e-5)
    assert found[0] != pytest.approx(found[1], abs=1e-4)


def test_a_networks_memory_moves_on_where_it_does_in_play(asked_once):
    found = []
    for agent in Counting(sees_forced_moves=False), Counting(sees_forced_moves=True):
        asked = Through(agent)
        asked.reset = agent.reset
        found.append(agents.exploitability(agent, MINI))
        assert found[-1] == pytest.approx(agents.exploitability(asked, MINI))
    assert abs(found[0] - found[1]) > 1e-3


def test_a_subclass_with_its_own_act_is_not_measured_by_inherited_probabilities():
    class First(type(agents.load("uniform"))):
        def act(self, view):
            return view.legal_actions[0]

    with pytest.raises(UnoError, match=r"can't be measured exactly.*probabilities\(view\)"):
        agents.exploitability(First("uniform"), MINI)


def test_a_function_of_a_custom_encoding_is_measured():
    def equal_scores(observations, masks):
        return np.zeros(masks.shape)

    def encoding(view):
        return np.array(view.hand_sizes, np.float32)

    agent = agents.BatchAgent(equal_scores, encoding, sample=True)
    assert agents.exploitability(agent, MINI) == pytest.approx(
        agents.exploitability("uniform", MINI)
    )


@pytest.mark.parametrize(
    "agent",
    [
        "search",
        lambda view: random.choice(view.legal_actions),
        Through(agents.load("uniform")),
        agents.BatchAgent(lambda observations, masks: np.random.rand(*masks.shape)),
    ],
    ids=["search", "function", "object", "batch"],
)
def test_an_agent_with_private_chance_is_refused(agent):
    with pytest.raises(UnoError, match=r"can't be measured exactly.*probabilities\(view\)"):
        agents.exploitability(agent, MINI)


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        (lambda view: None, "must return a dict"),
        (lambda view: {view.legal_actions[0]: 0.5}, "add up to 1, not 0.5"),
        (lambda view: {"blue 9": 1.0}, "isn't legal"),
        (lambda view: {view.legal_actions[0]: float("nan")}, "A probability"),
        (lambda view: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_wrong_probabilities_are_the_agents_fault(probabilities, message):
    with pytest.raises(agents.AgentError, match=message):
        agents.exploitability(Answering(probabilities), MINI)


def test_exact_values_price_a_deviation(asked_once):
    """Changing one choice changes the expected reward by its reach times the change in value."""
    uniform = agents.load("uniform")
    states = agents.exact_values(uniform, MINI, against="greedy")
    state = max(states, key=lambda each: each.reach * np.ptp(list(each.values.values())))
    best, text = max(state.values, key=state.values.get), state.view.information_state()
    assert list(state.values) == list(map(action_name, state.view.legal_actions))

    def deviating(view):
        return {best: 1} if view.information_state() == text else uniform.probabilities(view)

    def reward(agent):
        tree, seat = game_tree(MINI), state.view.seat
        policies = policies_of(agents.load("greedy"), tree)
        policies[seat] = policies_of(agent, tree)[seat]
        return counterfactual_values(tree, seat, policies)[0][0]

    gain = state.reach * (state.values[best] - np.mean(list(state.values.values())))
    assert gain > 1e-3 and reward(Answering(deviating)) - reward(uniform) == pytest.approx(gain)
