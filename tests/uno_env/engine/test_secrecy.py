"""Nothing hidden leaks: games that differ only in what a seat can't know look the same to it.

A game is played while following each physical card. The cards that one seat never saw are then
mixed up, and the second game is steered through the same public moves. What is public is decided
here and by the twin, never by the engine's own events.
"""

import pickle
import random
from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pytest
from lockstep import Lockstep
from positions import BLUE, GREEN, all_cards, draw_pile, play, snapshot, table, whole_hand
from random_play import play_randomly, random_move, random_rules
from twin import Twin

from uno_env import Game, Rules
from uno_env.encodings import LAYOUTS
from uno_env.encodings.observe import built_in_encoder, observe_one
from uno_env.game.game import RawView

# Whether these are asked depends on a hand, so nobody else may notice a `pass`.
PRIVATE_QUESTIONS = ("drawn", "run", "jump_in")
BOTH_SIDES = frozenset(["light", "dark"])
MANY_DRAW_FOURS = Rules(deck="red 1-3, green 1-3, blue 1-3, 4x +4", hand_size=3, max_steps=3)


def appearance(game, seat):
    """All that reaches a seat, down to the bytes of its view."""
    view = game.view(seat)
    looks = {**snapshot(view), "text": str(view), "bytes": pickle.dumps(RawView(view))}
    looks["history"] = view.to_dict(), view.information_state()
    looks["sample"] = snapshot(view.sample(0))
    for name, layout in LAYOUTS.items():
        if name != "cards" and not game.rules._fits_classic:
            continue
        # The environments encode the whole state, not a view with the secrets already erased.
        out, mask = np.empty(layout.size, np.float32), np.empty(len(game.rules.actions), np.int8)
        observe_one(game._states, seat, built_in_encoder(name).code, out, mask)
        looks[name] = out.tobytes(), mask.tobytes(), view.observation(name).tobytes()
    return looks


class Card(str):
    """One physical card. `label` is what is printed on it in the second game."""

    label = None
    sides_seen = frozenset()

    def as_seen(self):
        faces = self.split("/")
        return "light" in self.sides_seen and faces[0], "dark" in self.sides_seen and faces[-1]


def see(cards, sides=BOTH_SIDES):
    for card in cards:
        card.sides_seen |= sides


class Watched(Twin):
    """The twin, marking each face that the observer sees before the card can move on."""

    def __init__(self, observer, *arguments):
        self.observer = observer
        super().__init__(*arguments)

    def look(self):
        see([*self.hands[self.observer].cards, self.top_card])
        if "/" in self.top_card:
            for cards in [*(hand.cards for hand in self.hands), *self.aside.values()]:
                see(cards, BOTH_SIDES - {self.side})
            see(self.draw_pile[:1], BOTH_SIDES - {self.side})

    def _tell(self, action):
        super()._tell(action)
        self.look()

    def _draw(self, seat, amount):
        self.look()
        drawn = super()._draw(seat, amount)
        self.look()
        return drawn

    def _put_down(self, seat, *arguments):
        held = list(self.hands[seat].cards)
        super()._put_down(seat, *arguments)
        gone = Counter(held) - Counter(self.hands[seat].cards)
        see(card for card in held if card in gone)

    def _show_to_all(self, seat, cards):
        see(cards)
        super()._show_to_all(seat, cards)

    def _put_out(self, seat):
        self.look()
        if self.top.symbol.draw == "roulette":
            see(self.hands[seat].cards)
        super()._put_out(seat)

    def _challenge_succeeds(self, challenger):
        if challenger == self.observer:
            see(self.hands[self.suspect].cards)
        return super()._challenge_succeeds(challenger)


class Followed(Lockstep):
    """A game whose cards are told apart, so that those which weren't seen can change places."""

    def __init__(self, game, observer):
        self.orders, self.packs = [], []
        reward = "rank" if game.rules.ending == "last_left" else "win"
        super().__init__(game, reward, partial(Watched, observer))

    def shuffle(self, cards):
        # A shuffle makes new cards of those that were seen. The others may yet be mixed.
        self.packs.append([])
        by_name = defaultdict(list)
        for card in cards:
            if not isinstance(card, Card) or card.sides_seen == BOTH_SIDES:
                card = Card(card)
                self.packs[-1].append(card)
            by_name[card].append(card)
        self.orders.append([by_name[name].pop() for name in super().shuffle(cards)])
        return list(self.orders[-1])

    def with_unseen_cards_mixed(self, dealer, rng):
        for pack in self.packs:
            alike = defaultdict(list)
            for card in pack:
                alike[card.as_seen()].append(card)
            for cards in alike.values():
                for card, label in zip(cards, rng.sample(cards, len(cards)), strict=True):
                    card.label = label
        card_id = self.game._catalog.card_id
        orders = [bytes(card_id(card.label) for card in order) for order in self.orders]
        return Game._scripted(self.game.rules, dealer, orders)


def public_facts(twin, observer):
    return (
        (twin.player, twin.question, twin.top_card, twin.color, twin.penalty, twin.dealer),
        ([len(hand.cards) for hand in twin.hands], list(twin.scores), list(twin.discards)),
        (list(twin.hands[observer].cards), [twin.backs(seat) for seat in twin.seats]),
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
        if is_private_offer(twin, observer) and rules.actions[action] == "pass":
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
            second.step(rules.actions.index("pass"))
        if action not in second.legal or public_facts(twin, observer) != facts:
            return  # The mixed cards have changed something that all can see.
        if before:
            assert appearance(second.game, observer) == appearance(before, observer)
            differences["decisions"] += 1
            differences[rules._catalog.edition] += snapshot(second.game) != snapshot(before)
            differences.update(q for q in PRIVATE_QUESTIONS if declined[q] != declined_at_first[q])
            differences["bluff"] += bluff_at_first != (twin.suspect is not None and twin.was_bluff)
            differences["known cards"] += any(before.view(observer).known_cards[observer - 1])
        if rules.actions[action] == "challenge" and bluff_at_first != twin.was_bluff:
            return
        second.step(action)


@pytest.mark.many_games
def test_whole_games_look_the_same_when_unseen_cards_are_mixed():
    rng, differences = random.Random(0), Counter()
    for _ in range(120):
        players, hand_size = rng.choice([2, 2, 3, 4, 6]), rng.choice([2, 7, 7, "most"])
        compare_two_worlds(random_rules(rng, players, hand_size, max_steps=150), rng, differences)
    for _ in range(400):  # With few cards in hand, one of them decides whether a +4 is a bluff.
        compare_two_worlds(MANY_DRAW_FOURS, rng, differences)
    assert differences["decisions"] > 1200
    for secret in [*PRIVATE_QUESTIONS, "bluff", "known cards"]:
        assert differences[secret] >= 5, secret


@pytest.mark.many_games
def test_games_of_any_deck_look_the_same_when_unseen_cards_are_mixed():
    rng, differences = random.Random(0), Counter()
    for _ in range(120):
        rules = random_rules(rng, rng.choice([2, 3, 4]), max_steps=60, any_deck=True)
        compare_two_worlds(rules, rng, differences)
    for secret in ["classic", "flip", "no_mercy", "all_wild", "known cards"]:
        assert differences[secret] >= 20, secret


@pytest.mark.many_games
def test_a_sample_of_any_deck_agrees_with_all_that_the_seat_has_seen():
    rng, checked = random.Random(0), Counter()
    for number in range(60):
        rules = random_rules(
            rng, max_steps=80, any_deck=True, **{"deck": "flip"} if number % 2 else {}
        )
        game = Game(rules, number)
        for _ in play_randomly(game, rng):
            if rng.random() < 0.8:
                continue
            view = game.view(game.current_player)
            sample = view.sample(rng.getrandbits(63))
            assert all_cards(sample) == Counter(rules.cards)
            assert snapshot(sample.view(view.seat)) == snapshot(view)
            assert [len(sample.hand(seat)) for seat in range(rules.players)] == game.hand_sizes
            if rules.deck == "flip":
                assert backs_on_show(sample) == backs_on_show(game)
                checked[game.side] += 1
    assert min(checked["light"], checked["dark"]) > 30


def backs_on_show(game):
    """Read from the cards themselves. After a Flip, the pile's last card was once its first."""
    up, pile = game.side == "dark", draw_pile(game)
    hands = [whole_hand(game, seat).elements() for seat in range(game.rules.players)]
    kinds = [event.kind for event in game.events if event.kind in ("flip", "reshuffle")]
    bottom = [card.split("/")[up] for card in pile[-1:] if kinds[-1:] == ["flip"]]
    return bottom, [sorted(card.split("/")[not up] for card in held) for held in [*hands, pile[:1]]]


def test_a_back_is_sampled_with_each_front_that_it_may_have():
    view = table("red 7", "red 1/pink 3", top="red 5", preset="flip").view(0)
    fronts = Counter(view.sample(seed).hand(1)[0] for seed in range(400))
    assert set(fronts) == {"red 1", "red +1"} and min(fronts.values()) > 150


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
        pytest.param(
            lambda: table(MINE, "red 1/pink 3", pile="red 8/teal 7", preset="flip"),
            lambda: table(MINE, "red +1/pink 3", pile="red reverse/teal 7", preset="flip"),
            id="holds one front or another behind a back",
        ),
        pytest.param(
            lambda: play(
                table("red 3, red 4", BLUE, "red 7", pile="blue 9, green 9", mercy=3, hand_size=1),
                "red 3, draw, draw",
            ),
            lambda: play(
                table(
                    "red 3, red 4",
                    "blue 4, blue 5",
                    "red 7",
                    pile="red 9, green 9",
                    mercy=3,
                    hand_size=1,
                ),
                "red 3, draw, draw",
            ),
            id="was put out with one hand or another",
        ),
    ],
)
def test_a_seat_cannot_tell_whether_an_opponent(one_world, another):
    assert appearance(one_world(), 0) == appearance(another(), 0)
