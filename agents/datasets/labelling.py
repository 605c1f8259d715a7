"""Turning games into rows.

Games are first played side by side, which is how networks are fast. Each is then played again on
its own, in compiled code, so that every row is written once, straight into its final place.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent
from uno_env.agents.datasets.decisions import Decisions, first_rows
from uno_env.agents.datasets.logged_games import Answers, LoggedGames
from uno_env.agents.envs.seated_games import ASK_ALWAYS, plays_in_batches
from uno_env.agents.scripted.agent import scripted_action, scripted_probabilities
from uno_env.cards import NONE
from uno_env.encodings.observe import Encoder, observe
from uno_env.engine.chance import Stream, game_seed, seat_seed, seed_stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import forced_action, is_legal
from uno_env.engine.seating import seat_at
from uno_env.engine.state import GAME_OVER, State, States, blank_state
from uno_env.engine.step import is_over, restart, step
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError
from uno_env.game.game import Game
from uno_env.rules import Rules

# The entries of the cursor, which says how far a batch has been played again.
_GAME, _IS_DEALT, _ACTION, _PROBABILITY = range(4)
# An evaluation deals episode 0 of its seed, and environments count up from there. No data set
# may hold the deals that its student is later measured on.
_EPISODE = 2**62
_FIRST_GAMES, _MOST_GAMES = 8, 2048
_MOST_BATCH_ROWS = 2**20

Numbers = NDArray[np.float64]


@compiled
def _decide(
    state: State, script: int, stream: Stream, answers: Answers, cursor: Indices, policy: Numbers
) -> int:
    """The action that was taken here. `policy` gets the probability of each."""
    action = forced_action(state)
    clear(policy)
    if action != NONE and script > ASK_ALWAYS:
        policy[action] = 1
        return action
    if script >= 0:
        scripted_probabilities(state, script, policy)
        return scripted_action(state, script, stream)
    for action in range(len(policy)):
        if is_legal(state, action):
            policy[action] = answers.probabilities[cursor[_PROBABILITY]]
            cursor[_PROBABILITY] += 1
    cursor[_ACTION] += 1
    return answers.actions[cursor[_ACTION] - 1]


@kernel
def _write_rows(
    states: States,
    streams: Stream,
    cursor: Indices,
    ends: States,
    seeds: Indices,
    seating: Indices,
    first_game: int,
    scripts: Indices,
    answers: Answers,
    encoding: int,
    skip_forced: bool,
    policy: Numbers,
    no_log: NDArray[np.int32],
    out: Decisions,
    row: int,
    enough: int,
) -> int:
    """Write from `row` on, until `out` is full, the batch ends, or a game ends past `enough`.

    Returns the next free row.
    """
    state = states[0]
    while row < len(out.actions) and cursor[_GAME] < len(seeds):
        game = cursor[_GAME]
        if not cursor[_IS_DEALT]:
            if row >= enough:
                break
            restart(state, seeds[game], no_log)
            for seat in range(state.rules.players):
                seed_stream(streams[seat:], seat_seed(seeds[game], seat))
            cursor[_IS_DEALT] = True
        seat = state.player
        agent = seating[game, seat]
        action = _decide(state, scripts[agent], streams[seat:], answers, cursor, policy)
        if not skip_forced or forced_action(state) == NONE:
            observe(state, seat, encoding, out.observations[row], out.masks[row])
            for each in range(len(policy)):
                out.probabilities[row, each] = policy[each]
            for distance in range(state.rules.players):
                holder = seat_at(state, seat, distance)
                holds_any = state.hand_sizes[holder] > 0  # A hand that was put out waits aside.
                for card in range(faces_of(state).cards):
                    out.hands[row, distance, card] = state.hands[holder, card] * holds_any
            out.actions[row], out.seats[row], out.agents[row] = action, seat, agent
            out.games[row], out.seeds[row] = first_game + game, seeds[game]
            out.returns[row] = ends[game].rewards[seat] - state.rewards[seat]
            out.terminated[row] = ends[game].phase == GAME_OVER
            row += 1
        step(state, action, no_log)
        if is_over(state):
            cursor[_GAME], cursor[_IS_DEALT] = game + 1, False
    return row


class Labeller:
    """An endless run of games, handed out as rows. `wanted` rows only guide the batches' sizes.

    `rows` counts those that are complete.
    """

    def __init__(
        self,
        rules: Rules,
        agents: Sequence[Agent],
        seed: int,
        encoder: Encoder,
        reward: str,
        skip_forced: bool,
        wanted: int,
    ) -> None:
        self._rules, self._seed, self._encoder = rules, seed, encoder
        self._skip_forced, self._wanted = skip_forced, wanted
        # A batch gains nothing for an agent that reads views, and each seat may need a copy of it.
        size = _MOST_GAMES if all(map(plays_in_batches, agents)) else 1
        self._games = LoggedGames([rules], size, agents, reward=reward)
        self._states, self._streams = blank_state(rules, reward), np.zeros(rules.players, np.uint64)
        self._cursor, self._seeds = np.zeros(4, np.int64), np.empty(0, np.int64)
        self._first_game = self.rows = 0
        self._viewed: tuple[int, Game] | None = None

    def fill(self, out: Decisions, enough: int, on_progress: Callable[[int], object]) -> Decisions:
        """Write rows until `out` is full, or a game ends with `enough`, and return those."""
        flat = out._replace(
            observations=out.observations.reshape(len(out.actions), -1),
            masks=out.masks.view(np.int8),
        )
        row = 0
        while row < len(out.actions) and (row < enough or self._cursor[_IS_DEALT]):
            if self._cursor[_GAME] == len(self._seeds):
                self._play_batch()
            first, row = row, self._write(flat, row, enough)
            if self._encoder.function:
                self._encode_views(out, range(first, row))
            self.rows += row - first
            on_progress(self.rows)
        return first_rows(out, row)

    def _play_batch(self) -> None:
        self._first_game += len(self._seeds)
        numbers = self._first_game + np.arange(self._next_batch_size(), dtype=np.int64)
        seeds = [game_seed(self._seed, number, _EPISODE) for number in numbers.tolist()]
        self._seeds = np.array(seeds, np.int64)
        # The agents fill the seats in order, starting one further on in each game.
        self._seating = (numbers[:, None] + np.arange(self._rules.players)) % len(
            self._games.agents
        )
        self._answers = self._games.play(self._seeds, self._seating)
        self._cursor[:] = 0

    def _next_batch_size(self) -> int:
        """About as many games as the missing rows take, since an agent's moves may be dear."""
        if not self._first_game:
            return min(_FIRST_GAMES, self._games.size)
        if not self.rows and self._first_game > _MOST_GAMES:
            raise UnoError(
                f"No seat had a choice in {self._first_game:,} games under these rules. "
                "Leave out skip_forced."
            )
        missing = min(self._wanted - self.rows, _MOST_BATCH_ROWS)
        games = missing * self._first_game // max(self.rows, 1) + 1
        return min(games, _FIRST_GAMES * self._first_game, self._games.size)

    def _write(self, flat: Decisions, row: int, enough: int) -> int:
        return _write_rows(
            self._states,
            self._streams,
            self._cursor,
            self._games.states,
            self._seeds,
            self._seating,
            self._first_game,
            self._games._scripts,
            self._answers,
            self._encoder.code,
            self._skip_forced,
            np.empty(self._games.num_actions),
            np.empty(0, np.int32),
            flat,
            row,
            enough,
        )

    def _encode_views(self, out: Decisions, rows: range) -> None:
        """A user's encoding is a Python function, so its games are played once more for it."""
        for row in rows:
            if self._viewed is None or self._viewed[0] != out.games[row]:
                self._viewed = out.games[row], Game(self._rules, out.seeds[row])
            game = self._viewed[1]
            while self._skip_forced and len(legal := game.legal_actions()) == 1:
                game.step(legal[0])
            out.observations[row] = self._encoder.call(game.view(game.current_player))
            game.step(out.actions[row])
