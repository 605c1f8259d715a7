from collections import Counter

import pytest

from uno_env import Game, Rules, UnoError, action_name, agents


def shares(agent, hand, rules="official"):
    """How often the agent takes each action, holding `hand` on a red 5."""
    view = Game.from_position(rules, [hand, ["green 1", "green 2"]], "red 5").view(0)
    agent = agents.load(agent)
    counts = Counter(action_name(agent.act(view)) for _ in range(3000))
    return pytest.approx({name: count / 3000 for name, count in counts.items()}, abs=0.03)


def wild(share, card="wild"):
    return {f"{card} {color}": share / 4 for color in ("red", "green", "blue", "yellow")}


def test_random_gives_each_physical_card_one_chance_and_never_bluffs():
    hand = ["red 1", "red 1", "blue 5", "wild", "+4", "green 9"]
    assert shares("random", hand) == {"red 1": 0.5, "blue 5": 0.25, **wild(0.25)}
    assert shares("random", ["red 1", "+4"], "simple") == {"red 1": 0.5, **wild(0.5, "+4")}
    assert shares("random", ["blue 1", "blue 2"]) == {"draw": 1}


def test_greedy_plays_its_dearest_card_and_names_its_longest_colour():
    assert shares("greedy", ["red 9", "red skip", "red +2"]) == {"red skip": 0.5, "red +2": 0.5}
    assert shares("greedy", ["red 9", "blue 1", "blue 1", "wild"]) == {"wild blue": 1}


def test_uniform_gives_each_legal_action_one_chance():
    expected = {"red 1": 1 / 6, "draw": 1 / 6, **wild(4 / 6, "+4")}
    assert shares("uniform", ["red 1", "red 1", "+4"]) == expected


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_the_eager_baselines_take_every_offer_but_a_challenge(name):
    rules = Rules(players=3, stacking="same", multi_play=True, jump_in=True, uno_call="catch")
    agent, decisions = agents.load(name), set()
    for seed in range(25):
        game = Game(rules, seed)
        while not game.is_over:
            view = game.view(game.current_player)
            action = action_name(agent.act(view))
            playable = [card for card in map(action_name, view.legal_actions) if " " in card]
            assert action != "challenge"
            if view.decision == "uno" or any(not card.startswith("+4") for card in playable):
                assert action not in ("draw", "pass")
                decisions.add(view.decision)
            game.step(action)
    assert decisions >= {"turn", "drawn", "penalty", "run", "jump_in", "uno"}


def test_a_script_follows_its_seed_and_wants_the_view_of_the_seat_to_act():
    game = Game.from_position("official", [["wild", "red 1"], ["green 1"]], "red 5")
    agent, view = agents.load("random", seed=3), game.view(0)
    first = [agent.act(view) for _ in range(20)]
    assert first != [agent.act(view) for _ in range(20)]
    agent.reset(3)
    assert first == [agent.act(view) for _ in range(20)]
    for wrong, message in [(game, "acts on a View"), (game.view(1), "isn't to act")]:
        with pytest.raises(UnoError, match=message):
            agent.act(wrong)


def test_greedy_stalls_against_itself_where_the_docs_say():
    rules = Rules.preset("spanish", players=8, draw_until_playable=True)
    assert agents.evaluate("greedy", "greedy", rules, games=400, workers=1).truncated > 40
    assert agents.evaluate("heuristic", "heuristic", rules, games=400, workers=1).truncated < 8
