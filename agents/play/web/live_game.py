"""One game between people and agents.

The server never pauses between moves: each page shows the frames at its own reader's pace.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import Agent, hidden_seed, memory_size_of
from uno_env.agents.external.asking import ask_agent
from uno_env.agents.play.advice import Adviser
from uno_env.agents.play.move_words import move_words
from uno_env.agents.play.play_log import PlayLog, TimedMove, log_beside
from uno_env.agents.play.seating import (
    identity_of,
    is_same_player,
    names_seen_from,
    seat_agents,
    tell_result,
)
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.table.page import describe_rules
from uno_env.agents.play.web.people import Person
from uno_env.agents.play.web.person_seat import PersonSeat, Question
from uno_env.agents.play.web.saving import Saver
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.worker import Worker
from uno_env.errors import UnoError, printable
from uno_env.game import words
from uno_env.game.game import Game
from uno_env.game.record_format import Move, Takeover
from uno_env.record.record import Record
from uno_env.rules import Rules

_logger = logging.getLogger(__name__)


class Table(NamedTuple):
    """What the games of a room share. Agents and hints run on `worker`."""

    options: ServerOptions
    worker: Worker
    saver: Saver


class _Player(NamedTuple):
    name: str
    identity: str | None


class LiveGame:
    """Starts to play as soon as it is made, from the deal or else from the end of `saved`."""

    def __init__(
        self,
        number: int,
        path: Path,
        rules: Rules,
        log: PlayLog,
        players: Mapping[int, Person | Entrant],
        table: Table,
        saved: Record | None = None,
    ) -> None:
        self._number, self._path, self._log = number, path, log
        self._options, self._worker, self._saver = table
        self._game, self._moves_made, self._logged_moves = Game(rules, log.seed), 0, -1
        self._entrants = {seat: each for seat, each in players.items() if isinstance(each, Entrant)}
        self._agents: dict[int, Agent] = {}
        self._news = asyncio.Event()  # A person has answered, or a seat has changed hands.
        self._dealt_in = [_player_of(players[seat]) for seat in range(rules.players)]
        self._takeovers: list[Takeover] = []
        if saved:
            self._dealt_in = list(map(_Player, saved.names, saved.identities))
            self._takeovers = saved.takeovers
        self._last_movers = self._dealt_in.copy()
        self._names = [player.name for player in self._dealt_in]
        self.seats = {
            seat: PersonSeat(
                number, seat, names_seen_from(seat, self._names, rules, log.blind), each.send
            )
            for seat, each in players.items()
            if isinstance(each, Person)
        }
        hints = self._options.adviser(rules)
        for each in self.seats.values():
            if hints is not None:
                each.adviser = Adviser(hints, hidden_seed(log.seed, each.seat))
            each.send(self._heading(each))
            each.show(each.narrator.begin(self._game))
        if saved:
            self._replay(saved)
        else:  # A deal that somebody walks away from counts in a study, so it is saved too.
            self._saver.save_soon(self._snapshot)
        self._playing = asyncio.create_task(self._play())

    def catch_up(self, seat: int) -> list[Json]:
        """The messages that bring a page that has just connected up to date."""
        return [self._heading(self.seats[seat]), *self.seats[seat].catch_up()]

    def answer(self, seat: int, message: Json) -> None:
        self.seats[seat].answer(message)
        self._news.set()

    def ask_for_hint(self, seat: int, message: Json) -> None:
        person = self.seats[seat]
        if person.adviser is None:
            raise UnoError("This game has no hints.")
        question = person.open_question(message)
        if question.hint is None:
            question.hint = asyncio.create_task(self._hint(person, person.adviser, question))

    def give_seat(self, seat: int, stand_in: Entrant) -> None:
        """Have an agent play in a person's seat."""
        self._entrants[seat] = stand_in
        self._news.set()

    def return_seat(self, seat: int) -> None:
        self._entrants.pop(seat, None)
        self._agents.pop(seat, None)

    def record(self) -> Record:
        return self._record_of(self._game, self._takeovers)

    def stop(self) -> None:
        """End the game where it stands."""
        self._playing.cancel()

    def _heading(self, person: PersonSeat) -> Json:
        rules, is_blind = self._game.rules, self._log.blind
        return {
            "type": "game",
            "number": self._number,
            "seat": person.seat,
            "names": person.names,
            "agents": [] if is_blind else sorted(set(range(rules.players)) - set(self.seats)),
            # Then the table may be waiting for somebody other than the seat that the page shows.
            "hasUnseenWaits": rules.jump_in and len(self.seats) > 1,
            "rules": describe_rules(rules),
            "hasHints": self._options.hints is not None,
            "hasReview": not is_blind,
        }

    def _replay(self, saved: Record) -> None:
        for move in (moves := saved.moves):
            self._narrate(self._step(move), move)
        if self.record() != saved:
            raise UnoError("Its seed doesn't deal its cards.")
        for index, name, identity in self._takeovers:
            self._last_movers[moves[index].seat] = _Player(name, identity)
        # After a crash the log may be ahead of the record.
        self._log.moves[:] = [each for each in self._log.moves if each.move < len(moves)]

    async def _play(self) -> None:
        game = self._game
        if game.is_over:
            return
        try:
            for seat in list(self._entrants):
                await self._agent_in(seat)
            while not game.is_over:
                move, mover = await self._next_move()
                await self._play_move(move, mover)
            await self._worker.run(tell_result, self._agents.copy(), game)
        except UnoError as error:
            # The reason may list an agent's legal moves, so only the terminal gets it.
            _logger.warning("%s stopped. %s", self._path.name, printable(str(error)))
            await self._saver.flush()
            reason = "An agent failed, so this game can't go on. The server's terminal says why."
            for person in self.seats.values():
                person.question = None
                person.tell({"type": "stopped", "reason": reason})

    async def _next_move(self) -> tuple[Move, _Player]:
        """The move of whoever has the seat, which may change hands while the table waits."""
        seat = self._game.current_player
        question = self.seats[seat].question if seat in self.seats else None
        while not (question and question.answer):
            self._news.clear()
            if (agent := await self._agent_in(seat)) is not None:
                action = await self._worker.run(ask_agent, agent, self._game.view(seat))
                if agent is self._agents.get(seat):
                    name = self._game.rules.actions[action]
                    return Move(seat, name), _player_of(self._entrants[seat])
            else:
                await self._news.wait()
        name, seconds = question.answer
        had_hint = question.advice is not None
        self._log.moves.append(TimedMove(self._moves_made, seat, seconds, had_hint))
        return Move(seat, name), self._dealt_in[seat]

    async def _agent_in(self, seat: int) -> Agent | None:
        if seat in self._entrants and seat not in self._agents:
            agent = await self._worker.run(self._new_agent, self._entrants[seat], seat)
            if seat in self._entrants:
                self._agents[seat] = agent
        return self._agents.get(seat)

    def _new_agent(self, entrant: Entrant, seat: int) -> Agent:
        """A network with memory that joins in the middle is shown the seat's earlier decisions."""
        agent = seat_agents({seat: entrant}, self._log.seed)[seat]
        for game, move in self.record().steps() if memory_size_of(agent) else ():
            if move.seat == seat:
                ask_agent(agent, game.view(seat))
        return agent

    async def _play_move(self, move: Move, mover: _Player) -> None:
        if not is_same_player(mover.identity, self._last_movers[move.seat].identity):
            self._takeovers.append(Takeover(self._moves_made, *mover))
            self._last_movers[move.seat] = mover
        before = self._step(move)
        self._saver.save_soon(self._snapshot)
        if self._game.is_over:
            await self._saver.flush()
            seed = "" if self._log.blind else f" (seed {self._log.seed})"
            result = words.status(self._game, None, [each.name for each in self._last_movers])
            _logger.info("%s%s: %s", self._path.name, seed, printable(result))
        self._narrate(before, move)

    def _step(self, move: Move) -> Game:
        """Make the move, and return the game as it stood before."""
        before = self._game.copy()
        self._game.step(move.name)
        self._moves_made += 1
        if move.seat in self.seats:
            self.seats[move.seat].note_move(move.name)
        return before

    def _narrate(self, before: Game, move: Move) -> None:
        for person in self.seats.values():
            for step in person.narrator.follow(before, move, self._game):
                person.show(step)

    async def _hint(self, person: PersonSeat, adviser: Adviser, question: Question) -> None:
        try:
            advice = await self._worker.run(adviser.advise, question.view)
        except UnoError as error:
            _logger.warning("A hint failed. %s", printable(str(error)))
            person.send({"type": "refused", "reason": "The hint failed. The terminal says why."})
            return
        if question is person.question and not question.answer:
            question.advice = advice
            moves = move_words(question.view, person.names)
            text = adviser.suggestion(advice, self._game.rules, moves)
            person.tell(
                {"type": "hint", "question": question.name, "action": advice.action, "text": text}
            )

    def _record_of(self, game: Game, takeovers: list[Takeover]) -> Record:
        identities = [player.identity for player in self._dealt_in]
        return Record.from_game(game, self._names, identities, takeovers)

    def _snapshot(self) -> Callable[[], None]:
        game, takeovers = self._game.copy(), self._takeovers.copy()
        log = self._log._replace(moves=self._log.moves.copy())

        def write() -> None:
            # The log goes first, so that after a crash it covers every move of the record.
            if len(log.moves) != self._logged_moves:
                log.save(log_beside(self._path))
                self._logged_moves = len(log.moves)
            self._record_of(game, takeovers).save(self._path)

        return write


def _player_of(player: Person | Entrant) -> _Player:
    identity = player.identity if isinstance(player, Person) else identity_of(player)
    return _Player(player.name, identity)
