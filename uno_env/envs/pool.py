"""The states of many games side by side, and the checks that every batch interface shares."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.threads import CopyableLock
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder, observe_many
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.legal import is_legal
from uno_env.engine.log import Log, entries_of, log_of, new_logs
from uno_env.engine.state import States, blank_state, copy_states, layout_for
from uno_env.envs.positions import Position, make_starts, players_in
from uno_env.errors import IllegalActionError, UnoError, short_repr
from uno_env.game.game import Game, View, refusal
from uno_env.game.history import SeatLogs
from uno_env.rules import Rules, resolve_rules
from uno_env.stored.pickling import OwnsArrays

Indices = NDArray[np.int64]
Masks = NDArray[np.int8]
RulesLike = Rules | str | Sequence[Rules | str]

MAX_GAMES = 2**20
MAX_BATCH_BYTES = 8 * 2**30
LONG_LOG = 4096


def resolve_rule_sets(
    rules: RulesLike, players: int | None, positions: Sequence[Position] = ()
) -> list[Rules]:
    """The list that `rules=` stands for, where it may be one rule set or several."""
    players = players_in(positions, rules, players)
    if not isinstance(rules, list | tuple):
        return [resolve_rules(rules, players)]  # type: ignore[arg-type]
    if not rules:
        raise UnoError("The list of rules is empty. Give at least one Rules or preset name.")
    return [resolve_rules(one, players) for one in rules]


@kernel
def _first_illegal(states: States, actions: Indices) -> int:
    for game in range(len(states)):
        if not is_legal(states[game], actions[game]):
            return game
    return -1


class Pool(OwnsArrays):
    """Games that take the rule sets in turn. They have no cards until compiled code deals.

    A state remembers 32 events. With `long_logs`, for code that reads views, each game has a log of
    4,096 entries, from which each seat's history is kept up. `starts` holds the `positions` as
    `begin_game` takes them. An environment holds `lock` while it uses the pool.
    """

    def __init__(
        self,
        rule_sets: list[Rules],
        num_games: int,
        reward: str | None = None,
        long_logs: bool = False,
        observation_size: int = 0,
        positions: Sequence[Position] = (),
    ) -> None:
        log_size = LONG_LOG if long_logs else 0
        layout = layout_for(*rule_sets)
        fitting = MAX_BATCH_BYTES // (layout.itemsize + 4 * (log_size + observation_size))
        self.size = checks.whole_number("num_games", num_games, 1, min(MAX_GAMES, fitting))
        self.rule_sets = rule_sets
        self.seats = max(rules.players for rules in rule_sets)
        self.num_actions = max(len(rules.actions) for rules in rule_sets)
        blanks = np.stack(
            [blank_state(rules, reward, layout).view(np.uint8) for rules in rule_sets]
        )
        self.states: States = blanks[np.arange(self.size) % len(blanks)].reshape(-1).view(layout)
        self.logs = new_logs(self.size, log_size)
        self._seat_logs: dict[int, SeatLogs] = defaultdict(dict)
        self.starts = make_starts(positions, rule_sets, reward)
        self.lock = CopyableLock()

    def __getstate__(self) -> dict[str, Any]:
        # The arrays are copied now, because another thread may step while they are being pickled.
        with self.lock:
            plain = {
                name: value.copy()
                for name, value in vars(self).items()
                if isinstance(value, np.ndarray) and not value.dtype.names
            }
            fresh = {"states": copy_states(self.states), "_seat_logs": defaultdict(dict)}
            return vars(self) | plain | fresh

    def rules(self, game: int) -> Rules:
        return self.rule_sets[game % len(self.rule_sets)]

    def _entries(self, game: int) -> Log:
        if self.logs.size:
            return entries_of(self.logs[game])
        ring, count = self.states["events"][game], self.states["event_count"][game]
        return ring[:count] if count <= len(ring) else np.roll(ring, -count)

    def game(self, game: int) -> Game:
        """An independent copy of one game."""
        game = checks.whole_number("The game's index", game, 0, self.size - 1)
        states = copy_states(self.states[game : game + 1])
        return Game._resume(self.rules(game), states, self._entries(game))

    def view(self, game: int, seat: int) -> View:
        if self.logs.size:
            log, seat_logs = self.logs[game], self._seat_logs[game]
        else:
            log, seat_logs = log_of(self._entries(game)), {}
        return View(self.rules(game), self.states[game : game + 1], seat, log, seat_logs)

    def observe(self, games: Indices, seats: Indices, encoder: Encoder) -> tuple[Floats, Masks]:
        """The observation and mask of one seat in each of `games`."""
        out = np.empty((len(games), encoder.size), np.float32)
        masks = np.empty((len(games), self.num_actions), np.int8)
        observe_many(self.states, games, seats, encoder.code, out, masks)
        return self.finish(out, games, seats, encoder), masks

    def finish(self, out: Floats, games: Any, seats: Indices, encoder: Encoder) -> Floats:
        """Shape the flat observations that compiled code wrote, or fill in a user's encoding."""
        out = out.reshape(len(out), *encoder.shape)
        if encoder.function:
            for row, (game, seat) in enumerate(zip(games, seats.tolist(), strict=True)):
                out[row] = encoder.call(self.view(game, seat))
        return out

    def action_ids(self, actions: object) -> Indices:
        """One existing action for each game, as a fresh array that compiled code can take."""
        ids = read_actions(actions, self.size)
        for game in np.flatnonzero(ids.view(np.uint64) >= self.num_actions)[:1]:
            self._refuse(game, ids[game])
        return ids

    def legal_action_ids(self, actions: object) -> Indices:
        """As `action_ids`, and each must be legal in its game."""
        ids = read_actions(actions, self.size)
        if (game := _first_illegal(self.states, ids)) >= 0:
            self._refuse(game, ids[game])
        return ids

    def _refuse(self, index: int, action: np.int64) -> None:
        game = self.game(index)
        try:
            known = game.rules._catalog.action_id(int(action))
            reason = refusal(game.rules, known, game.current_player, game.legal_actions())
        except IllegalActionError as error:
            reason = str(error)
        raise IllegalActionError(f"Game {index}: {reason} No game has changed.")


def read_actions(actions: Any, count: int) -> Indices:
    """`count` whole numbers as a fresh int64 array. They may still be out of range."""
    try:
        array = np.asarray(actions)
    except (TypeError, ValueError, RuntimeError):
        array = np.empty(0, object)
    # NumPy would read True among integers as 1.
    has_flags = isinstance(actions, list | tuple) and {bool, np.bool_} & set(map(type, actions))
    if array.shape != (count,) or array.dtype.kind not in "iu" or has_flags:
        given = f"{array.dtype} of shape {array.shape}" if hasattr(actions, "shape") else None
        raise IllegalActionError(
            f"Expected {count} action ids as whole numbers, one for each game, "
            f"not {given or short_repr(actions)}."
        )
    return array.astype(np.int64)
