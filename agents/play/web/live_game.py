"""One game between people and agents. All that reaches a person goes through their `PersonSeat`.

The server never pauses between moves: each page shows the frames at its own reader's pace.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import hidden_seed
from uno_env.agents.external.asking import ask_agent, has_probabilities
from uno_env.agents.play.advice import Advice, Adviser
from uno_env.agents.play.play_log import TimedMove
from uno_env.agents.play.replay.page import check_length, write_page
from uno_env.agents.play.review import review_game
from uno_env.agents.play.seating import identities_of, names_seen_from, seat_agents, tell_result
from uno_env.agents.play.table.frames import Json, frame_of
from uno_env.agents.play.table.narrator import Narrator, Step
from uno_env.agents.play.web.questions import question_of
from uno_env.agents.play.web.saving import Saver
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.worker import Worker
from uno_env.cards import ACTION_NAMES
from uno_env.errors import UnoError, printable
from uno_env.game import words
from uno_env.game.game import Game, View
from uno_env.game.record_format import Move
from uno_env.record.record import Record
from uno_env.rules import Rules

_LOG_ENTRIES_KEPT = 500
# A review of a whole game gets about this many playouts for each legal move, over all its choices.
_REVIEW_PLAYOUTS = 60_000
_FEWEST_PLAYOUTS, _MOST_PLAYOUTS = 50, 4000

_logger = logging.getLogger(__name__)


class PersonAtTable(NamedTuple):
    name: str
    send: Callable[[Json], None]


class _Question:
    def __init__(self, name: str, view: View) -> None:
        self.name, self.view = name, view
        self.asked_at = time.monotonic()
        self.answer: asyncio.Future[tuple[str, float]] = asyncio.Future()
        self.hint: asyncio.Task[None] | None = None
        self.advice: Advice | None = None


class PersonSeat:
    """What one person has been told of a game, and the question that waits for them."""

    def __init__(self, game_number: int, seat: int, names: list[str], send: Callable[[Json], None]):
        self.seat, self.names, self.send = seat, names, send
        self.narrator = Narrator(seat, names)
        self.question: _Question | None = None
        self.adviser: Adviser | None = None
        self.replay_page: asyncio.Task[str] | None = None
        self._game_number, self._questions_asked = game_number, 0
        self._log: deque[Json] = deque(maxlen=_LOG_ENTRIES_KEPT)
        self._latest: list[Json] = []  # the last frame's message, and those that followed it

    def show(self, step: Step) -> None:
        frame = frame_of(step)
        if step.actor == self.seat and isinstance(step.table, View):
            # Only this seat's own questions are counted: others may have had private offers.
            self._questions_asked += 1
            self.question = _Question(f"{self._game_number}.{self._questions_asked}", step.table)
            frame["question"] = {"name": self.question.name, **question_of(step.table)}
        if self._latest and (last := self._latest[0]["frame"])["lines"]:
            self._log.append({key: last[key] for key in ("lines", "tally", "endsRound")})
        self._latest = []
        self.tell({"type": "frame", "frame": frame})

    def tell(self, message: Json) -> None:
        """Send a message, and keep it for a page that connects before the next frame."""
        self._latest.append(message)
        self.send(message)

    def catch_up(self) -> list[Json]:
        return [{"type": "log", "entries": list(self._log)}, *self._latest]

    def open_question(self, message: Json) -> _Question:
        question = self.question
        if question is None or question.answer.done() or message.get("question") != question.name:
            raise UnoError("That question has been answered, or was never asked.")
        return question

    def answer(self, message: Json) -> None:
        question, action = self.open_question(message), message.get("action")
        if action not in [ACTION_NAMES[legal] for legal in question.view.legal_actions]:
            raise UnoError("That move isn't allowed now.")
        # While the page was still showing earlier moves, the person wasn't yet thinking.
        seconds, delay = time.monotonic() - question.asked_at, message.get("delay")
        if isinstance(delay, int | float) and delay > 0:
            seconds -= min(delay, seconds)
        question.answer.set_result((action, round(seconds, 3)))
        self.tell({"type": "answered", "question": question.name, "action": action})


class LiveGame:
    """Starts to play as soon as it is made. Agents and hints run on `worker`."""

    def __init__(
        self,
        number: int,
        rules: Rules,
        seed: int,
        people: Mapping[int, PersonAtTable],
        opponents: Mapping[int, Entrant],
        options: ServerOptions,
        worker: Worker,
    ) -> None:
        self._number, self._seed, self._opponents = number, seed, opponents
        self._options, self._worker = options, worker
        self._game = Game(rules, seed)
        names = [(people.get(seat) or opponents[seat]).name for seat in range(rules.players)]
        self._names, identities = names, identities_of(names, opponents)
        self._saver = Saver(
            options.folder, self._game, names, identities, seed, options.blind, sorted(people)
        )
        self.seats = {
            seat: PersonSeat(number, seat, names_seen_from(seat, names, options.blind), person.send)
            for seat, person in people.items()
        }
        for each in self.seats.values():
            if options.hints is not None:
                each.adviser = Adviser(options.hints, hidden_seed(seed, each.seat))
            each.send(self._heading(each))
            each.show(each.narrator.begin(self._game))
        # A deal that somebody walks away from counts in a study, so it is saved too.
        self._saver.save_soon()
        self._playing = asyncio.create_task(self._play())

    def catch_up(self, seat: int) -> list[Json]:
        """The messages that bring a page that has just connected up to date."""
        return [self._heading(self.seats[seat]), *self.seats[seat].catch_up()]

    def ask_for_hint(self, seat: int, message: Json) -> None:
        person = self.seats[seat]
        if person.adviser is None:
            raise UnoError("This game has no hints.")
        question = person.open_question(message)
        if question.hint is None:
            question.hint = asyncio.create_task(self._hint(person, person.adviser, question))

    async def replay_page(self, seat: int, back: str, reviewer: Worker) -> str:
        """The finished game as the seat saw it, with the cost of its moves unless it is blind."""
        if not self._game.is_over:
            raise UnoError("The replay opens when the game is over.")
        person = self.seats[seat]
        if person.replay_page is None:
            person.replay_page = asyncio.create_task(reviewer.run(self._write_replay, person, back))
        return await asyncio.shield(person.replay_page)

    async def stop(self) -> None:
        """End the game where it stands, and finish saving it."""
        self._playing.cancel()
        await self._saver.finish()

    def _heading(self, person: PersonSeat) -> Json:
        return {
            "type": "game",
            "number": self._number,
            "seat": person.seat,
            "names": person.names,
            "title": str(self._game.rules),
            "rules": self._game.rules.describe().splitlines(),
            "hasHints": self._options.hints is not None,
            "hasReview": not self._options.blind,
        }

    async def _play(self) -> None:
        game, moves_made = self._game, 0
        try:
            agents = await self._worker.run(seat_agents, self._opponents, self._seed)
            while not game.is_over:
                seat = game.current_player
                if seat in self.seats:
                    action = await self._wait_for(self.seats[seat], moves_made)
                else:
                    chosen = await self._worker.run(ask_agent, agents[seat], game.view(seat))
                    action = ACTION_NAMES[chosen]
                await self._make(Move(seat, action))
                moves_made += 1
            await self._worker.run(tell_result, agents, game)
        except UnoError as error:
            # The reason may list an agent's legal moves, so only the terminal gets it.
            _logger.warning("%s stopped. %s", self._saver.path.name, printable(str(error)))
            await self._saver.finish()
            reason = "An agent failed, so this game can't go on. The server's terminal says why."
            for person in self.seats.values():
                person.question = None
                person.tell({"type": "stopped", "reason": reason})

    async def _wait_for(self, person: PersonSeat, move_index: int) -> str:
        question = person.question
        assert question is not None
        action, seconds = await question.answer
        self._saver.note(TimedMove(move_index, person.seat, seconds, question.advice is not None))
        if person.adviser and question.hint is None:
            person.adviser.skip(question.view)
        return action

    async def _make(self, move: Move) -> None:
        game, before = self._game, self._game.copy()
        game.step(move.name)
        self._saver.save_soon()
        if game.is_over:
            await self._saver.finish()
            seed = "" if self._options.blind else f" (seed {self._seed})"
            result = words.status(game, None, self._names)
            _logger.info("%s%s: %s", self._saver.path.name, seed, printable(result))
        for person in self.seats.values():
            for step in person.narrator.follow(before, move, game):
                person.show(step)

    async def _hint(self, person: PersonSeat, adviser: Adviser, question: _Question) -> None:
        try:
            advice = await self._worker.run(adviser.advise, question.view)
        except UnoError as error:
            _logger.warning("A hint failed. %s", printable(str(error)))
            person.send({"type": "refused", "reason": "The hint failed. The terminal says why."})
            return
        if not question.answer.done():
            question.advice = advice
            text = printable(f"{adviser.name} suggests: {advice}")
            person.tell(
                {"type": "hint", "question": question.name, "action": advice.action, "text": text}
            )

    def _write_replay(self, person: PersonSeat, back: str) -> str:
        record, hints = Record.from_game(self._game, self._names), self._options.hints
        check_length(record)
        review = None
        if not self._options.blind:
            review = review_game(record, person.seat, playouts=_playouts_for(record, person.seat))
        network = hints if hints and has_probabilities(hints.agent) else None
        return write_page(record, network, person.seat, review, person.names, back)


def _playouts_for(record: Record, seat: int) -> int:
    """Fewer playouts for a longer game, so that its review still opens in seconds."""
    choices = max(sum(move.seat == seat for move in record.moves), 1)
    rounds = 1 if record.rules.scoring == "none" else 10
    return min(max(_REVIEW_PLAYOUTS // (choices * rounds), _FEWEST_PLAYOUTS), _MOST_PLAYOUTS)
