import numpy as np
import pytest

from uno_env import Game, Rules, agents
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Adviser
from uno_env.agents.play.move_words import move_words
from uno_env.agents.scripted.agent import ScriptedAgent


def test_a_subclass_of_ours_hints_its_own_move_and_not_inherited_odds():
    class Drawing(ScriptedAgent):
        def act(self, view):
            return "draw"

    view = Game.from_position("official", [["red 1", "blue 2"], ["red 2"]], "red 5").view(0)
    assert str(Adviser(Entrant.of(Drawing("greedy")), 0).advise(view)).startswith("draw. ")
    assert str(Adviser(Entrant.of("greedy"), 0).advise(view)).startswith("red 1 (100%). ")


def test_a_hint_calls_a_move_what_its_button_does():
    rules, names = Rules(players=3, seven_zero=True), ["You", "Ann", "Bo"]
    hands = [["red 7", "blue 2", "blue 3"], ["red 2", "red 3", "red 4"], ["green 1"]]
    game = Game.from_position(rules, hands, "red 5")
    game.step("red 7")
    words = move_words(game.view(0), names)
    assert words == {"swap 1": "Swap with Ann", "swap 2": "Swap with Bo"}
    advice = Adviser(Entrant.of("heuristic"), 0).advise(game.view(0))
    assert advice.in_words(words).startswith("Swap with Bo (100%).")


def first_views(rules, games):
    dealt = (Game(rules, seed) for seed in range(games))
    return [game.view(game.current_player) for game in dealt]


def test_the_chance_at_the_start_of_a_match_is_even_in_a_hint_and_for_a_network():
    adviser, champion = Adviser(Entrant.of("champion"), 0), agents.load("champion")
    views = [view for view in first_views("spanish_house", 30) if len(view.legal_actions) > 1]
    for chance in (lambda view: adviser.advise(view).win_chance, champion.win_estimate):
        assert np.mean([*map(chance, views)]) == pytest.approx(0.5, abs=0.03)
