"""Many games with agents in their seats, for evaluation, vector environments and training."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import (
    Agent,
    AgentError,
    BatchAgent,
    agent_seed,
    draw_uniforms,
    memory_size_of,
    name_of,
)
from uno_env.agents.envs.play_statistics import PLAY_STATISTICS, tally
from uno_env.agents.envs.stalling import count_late_choice
from uno_env.agents.external.asking import as_fault_of, ask_agent, checked_action, reset_agent
from uno_env.agents.scripted.agent import ScriptedAgent, scripted_action
from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import Encoder
from uno_env.engine.chance import seat_seed, seed_stream
from uno_env.engine.compiler.intrinsics import prefetch
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.legal import TO_PASS, forced_action
from uno_env.engine.log import SIZE, Log
from uno_env.engine.state import BUSY_BYTES, States
from uno_env.engine.step import is_over, step
from uno_env.envs.pool import LONG_LOG, Indices, Masks, Pool, read_actions
from uno_env.envs.positions import Position, Starts, begin_game
from uno_env.game.game import make_encoder
from uno_env.rules import Rules

# In `seating`, a seat that the caller plays. In `waiting`, also a game that is over.
CALLER, OVER = -1, -2
# In place of an action: play on from where the game stands.
RESUME = -2
# How an agent without a script is asked: only where it has a choice, or at every decision.
ASK_CHOICES, ASK_ALWAYS, ASK_ALWAYS_IN_BATCHES = -1, -2, -3
# Compiled code can't see Ctrl-C, so it returns to Python after about a tenth of a second.
_STEPS_A_CALL = 2**20


class BatchAnswer(NamedTuple):
    """A batch agent's action in each game. It has a `policy` only if it drew them by chance."""

    actions: Indices
    masks: Masks
    policy: NDArray[np.float64] | None


@compiled
def _half_laps(log: Log) -> int:
    return log[SIZE] // (LONG_LOG // 2) if len(log) else 0


@kernel
def _play_on(
    games: Indices,
    actions: Indices,
    states: States,
    logs: NDArray[np.int32],
    starts: Starts,
    positions: Indices,
    seeds: Indices,
    shifts: Indices,
    seating: Indices,
    scripts: Indices,
    streams: NDArray[np.uint64],
    play_statistics: NDArray[np.int64],
    late_refusals: Indices,
    late_plays: Indices,
    moves: Indices,
    waiting: Indices,
    players: Indices,
) -> int:
    """Take each action, or deal for NONE, and let scripts play until another agent must choose.

    Returns how many rows are done. If not all are, the next one is to go on with RESUME.
    """
    steps_left = _STEPS_A_CALL
    for row in range(len(games)):
        if row + 1 < len(games):
            prefetch(states[games[row + 1] :], BUSY_BYTES)
        game, action = games[row], actions[row]
        state, log = states[game], logs[game]
        if action == NONE:
            begin_game(states, game, starts, positions[game], seeds[game], log)
            moves[game] = 0
            for seat in range(state.rules.players):
                place = (seat - shifts[game]) % state.rules.players
                seed_stream(streams[game, seat:], seat_seed(seeds[game], place))
        while True:
            if action >= 0:
                if len(play_statistics):
                    tally(state, action, play_statistics[game, state.player])
                count_late_choice(state, action, late_refusals[game], late_plays[game])
                half_laps = _half_laps(log)
                step(state, action, log)
                moves[game] += 1
                steps_left -= 1
                if steps_left == 0 or _half_laps(log) != half_laps:
                    return row
            if is_over(state):
                waiting[game] = OVER
                break
            agent = seating[game, state.player]
            script = scripts[agent]
            action = NONE if script <= ASK_ALWAYS else forced_action(state)
            if action == NONE:
                if script < 0:
                    waiting[game] = agent
                    break
                action = scripted_action(state, script, streams[game, state.player :])
        players[game] = state.player
    return len(games)


@kernel
def _ask_script(
    games: Indices, states: States, script: int, streams: NDArray[np.uint64], out: Indices
) -> None:
    for row in range(len(games)):
        state = states[games[row]]
        out[row] = scripted_action(state, script, streams[games[row], state.player :])


@kernel
def allow_pass_at_the_end(games: Indices, states: States, masks: Masks) -> None:
    for row in range(len(games)):
        state = states[games[row]]
        if is_over(state):
            masks[row, faces_of(state).draw + TO_PASS] = 1


@kernel
def _advance(seeds: Indices, steps: Indices) -> None:
    for row in range(len(seeds)):
        for _ in range(steps[row]):
            seeds[row] = seat_seed(seeds[row], MAX_PLAYERS + 1)  # No seat has this stream.


def later_seeds(seeds: Indices, steps: Indices | int = 1) -> Indices:
    """The seeds of the games that come so many `steps` after these in their series."""
    later = seeds.copy()
    _advance(later, np.full(len(seeds), steps, np.int64))
    return later


def _script_of(agent: Agent, *rule_sets: Rules) -> int:
    # A subclass that overrides `act` must be asked through it.
    if isinstance(agent, ScriptedAgent) and type(agent).act is ScriptedAgent.act:
        return agent._script_under(*rule_sets)
    if isinstance(agent, BatchAgent) and type(agent).act is BatchAgent.act:
        return ASK_ALWAYS_IN_BATCHES if agent._sees_forced_moves else ASK_CHOICES
    return ASK_ALWAYS


def plays_in_batches(agent: Agent) -> bool:
    """Whether `SeatedGames` plays the agent without making a view for each move."""
    return _script_of(agent) != ASK_ALWAYS


def _copy_for_a_seat(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        raise AgentError(
            f"The agent {name_of(agent)!r} has reset(), so each seat needs a copy, but copying "
            f"failed ({error}). Give it a __deepcopy__ that shares what can't be copied."
        ) from error


class SeatedGames(Pool):
    """Games that play themselves, up to the decisions of seats that are left to the caller.

    `seating[game, seat]` is an index into `agents`, or CALLER. `waiting[game]` is the same for the
    seat to act, `players[game]`, or else OVER. A game goes just as a `Game` with its seed would,
    with each agent reset to its `agent_seed`. Methods that take `games` take distinct indices.

    `adviser` is the index of an agent that follows the caller's seats, for `advice`. A caller
    that reads views asks for `long_logs`.
    """

    def __init__(
        self,
        rule_sets: list[Rules],
        num_games: int,
        agents: Sequence[Agent],
        *,
        reward: str | None = None,
        encoder: Encoder | None = None,
        skip_forced: bool = True,
        keep_statistics: bool = False,
        positions: Sequence[Position] = (),
        adviser: int | None = None,
        long_logs: bool = False,
    ) -> None:
        self.agents, self._adviser = list(agents), adviser
        scripts = [_script_of(agent, *rule_sets) for agent in agents]
        for agent in agents:
            if isinstance(agent, BatchAgent):
                agent._check_rules(rule_sets)
        self._encoders = {
            index: make_encoder(agent.encoding, rule_sets)  # type: ignore[attr-defined]
            for index, agent in enumerate(agents)
            if scripts[index] in (ASK_CHOICES, ASK_ALWAYS_IN_BATCHES)
        }
        encoders = [*self._encoders.values(), *filter(None, [encoder])]
        long_logs |= ASK_ALWAYS in scripts or any(each.function for each in encoders)
        widest = max((each.size for each in encoders), default=0)
        super().__init__(rule_sets, num_games, reward, long_logs, widest, positions)

        # CALLER indexes the last entry.
        self._scripts = np.array([*scripts, ASK_CHOICES if skip_forced else ASK_ALWAYS])
        self.seeds = np.zeros(self.size, np.int64)
        self._shifts = np.zeros(self.size, np.int64)
        self.game_in_series = np.zeros(self.size, np.int64)  # The first is 1.
        # Which of `positions` each game's next deal starts from. NONE lets its seed choose.
        self.position_index = np.full(self.size, NONE, np.int64)
        self.seating = np.full((self.size, MAX_PLAYERS), CALLER)
        self.waiting = np.full(self.size, OVER)
        self.players = np.zeros(self.size, np.int64)
        self.play_statistics = np.zeros(
            (self.size * keep_statistics, MAX_PLAYERS, len(PLAY_STATISTICS)), np.int64
        )
        self.late_refusals, self.late_plays = np.zeros((2, self.size, self.seats), np.int64)
        self.moves = np.zeros(self.size, np.int64)  # A state counts only those of its round.
        self._streams = np.zeros((self.size, MAX_PLAYERS), np.uint64)
        # An agent that has `reset` may remember its game, so each of its seats gets a copy.
        self._remembering = [
            index
            for index, agent in enumerate(agents)
            if scripts[index] == ASK_ALWAYS
            and (hasattr(agent, "reset") or hasattr(agent, "next_game"))
        ]
        self._copies: dict[tuple[int, int, int], Agent] = {}
        self._memories = {
            index: np.zeros((self.size, self.seats, memory_size_of(agents[index])), np.float32)
            for index in self._encoders
            if memory_size_of(agents[index])
        }

    def replace_batch_agent(self, index: int, agent: BatchAgent) -> None:
        """Put in one that reads the same encoding. Any memory of its own starts empty."""
        agent._check_rules(self.rule_sets)
        self.agents[index], self._scripts[index] = agent, _script_of(agent)
        self._memories.pop(index, None)
        if size := memory_size_of(agent):
            self._memories[index] = np.zeros((self.size, self.seats, size), np.float32)

    def deal(
        self, games: Indices, seeds: Indices, seating: Indices, shifts: Indices | int = 0
    ) -> None:
        """Seat new tables, and deal. `seating` has a row for each, at least as wide as its table.

        Agents that have moved `shifts` seats on to play a deal again take their seat seeds along.
        """
        self.seeds[games], self._shifts[games], self.game_in_series[games] = seeds, shifts, 1
        self.seating[games, : seating.shape[1]] = seating
        for memory in self._memories.values():
            memory[games] = 0
        self._begin(games, is_same_table=False)

    def deal_next(self, games: Indices) -> None:
        """Go on to the next game of each series. The agents see the end, and keep their memory."""
        for index, memories in self._memories.items():
            seats = self.seats_of(self._occupant(index), games)
            if len(memory := memories[seats]):
                agent: Any = self.agents[index]
                with as_fault_of(agent, self.seeds[seats[0][0]]):
                    endings, _ = self.observe(*seats, self._encoders[index])
                    agent._remember_ends(endings, self.num_actions, memory)
                memories[seats] = memory
        self.seeds[games] = later_seeds(self.seeds[games])
        self.game_in_series[games] += 1
        self._begin(games, is_same_table=True)

    def seats_of(self, occupant: int, games: Indices) -> tuple[Indices, Indices]:
        """The game and the seat of each place that an agent, or CALLER, has in `games`."""
        exists = np.arange(MAX_PLAYERS) < self.states["rules"]["players"][games, None]
        rows, seats = np.nonzero(exists & (self.seating[games] == occupant))
        return games[rows], np.ascontiguousarray(seats)

    def _occupant(self, index: int) -> int:
        return CALLER if index == self._adviser else index

    def _begin(self, games: Indices, is_same_table: bool) -> None:
        if len(self.play_statistics):
            self.play_statistics[games] = 0
        for index in self._remembering:
            for game, seat in np.transpose(self.seats_of(self._occupant(index), games)).tolist():
                self._reset_copy(index, game, seat, is_same_table)
        self.step(games, np.full(len(games), NONE))

    def step(self, games: Indices, actions: Indices) -> None:
        """Take an action, known to be legal, in each of `games`. Scripts then play on."""
        while (done := self._play_for_a_while(games, actions)) < len(games):
            games, actions = games[done:], np.append(RESUME, actions[done + 1 :])
            if self.logs.size:  # Each seat's history takes in what the ring is about to overwrite.
                for seat in range(self.rules(games[0]).players):
                    self.view(games[0], seat)
            self._pause()

    def _pause(self) -> None:
        """Called now and then in `step` and `play_on`, where a subclass may raise to end it."""

    def _play_for_a_while(self, games: Indices, actions: Indices) -> int:
        return _play_on(
            games,
            actions,
            self.states,
            self.logs,
            self.starts,
            self.position_index,
            self.seeds,
            self._shifts,
            self.seating,
            self._scripts,
            self._streams,
            self.play_statistics,
            self.late_refusals,
            self.late_plays,
            self.moves,
            self.waiting,
            self.players,
        )

    def observe_players(self, games: Indices, encoder: Encoder) -> tuple[Floats, Masks]:
        """The observation and mask of the seat to act in each of `games`."""
        return self.observe(games, self.players[games], encoder)

    def ask_agents(self) -> bool:
        """Have every game that waits for an agent make one move. False if there was none."""
        games = np.flatnonzero(self.waiting >= 0)
        asked, actions = self.waiting[games], np.empty_like(games)
        for index in np.flatnonzero(np.bincount(asked)).tolist():
            rows = asked == index
            actions[rows] = self._ask(index, games[rows])
        self.step(games, actions)
        return len(games) > 0

    def play_on(self) -> None:
        """Let the agents play until every game is over or waits for the caller."""
        while self.ask_agents():
            self._pause()

    def advice(self, games: Indices) -> Indices:
        """What the adviser would do in each of `games`, which wait for the caller."""
        assert self._adviser is not None
        return self._ask(self._adviser, games)

    def _ask(self, index: int, games: Indices) -> Indices:
        if index in self._encoders:
            return self._ask_batch(index, games).actions
        actions = np.empty_like(games)
        if (script := self._scripts[index]) >= 0:
            _ask_script(games, self.states, script, self._streams, actions)
        else:
            actions[:] = [self._ask_one(index, game) for game in games.tolist()]
        return actions

    def _reset_copy(self, index: int, game: int, seat: int, is_same_table: bool) -> None:
        place = (seat - self._shifts[game]) % self.rules(game).players
        if (index, game, seat) not in self._copies:
            self._copies[index, game, seat] = _copy_for_a_seat(self.agents[index])
        agent, seed = self._copies[index, game, seat], int(self.seeds[game])
        ending = self.view(game, seat) if is_same_table else None
        reset_agent(agent, agent_seed(agent, seed, int(place)), seed, ending)

    def _agent_in(self, index: int, game: int, seat: int) -> Agent:
        """The seat's own copy of an agent that remembers its game, or else the agent itself."""
        return self._copies.get((index, game, seat), self.agents[index])

    def _ask_one(self, index: int, game: int) -> int:
        seat = int(self.players[game])
        return ask_agent(self._agent_in(index, game, seat), self.view(game, seat), self.seeds[game])

    def _ask_batch(self, index: int, games: Indices) -> BatchAnswer:
        agent, uniforms = self.agents[index], np.empty(len(games))
        draw_uniforms(self._streams.ravel(), games * MAX_PLAYERS + self.players[games], uniforms)
        seats = (games, self.players[games])
        memory = self._memories[index][seats] if index in self._memories else None
        with as_fault_of(agent, self.seeds[games[0]]):
            observations, masks = self.observe_players(games, self._encoders[index])
            answer, policy = agent._choose(observations, masks.view(bool), uniforms, memory)  # type: ignore[attr-defined]
            actions = read_actions(answer, len(games))
        if memory is not None:
            self._memories[index][seats] = memory
        legal = masks[np.arange(len(games)), actions % masks.shape[1]]
        for row in np.flatnonzero((legal == 0) | (actions // masks.shape[1] != 0)).tolist():
            with as_fault_of(agent, self.seeds[games[row]]):
                allowed = np.flatnonzero(masks[row]).tolist()
                checked_action(
                    self.rules(games[row]), actions[row].item(), self.players[games[row]], allowed
                )
        return BatchAnswer(actions, masks, policy)
