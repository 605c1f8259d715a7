"""Starting games from positions instead of a deal, one at a time or in compiled code.

A position is a dict of the arguments of `Game.from_position`. The game's seed shuffles the cards
that the position doesn't list, unless the position has a `seed` of its own.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.files import PathLike, errors_prefixed_with, read_json
from uno_env._support.settings import read_keys, read_number
from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.engine.chance import seat_seed, seed_stream, shuffle
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.log import start_log
from uno_env.engine.state import States, blank_state, layout_for
from uno_env.engine.step import restart
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import Game
from uno_env.game.position import read_position, set_position
from uno_env.rules import Rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

Position = dict[str, Any]
PositionsLike = Sequence[Mapping[str, Any]] | PathLike | None
Starts = NDArray[Any]  # `_start_dtype` records: a row for each rule set, a column for each position

MAX_POSITIONS = 100_000  # counted once for each rule set

_KEYS = ["hands", "top", "color", "draw_pile", "discards", "rest"]
_KEYS += ["current_player", "direction", "seed", "side"]
_EXAMPLE = '{"hands": [["red 1"], ["wild"]], "top": "red 5"}'


def _start_dtype(layout: np.dtype[Any]) -> np.dtype[Any]:
    # The unlisted cards lie sorted at the bottom of one pile. Their count is NONE for a fixed seed.
    return np.dtype([("state", layout), ("unlisted", "i8"), ("in_discards", "?")], align=True)


def checked_position(position: object) -> Position:
    """A copy of a position with its keys checked. Its cards are checked against a game's rules."""
    if not isinstance(position, Mapping):
        raise UnoError(f"A position must be a dict like {_EXAMPLE}, not {short_repr(position)}.")
    found = read_keys(position, _KEYS, "position key")
    found = {key: value for key, value in found.items() if value is not None}
    if "hands" not in found or "top" not in found:
        raise UnoError(f"A position needs hands and top, as in {_EXAMPLE}.")
    for key in found.keys() & {"hands", "draw_pile", "discards"}:
        found[key] = _copied_list(key, found[key])
    for key in found.keys() & {"current_player", "direction", "seed"}:
        found[key] = read_number(found[key])
    found["hands"] = [_copied_list("A hand", hand) for hand in found["hands"]]
    return found


def _copied_list(name: str, items: object) -> list[Any]:
    """An iterator won't do, because a position is read again for each game."""
    if not isinstance(items, list | tuple | np.ndarray) or getattr(items, "shape", None) == ():
        raise UnoError(f"{name} must be a list, not {short_repr(items)}.")
    return items.tolist() if isinstance(items, np.ndarray) else list(items)


def position_option(options: Mapping[str, Any] | None) -> Position | None:
    """The position in the `options` of a `reset`. PettingZoo requires other keys to be ignored."""
    position = options.get("position") if isinstance(options, Mapping) else None
    return None if position is None else checked_position(position)


def read_positions(positions: PositionsLike) -> list[Position]:
    """The list that `positions=` stands for: it may be a list, a JSON file of one, or None."""
    if positions is None:
        return []
    if isinstance(positions, str | os.PathLike):
        content = read_json(positions)
        with errors_prefixed_with(positions):
            if isinstance(content, Mapping) and "hands" not in content:
                content = upgraded(content, formats.POSITIONS, optional=True)
                content = read_keys(content, ["format", "version", "positions"], "key")
                content = content.get("positions")
            return _checked_list(content)
    return _checked_list(positions)


def _checked_list(positions: object) -> list[Position]:
    if not isinstance(positions, list | tuple) or not positions:
        raise UnoError(f"positions must be a list like [{_EXAMPLE}], not {short_repr(positions)}.")
    _check_count(len(positions))
    checked = []
    for index, position in enumerate(positions):
        with errors_prefixed_with(f"Position {index}"):
            checked.append(checked_position(position))
    return checked


def _check_count(count: int) -> None:
    if count > MAX_POSITIONS:
        raise UnoError(
            f"There are {count:,} positions, counted once for each rule set, and the limit is "
            f"{MAX_POSITIONS:,}. Give fewer."
        )


def players_in(positions: Sequence[Position], rules: object, players: int | None) -> int | None:
    """`players`, or the positions' number of hands where `rules` has only names of presets."""
    listed = rules if isinstance(rules, list | tuple) else [rules]
    if players is None and positions and all(isinstance(one, str) for one in listed):
        return len(positions[0]["hands"])
    return players


def game_from(position: Position | None, rules: Rules, seed: int, reward: str | None) -> Game:
    """The game that `begin_game` starts in compiled code. None stands for a deal."""
    if position is None:
        return Game(rules, seed, reward=reward)
    arguments: Position = {"seed": seed, **position}
    return Game.from_position(rules, **arguments, reward=reward)


def make_starts(
    positions: Sequence[Position], rule_sets: Sequence[Rules], reward: str | None
) -> Starts:
    """Each position under each rule set, ready for compiled code. Each must fit each."""
    _check_count(len(positions) * len(rule_sets))
    layout = layout_for(*rule_sets)
    starts = np.zeros((len(rule_sets), len(positions)), _start_dtype(layout))
    for index, position in enumerate(positions):
        with errors_prefixed_with(f"Position {index}"):
            for row, rules in enumerate(rule_sets):
                starts[row, index] = _start(position, rules, reward, layout)
    return starts


def _start(
    position: Position, rules: Rules, reward: str | None, layout: np.dtype[Any]
) -> tuple[Any, int, bool]:
    states = game_from(position, rules, 0, reward)._states
    if states.dtype != layout:  # Another deck in the batch needs the wide one.
        narrow, states = states, blank_state(rules, reward, layout)
        set_position(states, rules, **read_position(narrow, rules), rest="draw_pile", seed=0)
        states["stream"] = narrow["stream"]
    state = states[0]
    if "seed" in position:
        return state, NONE, False
    if checks.plain_name(position.get("rest", "")) == "discards":
        unlisted = int(state["discard_size"]) - 1 - len(position.get("discards", ()))
        state["discards"][:unlisted].sort()
        return state, unlisted, True
    unlisted = int(state["draw_size"]) - len(position.get("draw_pile", ()))
    state["draw_pile"][:unlisted].sort()
    return state, unlisted, False


@kernel
def random_position(seed: int, count: int) -> int:
    """Which of `count` positions the game with `seed` starts from, where nobody chooses."""
    return seat_seed(seed, MAX_PLAYERS + 1) % count  # No seat has this stream.


@compiled
def begin_game(
    states: States, game: int, starts: Starts, position: int, seed: int, log: NDArray[np.int32]
) -> None:
    """Start a new game from a position, or a random one for NONE. With no positions, deal."""
    count = starts.shape[1]
    if count == 0:
        restart(states[game], seed, log)
        return
    column = random_position(seed, count) if position == NONE else position % count
    start = starts[game % len(starts), column]
    states[game] = start.state
    state = states[game]
    if start.unlisted != NONE:
        seed_stream(state.stream, seed)
        shuffle(
            state.stream, state.discards if start.in_discards else state.draw_pile, start.unlisted
        )
    start_log(state, log)
