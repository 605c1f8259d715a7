"""People who play together, game after game. Each has a secret link that outlasts the games."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from functools import partial

from uno_env._support import checks
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.seating import friendly, isolated
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.table.rule_words import summary_of
from uno_env.agents.play.web.deals import Deal, deal
from uno_env.agents.play.web.live_game import LiveGame, Table
from uno_env.agents.play.web.people import CLOSED, REPLACED, Connection, Person, read_name
from uno_env.agents.play.web.saving import Saver
from uno_env.agents.play.web.setup import (
    ServerOptions,
    Setup,
    describe_form,
    describe_offer,
    describe_setup,
    read_setup,
)
from uno_env.agents.play.web.store import Seeds, TableStore
from uno_env.agents.play.web.worker import Worker
from uno_env.errors import UnoError, printable
from uno_env.record.record import Record
from uno_env.render.scene import labels
from uno_env.rules import Rules

MAX_GAMES_IN_A_ROOM = 1000
MAX_PAGES_FOR_A_SEAT = 4
# Somebody who keeps the others waiting for this long has left, though their page is open.
IDLE_SECONDS = 60

_logger = logging.getLogger(__name__)


class Room:
    """A game starts when everybody is ready. The first person chooses it, unless play is blind."""

    def __init__(self, options: ServerOptions, store: TableStore, seeds: Seeds, size: int) -> None:
        self.people = [Person(number) for number in range(1, size + 1)]
        self.deals: list[Deal] = []
        self.last_visit = time.time()
        self._name = secrets.token_hex(8)
        self._options, self._store, self._seeds = options, store, seeds
        self._table = Table(options, Worker(), Saver(self._announce))
        self._game: LiveGame | None = None
        # The offer is the last game's setup, but while `_proposer` is ready for another.
        self._setup = self._offer = options.first_setup
        self._proposer: Person | None = None
        self._missing: list[Person] = []
        self._is_closed = False

    def restore(self, name: str, stored: Json) -> "Room":
        """Take up a stored table. Its game is resumed when somebody comes."""
        self._name, self.last_visit = name, float(stored["last_visit"])
        self._setup = self._offer = Setup(Rules.from_dict(stored["rules"]), stored["opponents"])
        self.people = [Person(**each) for each in stored["people"]]
        self.deals = [Deal(**each) for each in stored["deals"]]
        return self

    @property
    def is_empty(self) -> bool:
        return not any(person.connections for person in self.people)

    def join(self, person: Person, connection: Connection) -> None:
        if self.deals and self._game is None:
            self._resume()
        if len(person.connections) == MAX_PAGES_FOR_A_SEAT:
            person.connections.pop(0).close(REPLACED)
        person.connections.append(connection)
        form = None if self._options.blind else describe_form(self._options)
        connection.send({"type": "welcome", "link": person.link, "form": form})
        self._note_presence(person)
        if self._game and (seat := self._seat_of(person)) is not None:
            for message in self._game.catch_up(seat):
                connection.send(message)
        self._changed()

    def leave(self, person: Person, connection: Connection) -> None:
        if connection in person.connections:
            person.connections.remove(connection)
        if not person.connections:
            self._withdraw(person)
        self._changed()

    def receive(self, person: Person, message: Json) -> None:
        """Act on a page's message, or raise `UnoError`."""
        if self._is_closed:
            raise UnoError("This table is closed.")
        was_missed = person.is_left_out or person in self._missing
        self._note_presence(person)
        if was_missed:
            self._changed()
        kind, seat = message.get("type"), self._seat_of(person)
        if kind == "ready":
            self._get_ready(person, message)
        elif kind == "unready":
            self._withdraw(person)
            self._announce()
        elif kind == "without":
            self._leave_out(message)
        elif kind == "move" and self._game and seat is not None:
            self._game.answer(seat, message)
        elif kind == "hint" and self._game and seat is not None:
            self._game.ask_for_hint(seat, message)
        elif kind == "next round" and self._game and seat is not None:
            self._game.seats[seat].go_on()
        elif kind != "back":
            raise UnoError("That message isn't expected now.")

    def check_who_is_missing(self) -> None:
        if self._missing != list(filter(self._is_missing, self.people)):
            self._announce()

    async def finished_game(self, person: Person, number: int) -> tuple[Record, int]:
        """The record of one of the table's games, and the person's seat in it."""
        dealt = self.deals[number - 1] if 0 < number <= len(self.deals) else None
        if dealt is None or (seat := dealt.seats[person.number - 1]) is None:
            raise UnoError(f"You weren't dealt into a game {number} at this table.")
        if self._game and dealt is self.deals[-1]:
            record = self._game.record()
        else:
            try:
                record = await asyncio.to_thread(Record.load, self._options.folder / dealt.file)
            except UnoError:
                raise UnoError("That game's file is gone, or can't be read.") from None
        if not record.replay().is_over:
            raise UnoError("That game wasn't played to its end, so it has no replay.")
        return record, seat

    async def save(self) -> None:
        self._table.saver.save_soon(self._snapshot)
        await self._table.saver.flush()

    async def close(self, *, for_good: bool = False) -> None:
        """Stop the game where it stands. Unless it is for good, a restart brings the room back."""
        self._is_closed = True
        self._table.worker.close()
        if self._game:
            self._game.stop()
        await self._table.saver.close()
        if for_good:
            self._store.remove(self._name)
            for connection in (each for person in self.people for each in person.connections):
                connection.close(CLOSED)

    def _seat_of(self, person: Person) -> int | None:
        return self.deals[-1].seats[person.number - 1] if self._game else None

    def _chooses(self, person: Person) -> bool:
        first = next((each for each in self.people if not each.is_left_out), None)
        return person is first and not self._options.blind

    def _is_missing(self, person: Person) -> bool:
        """Whether the others may go on without somebody: one who is away, or keeps them waiting."""
        if person.is_left_out or len(self.people) == 1:
            return False
        if not person.connections:
            return True
        waits = [] if person.is_ready else [each.ready_since for each in self.people]
        if self._game and (seat := self._seat_of(person)) is not None:
            waits += [question.asked_at] if (question := self._game.seats[seat].question) else []
        long_ago = time.monotonic() - IDLE_SECONDS
        return any(max(since, person.last_active) <= long_ago for since in waits if since)

    def _note_presence(self, person: Person) -> None:
        person.last_active, person.is_left_out = time.monotonic(), False
        if self._game and (seat := self._seat_of(person)) is not None:
            self._game.return_seat(seat)

    def _leave_out(self, message: Json) -> None:
        number = checks.whole_number("person", message.get("person"), 1, len(self.people))
        keeps_seat = checks.flag("keepsSeat", message.get("keepsSeat"))
        if not ((person := self.people[number - 1]).is_left_out or self._is_missing(person)):
            raise UnoError("That person is back.")
        person.is_left_out, person.keeps_seat = True, keeps_seat
        self._withdraw(person)
        self._start_if_ready()
        self._seat_stand_ins()
        self._changed()

    def _seat_stand_ins(self) -> None:
        for person in self.people:
            if self._game and person.is_left_out and (seat := self._seat_of(person)) is not None:
                self._game.give_seat(seat, self._stand_in().under(self._setup.rules))

    def _stand_in(self) -> Entrant:
        return self._options.agents[self._options.usual_agent(self._setup.rules)]

    def _get_ready(self, person: Person, message: Json) -> None:
        if message.get("after") != len(self.deals):
            raise UnoError("That game has been started already.")
        if len(self.deals) == MAX_GAMES_IN_A_ROOM:
            raise UnoError(f"A link is good for {MAX_GAMES_IN_A_ROOM:,} games. Ask for a new one.")
        name = read_name(message.get("name", person.given_name))
        if message.get("setup") is not None:
            if not self._chooses(person):
                raise UnoError("The rules and opponents aren't yours to choose.")
            self._propose(read_setup(message["setup"], self._options, len(self.people)), person)
        elif message.get("offer") not in (None, describe_offer(self._offer, self._options)):
            raise UnoError("The next game has just been changed. Look at it again.")
        person.rename(name)
        person.ready_since = time.monotonic()
        self._start_if_ready()
        self._changed()

    def _withdraw(self, person: Person) -> None:
        person.ready_since = None
        if person is self._proposer:
            self._propose(self._setup, None)

    def _propose(self, setup: Setup, proposer: Person | None) -> None:
        """Whoever was ready for another game is asked again."""
        if setup != self._offer:
            self._offer, self._proposer = setup, proposer
            for person in self.people:
                person.ready_since = None

    def _start_if_ready(self) -> None:
        if not all(person.is_ready or person.is_left_out for person in self.people):
            return
        if self._game:
            self._game.stop()
        self._setup, self._proposer = self._offer, None
        for person in self.people:
            person.ready_since = None
        number, seed = len(self.deals) + 1, self._seeds.take()
        dealt, self._game = deal(number, self._setup, seed, self.people, self._table)
        self.deals.append(dealt)

    def _resume(self) -> None:
        try:
            self._game = self.deals[-1].resume(self.people, self._table)
        except UnoError as error:
            _logger.warning("%s can't be resumed. %s", self.deals[-1].file, printable(str(error)))
        self._seat_stand_ins()

    def _changed(self) -> None:
        if not self._is_closed:
            self.last_visit = time.time()
            self._table.saver.save_soon(self._snapshot)
            self._announce()

    def _snapshot(self) -> Callable[[], None]:
        stored = {
            "last_visit": self.last_visit,
            "rules": self._setup.rules.to_dict(),
            "opponents": self._setup.opponents,
            "people": [person.to_dict() for person in self.people],
            "deals": [dealt._asdict() for dealt in self.deals],
        }
        return partial(self._store.save, self._name, stored)

    def _announce(self) -> None:
        """Tell everybody how each person stands. Blind players get neither names nor seats."""
        options, is_blind = self._options, self._options.blind
        self._missing = list(filter(self._is_missing, self.people))
        names = [f"Person {each.number}" if is_blind else each.name for each in self.people]
        people = [
            {
                "number": person.number,
                "name": name,
                "seat": None if is_blind else self._seat_of(person),
                "isReady": person.is_ready,
                "isMissing": person in self._missing,
                "isLeftOut": person.is_left_out,
                "keepsSeat": person.keeps_seat,
            }
            for person, name in zip(self.people, isolated(labels(names, len(names))), strict=True)
        ]
        shared = {
            "type": "room",
            "gamesStarted": len(self.deals),
            "people": people,
            "standIn": "an agent" if is_blind else friendly(self._stand_in().name),
            "offer": describe_offer(self._offer, options),
            "summary": summary_of(self._offer.rules),
            "isUnsaved": self._table.saver.is_failing,
        }
        for person in self.people:
            own = {
                "number": person.number,
                "name": person.given_name,
                "isSeated": self._seat_of(person) is not None,
                "setup": describe_setup(self._offer, options) if self._chooses(person) else None,
            }
            person.send(shared | own)
