"""A recorded game as one web page that needs nothing else."""

import base64
import gzip
import json
from collections.abc import Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Advice
from uno_env.agents.play.replay.steps import advice_by_move, replay_steps
from uno_env.agents.play.review import Review
from uno_env.agents.play.seating import friendly
from uno_env.agents.play.table.frames import Json, frame_of
from uno_env.agents.play.table.page import build_page
from uno_env.errors import UnoError
from uno_env.record.record import Record
from uno_env.render.scene import labels

MAX_PAGE_MOVES = 20_000


def write_page(
    record: Record,
    network: Entrant | None,
    seat: int | None,
    review: Review | None = None,
    names: Sequence[str] | None = None,
    back: str | None = None,
) -> str:
    """A page that holds only what `seat` saw, or for None every hand and every seat's view.

    `names` replaces the record's, and `back` is an address to link to.
    """
    check_length(record)
    names = names or labels(record.names, record.rules.players)
    advice = list(advice_by_move(record, network, seat))
    views = {}
    for viewer in (None, *range(len(names))) if seat is None else (seat,):
        frames = _frames(record, viewer, names, advice, review)
        if seat is not None:
            for frame in frames:
                del frame["movesMade"]  # It counts the offers that others declined.
        views["all" if viewer is None else viewer] = _packed(frames)
    data = {"seat": seat or 0, "showsAll": seat is None, "views": views, "back": back}
    return build_page(__package__, "replay", _heading(record, network, names, review) | data)


def check_length(record: Record) -> None:
    if (length := len(record.moves)) > MAX_PAGE_MOVES:
        raise UnoError(
            f"A page holds up to {MAX_PAGE_MOVES:,} moves, and this game has {length:,}. "
            "Leave out --html to see it in the terminal."
        )


def _heading(
    record: Record, network: Entrant | None, names: Sequence[str], review: Review | None
) -> Json:
    return {
        "title": str(record.rules),
        "rules": record.rules.describe().splitlines(),
        "names": list(names),
        "network": network and friendly(network.name),
        "review": review
        and {
            "policy": friendly(review.policy),
            "skill": review.skill,
            "skillInterval": review.skill_interval,
            "luck": review.luck,
        },
    }


def _frames(
    record: Record,
    viewer: int | None,
    names: Sequence[str],
    advice: Sequence[Advice | None],
    review: Review | None,
) -> list[Json]:
    moves, frames = record.moves, []
    reviewed = {move.index: move for move in review.moves} if review else {}
    for step in replay_steps(record, viewer, names):
        frame = frame_of(step) | {"movesMade": step.moves_made}
        if (index := step.own_move) is not None:
            made = frame["move"] = {"seat": moves[index].seat, "name": moves[index].name}
            if past := advice[index]:
                made["odds"] = [(name, round(share, 3)) for name, share in past.probabilities]
            if cost := reviewed.get(index):
                made["review"] = {
                    "best": cost.best,
                    "cost": cost.cost,
                    "interval": cost.interval,
                    "isMistake": bool(cost.is_mistake),
                    "values": {name: round(each.value, 3) for name, each in cost.values.items()},
                }
        is_open = step.actor is not None and viewer in (None, step.actor)
        coming = advice[step.moves_made] if is_open and step.moves_made < len(moves) else None
        if coming and coming.win_estimate is not None:
            frame["win"] = round(coming.win_estimate, 3)
        frames.append(frame)
    return frames


def _packed(frames: list[Json]) -> str:
    """Frames repeat each other, so compression makes them some twenty times smaller."""
    text = json.dumps(frames, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
