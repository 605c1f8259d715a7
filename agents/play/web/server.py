"""The web server: who may connect, and how many.

There is a WebSocket at `socket` under each of the first two addresses.

| address | gives |
|---|---|
| `/` | the page, whose socket opens a new room for one person |
| `/seat/TOKEN` | the page, whose socket returns to that person's room |
| `/seat/TOKEN/replay/NUMBER` | a game of the room, by default the last, as that person saw it |
| `/review/TOKEN` | more of the review on such a page |
"""

import asyncio
import html
import logging
import secrets
import socket
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import resources
from string import Template

import click
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with, parse_json
from uno_env.agents.play.seating import names_seen_from
from uno_env.agents.play.table.page import build_page, describe_look
from uno_env.agents.play.web.addresses import SameSiteOnly, is_loopback, listen, url_of
from uno_env.agents.play.web.people import CLOSED, FULL, Connection, Person
from uno_env.agents.play.web.reviews import Reviews
from uno_env.agents.play.web.room import Room
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.store import Seeds, TableStore, command_folder, ports_in
from uno_env.errors import UnoError, printable
from uno_env.game.game import Game
from uno_env.render.looks import samples_of

MAX_ROOMS = 200
MAX_CONNECTIONS = 500
MAX_MESSAGE_BYTES = 4096
# When the server is full, a room that has been empty for this long gives way to a new one.
ROOM_KEPT_SECONDS = 600
# Both ends check a connection this often, and give it up after three times as long in silence.
BEAT_SECONDS = 2.0
# An agent in plain Python keeps the interpreter for this long at a time. The default is 5 ms.
_SWITCH_SECONDS = 0.0001

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_UNKNOWN_LINK = "This link leads to no table on this server."


class Lobby:
    """The rooms of one server.

    With `humans` there is one room, for that many people. Without, each visitor gets a room, but
    has to know `key` if there is one.
    """

    def __init__(
        self, options: ServerOptions, humans: int | None, store: TableStore, key: str = ""
    ) -> None:
        self._options, self._is_open, self._store, self._key = options, humans is None, store, key
        self.seeds = Seeds(options.seed, options.folder)
        self._rooms: list[Room] = []
        self._seats: dict[str, tuple[Room, Person]] = {}
        self._connections = 0
        self._reviews = Reviews(options)
        data = {
            "isOpen": self._is_open,
            "needsKey": bool(key),
            "command": store.command,
            "beatSeconds": BEAT_SECONDS,
            "fan": list(map(describe_look, samples_of(options.first_setup.rules._catalog))),
        }
        self._page = build_page(__package__, "live", data, ["connection.js", "room.js", "setup.js"])
        for room in store.load_all(lambda name, stored: self._new_room(0).restore(name, stored)):
            self._add(room)
        if humans is None:
            self.links = [f"/?key={key}" if key else "/"]
        else:
            room = self._rooms[0] if self._rooms else self._add(self._new_room(humans))
            self.links = [person.link for person in room.people]

    def application(self, host: str) -> Starlette:
        routes = [
            Route("/", self._show_page),
            Route("/seat/{token}", self._show_page),
            Route("/seat/{token}/replay", self._show_replay),
            Route("/seat/{token}/replay/{number:int}", self._show_replay),
            Route("/review/{token}", self._reviews.refine),
            WebSocketRoute("/socket", self._talk),
            WebSocketRoute("/seat/{token}/socket", self._talk),
        ]
        guard = Middleware(SameSiteOnly, host=host)
        return Starlette(routes=routes, middleware=[guard], lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        if not self._is_open:  # Its links have been printed, though nobody has opened one yet.
            await self._rooms[0].save()
        yield
        self._reviews.close()
        await asyncio.gather(*(room.close() for room in self._rooms))

    async def _show_page(self, _: Request) -> Response:
        return HTMLResponse(self._page, headers=_HEADERS)

    async def _show_replay(self, request: Request) -> Response:
        if (token := request.path_params["token"]) not in self._seats:
            return _explanation(_UNKNOWN_LINK, "/", 404)
        room, person = self._seats[token]
        try:
            number = request.path_params.get("number", len(room.deals))
            record, seat = await room.finished_game(person, number)
            names = names_seen_from(seat, record.names, record.rules, self._options.blind)
            page = await self._reviews.page(record, seat, names, person.link)
        except UnoError as error:
            return _explanation(str(error), person.link, 409)
        return HTMLResponse(page, headers=_HEADERS)

    async def _talk(self, page: WebSocket) -> None:
        await page.accept()
        if self._connections >= MAX_CONNECTIONS:
            return await page.close(FULL, f"The server is full: it takes {MAX_CONNECTIONS} pages.")
        self._connections += 1
        try:
            room, person = await self._admit(page)
        except UnoError as error:
            await page.close(CLOSED, str(error))
        else:
            await self._converse(page, room, person)
        finally:
            self._connections -= 1

    async def _admit(self, page: WebSocket) -> tuple[Room, Person]:
        if "token" in page.path_params:
            if seat := self._seats.get(page.path_params["token"]):
                return seat
            raise UnoError(_UNKNOWN_LINK)
        key = page.query_params.get("key", "")
        if not self._is_open or not secrets.compare_digest(key.encode(), self._key.encode()):
            raise UnoError("Open the link that the server printed for you.")
        while len(self._rooms) >= MAX_ROOMS:
            await self._remove(self._idlest_room())
        room = self._add(self._new_room(1))
        return room, room.people[0]

    async def _converse(self, page: WebSocket, room: Room, person: Person) -> None:
        connection = Connection()
        room.join(person, connection)
        writing = asyncio.create_task(_write(page, connection))
        try:
            while (received := await page.receive())["type"] == "websocket.receive":
                try:
                    if not isinstance(message := parse_json(received.get("text") or ""), dict):
                        raise UnoError("A message is a JSON object.")
                    if message.get("type") == "beat":
                        connection.send({"type": "beat"})
                        room.check_who_is_missing()
                    elif message.get("type") == "hand over":
                        await self._hand_over(room, connection)
                    else:
                        room.receive(person, message)
                except UnoError as error:
                    connection.send({"type": "refused", "reason": str(error)})
                # A page that floods the server must still let the other tables have their turn.
                await asyncio.sleep(0)
        finally:
            writing.cancel()
            room.leave(person, connection)

    async def _hand_over(self, room: Room, connection: Connection) -> None:
        """Give the page a new table, and leave no way back to the last person's."""
        if not self._is_open or room not in self._rooms:
            raise UnoError("This seat can't be handed over.")
        connection.send({"type": "moved", "link": self._add(self._new_room(1)).people[0].link})
        await self._remove(room)

    def _new_room(self, people: int) -> Room:
        return Room(self._options, self._store, self.seeds, people)

    def _add(self, room: Room) -> Room:
        self._rooms.append(room)
        self._seats |= {person.token: (room, person) for person in room.people}
        return room

    async def _remove(self, room: Room) -> None:
        self._rooms.remove(room)
        for person in room.people:
            del self._seats[person.token]
        await room.close(for_good=True)

    def _idlest_room(self) -> Room:
        long_ago = time.time() - ROOM_KEPT_SECONDS
        idle = [
            room
            for room in self._rooms
            if room.is_empty and (not room.deals or room.last_visit < long_ago)
        ]
        if not idle:
            raise UnoError(f"The server is full: it takes {MAX_ROOMS} tables. Try again later.")
        return min(idle, key=lambda room: (bool(room.deals), room.last_visit))


def _explanation(reason: str, back: str, status: int) -> Response:
    page = Template(resources.files(__package__).joinpath("refusal.html").read_text("utf-8"))
    return HTMLResponse(page.substitute(reason=html.escape(reason), back=back), status, _HEADERS)


async def _write(page: WebSocket, connection: Connection) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The page has gone.
        while isinstance(message := await connection.outgoing.get(), str):
            await page.send_text(message)
        await page.close(message)


def make_server(lobby: Lobby, host: str) -> uvicorn.Server:
    config = uvicorn.Config(
        lobby.application(host),
        log_level=logging.ERROR,
        access_log=False,  # It would print the secret links.
        proxy_headers=False,
        limit_concurrency=2 * MAX_CONNECTIONS,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=BEAT_SECONDS,
        ws_ping_timeout=2 * BEAT_SECONDS,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(
    options: ServerOptions,
    humans: int | None,
    host: str | None,
    port: int | None,
    *,
    opens_browser: bool,
) -> None:
    """Print the links, and serve until a signal arrives."""
    host = "127.0.0.1" if host is None else host
    port = None if port is None else checks.whole_number("--port", port, 0, 65535)
    earlier = ports_in(command := command_folder(options, humans, host))
    with listen(host, port, earlier) as listener:
        _prepare_folder(options)
        store = TableStore(command, port := listener.getsockname()[1])
        # A first use compiles the engine. A page would look dead if that came with its first deal.
        game = Game(options.first_setup.rules)
        game.step(game.view(game.current_player).legal_actions[0])
        lobby = Lobby(options, humans, store, "" if is_loopback(listener) else store.key())
        links = [url_of(listener, host) + link for link in lobby.links]
        _greet(options, links, listener, is_personal=humans is not None)
        if port in earlier:
            click.echo("The tables and links of this command's last run are back.")
        elif earlier:
            click.echo(f"This command's earlier tables open only on port {earlier[0]}.")
        if (seed := lobby.seeds.peek()) != options.seed:
            click.echo(f"Seed {options.seed} has been dealt in this folder. The next is {seed}.")
        if opens_browser:
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=links[:1], daemon=True).start()
        sys.setswitchinterval(_SWITCH_SECONDS)
        make_server(lobby, host).run([listener])


def _prepare_folder(options: ServerOptions) -> None:
    if options.folder.exists() and not options.folder.is_dir():
        raise UnoError(f"{options.folder}: With --web, --record needs a folder, not a file.")
    with errors_prefixed_with(f"{options.folder} (--record)"):
        options.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.folder).close()


def _greet(
    options: ServerOptions, links: list[str], listener: socket.socket, *, is_personal: bool
) -> None:
    if is_personal:
        click.echo("Give each person their own link. Whoever has a link sees that hand.")
        for number, link in enumerate(links, 1):
            click.echo(f"  Person {number}: {link}")
    else:
        click.echo(f"Play at {links[0]}")
    if not is_loopback(listener):
        click.echo("Other machines can connect, and nothing is encrypted.")
    elif len(links) > 1:
        click.echo("These work on this machine only. For friends elsewhere, add --host 0.0.0.0.")
    click.echo(f"Games are saved in {printable(str(options.folder))}. Ctrl-C stops the server.")
