"""Getting a contest's games played: shared among workers, logged as they end, given in order."""

import dataclasses
import hashlib
import json
import logging
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from uno_env import __version__
from uno_env._support.files import errors_prefixed_with, write_atomically
from uno_env._support.progress import progress_bar
from uno_env.agents.arena import faults, sameness
from uno_env.agents.arena.budget import Budgets
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.execution import executors
from uno_env.agents.arena.execution.team import Workers
from uno_env.agents.arena.identity import Identity, is_earlier_search
from uno_env.agents.arena.log import LOG_NAME, GameLog, Span, has_no_games, open_log
from uno_env.agents.arena.options import RunSettings
from uno_env.agents.arena.played_games import Fault, PlayedGames, count_games
from uno_env.agents.arena.referee import Contest, Referee
from uno_env.agents.arena.schedule import SHARED_DEALS, Schedule
from uno_env.agents.arena.transcripts import Transcripts
from uno_env.agents.base import AgentError, BatchAgent
from uno_env.agents.external.asking import ServiceError
from uno_env.agents.external.counters import Reading
from uno_env.agents.naming import is_command, source_file
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.agents.text.served import ServedAgent
from uno_env.errors import UnoError, printable
from uno_env.record.record import Record

_SECONDS_A_TASK = 0.1  # about the most play that an interruption loses, beside unfinished games
_SECONDS_WORTH_PROCESSES = 5.0
_MOST_WAITING = 256  # results that may be ahead of an unfinished game
_REQUESTS_AT_ONCE = 8  # to a language model's server, unless `workers` is given

_logger = logging.getLogger("uno_env")


class _GamePlayer:
    """The function that workers call. Each thread gets a referee of its own."""

    def __init__(self, contest: Contest, recipes: Sequence[Callable[[], Entrant]]) -> None:
        self._contest, self._recipes = contest, recipes
        self._referees: dict[int, Referee] = {}
        self._readings: dict[int, Reading] = {}
        self.stopped: threading.Event | None = None  # set up only for threads, which share agents

    def __call__(self, first: int, count: int) -> PlayedGames:
        if (thread := threading.get_ident()) not in self._referees:
            entrants, originals = [recipe() for recipe in self._recipes], self.stopped is None
            self._referees[thread] = Referee(
                self._contest, entrants, self._readings, originals, self.stopped
            )
        return self._referees[thread].play(first, count)


@contextmanager
def open_session(
    schedule: Schedule,
    entrants: Sequence[Entrant],
    settings: RunSettings,
    most_games: int,
    is_tournament: bool = False,
    reduce_luck: bool = False,
) -> Iterator["Session"]:
    with _ending_processes(entrants), ExitStack() as stack:
        identities = _numbered_identities(entrants)
        can_remember = [each.can_remember for each in identities]
        shared = schedule.safely_shared_deals(can_remember, _are_apart(*entrants[:2]))
        contest = Contest(
            dataclasses.replace(schedule, shared_deals=shared),
            identities,
            is_tournament,
            settings.time_limit,
            settings.records,
            reduce_luck,
        )
        log, folder, setup = None, settings.out, partial(_setup, contest, entrants)
        if folder is None and contest.is_dear and all(entrant.spec for entrant in entrants):
            # Paid games outlive a stop, in a folder that the same command finds again.
            folder = Path(f"unfinished-{_digest(json.dumps(setup()))[:8]}").absolute()
            settings.unfinished.append(folder)
        if folder is not None:
            log = stack.enter_context(open_log(folder, setup()))
            if settings.out is None:
                stack.callback(_remove_if_unused, folder)
            # A log goes on as it was dealt, so that its games are all of one experiment.
            schedule = dataclasses.replace(schedule, shared_deals=log.shared_deals)
            contest = dataclasses.replace(contest, schedule=schedule)
        if any(isinstance(entrant.agent, BatchAgent) for entrant in entrants):
            stack.enter_context(threadpool_limits(1))
        session = Session(contest, entrants, settings, log, stack, most_games)
        if log and log.spans:
            is_safe = SHARED_DEALS.index(log.shared_deals) >= SHARED_DEALS.index(shared)
            session.resume(log, is_dealt_safely=is_safe)
        yield session


def _remove_if_unused(folder: Path) -> None:
    with suppress(OSError):
        if has_no_games(folder / LOG_NAME):
            shutil.rmtree(folder)


def _are_apart(first: Entrant, second: Entrant) -> bool:
    """Whether what one sees can't reach the other, as it could through a class or a module."""
    if first.identity.says_it_forgets and second.identity.says_it_forgets:
        return True
    if first.spec is None or second.spec is None:
        return False
    files = [file and file.resolve() for file in map(source_file, (first.spec, second.spec))]
    return is_command(first.spec.target) or files[0] != files[1]


def _numbered_identities(entrants: Sequence[Entrant]) -> list[Identity]:
    """Two objects of one class may be two players, whose records mustn't be summed as one's."""
    identities = []
    for entrant in entrants:
        identity = entrant.identity
        alike = list({id(each.agent): None for each in entrants if each.identity == identity})
        if len(alike) > 1 and entrant.spec is None and not identity.is_exact:
            identity = identity._replace(number=alike.index(id(entrant.agent)) + 1)
        identities.append(identity)
    return identities


@contextmanager
def _ending_processes(entrants: Sequence[Entrant]) -> Iterator[None]:
    try:
        yield
        for entrant in entrants:
            entrant.close()
    finally:
        for entrant in entrants:
            entrant.close(at_once=True)


def _setup(contest: Contest, entrants: Sequence[Entrant]) -> dict[str, Any]:
    schedule, positions = contest.schedule, contest.schedule.positions.listed
    return {
        "library_version": __version__,
        "kind": "tournament" if contest.is_tournament else "evaluation",
        "rules": schedule.rules.to_dict(),
        "seed": schedule.seed,
        "agents": [each.player for each in contest.identities],
        "versions": [each.version for each in contest.identities],
        "names": [entrant.name for entrant in entrants],
        "seating": _digest(str(schedule.lineups.tolist())),
        "positions": _digest(json.dumps(positions, sort_keys=True, default=str))
        if positions
        else None,
        "series": schedule.series,
        "time_limit": contest.time_limit,
        "reduce_luck": contest.reduce_luck or None,
        "shared_deals": schedule.shared_deals,
        "logs_stalls": True,
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _record_path(folder: Path, game: int) -> Path:
    return folder / "records" / f"game-{game:05}.json"


class Session:
    """Hands out games from number 0 on. What it gives doesn't depend on who played them.

    `identities` has the exact player that each entrant's games are those of.
    """

    def __init__(
        self,
        contest: Contest,
        entrants: Sequence[Entrant],
        settings: RunSettings,
        log: GameLog | None,
        stack: ExitStack,
        most_games: int,
    ) -> None:
        self._contest, self._entrants, self._settings = contest, entrants, settings
        self._log, self._stack, self._most_games = log, stack, most_games
        self._is_batched = contest.is_batched(entrants)
        self.games_played = self._handed_out = 0
        self._logged = deque(log.spans if log else ())
        self._ready: dict[int, PlayedGames | Span] = {}
        self._pending: set[Future[PlayedGames]] = set()
        self._task_size = contest.schedule.series
        self._seconds_a_game, self._halted = 0.0, False
        self._workers: Workers | None = None
        self._may_spread = False
        self._why_closed: str | None = None  # if the log can be read, but not added to
        self.identities = [str(identity) for identity in contest.identities]
        self._budgets = Budgets(entrants, settings.tokens, log, contest.schedule.series)
        self._transcripts = Transcripts(entrants, contest.schedule.rules, log)
        self._show_progress = stack.enter_context(progress_bar("Playing", settings.progress))

    def resume(self, log: GameLog, is_dealt_safely: bool) -> None:
        """Refuse a log that mustn't go on, and say what there is to know of one that may."""
        folder = log.path.parent
        with errors_prefixed_with(log.path):
            unproven = sameness.unproven_entrants(log, self._entrants)
            if log.spans[-1].stop > self._most_games:
                raise UnoError(
                    "The log goes further than the games asked for. "
                    "Ask for at least as many as before, or use another folder."
                )
        if unproven:
            sameness.check_by_playing(log, self._contest, self._entrants, unproven, self._replay)
        _logger.info(f"Going on from the {count_games(log.games)} in {printable(str(folder))}.")
        if not is_dealt_safely:
            self._why_closed = "dealt the same cards again to an agent that may remember them"
        if log.has_unjudged_games:
            self._why_closed = "were logged without who stalled, so a truncated one is nobody's win"
        for index, (player, *_) in enumerate(log.players):
            if is_earlier_search(player, self._contest.identities[index].player):
                self._why_closed = "were played by an earlier version of search"
                self.identities[index] = player
        if self._why_closed:
            _logger.warning(printable(f"The games in {folder} {self._why_closed}."))
        last = self._settings.records
        wanted = (game for span in log.spans for game in range(span.first, min(span.stop, last)))
        if not all(_record_path(folder, game).exists() for game in wanted):
            _logger.warning(
                "Games that are logged already get no record. Use a new folder for those."
            )

    def _replay(self, spans: Sequence[Span]) -> Iterator[PlayedGames]:
        """Logged runs of games, played again. They count for nothing."""
        running = self._started_workers(0)
        for start in range(0, len(spans), running.capacity):
            some = spans[start : start + running.capacity]
            for future in [running.submit(span.first, span.stop - span.first) for span in some]:
                yield self._unless_halted(future.result())

    def _unless_halted(self, played: PlayedGames) -> PlayedGames:
        if played.halt:
            while self._pending and self._contest.is_dear:
                self._collect()  # The games that are under way are partly paid for.
            if played.halt.is_outage:
                raise self._stop(f"{played.halt.reason}.")
            error = AgentError(self.explain(played.halt))
            error.add_note(played.halt.traceback)
            raise error
        return played

    def _stop(self, reason: str) -> ServiceError:
        if self._log is None:
            return ServiceError(f"{reason} With a folder as out (--out DIR), games are kept.")
        if not self._log.games:
            return ServiceError(reason)
        return ServiceError(
            f"{reason} {self._log.path.parent} keeps the {count_games(self._log.games)} that "
            "ended, and the same command goes on from there."
        )

    def play_to(self, stop: int) -> Iterator[PlayedGames]:
        """The games up to number `stop`, in order. A faulty agent ends it with an AgentError."""
        while self.games_played < stop:
            self._show_progress(self.games_played, stop)
            self._hand_out(stop)
            if self.games_played not in self._ready:
                self._collect()
                continue
            played = self._ready.pop(self.games_played)
            if isinstance(played, Span):
                assert self._log is not None
                played = self._log.read(played)
            self.games_played += len(self._unless_halted(played))
            yield played

    def save(self, name: str, content: str | dict[str, Any]) -> None:
        """Write a file of results beside the log, if there is one."""
        if self._settings.out is not None:
            text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
            write_atomically(self._settings.out / name, text.encode(errors="backslashreplace"))

    def explain(self, fault: Fault) -> str:
        """Who failed, how, and how to play that deal again."""
        return faults.explain(fault, self._contest, self._entrants)

    def _hand_out(self, stop: int) -> None:
        """Keep the workers busy with the next games that the log doesn't have."""
        while self._handed_out < stop and len(self._ready) < _MOST_WAITING and not self._halted:
            first = self._handed_out
            if self._logged and self._logged[0].first == first:
                self._ready[first] = span = self._logged.popleft()
                self._handed_out = span.stop
                continue
            if self._why_closed:
                raise UnoError(
                    f"{self._settings.out}: The {count_games(first)} of this log "
                    f"{self._why_closed}. No more can be added. Lower --games to get their result, "
                    "or use another folder."
                )
            if refusal := self._budgets.refusal(len(self._pending)):
                if self.games_played == first:
                    raise self._stop(str(refusal))
                return
            running = self._started_workers(stop)
            if len(self._pending) >= running.capacity:
                return
            batch = self._contest.games_a_batch
            size = batch - first % batch if self._is_batched else self._task_size
            self._handed_out = min(
                first + size, stop, self._logged[0].first if self._logged else stop
            )
            self._pending.add(running.submit(first, self._handed_out - first))
            if running.capacity == 1:
                self._collect()  # before the next game starts, so that it is in the log
                return

    def _collect(self) -> None:
        # On Windows, Ctrl-C doesn't end a wait that has no timeout.
        done, self._pending = wait(self._pending, 0.5, FIRST_COMPLETED)
        for future in done:
            played = self._ready[future.result().first] = future.result()
            self._halted |= played.halt is not None
            self._save_records(played)
            self._budgets.add(played)
            if not len(played):
                continue
            self._transcripts.write(played)
            if self._log:
                self._log.append(played)
            self._seconds_a_game = played.seconds / len(played)
            fitting = int(_SECONDS_A_TASK / max(self._seconds_a_game, 1e-6))
            size = max(1, min(fitting, 1 if self._contest.is_dear else 2 * len(played)))
            self._task_size = self._contest.schedule.whole_series(size)

    def _save_records(self, played: PlayedGames) -> None:
        """A game that can't be recorded still counts."""
        for game, record in played.records.items():
            assert self._settings.out is not None
            path = _record_path(self._settings.out, game)
            try:
                if isinstance(record, str):
                    raise UnoError(record)
                with errors_prefixed_with(path.parent):
                    path.parent.mkdir(exist_ok=True)
                Record.from_dict(record).save(path)
            except UnoError as error:
                _logger.warning(printable(f"Game {game} counts, but has no record. {error}"))

    def _started_workers(self, stop: int) -> Workers:
        """The workers, who start when there is first a game for them."""
        if self._workers is None:
            self._workers = self._stack.enter_context(self._first_workers())
        # The first games include start-up costs, so they are no guide.
        is_past_the_first = self.games_played > self._contest.schedule.series
        is_measured = is_past_the_first or self._seconds_a_game > _SECONDS_WORTH_PROCESSES
        seconds_left = self._seconds_a_game * (stop - self._handed_out)
        if self._may_spread and is_measured and seconds_left > _SECONDS_WORTH_PROCESSES:
            self._may_spread = False
            self._workers = self._stack.enter_context(self._processes(executors.count_cores()))
        return self._workers

    def _first_workers(self) -> AbstractContextManager[Workers]:
        asked, cores = self._settings.workers, executors.count_cores()
        if self._settings.ray is not None:
            recipes = self._recipes(shared_disk=False)
            return executors.on_ray(_GamePlayer(self._contest, recipes), asked, self._settings.ray)
        player = _GamePlayer(self._contest, [lambda each=each: each for each in self._entrants])
        # Threads share a user's batched function, which may not bear it: SB3's `predict` doesn't.
        all_ours = all(type(each.agent) in (ScriptedAgent, NetworkAgent) for each in self._entrants)
        is_shareable = self._is_batched and all_ours
        has_batches = self._most_games > self._contest.games_a_batch
        count = asked or (cores if is_shareable and has_batches else 1)
        # An object stays in this process unless told, since its owner may be watching it.
        from_text = all(entrant.spec for entrant in self._entrants)
        # A served model's copies share one count of tokens, so they stay in this process.
        is_served = any(isinstance(entrant.agent, ServedAgent) for entrant in self._entrants)
        if is_served and from_text:
            count = asked or _REQUESTS_AT_ONCE
        if count == 1:
            self._may_spread = not (asked or is_shareable) and from_text and cores > 1
            return executors.here(player)
        if not (self._is_batched or is_served) and count <= cores:
            with suppress(UnoError):  # an object that can't be pickled may still be copied
                return self._processes(count)
        # Batches release the GIL, and so do agents that wait on a service.
        return self._threads(player, count)

    @contextmanager
    def _threads(self, player: _GamePlayer, count: int) -> Iterator[Workers]:
        counters = [getattr(entrant.agent, "counters", None) for entrant in self._entrants]
        # A dict on an instance is copied with it. One on a class stays shared between threads.
        on_classes = [
            id(each)
            for each, entrant in zip(counters, self._entrants, strict=True)
            if each is not None and each is getattr(type(entrant.agent), "counters", None)
        ]
        if len(set(on_classes)) < len(on_classes):
            _logger.warning(
                "Two agents share the counters of their class. On threads, the sum of their counts "
                "is right, but not whose they are. Make the dict in __init__."
            )
        player.stopped = threading.Event()
        with executors.on_threads(player, count) as running:
            if self._contest.is_dear:  # A game in line would begin even after a stop.
                running.capacity = count
            try:
                yield running
            finally:
                player.stopped.set()

    def _processes(self, count: int) -> AbstractContextManager[Workers]:
        recipes = self._recipes(shared_disk=True)
        player = _GamePlayer(self._contest, recipes)
        return executors.in_processes(player, count)

    def _recipes(self, shared_disk: bool) -> list[Callable[[], Entrant]]:
        recipes = [entrant.recipe(shared_disk) for entrant in self._entrants]
        for entrant in self._entrants:
            entrant.close()  # The workers start processes of their own.
        return recipes
