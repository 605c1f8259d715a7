"""Playing the games of a schedule: in batches where every agent can, and else one at a time."""

import copy
import threading
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from uno_env._support.faults import describe
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.identity import Identity
from uno_env.agents.arena.move_quality import RATED_GAMES, rate_moves
from uno_env.agents.arena.played_games import NANOSECONDS, Fault, PlayedGames
from uno_env.agents.arena.schedule import ALL, Schedule, ScheduledGames
from uno_env.agents.base import Agent, AgentError, hidden_seed
from uno_env.agents.envs.play_statistics import MOVES, PLAY_STATISTICS
from uno_env.agents.envs.seated_games import (
    CALLER,
    OVER,
    RESUME,
    BatchAnswer,
    SeatedGames,
    plays_in_batches,
)
from uno_env.agents.envs.stalling import are_out_first, have_stalled
from uno_env.agents.external.asking import (
    NoMoveError,
    ServiceError,
    as_fault_of,
    ask_agent,
    end_game,
    reset_agent,
)
from uno_env.agents.external.clock import nanoseconds
from uno_env.agents.external.counters import CounterReader, Reading
from uno_env.agents.external.global_chance import restoring_global_chance, seed_global_chance
from uno_env.agents.external.process_agent import IsolatedAgent, ProcessAgent
from uno_env.agents.external.time_limit import call_within
from uno_env.agents.scripted.agent import ScriptedAgent, ask_script
from uno_env.agents.search.luck import LuckRemover
from uno_env.agents.text.agent import Exchange, TextAgent, holding_exchanges
from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.engine.chance import seat_seed
from uno_env.engine.single import FIRST_FORFEIT, make_move, whose_move
from uno_env.engine.state import GAME_OVER
from uno_env.envs.pool import Indices
from uno_env.envs.positions import game_from
from uno_env.errors import UnoError
from uno_env.game.game import Game, View
from uno_env.game.words import MAX_NAME_LENGTH
from uno_env.record.record import Record

# A network's last digits depend on what else is in its batch, so batches never vary with workers.
BATCH_GAMES = 2048
_LONGEST_BATCH = 2**15  # in games of all its series, which must fit in a line of the log
# Games that are played one at a time are still dealt and scored this many at once.
_SINGLE_GAMES = 64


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

    @property
    def is_dear(self) -> bool:
        """Whether a language model plays."""
        return any(each.is_dear for each in self.identities)

    @property
    def games_a_batch(self) -> int:
        series = self.schedule.series
        return min(BATCH_GAMES, _LONGEST_BATCH // series) * series

    def is_batched(self, entrants: Sequence[Entrant]) -> bool:
        agents = [entrant.agent for entrant in entrants]
        return not self.reduce_luck and all(
            plays_in_batches(agent) and not (hasattr(agent, "counters") or self.is_timed(agent))
            for agent in agents
        )

    def is_timed(self, agent: Agent) -> bool:
        """A language model isn't, as a slow service would pass for bad play."""
        is_exempt = type(agent) is ScriptedAgent or isinstance(agent, TextAgent)
        return self.time_limit is not None and not is_exempt

    def seed_of(self, entrant: int, game_seed: int, place: int) -> int:
        """As `agent_seed`. Where all deals are shared, there is nothing to hide from anybody."""
        is_plain = self.identities[entrant].keeps_its_seed or self.schedule.shared_deals == ALL
        return seat_seed(game_seed, place) if is_plain else hidden_seed(game_seed, place)


class _Tables(SeatedGames):
    """Games that can be stopped. They add up the nanoseconds that each entrant has `spent`."""

    in_engine: int
    spent: list[int]
    stopped: threading.Event

    def _pause(self) -> None:
        if self.stopped.is_set():
            raise KeyboardInterrupt

    def _ask_batch(self, index: int, games: Indices) -> BatchAnswer:
        start = nanoseconds()
        choices = super()._ask_batch(index, games)
        self.spent[index] += nanoseconds() - start
        return choices


@dataclass(slots=True)
class _Seat:
    """One agent in one game. Its counts go to `counted`."""

    entrant: int
    agent: Agent
    time_limit: float | None
    reader: CounterReader
    counted: Counter[str]

    def reset(self, seed: int, ending: View | None) -> None:
        if isinstance(self.agent, IsolatedAgent):
            with as_fault_of(self.agent):
                self.agent.apply(partial(seed_global_chance, hidden_seed(seed, 0)))
        if self.time_limit is None:
            reset_agent(self.agent, seed, None, ending)
        else:
            call_within(self.time_limit, partial(reset_agent, self.agent, seed, None, ending))
        self.reader.add_to(self.counted, after_reset=True)

    def ask(self, view: View) -> int:
        if self.time_limit is None:
            return ask_agent(self.agent, view)
        return call_within(self.time_limit, partial(ask_agent, self.agent, view))

    def read_counters(self) -> None:
        self.reader.add_to(self.counted)


def _fault_of(cause: BaseException, game: int, seat: int) -> Fault:
    if isinstance(cause, NoMoveError | ServiceError):
        return Fault(game, seat, str(cause).rstrip("."), is_outage=isinstance(cause, ServiceError))
    return Fault(game, seat, describe(cause), "".join(traceback.format_exception(cause)))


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
        self._stopped, self._series = stopped or threading.Event(), contest.schedule.series
        self._sound_seats: set[int] = set()  # that began the last single game, and had no fault
        self._is_batched = contest.is_batched(entrants)
        # Threads would share the global generators, so there they can't follow from a seed.
        self._seeds_globally = originals and any(each.can_remember for each in contest.identities)
        self._tables: dict[bool, _Tables] = {}  # by whether they are for a batch
        self._scripts = [i for i, each in enumerate(entrants) if type(each.agent) is ScriptedAgent]
        # The agents that stand ready for each object. It may have entered more than once.
        self._benches: dict[int, list[Agent]] = {
            id(each.agent): [each.agent] * originals for each in entrants
        }
        self._readers: dict[int, CounterReader] = {}  # by the id of each agent that was seated
        for entrant in entrants:
            if contest.time_limit is not None and isinstance(entrant.agent, ProcessAgent):
                entrant.agent.time_limit = contest.time_limit

    def play(self, first: int, count: int) -> PlayedGames:
        """It takes and gives only whole series."""
        start = nanoseconds()
        played = PlayedGames.blank(first, count, self._rules.players, len(self._entrants))
        stop = first + count
        # Only single games can be recorded.
        recorded = self._contest.schedule.whole_series(self._contest.records)
        singles = min(max(recorded, first), stop) if self._is_batched else stop
        with restoring_global_chance() if self._seeds_globally else nullcontext():
            self._play_singly(first, singles, played)
            if singles < stop and not played.halt:
                self._play_together(singles, stop, played)
        played.seconds = (nanoseconds() - start) / 1e9
        return played

    def _seed_globally(self, game_seed: int) -> None:
        if self._seeds_globally:
            seed_global_chance(hidden_seed(game_seed, MAX_PLAYERS))

    def _play_together(self, first: int, stop: int, out: PlayedGames) -> None:
        series, before = self._series, copy.deepcopy((out.stalls, out.firsts, out.play_statistics))
        scheduled = self._contest.schedule.tables(first // series, (stop - first) // series)
        self._seed_globally(int(scheduled.seeds[0]))
        try:
            start, tables = nanoseconds(), self._deal(scheduled, in_a_batch=True)
            for game in range(first, first + series):
                if game > first:
                    start, tables.spent = nanoseconds(), [0] * len(self._entrants)
                    tables.deal_next(np.arange(tables.size))
                tables.play_on()
                tables.in_engine = nanoseconds() - start - sum(tables.spent)
                self._add_results(tables, range(game, stop, series), scheduled.seating, out)
        except AgentError as error:
            # A batch fails as a whole. Single games show which of them were at fault.
            out.stalls, out.firsts, out.play_statistics = before
            self._play_singly(first, stop, out)
            if not self._contest.is_tournament and out.halt is None:
                raise AgentError(f"{error} It fails only on a batch of several games.") from error

    def _play_singly(self, first: int, stop: int, out: PlayedGames) -> None:
        schedule = self._contest.schedule
        for start in range(first, stop, size := schedule.whole_series(_SINGLE_GAMES)):
            scheduled = schedule.games(start, min(size, stop - start))
            tables = self._deal(scheduled, in_a_batch=False)
            for row in range(len(scheduled.seeds)):
                self._play_one(tables, scheduled, row, start + row, out)
                if out.halt:
                    done = row - row % self._series
                    self._add_results(tables, range(start, stop), scheduled.seating[:done], out)
                    out.keep_until(start + done)
                    return
            self._add_results(tables, range(start, stop), scheduled.seating, out)

    def _deal(self, scheduled: ScheduledGames, in_a_batch: bool) -> _Tables:
        """A batch has its agents seated. Other games wait at the deal, with every seat ours."""
        games = np.arange(len(scheduled.seeds), dtype=np.int64)
        size = len(games) if in_a_batch else self._contest.schedule.whole_series(_SINGLE_GAMES)
        if (tables := self._tables.get(in_a_batch)) is None or tables.size != size:
            seated = range(len(self._entrants)) if in_a_batch else self._scripts
            tables = self._tables[in_a_batch] = _Tables(
                [self._rules],
                size,
                [self._entrants[index].agent for index in seated],
                skip_forced=False,
                keep_statistics=self._contest.is_tournament,
                positions=self._positions.listed,
                long_logs=not in_a_batch,
            )
        tables.in_engine, tables.spent, tables.stopped = 0, [0] * len(self._entrants), self._stopped
        if self._positions.listed:
            tables.position_index[games] = self._positions.indices(scheduled.seeds)
        seating = scheduled.seating if in_a_batch else np.full_like(scheduled.seating, CALLER)
        tables.deal(games, scheduled.seeds, seating, scheduled.shifts)
        return tables

    def _add_results(
        self, tables: _Tables, numbers: range, seating: Indices, out: PlayedGames
    ) -> None:
        """Add a game for each row of `seating`. They take their `numbers` in order."""
        count, players = seating.shape
        first, step = numbers.start - out.first, numbers.step
        states, rows = tables.states[:count], slice(first, first + count * step, step)
        truncated = states["phase"] != GAME_OVER
        out.places[rows] = states["places"][:, :players] * ~truncated[:, None]
        out.scores[rows] = states["scores"][:, :players]
        out.moves[rows] = tables.moves[:count]
        games = np.flatnonzero(truncated)
        stalled = have_stalled(self._rules, tables.late_refusals[games], tables.late_plays[games])
        had_won = are_out_first(self._rules, states[games])
        for pairs, flags in ((out.stalls, stalled), (out.firsts, had_won)):
            pairs += [(numbers[games[row]], seat) for row, seat in np.argwhere(flags).tolist()]
        if self._contest.is_tournament:
            by_seat = tables.play_statistics[:count, :players].reshape(-1, len(PLAY_STATISTICS))
            seated = seating.ravel()
            sums = np.array([np.bincount(seated, each, len(self._entrants)) for each in by_seat.T])
            # A script can't be timed apart from the engine, so it gets its share of their time.
            shares = tables.in_engine * sums[MOVES] / max(sums[MOVES].sum(), 1)
            spent = np.where(tables.spent, tables.spent, shares)
            columns = np.vstack([sums, spent]).astype(np.int64).T.tolist()
            for totals, column in zip(out.play_statistics, columns, strict=True):
                totals.update(dict(zip([*PLAY_STATISTICS, NANOSECONDS], column, strict=True)))

    @cached_property
    def _luck_remover(self) -> LuckRemover:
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
        self, tables: _Tables, scheduled: ScheduledGames, row: int, number: int, out: PlayedGames
    ) -> None:
        """Play to the end or to a fault, and add all but the game's result to `out`."""
        tables._pause()
        contest, seats = self._contest, self._seat(scheduled.seating[row].tolist(), out)
        seed, shift = int(scheduled.seeds[row]), int(scheduled.shifts[row])
        # Compiled code keeps no moves, so the scripts are asked too where those are needed.
        is_replayed = number < contest.records or contest.reduce_luck
        moves: list[int] = []
        self._seed_globally(seed)
        resetting: int | None = None
        exchanges: list[list[Exchange]] = [[] for _ in seats]
        # After a fault an agent begins afresh, as its process may be a new one.
        going_on, self._sound_seats = self._sound_seats if number % self._series else set(), set()
        try:
            for resetting, seat in enumerate(seats):
                if seat.entrant in self._scripts and not is_replayed:
                    tables.seating[row, resetting] = self._scripts.index(seat.entrant)
                else:
                    place = (resetting - shift) % len(seats)
                    ending = tables.view(row - 1, resetting) if resetting in going_on else None
                    seat.reset(contest.seed_of(seat.entrant, seed, place), ending)
                    self._sound_seats.add(resetting)
            resetting = None
            with holding_exchanges([seat.agent for seat in seats], exchanges):
                self._answer(tables, row, seats, moves)
        except (AgentError, TimeoutError) as error:
            offender = int(tables.players[row]) if resetting is None else resetting
            self._sound_seats.discard(offender)
            cause = error.__cause__ or error
            fault = _fault_of(cause, number, offender)
            seats[offender].read_counters()
            if self._is_forfeit(cause, seats[offender].agent):
                moves.append(FIRST_FORFEIT + offender)
                make_move(tables.states[row:], tables.logs[row], moves[-1])
                out.forfeits.append(fault)
            else:
                out.halt = fault
        for index, seat in enumerate(seats):
            end_game(seat.agent, partial(tables.view, row), index)
            seat.read_counters()
            if exchanges[index] and not out.halt:
                self._add_exchanges(number, seat.entrant, exchanges[index], out)
        if is_replayed:
            game = game_from(self._positions.of_game(seed), self._rules, seed, None)
            for move in moves:
                game._play(move)
            if number < contest.records:
                out.records[number] = self._record(game, scheduled.seating[row])
            if contest.reduce_luck and not out.halt:
                out.luck_scores.append(self._luck_score(game, scheduled, row))

    def _add_exchanges(
        self, game: int, entrant: int, exchanges: list[Exchange], out: PlayedGames
    ) -> None:
        out.exchanges += [(game, entrant, each.line) for each in exchanges]
        if game < RATED_GAMES * len(self._contest.schedule.lineups):
            out.rated_moves.append(rate_moves(game, entrant, exchanges))

    def _is_forfeit(self, cause: BaseException, agent: Agent) -> bool:
        """A language model loses a game only by its replies. Any other fault stops play."""
        if isinstance(agent, TextAgent) or isinstance(cause, NoMoveError | ServiceError):
            return isinstance(cause, NoMoveError)
        return self._contest.is_tournament

    def _answer(self, tables: _Tables, row: int, seats: list[_Seat], moves: list[int]) -> None:
        """Ask for a move whenever the game waits for one of our seats, and add it to `moves`."""
        # Where two entrants share a dict of counters, only the time of a count tells whose it is.
        owners = {(id(s.reader.shared), s.entrant) for s in seats if s.reader.has_counters}
        reads_each_move = len(dict(owners)) < len(owners)
        # A quick agent's move takes microseconds, so all that can be is done once for the game.
        states, log, seat_logs = tables.states[row:][:1], tables.logs[row], tables._seat_logs[row]
        games, actions = np.array([[row], [RESUME]], np.int64)
        waiting, players, chosen = tables.waiting.data, tables.players.data, actions.data
        is_timed, answered = self._contest.is_tournament, nanoseconds()
        tables.step(games, actions)
        while waiting[row] != OVER:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            seat = seats[player := players[row]]
            if is_timed:
                tables.in_engine += (asked := nanoseconds()) - answered
            if type(agent := seat.agent) is not ScriptedAgent:
                action = seat.ask(View(self._rules, states, player, log, seat_logs))
            elif (action := whose_move(states)[2]) == NONE:  # A view would cost more than its move.
                action = ask_script(states, agent._script_under(self._rules), agent._stream)
            if is_timed:
                tables.spent[seat.entrant] += (answered := nanoseconds()) - asked
            if reads_each_move:
                seat.read_counters()
            moves.append(action)
            chosen[0] = action
            tables.step(games, actions)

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
