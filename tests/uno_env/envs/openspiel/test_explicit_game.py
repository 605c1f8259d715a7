"""Explicit chance gives each outcome as often as the engine's own shuffles do."""

import itertools
import random
import re
from collections import Counter

import pytest
from random_play import random_move, random_rules
from scipy.stats import chisquare

from uno_env import Card, Game, Rules
from uno_env.game.explicit_game import ExplicitGame

DECK = "r1 r1 r2 r2 g1 g2 g3 wild +4"
SAMPLES = 500


def table(game):
    hands = tuple(tuple(game.hand(seat)) for seat in range(game.rules.players))
    return hands, tuple(game.events), game.current_player, game.decision, game.view(0).pile_back


def odds_of_tables(history, chance=1.0):
    if not history.outcomes:
        return Counter({table(history.game): chance})
    assert sum(history.outcomes.values()) == pytest.approx(1)
    found = Counter()
    for outcome, probability in history.outcomes.items():
        found += odds_of_tables(history.after(outcome), chance * probability)
    return found


def check_frequencies(history, games):
    odds, counts = odds_of_tables(history), Counter(map(table, games))
    assert len(odds) > 1 and counts.keys() <= odds.keys()
    expected = [chance * counts.total() for chance in odds.values()]
    assert chisquare([counts[key] for key in odds], expected).pvalue > 1e-4


@pytest.mark.parametrize(
    "options",
    [
        {"deck": "r1 r1 g1 wild +4 +4 g2", "hand_size": 2},
        {"deck": "red 1, red +2, red +2, green 1, green 1, +4", "hand_size": 1, "players": 3},
        {"deck": "no_mercy: 3x red 1, green 1, 2x red skip", "hand_size": 1, "opening": "number"},
        {"deck": "r1 r2 g1", "hand_size": 1, "new_cards": [Card("hunt", draw="to_color")]},
    ],
)
@pytest.mark.many_games
def test_the_cut_and_the_deal(options):
    rules = Rules(**options)
    games = (Game(rules, seed) for seed in range(2 * SAMPLES))
    check_frequencies(ExplicitGame.before_the_cut(rules), games)


@pytest.mark.parametrize(
    ("options", "hand", "discards", "move"),
    [
        ({}, ["red 1"], [], "draw"),
        ({"draw_until_playable": True}, ["red 1"], [], "draw"),
        ({"draw_until_playable": True}, ["red 1"], ["green 1", "green 2", "wild", "+4"], "draw"),
        ({"draw_four": "free"}, ["red 1", "+4"], [], "red +4"),
        ({"draw_four": "free"}, ["red 1", "+4"], ["green 1", "green 2", "wild"], "red +4"),
        (
            {"blank_cards": 1, "blank_effect": "shuffle_hands"},
            ["blank", "r1", "r1", "g1", "g2"],
            [],
            "r blank",
        ),
    ],
)
@pytest.mark.many_games
def test_a_move_that_takes_cards(options, hand, discards, move):
    rules = Rules(deck=DECK, hand_size=2, **options)

    def game(seed, *moves):
        game = Game.from_position(rules, [hand, ["red 2"]], "green 3", discards=discards, seed=seed)
        for each in moves:
            game.step(each)
        return game

    history = ExplicitGame(game(0), {}).after(rules._catalog.action_id(move))
    check_frequencies(history, (game(seed, move) for seed in range(SAMPLES)))


STORM = Card("storm", wild=True, draw=2, target="others")
HUNT = Card("hunt", wild=True, draw="to_color")
ROULETTE = Card("spin", wild=True, draw="roulette")
AIM = Card("aim", wild=True, draw=3, target="chosen")


@pytest.mark.parametrize(
    ("card", "options", "discards", "moves"),
    [
        (STORM, {}, ["green 2"], ["storm red"]),
        # The first to draw is put out, and the next one draws from those very cards.
        (STORM, {"mercy": 4}, ["green 2", "red 1"], ["storm red"]),
        (STORM, {"mercy": 4, "reshuffle": "flip"}, ["green 2"], ["storm red"]),
        (HUNT, {"draw_four": "free"}, ["green 2"], ["hunt red"]),
        (HUNT, {"draw_four": "free", "mercy": 4}, [], ["hunt red"]),
        (HUNT, {"challenge_penalty": 1}, [], ["hunt red", "challenge"]),
        (ROULETTE, {}, [], ["spin", "color red"]),
        (AIM, {}, [], ["aim red", "target 2"]),
    ],
)
@pytest.mark.many_games
def test_the_draws_of_invented_cards_have_the_odds_of_every_order(card, options, discards, moves):
    """The pile is laid out in each of its orders, and any reshuffle is left to the engine."""
    deck = "3x r1, r2, 3x g1, 2x g2, g3"
    rules = Rules(deck=deck, players=3, hand_size=1, new_cards=[card], **options)
    hands = [[card.name, "red 1"], ["red 2", "green 1"], ["green 1"]]
    pile = Counter(rules.cards) - Counter([*itertools.chain(*hands), *discards, "green 3"])

    def game(moves, order=(), seed=0):
        game = Game.from_position(rules, hands, "green 3", None, order, discards, seed=seed)
        for move in moves:
            game.step(move)
        return game

    history = ExplicitGame(game(moves[:-1]), {}).after(rules.actions.index(moves[-1]))
    orders = list(itertools.permutations(pile.elements()))
    games = [game(moves, order) for order in orders]
    if rules.reshuffle == "shuffle" and any("reshuffle" in str(each.events) for each in games):
        check_frequencies(history, (game(moves, seed=seed) for seed in range(SAMPLES)))
    else:
        shares = {key: count / len(games) for key, count in Counter(map(table, games)).items()}
        assert len(shares) > 1 and dict(odds_of_tables(history)) == pytest.approx(shares)


@pytest.mark.parametrize(
    "moves",
    [
        ["red flip"],
        ["wild +2 red"],
        ["red flip", "pink flip", "draw"],  # The first card comes back to the top.
        ["red flip", *["draw"] * 5],  # It is the last to be drawn.
        ["red +1", "draw", "red flip", "draw"],
    ],
)
def test_a_two_sided_card_keeps_its_place_once_a_face_of_it_has_shown(moves):
    rules = Rules.preset("flip", players=3, draw_four="free")
    own = ["red flip/pink 8", "red +1/pink 3", "wild +2/pink 2", "red 1/pink 3"]
    hands = [own, ["green 3/pink flip", "yellow 3/pink +5", "blue 9/orange 5"]]
    first, *others = (
        "blue 2/pink 6",
        "blue 3/teal 2",
        "blue 4/teal +5",
        "green 5/teal 4",
        "blue 8/teal 4",
    )
    oldest, top = "red 3/pink 7", "red 5/pink 2"
    rest = Counter(rules.cards) - Counter([*own, *hands[1], first, *others, oldest, top])
    hands.append(list(rest.elements()))

    def game(order):
        return Game.from_position(rules, hands, top, None, [first, *order], [oldest])

    def odds_after(history, moves, chance):
        if history.outcomes:
            parts = (
                odds_after(history.after(card), moves, chance * odds)
                for card, odds in history.outcomes.items()
            )
            return sum(parts, Counter())
        if not moves:
            return Counter({table(history.game): chance})
        return odds_after(history.after(rules.actions.index(moves[0])), moves[1:], chance)

    shares = Counter()
    for each in map(game, orders := list(itertools.permutations(others))):
        for move in moves:
            each.step(move)
        shares[table(each)] += 1 / len(orders)
    found = odds_after(ExplicitGame(game(others), {}), moves, 1.0)
    assert len(shares) > 1 and dict(found) == pytest.approx(dict(shares))


def test_every_card_of_flip_that_can_open_is_as_likely_and_then_the_pile_shows_a_back():
    rules = Rules.preset("flip", hand_size=1)
    history, names = ExplicitGame.before_the_cut(rules), rules._catalog.cards
    for step in [len(names), names.index("red 1/pink 3"), names.index("wild +2/pink 2")]:
        history = history.after(step)
    left = Counter(rules.cards) - Counter(["red 1/pink 3", "wild +2/pink 2"])
    openers = Counter({c: n for c, n in left.items() if not re.match(r"wild \+2|\w+ flip/", c)})
    for cards in openers, left - Counter(["red 5/pink 2"]):
        found = {names[card]: odds * cards.total() for card, odds in history.outcomes.items()}
        assert found == pytest.approx(dict(cards))
        history = history.after(names.index("red 5/pink 2" if cards is openers else "wild/teal 3"))
    assert not history.outcomes and history.game.view(0).pile_back == "teal 3"


def test_a_flipped_pile_leaves_nothing_to_chance():
    rules = Rules(deck=DECK, hand_size=2, reshuffle="flip", drawn_card="optional")
    game = Game.from_position(rules, [["red 1"], ["red 2"]], "green 3", rest="discards")
    history = ExplicitGame(game.copy(), {})
    for _ in range(8):
        action = game.legal_actions()[-1]
        game.step(action)
        history = history.after(action)
        assert not history.outcomes and table(history.game) == table(game)
    assert sum(game.hand_sizes) > 4


@pytest.mark.parametrize("any_deck", [False, True])
def test_under_any_rules_the_steps_alone_decide_the_game(any_deck):
    """The same steps are taken twice, the second time with all that is open shuffled anew."""
    rng, checked = random.Random(0), 0
    for _ in range(12):
        rules = random_rules(rng, max_steps=40, any_deck=any_deck, target_score=20)
        history = twin = ExplicitGame.before_the_cut(rules)
        for _ in range(300):
            assert twin.outcomes == pytest.approx(history.outcomes)
            if history.outcomes:
                assert sum(history.outcomes.values()) == pytest.approx(1)
                [step] = rng.choices(list(history.outcomes), list(history.outcomes.values()))
            else:
                assert table(twin.game) == table(history.game)
                if history.game.is_over:
                    break
                step, checked = random_move(rng, history.game.legal_actions()), checked + 1
                state = twin.game._states[0]
                state["stream"] = rng.getrandbits(63)
                if rules.reshuffle != "flip":
                    end = max(state["draw_size"] - rules._catalog.is_two_sided, 0)
                    rng.shuffle(state["draw_pile"][int(state["bottom_is_seen"]) : end])
            history, twin = history.after(step), twin.after(step)
    assert checked > 100
