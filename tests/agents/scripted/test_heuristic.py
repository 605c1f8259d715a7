import pytest

from uno_env import Game, Rules, action_name, agents
from uno_env.rules import PRESETS

FILLER = ["yellow 1", "yellow 2", "yellow 3", "yellow 4", "yellow 6", "yellow 8"]


def choice(rules, hands, *moves, top="red 5"):
    game = Game.from_position(rules, hands, top)
    for move in moves:
        game.step(move)
    return action_name(agents.load("heuristic").act(game.view(game.current_player)))


@pytest.mark.parametrize("players", [2, 4, 10])
@pytest.mark.parametrize("preset", PRESETS)
def test_it_beats_its_fair_share_against_random(preset, players):
    result = agents.evaluate("heuristic", "random", preset, players, games=2000, workers=1)
    assert result.interval[0] > result.fair_share and result.truncated == 0


def test_it_saves_a_wild_and_names_its_own_colour():
    assert choice("simple", [["red 1", "wild", "blue 2", "blue 3"], FILLER]) == "red 1"
    assert choice("simple", [["wild", "blue 2"], FILLER]) == "wild blue"


def test_it_stacks():
    hands = [["red +2", "red 1"], ["blue +2", *FILLER]]
    assert choice("portuguese", hands, "red +2", "uno") == "blue +2"


def test_it_runs():
    hands = [["red 3", "blue 3", "green 9", "green 8"], FILLER]
    assert choice(Rules(multi_play=True), hands, "red 3") == "blue 3"


def test_it_swaps_with_the_shortest_hand():
    hands = [["red 7", *FILLER], ["blue 1", "blue 2", "blue 3"], ["green 1"]]
    assert choice(Rules(players=3, seven_zero=True), hands, "red 7") == "swap 2"


@pytest.mark.parametrize("color", ["blue", "green"])
def test_it_keeps_to_the_colour_that_its_partner_named(color):
    hands = [
        ["blue 7", "green 7", "red 9"],
        FILLER,
        ["wild", "red 1"],
        ["blue 7", "green 7", "red 4"],
    ]
    game = Game.from_position(Rules(players=4, teams=True), hands, "red 2", current_player=2)
    game.step(f"wild {color}")
    game.step(f"{color} 7")
    view = game.view(0)
    assert action_name(agents.load("heuristic").act(view)) == f"{color} 7"


def test_it_challenges_when_the_accused_is_about_to_go_out():
    assert choice("official", [["+4", "red 1"], FILLER], "+4 red") == "challenge"


@pytest.mark.parametrize("preset", PRESETS)
def test_in_a_batch_it_reads_no_more_than_a_view_holds(preset, monkeypatch):
    # A user's agent gets other deals and seeds than ours, and both must play the same games.
    monkeypatch.setattr("uno_env.agents.arena.identity.can_remember", lambda agent: False)
    monkeypatch.setattr("uno_env.agents.arena.identity.keeps_its_seed", lambda agent: True)

    class ThroughViews:
        def __init__(self):
            self.agent = agents.load("heuristic")

        def reset(self, seed):
            self.agent.reset(seed)

        def act(self, view):
            return self.agent.act(view)

    rules = Rules.preset(preset, players=4, target_score=100)
    compiled, viewed = (
        agents.evaluate(agent, "random", rules, games=40, workers=1)
        for agent in ("heuristic", ThroughViews())
    )
    assert (compiled.win_rate, compiled.mean_points) == (viewed.win_rate, viewed.mean_points)
