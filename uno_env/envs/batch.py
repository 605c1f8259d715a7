"""Many games for each compiled call, with every seat in the caller's hands."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._support import checks
from uno_env.cards import NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, observe
from uno_env.encodings.position import encode_positions
from uno_env.engine import state as engine
from uno_env.engine.chance import game_seed
from uno_env.engine.compiler.intrinsics import prefetch
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.legal import forced_action
from uno_env.engine.state import State, States
from uno_env.engine.step import is_over, step
from uno_env.envs.pool import Indices, Masks, Pool, RulesLike, resolve_rule_sets
from uno_env.envs.positions import PositionsLike, Starts, begin_game, read_positions
from uno_env.envs.threads import MAX_THREADS, run_on_threads
from uno_env.errors import UnoError
from uno_env.game.game import Game, make_encoder
from uno_env.rules import Rules
from uno_env.stored.pickling import OneVersionOnly

MAX_DEALS_WITHOUT_A_CHOICE = 10_000
_RESTART, _NOTHING = -1, -2  # These stand in place of an action.
_TERMINATED, _TRUNCATED, _STUCK = range(3)  # These are the rows of `flags`.
_UNREACHED_EPISODE = 2**60


class BatchStep(NamedTuple):
    """What a batch looks like after a step. Every array has a row for each game.

    `observation` and `action_mask` are those of `player`, the seat to act. `rewards` has a column
    for each seat. Where a game ended, `rewards` and the flags are the old game's, and the rest is
    the new one's. `final_observations[i]` is every seat's last observation of a game `i` that was
    truncated.
    """

    observation: Floats
    action_mask: Masks
    player: Indices
    rewards: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: dict[int, Floats]


@kernel
def episode_seed(seed: int, game: int, episode: int) -> int:
    """The seed of an environment's game. The first one of game 0 is `seed` itself.

    An evaluation deals episode 0 of each game, so a learner's first episodes come from another.
    """
    return game_seed(seed, game, _UNREACHED_EPISODE if game and not episode else episode)


@compiled
def _play_on(state: State, action: int, log: NDArray[np.int32], skip_forced: bool) -> None:
    while action != NONE:
        step(state, action, log)
        action = forced_action(state) if skip_forced else NONE


@kernel
def _step_games(
    start: int,
    stop: int,
    states: States,
    logs: NDArray[np.int32],
    starts: Starts,
    episodes: Indices,
    actions: Indices,
    seed: int,
    skip_forced: bool,
    encoding: int,
    observations: Floats,
    masks: Masks,
    players: Indices,
    rewards: Floats,
    flags: NDArray[np.bool_],
) -> None:
    for game in range(start, stop):
        state, log, action = states[game], logs[game], actions[game]
        if action == _NOTHING:
            continue
        prefetch(states[game + 1 :], engine.BUSY_BYTES)
        prefetch(observations[game + 1 :], observations.strides[0])
        if action != _RESTART:
            _play_on(state, action, log, skip_forced)
            for seat in range(state.rules.players):
                rewards[game, seat] = state.rewards[seat]
                state.rewards[seat] = 0
            if state.phase == engine.TRUNCATED:
                flags[_TRUNCATED, game] = True
                continue  # Python takes the last observations, and then asks for a restart.
            flags[_TERMINATED, game] = is_over(state)
        deals = 0
        while is_over(state) or (action == _RESTART and deals == 0):
            if deals == MAX_DEALS_WITHOUT_A_CHOICE:
                flags[_STUCK, game] = True
                break
            position = NONE if episodes[game] else game
            deal = episode_seed(seed, game, episodes[game])
            begin_game(states, game, starts, position, deal, log)
            episodes[game] += 1
            deals += 1
            _play_on(state, forced_action(state) if skip_forced else NONE, log, skip_forced)
        players[game] = state.player
        observe(state, state.player, encoding, observations[game], masks[game])


class BatchEnv(OneVersionOnly):
    """Thousands of games in step. A game that ends starts again within the same step.

    `rules` may be a list, given to the games in turn, and each game has the ids of its own
    `rules.actions`. Game `i` depends on `seed` and its own actions alone: not on `num_games` or
    `threads`. Without a seed the games are fresh. With `skip_forced`, decisions that have one legal
    action are taken without asking.

    `positions` is a list of the arguments of `Game.from_position`, or a JSON file of one. The
    first games start from them in turn, and each later game from a random one.

    With `copy=False`, every step returns the same arrays, and overwrites them.
    """

    def __init__(
        self,
        rules: RulesLike = "official",
        num_games: int = 1024,
        seed: int | None = None,
        threads: int = 1,
        *,
        players: int | None = None,
        encoding: EncodingLike | None = None,
        reward: str | None = None,
        skip_forced: bool = False,
        positions: PositionsLike = None,
        copy: bool = True,
    ) -> None:
        positions = read_positions(positions)
        rule_sets = resolve_rule_sets(rules, players, positions)
        self._seed = checks.checked_seed(seed)
        self._threads = checks.whole_number("threads", threads, 1, MAX_THREADS)
        self._skip_forced = checks.flag("skip_forced", skip_forced)
        self._encoder = make_encoder(encoding, rule_sets)
        long_logs = callable(encoding)
        self._pool = Pool(rule_sets, num_games, reward, long_logs, self._encoder.size, positions)
        self._episodes = np.zeros(self._pool.size, np.int64)
        self._copy = checks.flag("copy", copy)
        self._outputs: tuple[NDArray[Any], ...] = ()  # These are kept unless `copy` is set.
        self._started = False

    @property
    def num_games(self) -> int:
        """The number of rows in every array."""
        return self._pool.size

    @property
    def rules(self) -> list[Rules]:
        """Each game's rules."""
        return [self._pool.rules(game) for game in range(self.num_games)]

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of one game's observation."""
        return self._encoder.shape

    @property
    def num_actions(self) -> int:
        """The width of a mask: that of the deck with the most actions."""
        return self._pool.num_actions

    def reset(self, seed: int | None = None) -> BatchStep:
        """Deal new games: the next ones of the current seed, or the first ones of `seed`."""
        with self._pool.lock:
            if seed is not None:
                self._seed = checks.checked_seed(seed)
                self._episodes[:] = 0
            self._started = True
            return self._advance(np.full(self.num_games, _RESTART, np.int64))

    def step(self, actions: ArrayLike) -> BatchStep:
        """Take one action id in each game. A bad one names its game, and no game changes."""
        with self._pool.lock:
            self._require_reset()
            return self._advance(self._pool.legal_action_ids(actions))

    def state(self) -> Floats:
        """Each game's whole position, for a critic: `encodings.STATE`, or `CARDS_STATE`."""
        self._require_reset()
        with self._pool.lock:
            return encode_positions(self._pool.states)

    def game(self, index: int) -> Game:
        """A copy of one game. Its `events` are the round's last 32."""
        self._require_reset()
        with self._pool.lock:
            return self._pool.game(index)

    def _require_reset(self) -> None:
        if not self._started:
            raise UnoError("No cards are dealt yet. Call reset() first.")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_outputs": ()}

    def _new_outputs(self) -> tuple[NDArray[Any], ...]:
        """Room for the observations, masks, players, rewards and flags of a step."""
        count = self._pool.size
        return (
            np.empty((count, self._encoder.size), np.float32),
            np.empty((count, self._pool.num_actions), np.int8),
            np.empty(count, np.int64),
            np.empty((count, self._pool.seats), np.float32),
            np.empty((3, count), np.bool_),
        )

    def _advance(self, actions: Indices) -> BatchStep:
        pool, encoder, count = self._pool, self._encoder, len(actions)
        outputs = self._outputs or self._new_outputs()
        self._outputs = () if self._copy else outputs
        observations, masks, players, rewards, flags = outputs
        rewards.fill(0)
        flags.fill(False)
        games = (pool.states, pool.logs, pool.starts, self._episodes)
        settings = (self._seed, self._skip_forced, encoder.code)
        threads = min(self._threads, count)
        run_on_threads(_step_games, threads, count, *games, actions, *settings, *outputs)

        final = {}
        if flags[_TRUNCATED:].any():
            for game in np.flatnonzero(flags[_TRUNCATED]).tolist():
                seats = np.arange(pool.rules(game).players, dtype=np.int64)
                final[game] = pool.observe(np.full_like(seats, game), seats, encoder)[0]
            restarts = np.where(flags[_TRUNCATED], _RESTART, _NOTHING).astype(np.int64)
            _step_games(0, count, *games, restarts, *settings, *outputs)
            for game in np.flatnonzero(flags[_STUCK]).tolist():
                raise no_choice_error(pool.rules(game))
        observations = pool.finish(observations, range(count), players, encoder)
        return BatchStep(
            observations, masks, players, rewards, flags[_TERMINATED], flags[_TRUNCATED], final
        )


def no_choice_error(rules: Rules) -> UnoError:
    return UnoError(
        f"{MAX_DEALS_WITHOUT_A_CHOICE:,} games in a row ended before there was a decision to ask "
        f"for, under the rules {rules}. Raise max_steps or hand_size, or start from "
        "positions that leave a choice."
    )
