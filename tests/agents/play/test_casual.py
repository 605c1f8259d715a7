from uno_env import Game, Rules
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.casual import Casual
from uno_env.agents.play.seating import seat_agents


def test_the_casual_opponent_can_be_caught_in_some_games_and_not_in_others():
    entrant, offers = Entrant.of(Casual()), []
    for seed in [*range(40)] * 2:
        game = Game.from_position(
            Rules(uno_call="catch"), [["red 1", "red 2"], ["blue 1"]], "red 5"
        )
        game.step("red 1")
        game.step(seat_agents({0: entrant}, seed)[0].act(game.view(0)))
        offers.append(game.decision)
    assert set(offers) == {"catch", "turn"} and offers[:40] == offers[40:]
