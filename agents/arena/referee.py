"""Playing the games of a schedule: in batches where every agent can, and else one at a time."""

import threading
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support.faults import describe
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.global_chance import restoring_global_chance, seed_global_chance
from uno_env.agents.arena.identity import Identity
from uno_env.agents.arena.played_games import NANOSECONDS, Fault, PlayedGames
from uno_env.agents.arena.schedule import ALL, Schedule, ScheduledGames
from uno_env.agents.base import Agent, AgentError, hidden_seed
from uno_env.agents.envs.play_statistics import MOVES, PLAY_STATISTICS, tally
from uno_env.agents.envs.seated_games import (
    Choices,
    SeatedGames,
    count_late_refusal,
    plays_in_batches,
)
from uno_env.agents.external.asking import as_fault_of, ask_agent, end_game, reset_agent
from uno_env.agents.external.clock import nanoseconds
from uno_env.agents.external.counters import CounterReader, Reading
from uno_env.agents.external.process_agent import IsolatedAgent, ProcessAgent
from uno_env.agents.external.time_limit import call_within
from uno_env.agents.scripted.agent import ScriptedAgent, ask_script
from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.engine.chance import seat_seed
from uno_env.engine.compiler.jit import atomic_kernel
from uno_env.engine.state import GAME_OVER, States
from uno_env.envs.pool import Indices
from uno_env.envs.positions import game_from
from uno_env.errors import UnoError
from uno_env.game.game import Game, View
from uno_env.game.words import MAX_NAME_LENGTH
from uno_env.record.record import Record

if TYPE_CHECKING:
    from uno_env.agents.search.luck import LuckRemover

# A network's last digits depend on what else is in its batch, so batches never vary with workers.
BATCH_GAMES = 2048
# A seat stalled a truncated round if, in its second half, it refused to play this often.
_STALLING_SHARE_OF_TURNS, _FEWEST_STALLING_REFUSALS = 0.1, 3


@dataclass(frozen=True)
class Contest:
    """In a tournament, a fault is a forfeit and play statistics are kept.

    `records` is how many games are recorded, from the first on.
    """

    schedule: Schedule
    identities: Sequence[Identity]
    is_tournament: bool = False
    time_limit: float | None = None
    records: int = 0
    reduce_luck: bool = False

    def is_batched(self, entrants: Sequence[Entrant]) -> bool:
        agents = [entrant.agent for entrant in entrants]
        return not self.reduce_luck and all(
            plays_in_batches(agent) and not (hasattr(agent, "counters") or self.is_timed(agent))
            for agent in agents
        )

    def is_timed(self, agent: Agent) -> bool:
        return self.time_limit is not None and type(agent) is not ScriptedAgent

    def seed_of(self, entrant: int, game_seed: int, place: int) -> int:
        """As `agent_seed`. Where all deals are shared, there is nothing to hide from anybody."""
        is_plain = self.identities[entrant].keeps_its_seed or self.schedule.shared_deals == ALL
        return seat_seed(game_seed, place) if is_plain else hidden_seed(game_seed, place)


@atomic_kernel
def _tally(states: States, action: int, counts: NDArray[np.int64]) -> None:
    tally(states[0], action, counts)


@atomic_kernel
def _count_late_refusal(states: States, action: int, late_refusals: Indices) -> None:
    count_late_refusal(states[0], action, late_refusals)


class _Batch(SeatedGames):
    """Games that add the nanoseconds in each network to `spent`, and can be stopped."""

    spent: Indices
    stopped: threading.Event

    def _pause(self) -> None:
        if self.stopped.is_set():
            raise KeyboardInterrupt

    def _ask_batch(self, index: int, games: Indices) -> Choices:
        start = nanoseconds()
        choices = super()._ask_batch(index, games)
        self.spent[index] += nanoseconds() - start
        return choices


@dataclass(slots=True)
class _Seat:
    """One agent in one game. Its counts go to `counted`, and `spent` is in nanoseconds."""

    entrant: int
    agent: Agent
    time_limit: float | None
    reader: CounterReader
    counted: Counter[str]
    statistics: Indices = field(default_factory=lambda: np.zeros(len(PLAY_STATISTICS), np.int64))
    spent: int = 0

    def reset(self, seed: int) -> None:
        if isinstance(self.agent, IsolatedAgent):
            with as_fault_of(self.agent):
                self.agent.apply(partial(seed_global_chance, hidden_seed(seed, 0)))
        if self.time_limit is None:
            reset_agent(self.agent, seed)
        else:
            call_within(self.time_limit, partial(reset_agent, self.agent, seed))
        self.reader.add_to(self.counted, after_reset=True)

    def ask(self, game: Game) -> int:
        agent = self.agent
        if type(agent) is ScriptedAgent:  # A view would cost more than its move.
            is_forced = game._forced != NONE
            return (
                game._forced
                if is_forced
                else ask_script(game._states, agent._script, agent._stream)
            )
        view = View(game._rules, game._states, game._player, game._log, game._seat_logs)
        if self.time_limit is None:
            return ask_agent(agent, view)
        return call_within(self.time_limit, partial(ask_agent, agent, view))

    def read_counters(self) -> None:
        self.reader.add_to(self.counted)


class Referee:
    """Plays games for one thread. With `originals`, it seats the entrants' own agent objects.

    The referees of one process must share `readings`, as their agents may share a dict of counters.
    """

    def __init__(
        self,
        contest: Contest,
        entrants: Sequence[Entrant],
        readings: dict[int, Reading],
        originals: bool = True,
        stopped: threading.Event | None = None,
    ) -> None:
        self._contest, self._entrants, self._rules = contest, entrants, contest.schedule.rules
        self._positions, self._readings = contest.schedule.positions, readings
        self._stopped = stopped or threading.Event()
        self._is_batched = contest.is_batched(entrants)
        # Threads would share the global generators, so there they can't follow from a seed.
        self._seeds_globally = originals and any(each.can_remember for each in contest.identities)
        self._batch: _Batch | None = None
        # The agents that stand ready for each object. It may have entered more than once.
        self._benches: dict[int, list[Agent]] = {
            id(each.agent): [each.agent] * originals for each in entrants
        }
        self._readers: dict[int, CounterReader] = {}  # by the id of each agent that was seated
        for entrant in entrants:
            if contest.time_limit is not None and isinstance(entrant.agent, ProcessAgent):
                entrant.agent.time_limit = contest.time_limit

    def play(self, first: int, count: int) -> PlayedGames:
        start = nanoseconds()
        scheduled = self._contest.schedule.games(first, count)
        play = self._play_together if self._is_batched else self._play_singly
        with restoring_global_chance() if self._seeds_globally else nullcontext():
            played = play(first, scheduled)
        played.seconds = (nanoseconds() - start) / 1e9
        return played

    def _seed_globally(self, game_seed: int) -> None:
        if self._seeds_globally:
            seed_global_chance(hidden_seed(game_seed, MAX_PLAYERS))

    def _blank(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        return PlayedGames.blank(
            first, len(scheduled.seeds), self._rules.players, len(self._entrants)
        )

    def _play_together(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        try:
            played = self._play_batch(first, scheduled)
        except AgentError as error:
            # A batch fails as a whole. Single games show which of them were at fault.
            self._batch = None
            played = self._play_singly(first, scheduled)
            if not self._contest.is_tournament and played.halt is None:
                raise AgentError(f"{error} It fails only on a batch of several games.") from error
            return played
        if (recorded := self._contest.records - first) > 0:
            some = ScheduledGames(*(column[:recorded] for column in scheduled))
            played.records = self._play_singly(first, some).records
        return played

    def _play_batch(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        count, players = scheduled.seating.shape
        if self._batch is None or self._batch.size != count:
            self._batch = _Batch(
                [self._rules],
                count,
                [entrant.agent for entrant in self._entrants],
                keep_statistics=self._contest.is_tournament,
                positions=self._positions.listed,
            )
        batch, start = self._batch, nanoseconds()
        batch.spent, batch.stopped = np.zeros(len(self._entrants), np.int64), self._stopped
        if self._positions.listed:
            batch.position_index[:] = self._positions.indices(scheduled.seeds)
        games = np.arange(count, dtype=np.int64)
        self._seed_globally(int(scheduled.seeds[0]))
        batch.deal(games, scheduled.seeds, scheduled.seating, scheduled.shifts)
        while batch.ask_agents():
            self._check_stop()
        elsewhere = nanoseconds() - start - batch.spent.sum()

        played = self._blank(first, scheduled)
        truncated = np.flatnonzero(batch.states["phase"] != GAME_OVER)
        played.places[:] = batch.states["places"][:, :players]
        played.places[truncated] = 0
        played.scores[:] = batch.states["scores"][:, :players]
        for row in truncated.tolist():
            played.stalls += self._stalls(first + row, batch.late_refusals[row].tolist())
        if self._contest.is_tournament:
            by_seat = batch.play_statistics[:, :players].reshape(-1, len(PLAY_STATISTICS))
            seated = scheduled.seating.ravel()
            sums = np.array([np.bincount(seated, each, len(self._entrants)) for each in by_seat.T])
            # A script can't be timed apart from the engine, so it gets its share of their time.
            shares = elsewhere * sums[MOVES] / sums[MOVES].sum()
            spent = np.where(batch.spent, batch.spent, shares)
            for totals, counts, taken in zip(played.play_statistics, sums.T, spent, strict=True):
                _add_statistics(totals, counts, taken)
        return played

    def _play_singly(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        played = self._blank(first, scheduled)
        for row, seed in enumerate(scheduled.seeds.tolist()):
            game = game_from(self._positions.of_game(seed), self._rules, seed, None)
            fault = self._play_one(game, scheduled, row, played)
            if first + row < self._contest.records:
                played.records[first + row] = self._record(game, scheduled.seating[row])
            if not game.is_over:
                played.places, played.scores = played.places[:row], played.scores[:row]
                played.halt = fault
                break
            played.places[row], played.scores[row] = game.places or 0, game.scores
            if self._contest.reduce_luck:
                played.luck_scores.append(self._luck_score(game, scheduled, row))
        return played

    @cached_property
    def _luck_remover(self) -> "LuckRemover":
        from uno_env.agents.search.luck import LuckRemover

        candidates = self._contest.schedule.lineups[:, 0].tolist()
        known = [None if i in candidates else each.agent for i, each in enumerate(self._entrants)]
        return LuckRemover(self._rules, known)

    def _luck_score(self, game: Game, scheduled: ScheduledGames, row: int) -> float:
        try:
            record = Record.from_game(game)
        except UnoError as error:
            raise UnoError(
                f"A game is too long to take the luck out of, and leaving it out would bring a "
                f"bias. {error} Lower max_steps or target_score."
            ) from None
        seat, seed = int(scheduled.shifts[row]), int(scheduled.seeds[row])
        return self._luck_remover.score(record, seat, scheduled.seating[row].tolist(), seed)

    def _record(self, game: Game, seating: Indices) -> dict[str, Any] | str:
        names = [self._entrants[index].name[:MAX_NAME_LENGTH] for index in seating.tolist()]
        identities = [self._contest.identities[index].for_records() for index in seating.tolist()]
        try:
            return Record.from_game(game, names, identities).to_dict()
        except UnoError as error:  # The game is too long.
            return str(error)

    def _play_one(
        self, game: Game, scheduled: ScheduledGames, row: int, out: PlayedGames
    ) -> Fault | None:
        """Play to the end or to a fault, and add all but the game's result to `out`."""
        self._check_stop()
        seats, fault = self._seat(scheduled.seating[row].tolist(), out), None
        seed, shift = int(scheduled.seeds[row]), int(scheduled.shifts[row])
        self._seed_globally(seed)
        resetting: int | None = None
        late_refusals = np.zeros(len(seats), np.int64)
        try:
            for resetting, seat in enumerate(seats):
                place = (resetting - shift) % len(seats)
                seat.reset(self._contest.seed_of(seat.entrant, seed, place))
            resetting = None
            self._play_moves(game, seats, late_refusals)
        except (AgentError, TimeoutError) as error:
            offender = game.current_player if resetting is None else resetting
            cause = error.__cause__ or error
            details = "".join(traceback.format_exception(cause))
            fault = Fault(out.first + row, offender, describe(cause), details)
            seats[offender].read_counters()
            if self._contest.is_tournament:
                game.forfeit(offender)
                out.forfeits.append(fault)
        if game.is_truncated:
            out.stalls += self._stalls(out.first + row, late_refusals.tolist())
        for number, seat in enumerate(seats):
            end_game(seat.agent, game, number)
            seat.read_counters()
            if self._contest.is_tournament:
                _add_statistics(out.play_statistics[seat.entrant], seat.statistics, seat.spent)
        return fault

    def _play_moves(self, game: Game, seats: list[_Seat], late_refusals: Indices) -> None:
        # Where two entrants share a dict of counters, only the time of a count tells whose it is.
        owners = {(id(s.reader.shared), s.entrant) for s in seats if s.reader.has_counters}
        reads_each_move = len(dict(owners)) < len(owners)
        keeps_statistics, early_moves = self._contest.is_tournament, self._rules.max_steps // 2
        # A quick agent's move takes microseconds, so this skips the checks of `Game`'s own methods.
        while game._phase < GAME_OVER:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            seat = seats[game._player]
            if keeps_statistics:
                start = nanoseconds()
                action = seat.ask(game)
                seat.spent += nanoseconds() - start
                _tally(game._states, action, seat.statistics)
            else:
                action = seat.ask(game)
            if reads_each_move:
                seat.read_counters()
            if (early_moves := early_moves - 1) < 0:
                _count_late_refusal(game._states, action, late_refusals)
            if not game._play(action):
                game.step(action)  # which raises, with the reason

    def _stalls(self, game: int, late_refusals: list[int]) -> list[tuple[int, int]]:
        turns = self._rules.max_steps / 2 / self._rules.players
        enough = max(_STALLING_SHARE_OF_TURNS * turns, _FEWEST_STALLING_REFUSALS)
        return [(game, seat) for seat, count in enumerate(late_refusals) if count >= enough]

    def _seat(self, seating: list[int], out: PlayedGames) -> list[_Seat]:
        """An agent for each seat. One that may remember its game sits only once."""
        taken: dict[int, int] = {}
        seats = []
        for index in seating:
            entrant = self._entrants[index]
            bench, next_free = self._benches[id(entrant.agent)], taken.get(id(entrant.agent), 0)
            if next_free == len(bench):
                bench.append(entrant.copy())
            agent = bench[next_free]
            taken[id(entrant.agent)] = next_free + entrant.needs_a_copy_for_each_seat
            if id(agent) not in self._readers:
                self._readers[id(agent)] = CounterReader(agent, self._readings)
            is_timed_here = self._contest.is_timed(agent) and not isinstance(agent, ProcessAgent)
            limit = self._contest.time_limit if is_timed_here else None
            seats.append(_Seat(index, agent, limit, self._readers[id(agent)], out.counters[index]))
        return seats

    def _check_stop(self) -> None:
        if self._stopped.is_set():
            raise KeyboardInterrupt


def _add_statistics(totals: Counter[str], counts: NDArray[Any], spent: float) -> None:
    keys = [*PLAY_STATISTICS, NANOSECONDS]
    totals.update(dict(zip(keys, map(int, [*counts, spent]), strict=True)))
