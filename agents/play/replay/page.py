"""A recorded game as one web page that needs nothing else."""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.advice import Advice
from uno_env.agents.play.move_words import move_words
from uno_env.agents.play.replay.steps import advice_by_move, numbered, replay_steps
from uno_env.agents.play.review import Review
from uno_env.agents.play.seating import friendly, isolated
from uno_env.agents.play.table.frames import Json, frame_of
from uno_env.agents.play.table.page import build_page, describe_rules
from uno_env.agents.search.playouts import share_won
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
    review_address: str | None = None,
) -> str:
    """A page that holds only what `seat` saw, or for None every hand and every seat's view.

    `names` replaces the record's, and `back` is an address to link to. From `review_address` the
    page fetches `review_data`, until that is done.
    """
    check_length(record)
    names = isolated(names or labels(record.names, record.rules.players))
    advice = list(advice_by_move(record, network, seat))
    moves = list(_moves(record, names, advice))
    views = {}
    for viewer in (None, *range(len(names))) if seat is None else (seat,):
        frames = _frames(record, viewer, names, advice, moves)
        if seat is not None:
            for frame in frames:
                del frame["movesMade"]  # It counts the offers that others declined.
        views["all" if viewer is None else viewer] = _packed(frames)
    end = record.replay()
    data = {
        "rules": describe_rules(record.rules),
        "names": names,
        "network": network and friendly(network.name, record.rules),
        "seat": seat or 0,
        "showsAll": seat is None,
        "views": views,
        "sharesWon": [share_won(end, each) for each in range(len(names))],
        "back": back,
        "review": review and review_data(record, review),
        "reviewAddress": review_address,
    }
    return build_page(__package__, "replay", data)


def check_length(record: Record) -> None:
    if (length := len(record.moves)) > MAX_PAGE_MOVES:
        raise UnoError(
            f"A page holds up to {MAX_PAGE_MOVES:,} moves, and this game has {length:,}. "
            "Leave out --html to see it in the terminal."
        )


def review_data(record: Record, review: Review, share_done: float = 1.0) -> Json:
    """A review as the page reads it. `moves` has an entry for each move of the seat, in order."""
    reviewed = {
        move.index: {
            "best": move.best,
            "cost": move.cost,
            "interval": move.interval,
            "isMistake": move.is_mistake,
            "isBest": move.is_best,
            "values": {name: round(each.value, 3) for name, each in move.values.items()},
        }
        for move in review.moves
    }
    own_moves = (index for index, move in enumerate(record.moves) if move.seat == review.seat)
    return {
        "policy": friendly(review.policy, record.rules),
        "skill": review.skill,
        "skillInterval": review.skill_interval,
        "luck": review.luck,
        "moves": [reviewed.get(index) for index in own_moves],
        "shareDone": share_done,
    }


def _moves(record: Record, names: Sequence[str], advice: Sequence[Advice | None]) -> Iterator[Json]:
    """Each move, as it is shown to whoever may see its hand."""
    for (game, move), advised in zip(record.steps(), advice, strict=True):
        made: Json = {"seat": move.seat, "name": move.name}
        made["words"] = move_words(game.view(move.seat), names)
        if advised:
            made["odds"] = [(name, round(share, 3)) for name, share in advised.probabilities]
        yield made


def _frames(
    record: Record,
    viewer: int | None,
    names: Sequence[str],
    advice: Sequence[Advice | None],
    moves: Sequence[Json],
) -> list[Json]:
    frames = []
    for number, step in numbered(replay_steps(record, viewer, names)):
        frame = frame_of(step) | {"number": number, "movesMade": step.moves_made}
        if step.own_move is not None:
            frame["move"] = moves[step.own_move]
        is_open = step.actor is not None and viewer in (None, step.actor)
        coming = advice[step.moves_made] if is_open and step.moves_made < len(moves) else None
        if coming and coming.win_chance is not None:
            frame["win"] = round(coming.win_chance, 3)
        frames.append(frame)
    return frames


def _packed(frames: list[Json]) -> str:
    """Frames repeat each other, so compression makes them some twenty times smaller."""
    text = json.dumps(frames, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
