"""People who play together, game after game. Each has a secret link that outlasts the games."""

import asyncio
import json
import secrets
import time

from uno_env._support import checks
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.web.live_game import LiveGame, PersonAtTable
from uno_env.agents.play.web.setup import (
    ServerOptions,
    Setup,
    describe_form,
    describe_setup,
    read_setup,
)
from uno_env.agents.play.web.worker import Worker
from uno_env.errors import UnoError

MAX_GAMES_IN_A_ROOM = 1000
MAX_PAGES_FOR_A_SEAT = 4
MAX_NAME_LENGTH = 40
MAX_UNREAD_MESSAGES = 2000

# The codes with which a connection is closed for good. The page doesn't try again after these.
CLOSED, REPLACED, FULL = 4000, 4001, 4002
_TRY_AGAIN = 1013


class Connection:
    """The messages on their way to one page. A number closes the connection with that code."""

    def __init__(self) -> None:
        self.outgoing: asyncio.Queue[str | int] = asyncio.Queue()

    def send(self, message: Json) -> None:
        unread = self.outgoing.qsize()
        if unread < MAX_UNREAD_MESSAGES:
            self.outgoing.put_nowait(json.dumps(message, separators=(",", ":")))
        elif unread == MAX_UNREAD_MESSAGES:
            self.close(_TRY_AGAIN)

    def close(self, code: int) -> None:
        self.outgoing.put_nowait(code)


class Person:
    def __init__(self, room: "Room", number: int) -> None:
        self.room, self.name = room, f"Person {number}"
        self.token = secrets.token_urlsafe(18)
        self.connections: list[Connection] = []
        self.is_ready = False
        self.seat = 0

    @property
    def link(self) -> str:
        return f"/seat/{self.token}"

    def send(self, message: Json) -> None:
        for connection in self.connections:
            connection.send(message)


class Room:
    """A game starts when everybody is ready. The first person chooses it, unless play is blind."""

    def __init__(self, options: ServerOptions, people: int) -> None:
        self.people = [Person(self, number) for number in range(1, people + 1)]
        self.game: LiveGame | None = None
        self.last_visit = time.monotonic()
        self._options, self._setup = options, options.first_setup
        self._games_started = 0
        self._worker = Worker()

    @property
    def is_empty(self) -> bool:
        return not any(person.connections for person in self.people)

    def join(self, person: Person, connection: Connection) -> None:
        if len(person.connections) == MAX_PAGES_FOR_A_SEAT:
            person.connections.pop(0).close(REPLACED)
        person.connections.append(connection)
        form = describe_form(self._options) if self._chooses(person) else None
        connection.send({"type": "welcome", "link": person.link, "form": form})
        for message in self.game.catch_up(person.seat) if self.game else ():
            connection.send(message)
        self._announce()

    def leave(self, person: Person, connection: Connection) -> None:
        if connection in person.connections:
            person.connections.remove(connection)
        self.last_visit = time.monotonic()
        self._announce()

    async def receive(self, person: Person, message: Json) -> None:
        """Act on a page's message, or raise `UnoError` and change nothing."""
        kind = message.get("type")
        if kind == "ready":
            await self._get_ready(person, message)
        elif kind == "unready":
            person.is_ready = False
            self._announce()
        elif kind == "move" and self.game:
            self.game.seats[person.seat].answer(message)
        elif kind == "hint" and self.game:
            self.game.ask_for_hint(person.seat, message)
        else:
            raise UnoError("That message isn't expected now.")

    async def close(self) -> None:
        self._worker.close()
        if self.game:
            await self.game.stop()

    def _chooses(self, person: Person) -> bool:
        return person is self.people[0] and not self._options.blind

    async def _get_ready(self, person: Person, message: Json) -> None:
        if message.get("after") != self._games_started:
            raise UnoError("That game has been started already.")
        if self._games_started == MAX_GAMES_IN_A_ROOM:
            raise UnoError(f"A link is good for {MAX_GAMES_IN_A_ROOM:,} games. Ask for a new one.")
        name, setup = _read_name(message.get("name", "")), self._setup
        if message.get("setup") is not None:
            if not self._chooses(person):
                raise UnoError("The rules and opponents aren't yours to choose.")
            setup = read_setup(message["setup"], self._options, len(self.people))
        person.name, person.is_ready, self._setup = name or person.name, True, setup

        previous = self.game
        if all(each.is_ready for each in self.people):
            self._start(setup)
        self._announce()
        if previous and previous is not self.game:
            await previous.stop()

    def _start(self, setup: Setup) -> None:
        options, players = self._options, setup.rules.players
        seats = [(options.first_seat + distance) % players for distance in range(players)]
        people = {}
        for person, seat in zip(self.people, seats, strict=False):
            person.seat, person.is_ready = seat, False
            people[seat] = PersonAtTable(person.name, person.send)
        others = zip(seats[len(people) :], setup.opponents, strict=True)
        opponents = {seat: options.agents[index] for seat, index in others}
        seed = checks.checked_seed(None)
        if options.seed is not None:
            seed = (options.seed + self._games_started) % (checks.MAX_SEED + 1)
        self._games_started += 1
        self.game = LiveGame(
            self._games_started, setup.rules, seed, people, opponents, options, self._worker
        )

    def _announce(self) -> None:
        """Tell everybody who is ready and who is away. Blind players get only the counts."""
        away = [person.seat for person in self.people if not person.connections]
        for person in self.people:
            setup = describe_setup(self._setup, self._options) if self._chooses(person) else None
            person.send(
                {
                    "type": "room",
                    "gamesStarted": self._games_started,
                    "name": person.name,
                    "isReady": person.is_ready,
                    "people": len(self.people),
                    "ready": sum(each.is_ready for each in self.people),
                    "away": away if self.game and not self._options.blind else [],
                    "title": str(self._setup.rules),
                    "setup": setup,
                }
            )


def _read_name(name: object) -> str:
    if not isinstance(name, str) or len(name) > MAX_NAME_LENGTH:
        raise UnoError(f"A name is text of up to {MAX_NAME_LENGTH} characters.")
    return name.strip()
