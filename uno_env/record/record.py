"""A game that can be saved, and played again exactly."""

import copy
import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Self

from uno_env._support import checks
from uno_env._support.files import (
    PathLike,
    as_path,
    errors_prefixed_with,
    read_json,
    write_atomically,
)
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import Game
from uno_env.game.record_format import (
    FINE,
    FORFEIT,
    MAX_RECORD_BYTES,
    WRONG_CARD,
    Move,
    Stored,
    Takeover,
    check_length,
    code_of,
    read_record,
    write_record,
)
from uno_env.game.words import checked_names
from uno_env.rules import Rules


class Record:
    """A game's rules, card orders and moves, from `from_game`, `load` or `from_dict`.

    It holds no seed, so it replays the same whatever becomes of the random generator.
    """

    __slots__ = ("_stored",)

    _stored: Stored

    def __init__(self) -> None:
        raise UnoError("Make a record with Record.from_game, Record.load or Record.from_dict.")

    @classmethod
    def from_game(
        cls,
        game: Game,
        names: Sequence[str] | None = None,
        identities: Sequence[str | None] | None = None,
        takeovers: Sequence[tuple[int, str, str | None]] = (),
    ) -> Self:
        """The game so far, finished or not. `names` says who sat in each seat.

        `identities` tells apart players that share a name, such as two versions of one bot.
        `takeovers` is for seats that changed hands, in the form of that property.
        """
        if not isinstance(game, Game):
            raise UnoError(f"Only a Game can be recorded, not {short_repr(game)}.")
        if game._origin is None:
            raise UnoError(
                "This game was taken up in the middle, from a view or a batch, so its start is "
                "unknown. Record one that was made by Game(...) or Game.from_position(...)."
            )
        check_length("move", len(game._moves))
        check_length("shuffle", len(game._orders))
        names = checked_names(names, game.rules.players)
        stored = game._stored(names, _checked_identities(identities, names))
        return cls._of(stored._replace(takeovers=_checked_takeovers(takeovers, len(stored.moves))))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The record in a table like `to_dict`'s. It is played through, and refused if it fails."""
        stored = read_record(data)
        names = checked_names(stored.names, stored.rules.players)
        identities = _checked_identities(stored.identities, names)
        takeovers = _checked_takeovers(stored.takeovers, len(stored.moves))
        stored = stored._replace(names=names, identities=identities, takeovers=takeovers)
        game = _play_through(stored)
        stored = stored._replace(reward=game._reward, origin=game._origin, result=game._result())
        return cls._of(stored)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The record in a JSON file, checked as in `from_dict`."""
        if os.path.isdir(folder := as_path(path)):  # noqa: PTH112 (Path raises for a long name)
            example = min(folder.glob("**/game-*.json"), default=folder / "game.json")
            raise UnoError(f"{path}: This is a folder. Give one record, such as {example}.")
        data = read_json(path, MAX_RECORD_BYTES)
        with errors_prefixed_with(path):
            return cls.from_dict(data)

    @property
    def rules(self) -> Rules:
        """The rules that the game was played under."""
        return self._stored.rules

    @property
    def names(self) -> list[str]:
        """Who sat in each seat at the deal."""
        return list(self._stored.names)

    @property
    def identities(self) -> list[str | None]:
        """For each seat, a text that differs between players of one name. None if unknown."""
        return list(self._stored.identities)

    @property
    def moves(self) -> list[Move]:
        """Every move of every round, in order, as (`seat`, `name`)."""
        return list(self._stored.moves)

    @property
    def takeovers(self) -> list[Takeover]:
        """Each change of a seat's player, as the newcomer's first `move`, `name` and `identity`."""
        return list(self._stored.takeovers)

    @property
    def movers(self) -> list[str]:
        """For each of `moves`, the name of the player who made it."""
        names, found = self.names, []
        newcomers = {takeover.move: takeover.name for takeover in self._stored.takeovers}
        for index, (seat, _) in enumerate(self._stored.moves):
            names[seat] = newcomers.get(index, names[seat])
            found.append(names[seat])
        return found

    def replay(self, moves: int | None = None, *, reward: str | None = None) -> Game:
        """The game after that many moves; by default, all. `reward` replaces the recorded one."""
        recorded = self._stored.moves
        if moves is not None:
            recorded = recorded[: checks.whole_number("moves", moves, 0, len(recorded))]
        return Game._replayed(self._stored, recorded, reward)

    def steps(self, *, reward: str | None = None) -> Iterator[tuple[Game, Move]]:
        """Each move, with a copy of the game as it stood before it."""
        game = self.replay(0, reward=reward)
        for move in self._stored.moves:
            yield game.copy(), move
            game._play(code_of(move, self.rules))

    def to_dict(self) -> dict[str, Any]:
        """The table that `save` writes as JSON."""
        return copy.deepcopy(write_record(self._stored))

    def save(self, path: PathLike) -> None:
        """Write the record as JSON. A file that is there is replaced whole, or not at all."""
        text = json.dumps(write_record(self._stored), indent=1) + "\n"
        if len(text) > MAX_RECORD_BYTES:
            raise UnoError(f"{path}: The record is over the limit of {MAX_RECORD_BYTES >> 20} MiB.")
        write_atomically(path, text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._stored == other._stored

    def __repr__(self) -> str:
        return f"<Record ({self.rules}): {len(self._stored.moves)} moves by {self.names}>"

    @classmethod
    def _of(cls, stored: Stored) -> Self:
        record = object.__new__(cls)
        record._stored = stored
        return record


def _checked_identities(given: object, names: list[str]) -> list[str | None]:
    if given is None:
        return list(names)
    listed = list(given) if isinstance(given, list | tuple) else []
    if len(listed) != len(names) or not all(isinstance(each, str | None) for each in listed):
        raise UnoError(
            f"identities must list a text for each of {len(names)} seats, not {short_repr(given)}."
        )
    return [each and unicodedata.normalize("NFC", each) for each in listed]


def _checked_takeovers(given: object, moves: int) -> tuple[Takeover, ...]:
    found: list[Takeover] = []
    for each in given if isinstance(given, list | tuple) else [None]:
        match each:
            case (move, str(name), str() | None as identity):
                earliest = found[-1].move + 1 if found else 0
                move = checks.whole_number("A takeover's move", move, earliest, moves - 1)
                names = checked_names([name], 1)
                found.append(Takeover(move, names[0], _checked_identities([identity], names)[0]))
            case _:
                raise UnoError(
                    f"takeovers must list a move, a name and an identity, not {short_repr(given)}."
                )
    return tuple(found)


def _make(game: Game, move: Move) -> None:
    """Make a move through the game's checked methods."""
    if move.name == FINE:
        game.penalize(move.seat)
    elif move.name == FORFEIT:
        game.forfeit(move.seat)
    elif move.seat != game.current_player and not game.is_over:
        raise UnoError(f"Seat {game.current_player} is to act, not seat {move.seat}.")
    elif move.name == WRONG_CARD:
        any_illegal = min(set(range(len(game.rules.actions))).difference(game.legal_actions()))
        game.step(any_illegal, illegal_action="penalty")
    else:
        game.step(move.name)


def _play_through(stored: Stored) -> Game:
    """The game at the end of a record that nobody has checked yet."""
    game = Game._replayed(stored, [])
    if isinstance(stored.origin, dict) and game.draw_pile_size != len(stored.origin["draw_pile"]):
        raise UnoError("The position must list every card of the deck. Add the rest to draw_pile.")
    checked = _check_orders(game, stored, 0)
    for number, move in enumerate(stored.moves, 1):
        if game.is_over:
            raise UnoError(f"The game is over before move {number} ({move}).")
        try:
            _make(game, move)
        except UnoError as error:
            raise UnoError(f"In move {number} ({move}): {error}") from None
        checked = _check_orders(game, stored, checked)
    if checked < len(stored.orders):
        raise UnoError(f"Shuffle {checked + 1} is never used. Are the last moves missing?")
    if stored.result not in (None, game._result()):
        reached = game._result() or "an unfinished game"
        raise UnoError(f"The moves lead to {reached}, not to the result that the record states.")
    return game


def _check_orders(game: Game, stored: Stored, checked: int) -> int:
    """Compare the shuffles after the first `checked`: the engine replaces one that doesn't fit."""
    for index in range(checked, len(game._orders)):
        if index == len(stored.orders):
            raise UnoError(f"The game needs shuffle {index + 1}, which is missing.")
        if game._orders[index] != stored.orders[index]:
            raise UnoError(
                f"Shuffle {index + 1} must hold exactly the {len(game._orders[index])} cards that "
                "are shuffled then, and a deal must turn up a card that can open a round."
            )
    return len(game._orders)
