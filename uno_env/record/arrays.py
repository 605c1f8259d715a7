"""Recorded games as arrays, for imitation and offline learning."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.files import PathLike, as_path
from uno_env.encodings.observe import EncodingLike, encoding_name
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View, make_encoder
from uno_env.game.record_format import code_of
from uno_env.record.record import Record

_logger = logging.getLogger("uno_env")


class RecordArrays(NamedTuple):
    """One row for each decision, in the order played.

    - `observations`, `masks`: what the acting seat saw, and its legal actions.
    - `actions`: the id of the action taken, among that record's `rules.actions`.
    - `returns`: all that the seat was paid from then on, undiscounted.
    - `seats`, `games`: who acted, and the record's index.
    - `terminated`: False in a truncated or unfinished game, whose returns are incomplete.
    - `deals`: one number for all records of a deal. Split training and test data by it.
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    seats: NDArray[np.int64]
    games: NDArray[np.int64]
    terminated: NDArray[np.bool_]
    deals: NDArray[np.int64]


class _Form(NamedTuple):
    """What the rows of all records share. Masks are as wide as the deck with the most actions."""

    observe: Callable[[View], Any]
    shape: tuple[int, ...]
    actions: int


def record_arrays(
    records: Record | PathLike | Iterable[Record | PathLike],
    encoding: EncodingLike | None = None,
    *,
    reward: str | None = None,
    skip_forced: bool = False,
) -> RecordArrays:
    """What each seat saw, could do, did and earned, from records, their files or their folders.

    `reward` replaces the recorded one. `skip_forced` leaves out decisions with one legal action.
    Fines, forfeits and wrong cards aren't actions, so they have no row. A warning is logged if
    records repeat a game or a deal, since a split by `games` then leaks. The default encoding is
    `standard` if it fits every record's deck, and else `cards`.
    """
    fewest_options = 2 if checks.flag("skip_forced", skip_forced) else 1
    if not (found := list(each_record(records))):
        raise UnoError("There are no records. Give records, their files, or a folder of them.")
    rule_sets = list(dict.fromkeys(record.rules for record in found))
    encoder = make_encoder(encoding, rule_sets)
    observe: Callable[[View], Any] = encoder.call
    if not callable(encoding):
        observe = methodcaller("observation", encoding_name(encoding, rule_sets))
    form = _Form(observe, encoder.shape, max(len(rules.actions) for rules in rule_sets))
    parts, games = [], set()
    deals: dict[bytes, int] = {}
    for number, record in enumerate(found):
        deal = deals.setdefault(deal_digest(record), len(deals))
        parts.append(_arrays_of(record, number, deal, form, reward, fewest_options))
        games.add((deal, _digest([move.name for move in record.moves])))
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
        elif (folder := as_path(item)).is_dir():
            files = (path for path in folder.iterdir() if path.suffix.lower() == ".json")
            yield from map(Record.load, sorted(files))
        else:
            yield Record.load(item)


def _arrays_of(
    record: Record,
    number: int,
    deal: int,
    form: _Form,
    reward: str | None,
    fewest_options: int,
) -> RecordArrays:
    end, size = record.replay(reward=reward), len(record.moves)
    observations = np.empty((size, *form.shape), np.float32)
    masks = np.zeros((size, form.actions), bool)
    actions: list[int] = []
    seats, returns = [], []
    game = record.replay(0, reward=reward)
    for move in record.moves:
        (seat, name), legal, row = move, game.legal_actions(), len(actions)
        if name in record.rules.actions and len(legal) >= fewest_options:
            observations[row] = form.observe(game.view(seat))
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
