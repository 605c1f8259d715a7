"""Our agents at the table of an engine with other habits. `benchmarks/programs.py` plays more."""

import io
import random
from collections import Counter
from itertools import chain

import pytest
from other_engine import DECK, Bridge, Clumsy, Table
from rebuilding import assert_same

from uno_env import View, agents, encodings
from uno_env.agents.external import protocol


class Inspector:
    """Plays as another agent does, but challenges. It holds each view against the real cards."""

    def __init__(self, name):
        self.agent, self.table = agents.load(name), None
        self.views = self.challenges = 0

    def reset(self, seed):
        self.agent.reset(seed)

    def act(self, view):
        table, self.views = self.table, self.views + 1
        assert (view.draw_pile_size, view.discards) == (len(table.pile), table.discards[:-1])
        assert view.hand_sizes == list(map(len, table.hands))
        assert sum(map(len, view.known_cards)) == len(view.hand)
        hidden = Counter(DECK) - Counter(table.hands[view.seat] + table.discards)
        fields = encodings.STANDARD.split(view.observation())
        assert 2 * (fields["unseen"].sum() + fields["unseen_wild"].sum()) == hidden.total()
        assert 2 * fields["unseen"][0, 1] == hidden["red 1"]
        game = view.sample(self.views)
        hands = [game.hand(seat) for seat in range(len(table.hands))]
        assert list(map(len, hands)) == view.hand_sizes and game.draw_pile_size == len(table.pile)
        assert Counter(chain(*hands, table.discards)) <= Counter(DECK)
        if self.views == 20:
            assert_same(View.from_dict(view.to_dict()), view)
        if view.decision == "penalty":
            self.challenges += 1
            return "challenge"
        return self.agent.act(view)


def bridge_to(agent, checked):
    """The lines go through a buffer that the protocol's end reads only when it is asked."""
    lines = []

    class Input(io.RawIOBase):
        def readline(self, size):
            return lines.pop(0).encode()

    return Bridge(lines.append, protocol.answers(agent, Input()).__next__, checked)


@pytest.mark.parametrize("players", [2, 4])
def test_no_game_is_refused_and_the_agent_is_told_the_truth(players):
    rng, happened = random.Random(players), Counter()
    for game, name in enumerate(["heuristic"] * 12 + ["champion", "search:simulations=8"]):
        inspector, seats = Inspector(name), [Clumsy() for _ in range(players)]
        seats[game % players] = bridge_to(inspector, checked=game % 2)
        inspector.table = Table(seats, rng)
        inspector.table.play()
        happened += inspector.table.happened + Counter(challenges=inspector.challenges)
        assert inspector.views
    assert happened["early reshuffle"] and happened["challenges"]
