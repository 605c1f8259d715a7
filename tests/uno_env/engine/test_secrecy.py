"""Nothing hidden leaks: games that differ only in what a seat can't know look the same to it.

A game is played while following each physical card. The cards that one seat never saw are then
mixed up, and the second game is steered through the same public moves. What is public is decided
here and by the twin, never by the engine's own events.
"""

import pickle
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from lockstep import ACTION_IDS, Lockstep
from positions import BLUE, GREEN, play, snapshot, table
from random_play import random_move, random_rules
from twin import ACTIONS, ways_to_play

from uno_env import Game, Rules
from uno_env.cards import card_id
from uno_env.encodings import LAYOUTS
from uno_env.encodings.observe import built_in_encoder, observe_one
from uno_env.game.game import RawView

# Whether these are asked depends on a hand, so nobody else may notice a `pass`.
PRIVATE_QUESTIONS = ("drawn", "run", "jump_in")


def appearance(game, seat):
    """All that reaches a seat, down to the bytes of its view."""
    view = game.view(seat)
    looks = {**snapshot(view), "text": str(view), "bytes": pickle.dumps(RawView(view))}
    looks["history"] = view.to_dict(), view.information_state()
    looks["sample"] = snapshot(view.sample(0))
    for name, layout in LAYOUTS.items():
        # The environments encode the whole state, not a view with the secrets already erased.
        out, mask = np.empty(layout.size, np.float32), np.empty(82, np.int8)
        observe_one(game._states, seat, built_in_encoder(name).code, out, mask)
        looks[name] = out.tobytes(), mask.tobytes(), view.observation(name).tobytes()
    return looks


class Card(str):
    """One physical card. `label` is what is printed on it in the second game."""

    label = None
    was_seen = False


class Followed(Lockstep):
    """A game in which every card that the observer sees is marked."""

    def __init__(self, game, observer):
        self.observer, self.orders, self.packs = observer, [], []
        super().__init__(game, "rank" if game.rules.ending == "last_left" else "win")

    def shuffle(self, cards):
        # A deal or the discards make new cards. Pooled hands keep theirs.
        self.packs.append([])
        by_name = defaultdict(list)
        for card in cards:
            if not isinstance(card, Card):
                card = Card(card)
                self.packs[-1].append(card)
            by_name[card].append(card)
        self.orders.append([by_name[name].pop() for name in super().shuffle(cards)])
        return list(self.orders[-1])

    def step(self, action):
        twin = self.twin
        seen = [
            card
            for card in twin.hands[twin.player].cards
            if ACTIONS[action] in ways_to_play([card])
        ]
        if ACTIONS[action] == "challenge" and twin.player == self.observer:
            seen = twin.hands[twin.suspect].cards
        for card in [*seen, twin.top, *twin.hands[self.observer].cards]:
            if isinstance(card, Card):
                card.was_seen = True
        super().step(action)

    def with_unseen_cards_mixed(self, dealer, rng):
        for pack in self.packs:
            unseen = [card for card in pack if not card.was_seen]
            for card, label in zip(unseen, rng.sample(unseen, len(unseen)), strict=True):
                card.label = label
        orders = [bytes(card_id(card.label or card) for card in order) for order in self.orders]
        return Game._scripted(self.game.rules, dealer, orders)


def public_facts(twin, observer):
    return (
        (twin.player, twin.question, twin.top, twin.color, twin.penalty, twin.dealer),
        ([len(hand.cards) for hand in twin.hands], twin.hand(observer), list(twin.scores)),
    )


def is_private_offer(twin, observer):
    return not twin.is_over and twin.question in PRIVATE_QUESTIONS and twin.player != observer


def compare_two_worlds(rules, rng, differences):
    """Compare at each of the observer's decisions, and count what differed behind the scenes."""
    observer, game = rng.randrange(rules.players), Game(rules, rng.getrandbits(63))
    first, dealer = Followed(game, observer), game.dealer
    public_moves, declined = [], Counter()
    for _ in range(rng.choice([10, 30, rules.max_steps])):
        if game.is_over:
            break
        twin, action = first.twin, random_move(rng, first.legal, 0.3)
        if is_private_offer(twin, observer) and ACTIONS[action] == "pass":
            declined[twin.question] += 1
        else:
            before = game.copy() if twin.player == observer else None
            bluff = twin.suspect is not None and twin.was_bluff
            public_moves.append((public_facts(twin, observer), action, before, +declined, bluff))
        at_stake = twin.suspect is not None and twin.player == observer
        first.step(action)
        if at_stake and rng.random() < 0.5:
            break  # Stop while the cards that decide a bluff are still unseen.

    second = Lockstep(first.with_unseen_cards_mixed(dealer, rng), first.twin.reward)
    twin, declined = second.twin, Counter()
    for facts, action, before, declined_at_first, bluff_at_first in public_moves:
        while is_private_offer(twin, observer) and public_facts(twin, observer) != facts:
            if "pass" not in twin.legal():
                return
            declined[twin.question] += 1
            second.step(ACTION_IDS["pass"])
        if action not in second.legal or public_facts(twin, observer) != facts:
            return  # The mixed cards have changed something that all can see.
        if before:
            assert appearance(second.game, observer) == appearance(before, observer)
            differences["decisions"] += 1
            differences.update(q for q in PRIVATE_QUESTIONS if declined[q] != declined_at_first[q])
            differences["bluff"] += bluff_at_first != (twin.suspect is not None and twin.was_bluff)
            differences["known cards"] += any(before.view(observer).known_cards[observer - 1])
        if ACTIONS[action] == "challenge" and bluff_at_first != twin.was_bluff:
            return
        second.step(action)


@pytest.mark.many_games
def test_whole_games_look_the_same_when_unseen_cards_are_mixed():
    rng, differences = random.Random(0), Counter()
    for _ in range(200):
        players, hand_size = rng.choice([2, 2, 3, 4, 6]), rng.choice([2, 7, 7, "most"])
        compare_two_worlds(random_rules(rng, players, hand_size, max_steps=150), rng, differences)
    for _ in range(400):  # With few cards in hand, one of them decides whether a +4 is a bluff.
        compare_two_worlds(Rules(hand_size=4, max_steps=8), rng, differences)
    assert differences["decisions"] > 2000
    for secret in [*PRIVATE_QUESTIONS, "bluff", "known cards"]:
        assert differences[secret] >= 5, secret


MINE = "red 3, red 4, red 6"


@pytest.mark.parametrize(
    ("one_world", "another"),
    [
        pytest.param(
            lambda: play(table(MINE, BLUE, pile="green 9"), "red 3, draw"),
            lambda: play(table(MINE, BLUE, pile="red 9"), "red 3, draw, pass"),
            id="drew an unplayable card or kept a playable one",
        ),
        pytest.param(
            lambda: play(table(MINE, "red 1, blue 2", multi_play=True), "red 3, red 1"),
            lambda: play(table(MINE, "red 1, blue 1", multi_play=True), "red 3, red 1, pass"),
            id="had no run or declined one",
        ),
        pytest.param(
            lambda: play(table(MINE, "blue 3, blue 1", jump_in=True), "red 3, blue 3"),
            lambda: play(table(MINE, "blue 3, red 3", jump_in=True), "red 3, pass, blue 3"),
            id="could not jump in or chose not to",
        ),
        pytest.param(
            lambda: play(table(MINE, "+4, blue 1"), "red 3, +4 blue"),
            lambda: play(table(MINE, "+4, red 1"), "red 3, +4 blue"),
            id="was honest or bluffed",
        ),
        pytest.param(
            lambda: play(table(MINE, "+4, blue 1", GREEN), "red 3, +4 blue, challenge"),
            lambda: play(table(MINE, "+4, green 9", GREEN), "red 3, +4 blue, challenge"),
            id="showed somebody else one hand or another",
        ),
    ],
)
def test_a_seat_cannot_tell_whether_an_opponent(one_world, another):
    assert appearance(one_world(), 0) == appearance(another(), 0)
