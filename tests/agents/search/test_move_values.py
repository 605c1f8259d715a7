from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest

from uno_env import Game, Rules, UnoError, action_name, agents
from uno_env.agents.search.playouts import LIKELY, Playouts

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
        assert low <= value <= high and low < high < low + 0.05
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
    ("options", "scores"),
    [
        ({"players": 3, "scoring": "lowest", "clockwise": False}, [10, 35, 20]),
        ({"players": 4, "scoring": "collect", "teams": True}, [0, 40, 0, 40]),
        ({"scoring": "collect", "max_steps": 14}, [30, 0]),
    ],
)
def test_drawing_a_matchs_later_rounds_gives_what_playing_them_does(options, scores):
    rules = Rules(hand_size=2, target_score=60, **options)
    hands = [["red 1", "blue 5"], *([f"green {n}", f"blue {n}"] for n in range(1, rules.players))]
    game = Game.from_position(rules, hands, "red 5")
    game._states["scores"][0, : rules.players] = scores
    view = game.view(0)
    whole = Playouts(rules, [agents.load("heuristic")], [0] * rules.players)
    wins = whole.wins(view._states, np.array(view.legal_actions), LIKELY, 1, range(4000), 0)
    values = [value for value, _ in agents.move_values(view, playouts=2000).values()]
    assert values == pytest.approx(wins.mean(axis=0), abs=0.045)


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


def exact_value(game, policy, seat):
    """The seat's share of the win, over all that the policy may do. No card is left to chance."""
    if game.is_over:
        return (game.places[seat] == 1) / game.places.count(1)
    value = 0.0
    for name, probability in policy.probabilities(game.view(game.current_player)).items():
        if probability:
            branch = game.copy()
            branch.step(name)
            value += probability * exact_value(branch, policy, seat)
    return value


@pytest.mark.parametrize("name", ["heuristic", "uniform"])
def test_on_tiny_values_are_the_exact_ones(name):
    """Every first turn with a choice, where each way that the hidden cards can lie is as likely."""
    rules, policy, checked = Rules.preset("tiny"), agents.load(name), []
    deals = defaultdict(list)
    for cards in set(permutations(rules.cards)):
        top, own, other, pile = cards[0], list(cards[1:3]), list(cards[3:5]), list(cards[5:])
        if top.startswith("red") and own == sorted(own):
            deals[top, *own].append(Game.from_position(rules, [own, other], top, draw_pile=pile))
    for games in deals.values():
        view = games[0].view(0)
        if len(view.legal_actions) < 2:
            continue
        values = agents.move_values(view, playouts=2000, policy=policy, belief="uniform")
        for move, (value, (low, high)) in values.items():
            branches = [game.copy() for game in games]
            for branch in branches:
                branch.step(move)
            exact = sum(exact_value(branch, policy, 0) for branch in branches) / len(games)
            assert value == pytest.approx(exact, abs=0.05)
            checked.append((exact, low <= exact <= high))
    assert len(checked) > 30 and len({exact for exact, _ in checked}) > 2
    assert sum(is_held for _, is_held in checked) > 0.8 * len(checked)
