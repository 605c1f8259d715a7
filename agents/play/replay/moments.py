"""The positions of a recorded game, each with what led to it and what came next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.play.advice import Advice, advise
from uno_env.game import words
from uno_env.game.game import Game
from uno_env.record.record import Move, Record


class Moment(NamedTuple):
    game: Game
    next_move: Move | None

    def account(self, names: Sequence[str]) -> str:
        """What the table saw of the move that led here. It is empty for most passes."""
        return " ".join(words.account(self.game.last_events, names))

    def advice(self, network: NetworkAgent | None) -> Advice | None:
        if network is None or self.game.is_over:
            return None
        return advise(network, self.game.view(self.game.current_player))


def moments(record: Record) -> Iterator[Moment]:
    """One more than there are moves."""
    yield from map(Moment._make, record.steps())
    yield Moment(record.replay(), None)


def moment_at(record: Record, index: int) -> Moment:
    moves = record.moves
    return Moment(record.replay(index), moves[index] if index < len(moves) else None)
