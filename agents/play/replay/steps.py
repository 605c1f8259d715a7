"""A recorded game as the steps that a seat saw, and a network's advice at each move."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Advice, Adviser
from uno_env.agents.play.table.narrator import (
    BYSTANDER_DECISIONS,
    PRIVATE_DECISIONS,
    Narrator,
    Step,
)
from uno_env.game.record_format import FINE, FORFEIT
from uno_env.record.record import Record


def replay_steps(record: Record, seat: int | None, names: Sequence[str]) -> Iterator[Step]:
    """The game as `seat` saw it, or every move with all hands open for None."""
    unseen = PRIVATE_DECISIONS | BYSTANDER_DECISIONS
    narrator = Narrator(seat, names, unseen, opens_hands=seat is None)
    yield narrator.begin(record.replay(0))
    end = record.replay()
    games = chain((game for game, _ in record.steps()), [end])
    for move, (before, after) in zip(record.moves, pairwise(games), strict=True):
        yield from narrator.follow(before, move, after)
    if last := narrator.break_off(end):
        yield last


def advice_by_move(
    record: Record, network: Entrant | None, seat: int | None = None
) -> Iterator[Advice | None]:
    """The advice before each move, for all seats or for one. A fine or a forfeit has none."""
    seats = range(record.rules.players) if seat is None else [seat]
    advisers = {each: Adviser(network, seed=0) for each in seats} if network else {}
    for game, move in record.steps():
        is_advised = move.seat in advisers and move.name not in (FINE, FORFEIT)
        yield advisers[move.seat].advise(game.view(move.seat)) if is_advised else None
