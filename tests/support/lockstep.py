"""The engine and its twin playing one game side by side, compared after every move."""

from random_play import random_move
from twin import Twin

from uno_env import Game


class Lockstep:
    """The engine moves first, and the twin is then told how each of its shuffles came out."""

    def __init__(self, game, reward, twin_class=Twin):
        self.game, self.actions = game, game.rules.actions
        self.shuffles = 0
        self.twin = twin_class(game.rules, game.dealer, self.shuffle, reward)
        self.compare()

    def shuffle(self, cards):
        order = [self.game._catalog.cards[card] for card in self.game._orders[self.shuffles]]
        assert sorted(order) == sorted(cards), "the engine shuffled other cards"
        self.shuffles += 1
        return order

    def step(self, action):
        self.game.step(action)
        self.twin.step(self.actions[action])
        self.compare()

    def misbehave(self, rng):
        """Play a wrong card, talk, or now and then forfeit."""
        game, twin, kind = self.game, self.twin, rng.random()
        seat = rng.choice([seat for seat in twin.seats if twin.hand(seat)])
        wrong = rng.choice(sorted(set(range(len(self.actions))) - set(self.legal)))
        if kind < 0.6:
            game.step(wrong, illegal_action="penalty")
            twin.wrong_card()
        elif kind < 0.94:
            game.penalize(seat)
            twin.penalize(seat)
        elif kind < 0.97:
            game.forfeit(seat)
            twin.forfeit(seat)
        else:
            game.step(wrong, illegal_action="forfeit")
            twin.forfeit(twin.player)
        self.compare()

    def compare(self):
        game, twin = self.game, self.twin
        self.legal = game.legal_actions()
        assert self.legal == sorted(self.legal)
        assert sorted(self.actions[action] for action in self.legal) == sorted(twin.legal())
        assert self.shuffles == len(game._orders)
        assert game.is_over == twin.is_over
        assert game.scores == twin.scores
        assert all(abs(a - b) < 1e-9 for a, b in zip(game.rewards, twin.rewards, strict=True))
        assert (game.top_card, game.color, game.side) == (twin.top.name, twin.color, twin.side)
        assert (game.direction, game.draw_pile_size) == (twin.direction, len(twin.draw_pile))
        assert game.discards == [twin.faces[card].name for card in twin.discards]
        if "/" in twin.top_card:
            assert game.backs == [twin.backs(seat) for seat in twin.seats]
            on_top = [twin.idle_faces[card].name for card in twin.draw_pile[:1]]
            assert [game.pile_back] == (on_top or [None])
        for seat in twin.seats:
            assert game.hand(seat) == twin.hand(seat)
        if twin.is_over:
            assert (game.places, game.is_truncated) == (twin.places, twin.is_truncated)
            assert game.dealer == twin.dealer
        else:
            assert (game.current_player, game.decision) == (twin.player, twin.question)
            assert game.penalty == twin.penalty
            known = [twin.known_cards(twin.player, holder) for holder in twin.seats]
            assert game.view(twin.player).known_cards == known


def play_in_lockstep(rules, reward, rng, reluctance, mischief):
    """Play one random game on both. Return its moves, and the corners of the rules it reached."""
    pair = Lockstep(Game(rules, rng.getrandbits(63), reward=reward), reward)
    moves = 0
    while pair.legal:
        moves += 1
        if rng.random() < mischief:
            pair.misbehave(rng)
        else:
            pair.step(random_move(rng, pair.legal, reluctance))
    return moves, pair.twin.seen
