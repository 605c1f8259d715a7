"""What the `cards` encoding says, on any deck."""

import random
from collections import Counter

import numpy as np
import pytest
from random_play import play_randomly, random_rules

from uno_env import Card, Game, Rules, UnoError
from uno_env.encodings import CARD_MOVE, CARD_TRAITS, CARDS, LAYOUTS
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.encodings.observe import built_in_encoder, default_encoding, observe_one
from uno_env.engine.faces import WIDE_ROOM

NEXT, PREVIOUS, ACROSS, OWN = range(4)
NAMES = [f"{first}{second}x" for first in "kmnpq" for second in "aeu"][:14]


def fields_of(game, seat=0):
    return CARDS.split(game.view(seat).observation("cards"))


def moves_of(view):
    """By the name of each action that has a link: its row's fields, and its colour."""
    fields, moves = CARDS.split(view.observation("cards")), {}
    for action in np.flatnonzero(fields["links"]):
        row, color = divmod(round(fields["links"][action] * 256) - 1, 5)
        move = CARD_MOVE.split(fields["moves"][row])
        moves[view.rules.actions[action]] = CARD_TRAITS.split(move["traits"]) | move, color
    return moves


def count(squashed, half):
    return np.round(half * squashed / (1 - squashed), 2).tolist()


def check_moves(view):
    """Each legal action, and no other, leads to what its card does and to the colour after it."""
    catalog, moves = view.rules._catalog, moves_of(view)
    side = int(view._states["side"][0])
    assert list(moves) == [view.rules.actions[action] for action in view.legal_actions]
    cards = {play: face.card for face in catalog.faces[side] for play in catalog.plays(face, side)}
    for name, (move, color) in moves.items():
        named = [at for at, each in enumerate(catalog.colors[side]) if each in name.split()]
        assert [color] == (named or [4])
        assert (move["is_draw"], move["is_pass"]) == (name == "draw", name == "pass")
        assert bool(move["held"]) == (name in cards)
        if card := cards.get(name):
            shown = [move[key] for key in ("wild", "reverse", "discards", "flips", "others")]
            flags = [card.wild, card.reverse, card.discard_color, card.flips]
            assert shown == [*flags, card.target == "others"]
            assert count(move["draw"], 4) == {"to_color": 4, "roulette": 0}.get(
                card.draw, card.draw
            )
            assert round(move["points"] * 100) == card.points


def test_it_is_right_on_any_deck_and_shows_nothing_that_a_view_hides():
    rng, code = random.Random(0), built_in_encoder("cards").code
    ever_set, out = np.zeros(CARDS.size, bool), np.empty(CARDS.size, np.float32)
    tables = [Rules.preset("flip", players=size, max_steps=150) for size in (2, 4)]
    tables += [random_rules(rng, any_deck=True, max_steps=40) for _ in range(40)]
    for seed, rules in enumerate(tables):
        game, mask = Game(rules, seed), np.empty(len(rules.actions), np.int8)
        for _ in play_randomly(game, rng):
            seat = rng.choice([game.current_player, rng.randrange(rules.players)])
            view = game.view(seat)
            observe_one(game._states, seat, code, out, mask)
            assert np.array_equal(out, view.observation("cards"))
            assert (out >= 0).all() and (out <= CARDS.high).all()
            ever_set |= out > 0
            check_moves(view)
    assert [name for name, values in CARDS.split(ever_set).items() if not values.any()] == []


def test_it_counts_what_the_view_says():
    rng = random.Random(1)
    for seed in range(12):
        rules = Rules.preset(rng.choice(["no_mercy", "party"]), players=3, max_steps=60)
        game, colors = Game(rules, seed), rules._catalog.colors[0]
        for _ in play_randomly(game, rng):
            view = game.view(game.current_player)
            fields = CARDS.split(view.observation("cards"))
            known = [
                cards if seat != view.seat else [] for seat, cards in enumerate(view.known_cards)
            ]
            unseen = Counter(rules.cards) - Counter([*view.hand, *view.discards, view.top_card])
            unseen -= Counter(card for cards in known for card in cards)

            def by_color(cards, colors=colors):
                return [sum(card.startswith(color) for card in cards) for color in colors]

            assert count(fields["hand"], 3) == by_color(view.hand)
            shares = np.array(by_color(list(unseen.elements()))) / max(unseen.total(), 1)
            if all(view.hand_sizes):
                assert np.allclose(fields["unseen"], shares, atol=1e-6)
                for role, step in ((NEXT, 1), (PREVIOUS, -1)):
                    seat = (view.seat + step * view.direction) % 3
                    assert count(fields["holds"][:, role], 1) == by_color(known[seat])
                    assert count(fields["hand_sizes"][role], 7) == view.hand_sizes[seat]


def test_no_move_is_lost_among_the_most_that_can_be_legal():
    wilds = [Card(name, wild=True, skip=1 + index % 9) for index, name in enumerate(NAMES)]
    rules = Rules.preset("no_mercy", mercy=0, blank_cards=1, new_cards=wilds, voluntary_draw=True)
    hand = [card for card in dict.fromkeys(rules.cards) if card[:3] not in ("gre", "blu", "yel")]
    hand += ["green 5", "blue 5", "yellow 5"]
    view = Game.from_position(rules, [hand, ["green 1"]], "red 5").view(0)
    assert len(view.legal_actions) == 93
    check_moves(view)

    penalties = [Card(name, draw=2 + index) for index, name in enumerate(NAMES)]
    rules = Rules.preset("no_mercy", mercy=0, new_cards=penalties)
    hand = [card for card in dict.fromkeys(rules.cards) if "+" in card or card[-3:] in NAMES]
    game = Game.from_position(rules, [["red +2", "red 1"], hand], "red 5")
    game.step("red +2")
    assert len(game.legal_actions()) == 77
    check_moves(game.view(1))
    assert WIDE_ROOM.actions == MOST_ACTIONS


def test_a_card_looks_the_same_in_any_deck_and_by_any_name():
    def traits(rules, card):
        game = Game.from_position(rules, [[card, "red 1"], ["green 1"]], "red 5")
        return moves_of(game.view(0))[card][0]["traits"].tolist()

    twin = Rules(new_cards=[Card("zap", draw=2)])
    assert traits("official", "red +2") == traits("no_mercy", "red +2") == traits(twin, "red zap")
    assert traits("official", "red 7") != traits("party", "red 7")


def test_a_move_tells_whom_it_meets():
    hands = [["red skip", "red reverse", "red 1", "+4"], ["blue 1"], ["blue 2", "blue 3"]]
    hands.append(["green 1", "green 2", "green 3", "green 4"])
    moves = moves_of(Game.from_position(Rules(players=4, teams=True), hands, "red 5").view(0))
    shown = {
        name: [move[key] for key in ("aim_closeness", "turn_closeness", "bluff")]
        for name, (move, _) in moves.items()
    }
    assert shown["red 1"] == [1, 1, 0]
    assert shown["red skip"] == [1, 0.5, 0]
    assert shown["red reverse"] == [0.25, 0.25, 0]
    assert shown["+4 blue"] == [1, 0.5, 1]


def test_backs_tell_the_fronts_that_are_left():
    # `pink 3` is on a red 1 and a red +1, and `orange 5` on a green 1 and a blue 9.
    hands = [["blue 9/orange 5", "red 2/orange reverse"], ["red 1/pink 3", "green 1/orange 5"]]
    fields = fields_of(Game.from_position("flip", hands, "red 5/pink 2"))
    assert count(fields["holds"][:, NEXT], 1) == [1, 1, 0, 0]
    assert count(fields["holds_draw"][:, NEXT], 4) == [0.5, 0, 0, 0]
    hands[0][0] = "blue 9/purple flip"
    fields = fields_of(Game.from_position("flip", hands, "red 5/pink 2"))
    assert count(fields["holds"][:, NEXT], 1) == [1, 0.5, 0.5, 0]
    # A Flip would turn up the pink 2.
    assert count(fields["backs"][:, 4], 1) == [0, 1]


def test_each_new_option_shows():
    options = [{}, {"stacking": "at_least"}, {"reshuffle": "never"}, {"opening": "number"}]
    options += [{"last_card": "no_wild"}, {"last_card": "number"}, {"mercy": 20}, {"mercy": 25}]
    shown = {fields_of(Game(Rules(**each), 0))["more_rules"].tobytes() for each in options}
    assert len(shown) == len(options)


@pytest.mark.parametrize("name", sorted(LAYOUTS.keys() - {"cards"}))
def test_the_other_encodings_are_for_the_classic_deck(name):
    classic, flip = Rules.preset("tiny"), Rules.preset("flip")
    assert (default_encoding([classic]), default_encoding([classic, flip])) == ("standard", "cards")
    assert Game(flip, 0).view(0).observation().shape == CARDS.shape
    with pytest.raises(UnoError, match="Use the encoding 'cards'"):
        Game(flip, 0).view(0).observation(name)
