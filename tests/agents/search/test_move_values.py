from itertools import permutations

import pytest

from uno_env import Game, Rules, UnoError, action_name, agents

HAND, UNSEEN = ["red 7", "blue 5", "green 5"], ["red 1", "blue 2", "green 7", "blue 9"]


def endgame(unseen=UNSEEN, rules="simple", **options):
    """Four cards are hidden: two in the other hand, and two in the draw pile."""
    hands, pile = [HAND, list(unseen[:2])], list(unseen[2:])
    return Game.from_position(rules, hands, "red 5", draw_pile=pile, rest="discards", **options)


def wins_after(game, action, player):
    game.step(action)
    while not game.is_over:
        game.step(player.act(game.view(game.current_player)))
    return game.places == [1, 2]


@pytest.mark.parametrize("policy", ["heuristic", "champion"])
def test_values_are_the_mean_over_every_way_the_hidden_cards_can_lie(policy):
    # Flipping the discards, unlike shuffling them, leaves no chance but the hidden cards.
    rules, player = Rules.preset("simple", reshuffle="flip"), agents.load(policy)
    view = endgame(rules=rules).view(0)
    values = agents.move_values(view, playouts=2000, policy=policy, belief="uniform")
    assert list(values) == [action_name(action) for action in view.legal_actions]
    for name, (value, (low, high)) in values.items():
        games = [same_view_with(view, order) for order in permutations(UNSEEN)]
        exact = sum(wins_after(game, name, player) for game in games) / len(games)
        assert low < value < high < low + 0.05
        assert value == pytest.approx(exact, abs=1.5 * (high - low))


def same_view_with(view, unseen):
    hands, pile = [HAND, list(unseen[:2])], list(unseen[2:])
    return Game.from_position(view.rules, hands, "red 5", draw_pile=pile, discards=view.discards)


def test_values_follow_from_the_view_and_the_seed_alone():
    def values(game, seed=0):
        return agents.move_values(game.view(0), seed, playouts=200)

    first = values(endgame())
    assert first == values(endgame(reward="points")) != values(endgame(), seed=1)
    assert first == values(same_view_with(endgame().view(0), UNSEEN[::-1]))


def test_going_out_is_a_sure_win_for_a_pair_but_not_yet_for_a_match():
    hands = [["red 1"], ["blue 1"], ["blue 2"], ["blue 3"]]
    for options, low, high in [({}, 1, 1), ({"scoring": "collect"}, 0.35, 0.7)]:
        game = Game.from_position(Rules(players=4, teams=True, **options), hands, "red 5")
        assert low <= agents.move_values(game.view(0), playouts=300)["red 1"].value <= high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"playouts": 1}, "playouts must be"),
        ({"playouts": 1_000_001}, "1,000,000"),
        ({"belief": "true"}, "Unknown belief"),
        ({"policy": "search"}, "can't take over"),
        ({"seed": -1}, "seed must be"),
        ({"view": endgame().view(1)}, "isn't to act"),
        ({"view": endgame()}, "View"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(UnoError, match=message):
        agents.move_values(**{"view": endgame().view(0), **options})
