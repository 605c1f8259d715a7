"""Recorded games as arrays, for imitation and offline learning."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.files import PathLike
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.observe import Encoder, EncodingLike
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import make_encoder
from uno_env.game.record_format import code_of
from uno_env.record.record import Record

_logger = logging.getLogger("uno_env")


class RecordArrays(NamedTuple):
    """One row for each decision, in the order played.

    `returns` is all that the acting seat was paid from then on, undiscounted. `games` counts the
    records from 0. `terminated` is False for the rows of a truncated or unfinished game, whose
    returns are incomplete. Records of one deal have one number in `deals`: split the data by it.
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    seats: NDArray[np.int64]
    games: NDArray[np.int64]
    terminated: NDArray[np.bool_]
    deals: NDArray[np.int64]


def record_arrays(
    records: Record | PathLike | Iterable[Record | PathLike],
    encoding: EncodingLike = "standard",
    *,
    reward: str | None = None,
    skip_forced: bool = False,
) -> RecordArrays:
    """What each seat saw, could do, did and earned, from records, their files or their folders.

    `reward` replaces the recorded one. `skip_forced` leaves out decisions with one legal action.
    Fines, forfeits and wrong cards aren't actions, so they have no row. A warning is logged if
    records repeat a game or a deal, since a split by `games` then leaks.
    """
    fewest_options = 2 if checks.flag("skip_forced", skip_forced) else 1
    encoder, parts, games = None, [], set()
    deals: dict[bytes, int] = {}
    for number, record in enumerate(each_record(records)):
        encoder = encoder or make_encoder(encoding, record.rules)
        deal = deals.setdefault(deal_digest(record), len(deals))
        parts.append(_arrays_of(record, number, deal, encoding, encoder, reward, fewest_options))
        games.add((deal, _digest([move.name for move in record.moves])))
    if not parts:
        raise UnoError("There are no records. Give records, their files, or a folder of them.")
    _warn_of_repeats(len(parts), len(deals), len(games))
    return RecordArrays(*map(np.concatenate, zip(*parts, strict=True)))


def deal_digest(record: Record) -> bytes:
    """Equal for records whose cards lay alike at the start, whoever sat where."""
    stored = record._stored
    is_dealt = isinstance(stored.origin, int)
    return _digest((record.rules, stored.origin, stored.orders[:is_dealt]))


def _digest(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode()).digest()


def _warn_of_repeats(records: int, deals: int, games: int) -> None:
    if games < records:
        repeats = f"{records - games:,} of the {records:,} records repeat an earlier game"
    elif deals < records:
        repeats = f"{records - deals:,} of the {records:,} records repeat an earlier game's deal"
    else:
        return
    _logger.warning(
        f"{repeats}, so split training and test data by `deals`, not by `games`. An evaluation "
        "plays each deal from every seat; agents.generate gives each game a deal of its own."
    )


def each_record(records: Any) -> Iterator[Record]:
    """The records that were given as objects, files or folders of files."""
    is_one = isinstance(records, Record | str | os.PathLike) or not isinstance(records, Iterable)
    for item in [records] if is_one else records:
        if isinstance(item, Record):
            yield item
        elif not isinstance(item, str | os.PathLike):
            raise UnoError(f"Expected a Record, a file or a folder, not {short_repr(item)}.")
        elif Path(item).is_dir():
            files = (path for path in Path(item).iterdir() if path.suffix.lower() == ".json")
            yield from map(Record.load, sorted(files))
        else:
            yield Record.load(item)


def _arrays_of(
    record: Record,
    number: int,
    deal: int,
    encoding: EncodingLike,
    encoder: Encoder,
    reward: str | None,
    fewest_options: int,
) -> RecordArrays:
    end, size = record.replay(reward=reward), len(record.moves)
    observations = np.empty((size, *encoder.shape), np.float32)
    masks = np.zeros((size, NUM_ACTIONS), bool)
    actions: list[int] = []
    seats, returns = [], []
    game = record.replay(0, reward=reward)
    for move in record.moves:
        (seat, name), legal, row = move, game.legal_actions(), len(actions)
        if name in record.rules.actions and len(legal) >= fewest_options:
            view = game.view(seat)
            observations[row] = (
                encoder.call(view) if callable(encoding) else view.observation(encoding)
            )
            masks[row, legal] = True
            actions.append(record.rules.actions.index(name))
            seats.append(seat)
            returns.append(end.rewards[seat] - game.rewards[seat])
        game._play(code_of(move, record.rules))
    rows = len(actions)
    return RecordArrays(
        observations[:rows],
        masks[:rows],
        np.array(actions, np.int64),
        np.array(returns, np.float32),
        np.array(seats, np.int64),
        np.full(rows, number, np.int64),
        np.full(rows, end.places is not None),
        np.full(rows, deal, np.int64),
    )
