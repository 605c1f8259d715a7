"""Playing the games of a schedule: in batches where every agent can, and else one at a time."""

import threading
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution.clock import call_within, nanoseconds
from uno_env.agents.arena.played_games import NANOSECONDS, Fault, PlayedGames
from uno_env.agents.arena.schedule import Schedule, ScheduledGames
from uno_env.agents.base import Agent, AgentError
from uno_env.agents.envs.play_statistics import MOVES, PLAY_STATISTICS, tally
from uno_env.agents.envs.seated_games import SeatedGames, plays_in_batches
from uno_env.agents.external.asking import ask_agent, reset_agent
from uno_env.agents.external.user_code import describe
from uno_env.agents.scripted.agent import ScriptedAgent, scripted_action
from uno_env.cards import NONE
from uno_env.engine.chance import Stream, seat_seed
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.legal import forced_action
from uno_env.engine.state import GAME_OVER, States
from uno_env.envs.pool import Indices
from uno_env.game.game import Game
from uno_env.record.record import Record

T = TypeVar("T")

# A network's last digits depend on what else is in its batch, so batches never vary with workers.
BATCH_GAMES = 2048


@dataclass(frozen=True)
class Contest:
    """In a tournament, a fault is a forfeit and habits are counted. `records` counts games."""

    schedule: Schedule
    is_tournament: bool = False
    time_limit: float | None = None
    records: int = 0

    def is_batched(self, entrants: Sequence[Entrant]) -> bool:
        agents = [entrant.agent for entrant in entrants]
        return all(
            plays_in_batches(agent) and not (hasattr(agent, "counters") or self.is_timed(agent))
            for agent in agents
        )

    def is_timed(self, agent: Agent) -> bool:
        return self.time_limit is not None and type(agent) is not ScriptedAgent


@kernel
def _tally(states: States, action: int, counts: NDArray[np.int64]) -> None:
    tally(states[0], action, counts)


@kernel
def _follow_script(states: States, script: int, stream: Stream) -> int:
    forced = forced_action(states[0])
    return scripted_action(states[0], script, stream) if forced == NONE else forced


class _TimedGames(SeatedGames):
    """SeatedGames that add the nanoseconds in each network to `spent`."""

    spent: Indices

    def _ask_batch(self, index: int, games: Indices) -> Indices:
        start = nanoseconds()
        actions = super()._ask_batch(index, games)
        self.spent[index] += nanoseconds() - start
        return actions


class Referee:
    """Plays games for one thread. With `originals`, it seats the entrants' own agent objects."""

    def __init__(
        self,
        contest: Contest,
        entrants: Sequence[Entrant],
        originals: bool = True,
        stopped: threading.Event | None = None,
    ) -> None:
        self._contest, self._entrants, self._rules = contest, entrants, contest.schedule.rules
        self._stopped = stopped or threading.Event()
        self._is_batched = contest.is_batched(entrants)
        self._tables: _TimedGames | None = None
        # The agents that stand ready for each object. It may have entered more than once.
        self._benches: dict[int, list[Agent]] = {
            id(each.agent): [each.agent] * originals for each in entrants
        }

    def play(self, first: int, count: int) -> PlayedGames:
        start = nanoseconds()
        scheduled = self._contest.schedule.games(first, count)
        play = self._play_together if self._is_batched else self._play_singly
        played = play(first, scheduled)
        played.seconds = (nanoseconds() - start) / 1e9
        return played

    def _blank(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        return PlayedGames.blank(
            first, len(scheduled.seeds), self._rules.players, len(self._entrants)
        )

    def _play_together(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        try:
            played = self._play_batch(first, scheduled)
        except AgentError as error:
            # A batch fails as a whole. Single games show which of them were at fault.
            self._tables = None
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
        if self._tables is None or self._tables.size != count:
            agents = [entrant.agent for entrant in self._entrants]
            habits = self._contest.is_tournament
            self._tables = _TimedGames([self._rules], count, agents, count_habits=habits)
        tables, start = self._tables, nanoseconds()
        tables.spent = np.zeros(len(self._entrants), np.int64)
        tables.deal(np.arange(count), scheduled.seeds, scheduled.seating, scheduled.shifts)
        while tables.ask_agents():
            self._check_stop()
        elsewhere = nanoseconds() - start - tables.spent.sum()

        played = self._blank(first, scheduled)
        played.places[:] = tables.states["places"][:, :players]
        played.places[tables.states["phase"] != GAME_OVER] = 0
        played.scores[:] = tables.states["scores"][:, :players]
        if self._contest.is_tournament:
            by_seat = tables.habits[:, :players].reshape(-1, len(PLAY_STATISTICS))
            seated = scheduled.seating.ravel()
            sums = np.array([np.bincount(seated, each, len(self._entrants)) for each in by_seat.T])
            # A script can't be timed apart from the engine, so it gets its share of their time.
            shares = elsewhere * sums[MOVES] / sums[MOVES].sum()
            spent = np.where(tables.spent, tables.spent, shares)
            for habits_of_one, counts, taken in zip(
                played.play_statistics, sums.T, spent, strict=True
            ):
                _add_habits(habits_of_one, counts, taken)
        return played

    def _play_singly(self, first: int, scheduled: ScheduledGames) -> PlayedGames:
        played = self._blank(first, scheduled)
        for row, seating in enumerate(scheduled.seating.tolist()):
            game = Game(self._rules, int(scheduled.seeds[row]))
            fault = self._play_one(game, scheduled, row, played)
            if fault and self._contest.is_tournament:
                game.forfeit(fault.seat)
                played.forfeits.append(fault)
            if first + row < self._contest.records:
                names = [self._entrants[index].name for index in seating]
                played.records[first + row] = Record.from_game(game, names).to_dict()
            if not game.is_over:
                played.places, played.scores = played.places[:row], played.scores[:row]
                played.halt = fault
                break
            played.places[row], played.scores[row] = game.places or 0, game.scores
        return played

    def _play_one(
        self, game: Game, scheduled: ScheduledGames, row: int, out: PlayedGames
    ) -> Fault | None:
        """Play to the end or to a fault, and add to the habits and counters in `out`."""
        seating, players = scheduled.seating[row].tolist(), self._rules.players
        agents = self._seat(seating)
        habits, spent = np.zeros((players, len(PLAY_STATISTICS)), np.int64), [0] * players
        counted: dict[int, Counter[str]] = {}
        seat, fault, counts_habits = 0, None, self._contest.is_tournament
        try:
            for seat, agent in enumerate(agents):
                place = (seat - scheduled.shifts[row]) % players
                self._call(reset_agent, agent, seat_seed(scheduled.seeds[row], place))
                counted[seat] = _counters(agent)
            while not game.is_over:
                self._check_stop()
                seat = game.current_player
                start = nanoseconds() if counts_habits else 0
                action = self._ask(agents[seat], game)
                if counts_habits:
                    spent[seat] += nanoseconds() - start
                    _tally(game._states, action, habits[seat])
                game.step(action)
        except (AgentError, TimeoutError) as error:
            cause = error.__cause__ or error
            details = "".join(traceback.format_exception(cause))
            fault = Fault(out.first + row, seat, describe(cause), details)
        for each, index in enumerate(seating):
            if counts_habits:
                _add_habits(out.play_statistics[index], habits[each], spent[each])
            if each in counted and all(other is not agents[each] for other in agents[:each]):
                out.counters[index].update(_counters(agents[each]))
                out.counters[index].subtract(counted[each])
        return fault

    def _ask(self, agent: Agent, game: Game) -> int:
        if type(agent) is ScriptedAgent:  # a view would cost more than its move
            return _follow_script(game._states, agent._script, agent._stream)
        return self._call(ask_agent, agent, game.view(game.current_player))

    def _call(self, function: Callable[[Agent, Any], T], agent: Agent, argument: Any) -> T:
        if self._contest.time_limit is None or not self._contest.is_timed(agent):
            return function(agent, argument)
        return call_within(self._contest.time_limit, partial(function, agent, argument))

    def _seat(self, seating: list[int]) -> list[Agent]:
        """An agent for each seat. One that has `reset` may remember its game, so it sits once."""
        taken = Counter[int]()
        agents = []
        for entrant in (self._entrants[index] for index in seating):
            bench, next_free = self._benches[id(entrant.agent)], taken[id(entrant.agent)]
            if next_free == len(bench):
                bench.append(entrant.copy())
            agents.append(bench[next_free])
            taken[id(entrant.agent)] += hasattr(entrant.agent, "reset")
        return agents

    def _check_stop(self) -> None:
        if self._stopped.is_set():
            raise KeyboardInterrupt


def _add_habits(habits: Counter[str], counts: NDArray[Any], spent: float) -> None:
    habits.update(
        dict(zip([*PLAY_STATISTICS, NANOSECONDS], map(int, [*counts, spent]), strict=True))
    )


def _counters(agent: Agent) -> Counter[str]:
    counters = getattr(agent, "counters", None)
    pairs = counters.items() if isinstance(counters, dict) else ()
    return Counter({str(key): int(n) for key, n in pairs if isinstance(n, int | np.integer)})
