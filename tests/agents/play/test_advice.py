from uno_env import Game
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Adviser
from uno_env.agents.scripted.agent import ScriptedAgent


def test_a_subclass_of_ours_hints_its_own_move_and_not_inherited_odds():
    class Drawing(ScriptedAgent):
        def act(self, view):
            return "draw"

    view = Game.from_position("official", [["red 1", "blue 2"], ["red 2"]], "red 5").view(0)
    assert str(Adviser(Entrant.of(Drawing("greedy")), 0).advise(view)) == "draw."
    assert str(Adviser(Entrant.of("greedy"), 0).advise(view)) == "red 1 (100%)."
