import copy
import pickle
import random

import numpy as np
import pyspiel
import pytest
from mini_game import MINI, OTHER_DECKS
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import (
    cfr,
    evaluate_bots,
    expected_game_score,
    exploitability,
    generate_playthrough,
    ismcts,
    mcts,
)
from random_play import random_move, random_rules

from uno_env import Card, Game, IllegalActionError, Rules, UnoError, action_id, agents
from uno_env.game.explicit_game import first_dealer
from uno_env.openspiel import BotAgent, PolicyAgent, as_bot, as_policy, load_game
from uno_env.rules import EDITIONS, NAMED_RULES


def decisions(game, rng):
    """The states of one random game in which a player is to act."""
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(*rng.choices(*zip(*state.chance_outcomes(), strict=True)))
        else:
            yield state
            state.apply_action(random_move(rng, state.view().legal_actions))


@pytest.mark.parametrize("rules", NAMED_RULES)
def test_openspiels_own_test_passes(rules):
    """benchmarks/openspiel_agreement.py runs it on games of full length."""
    game = pyspiel.load_game("python_uno", {"rules": rules, "hand_size": 2, "max_steps": 25})
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_it_passes_on_any_deck_whose_rules_survive_the_games_string():
    rng = random.Random(0)
    for _ in range(5):
        rules = random_rules(rng, rng.randint(2, 4), 2, max_steps=15, any_deck=True, scoring="none")
        game = load_game(rules)
        assert pyspiel.load_game(str(game)).rules == pickle.loads(pickle.dumps(game)).rules == rules
        assert game.num_distinct_actions() == len(rules.actions)
        pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_the_encoding_fits_the_deck():
    assert [load_game(name).encoding for name in ("tiny", "flip")] == ["standard", "cards"]
    with pytest.raises(UnoError, match="cards"):
        load_game("flip", encoding="standard")
    game = pyspiel.load_game('python_uno(new_cards=[{"name": "ñu"; "wild": true; "skip": 2}])')
    assert game.rules.new_cards == (Card("ñu", wild=True, skip=2),)


@pytest.mark.parametrize(
    "rules", [MINI, Rules(players=4, teams=True, deck="classic without 0, red")]
)
def test_any_rules_survive_the_games_string_and_a_pickle(rules):
    game = load_game(rules, encoding="planes")
    state = next(decisions(game, random.Random(0)))
    for twin in (pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game))):
        assert (twin.rules, twin.encoding) == (rules, "planes")
    assert pickle.loads(pickle.dumps(state)).information_state_string() == (
        state.view().information_state()
    )
    assert state.observation_tensor() == state.view().observation("planes").ravel().tolist()


@pytest.mark.parametrize(
    "typed",
    [
        {"deck": "classic without skip, reverse"},
        {"deck": "red 1 = 2, (green 1-9)\nwild", "hand_size": 2, "jump_in": "true"},
        {"rules": "tiny", "deck": "Classic", "voluntary_draw": "False"},
        {"rules": "no_mercy", "new_cards": '[{"name": "storm", "draw": 1, "target": "others"}]'},
    ],
)
def test_a_state_is_copied_however_its_parameters_were_typed(typed):
    game = pyspiel.load_game("python_uno", typed)
    state = next(decisions(game, random.Random(0)))
    _, sent = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))
    for twin in (state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state)), sent):
        assert (twin.get_game().rules, str(twin)) == (game.rules, str(state))
    assert pyspiel.load_game(str(game)).rules == game.rules


@pytest.mark.parametrize(("rules", "has_tensor"), [("tiny", True), ("party,max_steps=5", False)])
def test_a_playthrough_is_written(rules, has_tensor):
    text = generate_playthrough.playthrough(f"python_uno(rules={rules})", None, seed=0)
    assert "IsTerminal() = True" in text and "InformationStateString(1)" in text
    assert ("InformationStateTensor(1)" in text) == has_tensor


def test_the_information_state_is_the_views_all_through_a_match():
    rng, rules = random.Random(0), Rules.preset("spanish_house", hand_size=3, target_score=200)
    for state in decisions(load_game(rules), rng):
        seat = rng.randrange(2)
        assert state.information_state_string(seat) == state.view(seat).information_state()
    assert state.information_state_string(0).count(" deal ") > 1


@pytest.mark.parametrize(
    ("options", "questions"),
    [
        ({"deck": "classic without red, blue"}, {"turn", "drawn", "run", "jump_in"}),
        ({"deck": "flip", "seven_zero": False, "hand_size": 12}, {"turn", "drawn"}),
        ({"deck": "no_mercy", "seven_zero": False, "mercy": 15}, {"turn", "drawn"}),
    ],
)
def test_a_resampled_state_looks_the_same_to_its_seat_and_plays_on(options, questions):
    rng, asked, changed = random.Random(0), set(), []
    rules = Rules.preset("party", players=3, multi_play=True, max_steps=150, **options)
    for state in (each for _ in range(2) for each in decisions(load_game(rules), rng)):
        seat, actor = rng.randrange(3), state.current_player()
        other = state.resample_from_infostate(seat, rng.random)
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert other.observation_tensor(seat) == state.observation_tensor(seat)
        assert (other.current_player(), other.view().decision) == (actor, state.view().decision)
        changed.append(other.view((seat + 1) % 3).hand != state.view((seat + 1) % 3).hand)
        if seat != actor:
            asked.add(other.view().decision)
            assert other.information_state_string(actor) != state.information_state_string(actor)
            assert other.view(seat).backs == state.view(seat).backs
        other.apply_action(other.legal_actions()[0])
    assert np.mean(changed) > 0.1 and questions <= asked


def test_a_mistake_is_refused_and_changes_nothing():
    state = load_game("tiny").new_initial_state()
    with pytest.raises(IllegalActionError, match="Chance can't give 3"):
        state.apply_action(3)
    with pytest.raises(UnoError, match="before the deal"):
        state.view(0)
    state = next(decisions(load_game("tiny"), random.Random(0)))
    before = state.history()
    with pytest.raises(IllegalActionError, match="'blue 9'"):
        state.apply_action(action_id("blue 9"))
    assert state.history() == before
    with pytest.raises(UnoError, match="Did you mean 'tiny'"):
        pyspiel.load_game("python_uno", {"rules": "tinny"})


@pytest.fixture(scope="module")
def game():
    return load_game(MINI)


@pytest.mark.parametrize("name", ["heuristic", "champion:sample=true"])
def test_our_exploitability_is_openspiels(name, game):
    agent = agents.load(name)
    theirs = exploitability.exploitability(game, as_policy(agent, game))
    # A network's single precision rounds differently in a batch.
    tolerance = 1e-6 if "champion" in name else 1e-12
    assert agents.exploitability(agent, MINI) == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize("rules", OTHER_DECKS.values(), ids=OTHER_DECKS)
def test_so_it_is_with_other_cards_and_so_is_the_value(rules):
    game, equilibrium = load_game(rules), agents.solve(rules)
    uniform = as_policy(agents.load("uniform"), game)
    theirs = exploitability.exploitability(game, uniform)
    for agent in "uniform", PolicyAgent(uniform):
        assert agents.exploitability(agent, rules) == pytest.approx(theirs, abs=1e-12)
    solved = [as_policy(equilibrium, game)] * 2
    values = [
        expected_game_score.policy_value(game.new_initial_state().child(cut), solved)[dealer]
        for dealer, cut in enumerate(game.new_initial_state().legal_actions())
    ]
    assert np.mean(values) == pytest.approx(equilibrium.metadata["dealer_value"], abs=1e-12)


@pytest.mark.parametrize("rules", EDITIONS)
def test_our_agents_are_bots(rules):
    class Counting:
        games = 0

        def reset(self, seed):
            self.games += 1

        def act(self, view):
            return view.rules.actions[view.legal_actions[0]]

    game, counting = load_game(Rules.preset(rules, hand_size=3)), Counting()
    bots, chance = [as_bot(counting), as_bot(agents.load("greedy"))], np.random.RandomState(0)
    for _ in range(2):
        assert sorted(evaluate_bots.evaluate_bots(game.new_initial_state(), bots, chance)) == [
            -1,
            1,
        ]
    assert counting.games >= 2
    with pytest.raises(UnoError, match=r"agents\.load"):
        as_bot("greedy")
    with pytest.raises(UnoError, match=r"probabilities.*as_bot"):
        as_policy(counting, game)


def test_openspiels_cfr_finds_our_value_and_its_policy_is_an_agent():
    rules = Rules.preset("tiny", deck="r1 r1 g1 g2 g2")
    game = load_game(rules)
    solver = cfr.CFRPlusSolver(game)
    for _ in range(8):
        solver.evaluate_and_update_policy()
    average = solver.average_policy()
    error = agents.exploitability(PolicyAgent(average), rules)
    assert error == pytest.approx(exploitability.exploitability(game, average), abs=1e-12)
    seat_0_deals = game.new_initial_state().child(first_dealer(rules))
    theirs = expected_game_score.policy_value(seat_0_deals, [average, average])[0]
    ours = agents.solve(rules).metadata["dealer_value"]
    assert abs(theirs - ours) <= 2 * error < abs(ours) / 5
    assert agents.evaluate(PolicyAgent(average), "uniform", rules, games=20, workers=1).games == 20
    with pytest.raises(UnoError, match="is for the rules"):
        agents.evaluate(PolicyAgent(average), "uniform", "tiny", games=20, workers=1)


def test_a_policy_that_adds_up_to_less_than_one_is_measured_as_it_plays():
    class Unnormalised:
        def action_probabilities(self, state):
            return dict.fromkeys(state.legal_actions(), np.float32(0.01))

    view = Game.from_position("official", [["red 1"], ["blue 2"]], "red 5").view(0)
    assert PolicyAgent(Unnormalised()).probabilities(view) == {"red 1": 0.5, "draw": 0.5}


def test_ismcts_finds_the_winning_move_through_a_view():
    def make_bot(game, seat, seed):
        chance = np.random.RandomState(seed)
        return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, chance), 1.0, 60, -1, chance)

    rules = Rules(voluntary_draw=False, max_steps=12)
    game = Game.from_position(rules, [["red skip", "red 3"], ["wild"]], "red 5")
    assert BotAgent(make_bot).act(game.view(0)) == action_id("red skip")
    assert agents.evaluate(BotAgent(make_bot), "uniform", MINI, games=4, workers=1).games == 4


def test_openspiels_learning_environment_steps_it():
    env, rng = rl_environment.Environment(load_game("small")), random.Random(0)
    step = env.reset()
    while not step.last():
        seat = step.observations["current_player"]
        step = env.step([rng.choice(step.observations["legal_actions"][seat])])
    assert sum(step.rewards) == 0 and any(step.observations["info_state"][0])
