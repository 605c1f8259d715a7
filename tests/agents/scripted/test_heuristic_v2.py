import random

import numpy as np
import pytest
from random_play import play_randomly, random_rules

from uno_env import Card, Game, Rules, UnoError, agents
from uno_env.agents.base import agent_seed
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.agents.naming import default_player
from uno_env.agents.scripted.agent import FIRST_STYLE, HEURISTIC_V2, _ask_probabilities
from uno_env.agents.scripted.styles import STYLE_NAMES
from uno_env.rules import EDITIONS

FILLER = ["yellow 1", "yellow 2", "yellow 3", "yellow 4", "yellow 6", "yellow 8"]


def shares(game, *moves):
    for move in moves:
        game.step(move)
    stated = agents.load("heuristic_v2").probabilities(game.view(game.current_player))
    return {action: share for action, share in stated.items() if share}


def any_rules(rng):
    return random_rules(rng, max_steps=80, any_deck=True, target_score=1)


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("edition", EDITIONS)
def test_it_beats_the_baselines_in_every_edition(edition, players):
    for baseline in ("random", "greedy"):
        result = agents.evaluate("heuristic", baseline, edition, players, games=4000, workers=1)
        assert result.agent == "heuristic_v2" and result.truncated == 0
        assert result.win_rate > result.fair_share + 0.05


def test_on_the_classic_deck_it_is_near_heuristic_v1():
    result = agents.evaluate("heuristic_v2", "heuristic", games=8000, workers=1)
    assert result.against == ["heuristic_v1"] and result.win_rate > 0.46


def test_it_and_its_styles_play_the_same_games_on_whole_states_as_through_views():
    rng, names = random.Random(0), ["heuristic_v2", *STYLE_NAMES]
    rule_sets = [Rules(), *map(Rules.preset, EDITIONS), *(any_rules(rng) for _ in range(60))]
    games = np.arange(len(rule_sets))
    seating = (3 * games[:, None] + np.arange(10)) % len(names)
    tables = SeatedGames(rule_sets, len(games), list(map(agents.load, names)))
    tables.deal(games, games, seating)
    for index in games.tolist():
        game = Game(tables.rules(index), index)
        seated = [agents.load(names[each]) for each in seating[index, : game.rules.players]]
        for seat, agent in enumerate(seated):
            agent.reset(agent_seed(agent, index, seat))
        while not game.is_over:
            game.step(seated[game.current_player].act(game.view(game.current_player)))
        assert (tables.game(index).discards, tables.game(index).scores) == (
            game.discards,
            game.scores,
        )


def test_each_chooses_alike_in_the_view_the_true_game_and_a_sample():
    def stated_in(states):
        out = np.empty(len(view.rules.actions))
        _ask_probabilities(states, script, out)
        return out

    rng = random.Random(1)
    for seed in range(80):
        game = Game(any_rules(rng), seed)
        script = HEURISTIC_V2 if seed % 3 == 0 else FIRST_STYLE + seed // 3 % len(STYLE_NAMES)
        for _ in play_randomly(game, rng):
            view = game.view(game.current_player)
            stated = stated_in(view._states)
            assert stated[view.legal_actions].sum() == pytest.approx(1)
            for whole in (game, view.sample(seed)):
                assert np.array_equal(stated_in(whole._states), stated)


def test_it_keeps_a_penalty_that_would_come_back_unless_it_can_pass_it_on():
    def position(*more):
        return Game.from_position("no_mercy", [["wild reverse +4", *more], FILLER], "red 5")

    assert shares(position("red 1", "blue 2")) == {"red 1": 1}
    (stacked,) = shares(position("wild +10", "blue 2"), "wild reverse +4 blue")
    assert stacked.startswith("wild +10")


def test_it_goes_out_with_a_card_that_takes_its_colour_along():
    game = Game.from_position(
        "no_mercy", [["red discard all", "red skip", "red 2"], FILLER], "red 5"
    )
    assert shares(game) == {"red discard all": 1}


def test_it_spends_a_penalty_when_that_puts_a_hand_out():
    def choice(mercy):
        hands = [["wild +6", "red 1", "red 2", "blue 2", "blue 3"], FILLER]
        return next(
            iter(shares(Game.from_position(Rules.preset("no_mercy", mercy=mercy), hands, "red 5")))
        )

    assert choice(12).startswith("wild +6") and choice(40).startswith("red")


def test_where_every_card_is_wild_it_takes_its_free_turns_first():
    game = Game.from_position("all_wild", [["wild", "wild", "wild skip"], ["wild"] * 7], "wild")
    assert shares(game) == {"wild skip": 1}


def test_it_keeps_its_largest_penalty_as_a_shield():
    hand = ["wild +10", "red +4", "red 1", "blue 2", "blue 3", "green 4"]
    assert shares(Game.from_position("no_mercy", [hand, FILLER], "red 5")) == {"red 1": 1}


@pytest.mark.parametrize("name", ["heuristic", "styled:style=0"])
def test_its_games_against_itself_end_at_a_full_table_of_all_wild(name):
    rules = Rules.preset("all_wild", players=10, max_steps=2000)
    assert agents.evaluate(name, name, rules, games=200, workers=1).truncated == 0


def test_it_plays_a_penalty_on_itself_when_it_has_nothing_else_to_wait_for():
    rules = Rules(new_cards=[Card("boomerang", draw=3, reverse=True, copies=2)])
    hand = ["red boomerang", "blue boomerang", "blue boomerang", "green boomerang"]
    for more, action in [([], "red boomerang"), (["blue 1"], "draw")]:
        assert shares(Game.from_position(rules, [hand + more, FILLER], "red 5")) == {action: 1}


def test_it_aims_at_the_shortest_hand_but_never_its_partners():
    dart = Card("dart", draw=2, target="chosen")
    hands = [["red dart", "red 1"], FILLER, ["blue 1"], ["green 1", "green 2"]]
    for teams, target in [(False, "target 2"), (True, "target 3")]:
        game = Game.from_position(Rules(players=4, teams=teams, new_cards=[dart]), hands, "red 5")
        assert shares(game, "red dart") == {target: 1}


def test_for_a_roulette_it_names_the_colour_that_is_least_seen():
    hands = [["wild roulette", "red 1"], ["yellow 1", "green 1", "red 2"]]
    game = Game.from_position("no_mercy", hands, "red 5")
    assert shares(game, "wild roulette") == {"color blue": 1}


@pytest.mark.parametrize(("held", "named"), [("blue 1", "green"), ("green 1", "blue")])
def test_it_reads_the_backs_and_names_a_colour_that_the_other_lacks(held, named):
    """Behind purple skip all there is only blue 1. Behind orange flip, green 1 or red 4."""
    card = {"blue 1": "blue 1/purple skip all", "green 1": "green 1/orange flip"}[held]
    game = Game.from_position("flip", [["wild", "blue 7", "green 7"], [card]], "yellow 5")
    assert shares(game) == {f"wild {named}": 1}


@pytest.mark.parametrize(
    ("held", "answer"), [("blue 1", "challenge"), ("green 1/orange flip", "draw")]
)
def test_it_challenges_by_the_backs(held, answer):
    game = Game.from_position("flip", [["wild +2", held], FILLER], "blue 5")
    assert shares(game, "wild +2 red") == {answer: 1}


def test_short_names_are_stored_as_the_player_that_the_deck_makes_them():
    for given in ("heuristic", agents.load("heuristic")):
        results = agents.evaluate_tables(given, "greedy", ["official", "flip"], games=2, workers=1)
        assert [(each.agent, each.identities[0]) for each in results] == [
            ("heuristic_v1",) * 2,
            ("heuristic_v2",) * 2,
        ]
    named = agents.evaluate(agents.load("heuristic:name=Hal"), rules="flip", games=2)
    assert (named.agent, named.identities[0]) == ("Hal", "heuristic_v2")
    assert default_player(Rules(mercy=20)) == "champion"
    assert default_player(Rules(), Rules(deck="2x classic")) == "generalist"


@pytest.mark.parametrize("name", ["heuristic_v1", "champion", "search:guide=champion_v2"])
@pytest.mark.parametrize("rules", ["flip", Rules(deck="2x classic")], ids=str)
def test_players_of_the_classic_deck_are_refused_on_another(name, rules):
    with pytest.raises(UnoError, match=r"classic deck alone.*use generalist"):
        agents.evaluate("random", name, rules, games=2)


def test_heuristic_v1_refuses_a_view_of_another_deck():
    game = Game("all_wild", 0)
    with pytest.raises(UnoError, match="heuristic_v2"):
        agents.load("heuristic_v1").act(game.view(game.current_player))
