"""Perfect recall: `information_state` and `draws`, and views that share their history."""

import pickle
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from lockstep import Lockstep
from positions import BLUE, GREEN, dealt, play, table
from promises import FIXTURES
from random_play import play_randomly, random_move, random_rules
from twin import Twin

from uno_env import BatchEnv, Game, Record, Rules, UnoError
from uno_env.envs.pool import LONG_LOG


class Witnessed(Twin):
    """The twin, with a list of what each seat has seen and done. It uses none of the engine's."""

    def __init__(self, rules, *arguments):
        self.memories = [[] for _ in range(rules.players)]
        super().__init__(rules, *arguments)

    def show(self, fact, seats=None):
        for seat in self.seats if seats is None else seats:
            self.memories[seat].append(fact)

    def show_hands(self, seats):
        for seat in seats:
            self.show(("holds", *self.hand(seat)), [seat])

    def step(self, action):
        is_secret = action == "pass" and self.question != "uno"
        self.show((self.player, action), [self.player] if is_secret else None)
        super().step(action)

    def _draw(self, seat, count):
        before_reshuffle = len(self.draw_pile)
        drawn = super()._draw(seat, count)
        if drawn:
            self.show((seat, "drew", len(drawn)))
            self.show(
                (*sorted(drawn[:before_reshuffle]), *sorted(drawn[before_reshuffle:])), [seat]
            )
        return drawn

    def _deal(self):
        self.show(("scores", *self.scores))
        shuffle = self.shuffle

        def and_turn_up(cards):
            self.shuffle, order = shuffle, shuffle(cards)
            self.show((self.dealer, order[self.rules.players * self.rules.hand_size]))
            return order

        self.shuffle = and_turn_up
        return super()._deal()

    def _deal_out(self, *arguments):
        super()._deal_out(*arguments)
        self.show_hands(self.seats)

    def _hand_over(self, receiver_of):
        super()._hand_over(receiver_of)
        self.show_hands(receiver_of)

    def _go_out(self, seat):
        super()._go_out(seat)
        self.show(("scores", *self.scores))

    def _challenge_succeeds(self, challenger):
        self.show(("shown", *self.hand(self.suspect)), [challenger])
        self.show(("bluff", self.was_bluff))
        return super()._challenge_succeeds(challenger)


def test_histories_share_an_information_state_exactly_when_they_look_the_same():
    rng, found = random.Random(0), Counter()
    decks = ["r1 r1 r2 g1 g2 wild +4", "r0 r7 r7 g7 r+2 +4 +4 g1 g1", "r1 r1 g1 rs rr g+2 +4 g2 g2"]
    for number in range(9):
        players = rng.choice([2, 2, 3])
        rules = random_rules(rng, players, 2 if number % 3 else 1, 12, deck=decks[number % 3])
        reward = "rank" if rules.ending == "last_left" else "win"
        texts, memories, worlds = {}, {}, defaultdict(set)
        for _ in range(100):
            pair = Lockstep(Game(rules, rng.getrandbits(63)), reward, Witnessed)
            for _ in range(16):
                if not pair.legal:
                    break
                seat = pair.twin.player
                text = pair.game.view(seat).information_state()
                memory = (seat, pair.twin.question, *pair.twin.memories[seat])
                assert texts.setdefault(memory, text) == text
                assert memories.setdefault(text, memory) == memory
                worlds[text].add(pair.game._orders)
                pair.step(random_move(rng, pair.legal, 0.3))
        found.update(states=len(texts), shared=sum(len(each) > 1 for each in worlds.values()))
    assert found["states"] > 1500 and found["shared"] > 150


def test_holding_one_card_and_drawing_another_differs_from_the_reverse():
    one = play(table("blue 1", GREEN, pile="blue 3, green 9"), "draw, draw").view(0)
    other = play(table("blue 3", GREEN, pile="blue 1, green 9"), "draw, draw").view(0)
    assert (one.hand, one.events) == (other.hand, other.events)
    assert (one.draws, other.draws) == (["blue 3"], ["blue 1"])
    assert one.information_state() != other.information_state()


def test_draws_are_in_order_and_a_penalty_is_sorted():
    pile = "yellow 9, green 9, red 9, yellow 1, green 3"
    game = table(BLUE, "red +2, green 1", pile=pile, draw_until_playable=True)
    play(game, "draw, pass, red +2")
    assert game.view(0).draws == ["yellow 9", "green 9", "red 9", "green 3", "yellow 1"]
    assert game.view(1).draws == []


def test_a_penalty_that_spans_a_reshuffle_keeps_the_two_piles_apart():
    options = {"deck": "r1 r2 r5 r+2 g1 g2 y9", "hand_size": 1, "reshuffle": "flip"}
    game = table("red +2, red 2", GREEN, pile="yellow 9", discards="red 1", **options)
    assert play(game, "red +2").view(1).draws == ["yellow 9", "red 1"]


def test_the_text_never_changes():
    options = {"deck": "r1 r2 r7 g1 g2 g3 g4 g5 b1 b2 wild +4", "seven_zero": True}
    game = dealt("red 7, red 1, green 1", "+4, red 2, green 2", top="wild", dealer=1, **options)
    play(game, "color red, red 7, swap 1, draw, +4 green, challenge, draw, pass")
    assert game.view(1).information_state().splitlines() == [
        "seat 1",
        "1 deal wild count=3 cards=[red 2, green 2, +4]",
        "0 color red",
        "0 play red 7",
        "0 swap target=1 cards=[red 1, green 1]",
        "1 draw count=1 cards=[green 3]",
        "0 play +4 green",
        "1 bluff_caught target=0 cards=[red 2, green 2]",
        "0 penalty count=4",
        "reshuffle count=2",
        "1 draw count=1 cards=[wild]",
        "1 pass",
        "now waiting direction=1 penalty=0 places=None",
    ]
    assert play(table("red 1", BLUE), "red 1").view(1).information_state().splitlines() == [
        "seat 1",
        "0 position red 5 direction=1 hand_sizes=[1, 2] discards=[] cards=[blue 1, blue 2]",
        "0 play red 1",
        "0 out scores=[3, 0]",
        "now over direction=1 penalty=0 places=[1, 2]",
    ]


def test_a_match_is_remembered_beyond_its_round():
    game = Game(Rules(hand_size=1, scoring="collect", target_score=100), seed=0)
    texts = [game.view(0).information_state() for _ in play_randomly(game, random.Random(0))]
    assert texts[-1].count(" deal ") > 2
    assert all(texts[-1].startswith(text.rpartition("now")[0]) for text in texts)
    assert [event.kind for event in game.view(0).events].count("deal") == 1


def test_views_share_their_history_and_still_keep_their_moment():
    game = Game(Rules(max_steps=2000), seed=0)
    views = [(game.view(0), game.view(0).information_state())]
    while not game.is_over:
        game.step("draw" if game.decision in ("turn", "penalty") else game.legal_actions()[-1])
        view = game.view(0)
        views += [(view, view.information_state() if len(views) % 500 == 0 else None)]
    assert len({id(view._log) for view, _ in views}) < 10
    assert all(view.information_state() == text for view, text in views if text)
    assert len(pickle.loads(pickle.dumps(views[0][0]))._log) < 20


def test_a_copy_has_a_history_of_its_own():
    game = table("red 1, red 2, red 3", GREEN)
    game.view(1)
    other = game.copy()
    views = play(game, "red 1").view(1), play(other, "red 2").view(1)
    assert [view.events[-1].card for view in views] == ["red 1", "red 2"]


def test_a_batch_gives_its_encoding_the_history_of_the_game():
    """The game outgrows the batch's ring, and is followed by another."""
    rules, views = Rules(players=3, max_steps=LONG_LOG + 100), []
    batch = BatchEnv(rules, 1, seed=4, encoding=lambda view: [len(views.append(view) or [])])
    game = Game(rules, seed=4)
    batch.reset()
    while not game.is_over:
        view, expected = views[-1], game.view(game.current_player)
        action = 60 if 60 in view.legal_actions else view.legal_actions[-1]
        game.step(action)
        batch.step([action])
    assert view.information_state() == expected.information_state()
    assert np.array_equal(view.observation(), expected.observation())
    assert views[-1].information_state().count("\n") < 5


def test_a_history_that_is_not_known_is_refused():
    batch = BatchEnv(num_games=1, seed=0)
    batch.reset()
    sample = table(BLUE, GREEN).view(0).sample(0)
    for view in (batch.game(0).view(0), sample.view(1)):
        with pytest.raises(UnoError, match="own history isn't known"):
            view.information_state()


def test_a_game_that_the_first_release_pickled_recalls_its_past():
    game = pickle.loads((FIXTURES / "pickles" / "match.pickle").read_bytes())
    again = Record.from_game(game).replay()
    assert game.view(0).information_state() == again.view(0).information_state()
    assert game.last_events == again.last_events
