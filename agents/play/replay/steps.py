"""A recorded game as the steps that a seat saw, and a network's advice at each move."""

from collections.abc import Iterable, Iterator, Sequence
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

_UNFINISHED = "The game stops here, unfinished."


def replay_steps(record: Record, seat: int | None, names: Sequence[str]) -> Iterator[Step]:
    """The game as `seat` saw it, or every move with all hands open for None."""
    unseen = PRIVATE_DECISIONS | BYSTANDER_DECISIONS
    narrator = Narrator(seat, names, unseen, opens_hands=seat is None)
    latest, end = narrator.begin(record.replay(0)), record.replay()
    games = chain((game for game, _ in record.steps()), [end])
    takeovers, notices = {takeover.move for takeover in record.takeovers}, []
    for index, (move, (before, after)) in enumerate(
        zip(record.moves, pairwise(games), strict=True)
    ):
        if index in takeovers:  # The newcomer isn't named, as the game may be a blind one.
            notices.append(f"Another player took over from {names[move.seat]}.")
        for step in narrator.follow(before, move, after):
            yield latest
            latest, notices = step._replace(lines=notices + step.lines), []
    if untold := narrator.break_off(end):
        yield latest
        latest = untold
    yield latest if end.is_over else latest._replace(actor=None, status=_UNFINISHED)


def numbered(steps: Iterable[Step]) -> Iterator[tuple[int, Step]]:
    """Each step with its move's number. A deal is no move, so it keeps the number before it."""
    number = 0
    for step in steps:
        yield number, step
        number += not step.ends_round


def advice_by_move(
    record: Record, network: Entrant | None, seat: int | None = None
) -> Iterator[Advice | None]:
    """The advice before each move, for all seats or for one. A fine or a forfeit has none."""
    seats = range(record.rules.players) if seat is None else [seat]
    advisers = {each: Adviser(network, seed=0) for each in seats} if network else {}
    for game, move in record.steps():
        is_advised = move.seat in advisers and move.name not in (FINE, FORFEIT)
        yield advisers[move.seat].advise(game.view(move.seat)) if is_advised else None
